"""Each cohort on its own: its design, its standardised genes and their effects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.config.schema import Member
from biomark.data.cells import folded
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, TooFew
from biomark.interpret.artefacts import find_artefacts, without_artefacts
from biomark.interpret.meta import own_effects
from biomark.outcomes.classes import Classes
from biomark.remarks import Remarks
from biomark.steps.normalise.cohort import Genes, standardised_genes
from biomark.study.dataset import make_dataset
from biomark.study.design import Design, explain_lopsided_batches, keep_where, make_design
from biomark.study.fetch import stored_annotation, stored_samples
from biomark.study.fields import field_values, find_field, levels
from biomark.study.study import expression_study
from biomark.study.values import Values


@dataclass(frozen=True)
class Prepared:
    member: Member
    design: Design
    genes: Genes
    annotation: pd.DataFrame
    """Of the probe that stands for each gene."""
    scale: str
    values: np.ndarray
    """(samples, genes) log2 values, for the effects."""
    times: list[float]
    """At which its config asks for the chance of survival."""

    def effects(self, outcome: Classes | None) -> np.ndarray:
        """`outcome` gives its classes the codes that they have in the whole study."""
        design = self.design
        return own_effects(make_dataset(Values(self.values), outcome or design.target, design.subjects, design.batch))


def _check_contrast(run: Run, samples: pd.DataFrame) -> None:
    """A cohort of one class can be left out. One whose other class is merely misspelt must not be."""
    if not (labels := run.config.labels):
        return
    names = levels(field_values(keep_where(run.config, samples, Remarks()), labels, "labels"))[1]
    sides = [set(map(folded, side)) for side in (labels.case, labels.control)] if labels.case else []
    if any(set(map(folded, names)) <= side for side in sides) or (not sides and len(names) == 1):
        raise TooFew(f"All its samples are {' or '.join(names)}, and classes are compared only within a cohort.")


def _prepare(run: Run, member: Member, without: Sequence[str]) -> Prepared:
    samples = stored_samples(run).drop(index=list(without))
    _check_contrast(run, samples)
    for name in run.config.clinical:
        find_field(samples, name, "clinical")
    study = expression_study(run, make_design(run.config, samples), "log2")
    explain_lopsided_batches(study.design)
    annotation, found = stored_annotation(run), find_artefacts(study)
    study.design.remarks.items += found.remarks.items
    genes = standardised_genes(study.data.unlabelled(), annotation, study.scale == "counts")
    shown = without_artefacts(study, found).values
    values, kept = np.full(genes.z.shape, np.nan), np.isin(genes.probes, shown.probes)
    values[:, kept] = shown.read(genes.probes[kept])
    times = run.config.outcome.times if run.config.outcome else []
    return Prepared(member, study.design, genes, annotation.iloc[genes.probes], study.scale, values, times)


def prepare(run: Run, member: Member, remarks: Remarks, without: Sequence[str] = ()) -> Prepared | None:
    """None for a cohort that can show no contrast. `without` names samples to leave out."""
    try:
        return _prepare(run.within(member), member, without)
    except TooFew as error:
        remarks.warn(f"Left out the cohort {member.name}. {error}", "excluded")
        return None
    except BiomarkError as error:
        raise type(error)(f"Cohort {member.name}: {error}") from None
