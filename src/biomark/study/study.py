"""From the fetched cohort and its design to the Dataset that an analysis works on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biomark.data.scale import settle_scale, to_linear, to_log2
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, count, listing
from biomark.methods.duplicates import PROBES_COMPARED, duplicate_pairs
from biomark.study.controls import control_columns
from biomark.study.dataset import Dataset, make_dataset
from biomark.study.design import Design, check_sizes, join_duplicates
from biomark.study.fetch import SCALE, stored_values
from biomark.study.libraries import cohort_log_cpm, failed_libraries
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
    """Of the dataset, or for counts, of what their first step gives."""
    normalised: Values | None = None
    """For counts, the expressed genes in that unit, normalised on the whole cohort."""

    @property
    def shown(self) -> Dataset:
        """The dataset for tables and figures."""
        return self.data if self.normalised is None else replace(self.data, values=self.normalised)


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


def _dataset(run: Run, design: Design, values: Values) -> Dataset:
    return make_dataset(values, design.target, design.subjects, design.batch, seed=run.config.cv.seed)


def _count_study(run: Run, design: Design, counts: np.ndarray, probes: pd.Index, unit: Unit) -> Study:
    if run.config.protocol == "published" and run.config.analysis == "signature":
        raise BiomarkError("The published protocol takes intensities. To run it on counts, set data.scale: linear.")
    if (failed := failed_libraries(counts, design.samples.index, design.remarks)).any():
        design, counts = design.take(np.flatnonzero(~failed)), counts[~failed]
        check_sizes(design, f"{design.remarks.about('excluded')[-1]} ")
    normalised = cohort_log_cpm(counts, design.target)
    design.remarks.note(
        f"{len(normalised.probes):,} of {count(len(probes), 'gene')} pass edgeR's filter. Each fold filters its "
        "training samples afresh, and normalises them by TMM.",
        "alone",
    )
    design, controls = _refined(run, design, normalised.read(), "log2"), control_columns(probes, design.remarks)
    if unit == "linear":
        normalised = Values(np.exp2(normalised.read()), normalised.probes)
    normalised = normalised.with_controls(np.flatnonzero(np.isin(normalised.probes, controls)))
    data = _dataset(run, design, Values(counts).with_controls(controls))
    return Study(design, data, probes, "counts", unit, normalised)


def expression_study(run: Run, design: Design, unit: Unit, find_copies: bool = True) -> Study:
    """The study's design is the one given, refined by the values. Without `find_copies` it stays as it is."""
    values, probes = stored_values(run.path("expression.parquet"), design.ids)
    _check_values(values, design, probes)
    floor = run.config.data.floor
    setting, (declared,) = run.config.data.scale, run.load(SCALE, list[str | None])
    scale = settle_scale(
        values, probes, design.ids, setting=setting, declared=declared, floor=floor, remarks=design.remarks
    )
    if scale == "counts":
        return _count_study(run, design, values, probes, unit)
    if unit == "linear" and scale != "linear" and np.nanmax(values) > 500:
        raise BiomarkError("These values are far too large to be logarithms. Set data.scale to linear.")
    values = (to_linear if unit == "linear" else to_log2)(values, scale, floor)
    if find_copies:
        design = _refined(run, design, values, unit)
    matrix = Values(values, floor=np.log2(floor) if (scale, unit) == ("linear", "log2") else -np.inf)
    if run.config.protocol != "published":
        matrix = matrix.with_controls(control_columns(probes, design.remarks))
    return Study(design, _dataset(run, design, matrix), probes, scale, unit)
