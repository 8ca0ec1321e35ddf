"""Scoring new samples with a stored model of any kind."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.config.schema import Column, Data
from biomark.data.cells import folded
from biomark.data.source import load
from biomark.data.subjects import ROW, Unread, numbers, read_subjects
from biomark.errors import BiomarkError, count, listing
from biomark.methods.arrays import mean_of_known
from biomark.methods.sketches import Sketches
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.prediction.alignment import aligned_log2, as_genes
from biomark.prediction.ranges import check_range
from biomark.remarks import Remarks
from biomark.steps.model_file import Inputs, StoredModel
from biomark.study.clinical import new_fields
from biomark.study.fields import field_values, find_field

FEWEST_TO_STANDARDISE = 10
MOST_MISSING = 0.6
"""A sample that lacks more of the model than this is not scored."""
MOST_UNMENTIONED = 0.2


@dataclass(frozen=True)
class Request:
    data: Data
    offline: bool = False
    standardise: bool = False
    batch: Column | None = None
    """Says which of the training batches each sample belongs to."""
    keep: Callable[[pd.DataFrame], list[str]] | None = None
    """Picks the ids to score from the sample table."""
    sketches: Sketches | None = None
    """Whose probes are to be read as well."""


@dataclass(frozen=True)
class Read:
    metadata: pd.DataFrame
    """Of every sample in the source, scored or not."""
    samples: pd.DataFrame
    """Of those to score."""
    values: np.ndarray
    """(samples, the model's probes), as log2 values or for analytes as they are."""
    sketched: np.ndarray | None
    """The same for the probes of the request's sketches."""
    remarks: Remarks


@dataclass(frozen=True)
class Scored:
    remarks: Remarks
    scores: np.ndarray
    table: pd.DataFrame


def _check_size(samples: int) -> None:
    if samples < FEWEST_TO_STANDARDISE:
        raise BiomarkError(
            f"Standardising a cohort on its own, as --standardise and a model of several cohorts do, needs at least "
            f"{FEWEST_TO_STANDARDISE} samples, of both classes. Give the whole cohort."
        )


def _read_matrix(model: StoredModel, request: Request) -> Read:
    inputs = model.inputs
    # Symbols are worth a download only if the ids fail.
    data, known = request.data, [*inputs.probes, *filter(None, inputs.symbols)]
    settings = {key: getattr(data, key) for key in Data.model_fields}
    cohort = load(Data(**settings | {"annotation": data.annotation or "none"}), request.offline, known).cohort
    if not data.annotation and cohort.platform and cohort.platform != inputs.platform:
        cohort = load(data, request.offline, known).cohort
    metadata, remarks = cohort.samples, Remarks([remark for remark in cohort.remarks.items if remark.warns])
    if request.keep:
        rows = metadata.index.get_indexer(request.keep(metadata))
        cohort = replace(cohort, values=cohort.values[rows], samples=metadata.iloc[rows])
    scale = data.scale
    if inputs.pooled:
        _check_size(len(cohort.samples))
        cohort, scale = as_genes(cohort, data, remarks), "as_is"
    values, sketched = aligned_log2(model, cohort, scale, request.standardise, remarks, request.sketches)
    return Read(metadata, cohort.samples, values, sketched, remarks)


def analytes(samples: pd.DataFrame, wanted: list[str]) -> np.ndarray:
    """(samples, wanted) values, with NaN for a column that is absent and for a cell that is no number."""
    own = {folded(name): name for name in samples.columns}
    names = [name if name in samples.columns else own.get(folded(name)) for name in wanted]
    values = np.full((len(samples), len(wanted)), np.nan)
    values[:, [name is not None for name in names]] = numbers(
        samples, [name for name in names if name], "The panel", []
    )
    return values


def _read_panel(inputs: Inputs, request: Request) -> Read:
    path, remarks = Path(request.data.source), Remarks()
    metadata = read_subjects(path, remarks)
    samples = metadata.loc[request.keep(metadata)] if request.keep else metadata
    names = [find_field(samples.drop(columns=ROW), name, f"{path.name} lacks a variable") for name in inputs.probes]
    unread: list[Unread] = []
    values = numbers(samples, names, path.name, unread)
    if unread:
        cells = listing((f"row {samples[ROW].iloc[row]}, '{name}': '{text}'" for row, name, text in unread), 6)
        remarks.warn(f"These cells are no numbers, so their rows are not scored: {cells}.")
        values[[row for row, _, _ in unread]] = np.nan
    sketched = analytes(samples, request.sketches.probes) if request.sketches else None
    return Read(metadata, samples, values, sketched, remarks)


def read_source(model: StoredModel, request: Request) -> Read:
    return _read_panel(model.inputs, request) if model.inputs.unit == "analyte" else _read_matrix(model, request)


def _own_z_scores(values: np.ndarray, remarks: Remarks) -> np.ndarray:
    _check_size(len(values))
    remarks.note("The cohort was standardised on its own, blind to class, so each score depends on the other samples.")
    centred = values - mean_of_known(values)
    return centred / np.maximum(np.sqrt(mean_of_known(centred**2)), 1e-12)


def batch_codes(inputs: Inputs, names: Iterable[str]) -> np.ndarray:
    """The training batch of each name, or -1."""
    known = {folded(name): code for code, name in enumerate(inputs.batches)}
    return np.array([known.get(folded(name), -1) for name in names])


def _batches(inputs: Inputs, samples: pd.DataFrame, column: Column | None, remarks: Remarks) -> np.ndarray:
    codes = batch_codes(inputs, field_values(samples, column, "--batch") if column else [""] * len(samples))
    if len(inputs.batches) > 1 and inputs.unit != "linear" and (unseen := int((codes < 0).sum())):
        remarks.note(
            f"No batch centring for {count(unseen, 'sample')}. If they belong to the training batches "
            f"({listing(inputs.batches, 5)}), 'predict --batch COLUMN' says which."
        )
    return codes


def score_read(model: StoredModel, read: Read, standardise: bool, batch: np.ndarray) -> Scored:
    inputs, values, ids, remarks = model.inputs, read.values, read.samples.index, read.remarks
    if standardise:
        values = inputs.mean + _own_z_scores(values, remarks) * inputs.sd
    else:
        check_range(model, values, ids, remarks)
    scores = model.scores(values, batch, new_fields(inputs.clinical, read.samples, remarks))
    gaps = np.isnan(values) @ np.array(inputs.shares)
    scores[gaps / max(sum(inputs.shares), 1) > MOST_MISSING] = np.nan
    unmentioned = 0 if inputs.unit == "analyte" else MOST_UNMENTIONED
    if (filled := (gaps > unmentioned) & ~np.isnan(scores[:, 0])).any():
        remarks.warn(f"Missing values were filled with the training means for {listing(ids[filled])}.")
    if isinstance(model.outcome, Survival) and model.outcome.horizons:
        remarks.note(f"The times in survival_at_* are in the unit of the training cohort's '{model.outcome.name}'.")
    if isinstance(model.outcome, Continuous) and standardise:
        remarks.warn(
            "Standardising loses a cohort's own level, so these predictions centre on the training mean. Only the "
            "differences between samples are predicted."
        )
    table = pd.DataFrame({"sample": ids, **model.outcome.describe(np.nan_to_num(scores))})
    if (unscored := np.isnan(scores[:, 0])).any():
        remarks.warn(f"No prediction for {count(int(unscored.sum()), 'incomplete row')}: {listing(ids[unscored])}.")
        for name, column in list(table.items())[1:]:
            table[name] = column.mask(unscored, np.nan if column.dtype.kind == "f" else "")
    return Scored(remarks, scores, table)


def score(model: StoredModel, request: Request) -> Scored:
    request = replace(request, standardise=request.standardise or model.inputs.pooled)
    read = read_source(model, request)
    if request.standardise:
        return score_read(model, read, True, np.full(len(read.values), -1))
    return score_read(model, read, False, _batches(model.inputs, read.samples, request.batch, read.remarks))
