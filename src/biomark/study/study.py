"""From the fetched cohort and its design to the Dataset that an analysis works on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.data.scale import settle_scale, to_linear, to_log2
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, listing
from biomark.methods.duplicates import PROBES_COMPARED, duplicate_pairs
from biomark.study.clinical import training_fields
from biomark.study.controls import control_columns
from biomark.study.dataset import Dataset, make_dataset
from biomark.study.design import Design, join_duplicates
from biomark.study.fetch import SCALE, stored_values
from biomark.study.refine import refine_expression
from biomark.study.values import Unit, Values

MAX_ARRAYS = 20_000


@dataclass(frozen=True)
class Study:
    design: Design
    data: Dataset
    probes: pd.Index
    """The name of each probe number."""
    scale: str
    """Of the source."""
    unit: Unit
    """Of the dataset."""


def _check_values(values: np.ndarray, design: Design, probes: pd.Index) -> None:
    if (empty := np.isnan(values).all(axis=1)).any():
        raise BiomarkError(f"These samples have no values: {listing(design.samples.index[empty])}. Remove them.")
    for column in design.measured.observed().values() if design.measured else ():
        copies = np.flatnonzero(values[0] == column[0])
        if len(copies := copies[(values[:, copies] == column[:, None]).all(axis=0)]) and np.ptp(column):
            raise BiomarkError(
                f"'{probes[copies[0]]}' in the matrix is the outcome itself. Move it to the sample table."
            )
    # A probe that has one value in each class is the label, under another name.
    y = design.outcome.codes
    first = values[np.unique(y, return_index=True)[1]]
    suspects = np.flatnonzero(np.ptp(first, axis=0) > 0)
    for row, code in zip(values, y, strict=True):
        suspects = suspects[row[suspects] == first[code, suspects]]
    if len(suspects) and len(y) >= 12:
        raise BiomarkError(
            f"'{probes[suspects[0]]}' in the matrix is the class itself, in numbers. Move it to the sample table."
        )


def _refined(run: Run, design: Design, values: np.ndarray, unit: Unit) -> Design:
    if len(values) > MAX_ARRAYS:
        raise BiomarkError(
            f"The limit is {MAX_ARRAYS:,} samples, and this has {len(values):,}. Narrow it with data.where."
        )
    compared = values[:, :: 1 + values.shape[1] // PROBES_COMPARED]
    log2 = np.log2(compared) if unit == "linear" else np.ascontiguousarray(compared)
    if run.config.protocol == "published":
        return join_duplicates(design, duplicate_pairs(log2))
    return refine_expression(run.config, design, log2)


def expression_study(run: Run, design: Design, unit: Unit, find_copies: bool = True) -> Study:
    """The study's design is the one given, refined by the values. Without `find_copies` it stays as it is."""
    fields = training_fields(run.config.clinical, design)
    values, probes = stored_values(run.path("expression.parquet"), design.ids)
    _check_values(values, design, probes)
    floor = run.config.data.floor
    setting, (declared,) = run.config.data.scale, run.load(SCALE, list[str | None])
    scale = settle_scale(
        values, probes, design.ids, setting=setting, declared=declared, floor=floor, remarks=design.remarks
    )
    if unit == "linear" and scale != "linear" and np.nanmax(values) > 500:
        raise BiomarkError("These values are far too large to be logarithms. Set data.scale to linear.")
    values = (to_linear if unit == "linear" else to_log2)(values, scale, floor)
    if find_copies:
        design = _refined(run, design, values, unit)
    matrix = Values(values, floor=np.log2(floor) if (scale, unit) == ("linear", "log2") else -np.inf)
    if run.config.protocol != "published":
        matrix = matrix.with_controls(control_columns(probes, design.remarks))
    data = make_dataset(matrix, design.target, design.subjects, design.batch, fields, run.config.cv.seed)
    return Study(design, data, probes, scale, unit)
