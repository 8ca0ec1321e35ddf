"""The subjects and batches that a run would use, as settings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.config.schema import Column, Config, Data, Labels, Target
from biomark.data.cells import is_numeric
from biomark.data.subjects import id_columns, numbers
from biomark.errors import BiomarkError
from biomark.study import hints
from biomark.study.design import Design, make_design, other_fields
from biomark.study.fields import field_values, levels
from biomark.study.refine import refine, refine_expression


@dataclass(frozen=True)
class Proposal:
    field: Column | None
    """The one field that says it all, if there is one."""
    sources: tuple[str, ...] = ()
    """Otherwise, what `auto` would go by."""


def _analytes(config: Config, design: Design) -> np.ndarray:
    table = other_fields(config, design.samples)
    roles = {*id_columns(table), *(field.column for field in design.fields.values() if field)}
    names = [name for name in table.columns if name not in roles and is_numeric(table[name].head(200))]
    return numbers(table, names, config.data.source, unread=[])


def _proposal(key: str, design: Design) -> Proposal:
    found = [field for setting, field in design.found if setting == key]
    first = design.fields[key]
    used = found if first is None or first in found else [first, *found]
    if first is not None and used == [first]:
        values = field_values(design.samples, first, key)
        codes = levels(values)[0]
        if key == "groups" or len(set(codes.tolist())) == len(design.batches):
            return Proposal(first)
    names = (str(field) if field else "the resemblance of the samples" for field in used)
    return Proposal(None, tuple(dict.fromkeys(names)))


def propose(
    analysis: str, data: Data, labels: Labels | Target | None, samples: pd.DataFrame, log2: np.ndarray | None
) -> tuple[dict[str, Proposal], str]:
    """A proposal for `groups` and for `batch`, and why a run would be refused, if it would."""
    named = {"groups": Proposal(hints.subject_field(samples, None)), "batch": Proposal(hints.batch_field(samples))}
    if labels is None:
        return named, ""
    key = "outcome" if isinstance(labels, Target) else "labels"
    config = Config.model_validate({"analysis": analysis, "data": data, key: labels})
    try:
        design = make_design(config, samples)
        if log2 is None:
            design = refine(config, design, _analytes(config, design))
        else:
            design = refine_expression(config, design, log2[samples.index.get_indexer(design.ids)])
    except BiomarkError as error:
        return named, str(error)
    return {key: _proposal(key, design) for key in named}, ""
