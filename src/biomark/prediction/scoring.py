"""Scoring new samples with a stored model of any kind."""

from collections.abc import Callable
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
from biomark.prediction.alignment import aligned_log2
from biomark.prediction.ranges import check_range
from biomark.remarks import Remarks
from biomark.steps.model_file import Inputs, StoredModel
from biomark.study.fields import field_values, find_field

FEWEST_TO_STANDARDISE = 10


@dataclass(frozen=True)
class Request:
    data: Data
    offline: bool = False
    standardise: bool = False
    batch: Column | None = None
    """Says which of the training batches each sample belongs to."""
    keep: Callable[[pd.DataFrame], list[str]] | None = None
    """Picks the ids to score from the sample table."""


@dataclass(frozen=True)
class Read:
    metadata: pd.DataFrame
    """Of every sample in the source, scored or not."""
    samples: pd.DataFrame
    """Of those to score."""
    values: np.ndarray
    """(samples, the model's probes), as log2 values or for analytes as they are."""
    remarks: Remarks


@dataclass(frozen=True)
class Scored(Read):
    scores: np.ndarray
    table: pd.DataFrame


def _read_matrix(inputs: Inputs, request: Request) -> Read:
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
    values = aligned_log2(inputs, cohort, data.scale, request.standardise, remarks)
    return Read(metadata, cohort.samples, values, remarks)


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
    return Read(metadata, samples, values, remarks)


def _own_z_scores(values: np.ndarray, remarks: Remarks) -> np.ndarray:
    if len(values) < FEWEST_TO_STANDARDISE:
        raise BiomarkError(
            f"Standardising a cohort on its own needs at least {FEWEST_TO_STANDARDISE} samples, of both classes."
        )
    remarks.note("The cohort was standardised on its own, blind to class, so each score depends on the other samples.")
    centred = values - mean_of_known(values)
    return centred / np.maximum(np.sqrt(mean_of_known(centred**2)), 1e-12)


def _batches(inputs: Inputs, samples: pd.DataFrame, column: Column | None, remarks: Remarks) -> np.ndarray:
    known = {folded(name): code for code, name in enumerate(inputs.batches)}
    values = field_values(samples, column, "--batch") if column else [""] * len(samples)
    codes = np.array([known.get(folded(value), -1) for value in values])
    if len(known) > 1 and inputs.unit != "linear" and (unseen := int((codes < 0).sum())):
        remarks.note(
            f"No batch centring for {count(unseen, 'sample')}. If they belong to the training batches "
            f"({listing(inputs.batches, 5)}), 'predict --batch COLUMN' says which."
        )
    return codes


def score(model: StoredModel, request: Request) -> Scored:
    inputs = model.inputs
    read = (_read_panel if inputs.unit == "analyte" else _read_matrix)(inputs, request)
    values, ids, remarks = read.values, read.samples.index, read.remarks
    if request.standardise:
        values, batch = inputs.mean + _own_z_scores(values, remarks) * inputs.sd, np.full(len(values), -1)
    else:
        batch = _batches(inputs, read.samples, request.batch, remarks)
        check_range(model, values, ids, remarks)
    scores = model.scores(values, batch)
    if inputs.unit == "analyte" and values.size:
        gaps = np.isnan(values).mean(axis=1)
        scores[gaps > 0.5] = np.nan
        if (filled := (gaps > 0) & ~np.isnan(scores[:, 0])).any():
            remarks.warn(f"Missing values were filled with the training means for {listing(ids[filled])}.")
    table = pd.DataFrame({"sample": ids, **model.outcome.describe(scores)})
    if (unscored := np.isnan(scores[:, 0])).any():
        remarks.warn(f"No prediction for {count(int(unscored.sum()), 'incomplete row')}: {listing(ids[unscored])}.")
        table["prediction"] = table["prediction"].where(~unscored, "")
    return Scored(read.metadata, read.samples, read.values, remarks, scores, table)
