"""Making a cohort's rows into probes: one for each id, and nothing that is no probe."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.cells import folded
from biomark.data.cohort import Cohort
from biomark.data.names import SAMPLE_FACT, SUMMARY, is_named, which_named
from biomark.data.workbook import as_text
from biomark.errors import BiomarkError, count, listing

_MONTH = (
    r"(?:jan|feb|f[eé]v|m[aä]r|mrz|mrt|maalis|bře|a[pbv]r|ma[yi]|ju[nl]|aug|ago|se[pt]|sz?ept|syys|wrz|eyl|zář"
    r"|o[ck]t|ott|out|loka|paź|nov|d[eéi][czs]|joulu|gru|мар|сен|окт|дек)(?:[a-zа-я]?|ch|zo|[eo]mb\w+|t?[eo]m?b\w+)\.?"
)
DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}(?:[-./ ]+\d{{2,4}})?|{_MONTH}[-./ ]+\d\d|\d\d?月\d\d?日"
    r"|(?:\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2(?:\d\d){1,2})(?:[ T][\d:]+)?|\d[.,]\d+E\+\d+",
    re.IGNORECASE,
)
DAY_NUMBER = re.compile(r"(?:3[6-9]|4\d)\d{3}")
"""How a spreadsheet counts the days of this century."""


def _without(cohort: Cohort, unwanted: list[int]) -> Cohort:
    return replace(cohort, values=np.delete(cohort.values, unwanted, axis=1), probes=cohort.probes.delete(unwanted))


def _closing_summaries(ids: list[str]) -> list[int]:
    end = len(ids)
    while end > 1 and is_named(ids[end - 1], SUMMARY):
        end -= 1
    return list(range(end, len(ids)))


def _drop_summaries(cohort: Cohort) -> Cohort:
    probes, samples = _closing_summaries(cohort.probes.tolist()), _closing_summaries(cohort.samples.index.tolist())
    if names := [*cohort.probes[probes], *cohort.samples.index[samples]]:
        cohort.remarks.note(f"Left out what only sums up the matrix: {listing(names)}.")
    if samples:
        cohort = replace(cohort, values=cohort.values[: samples[0]], samples=cohort.samples.iloc[: samples[0]])
    return _without(cohort, probes) if probes else cohort


def _keep_dates_apart(cohort: Cohort) -> Cohort:
    """MARCH1 and MARC1 both become 1-Mar, so a repeated date is not a repeated probe."""
    ids = cohort.probes.tolist()
    dates = [at for at, name in enumerate(ids) if "_" not in name and DATE.fullmatch(name)]
    numbers = [at for at, name in enumerate(ids) if name.isdecimal()]
    if len(numbers) < len(ids) / 4:
        dates += [at for at in numbers if DAY_NUMBER.fullmatch(ids[at])]
    if not dates or len(dates) > max(len(ids) / 2, 30):
        return cohort
    seen = Counter[str]()
    for at in dates:
        seen[ids[at]] += 1
        if seen[ids[at]] > 1:
            ids[at] += f" ({seen[ids[at]]})"
    cohort.remarks.warn(
        f"A spreadsheet seems to have turned gene names into dates or numbers: {listing((ids[at] for at in dates), 30)}"
        ". Each stays a probe of its own. To have the genes, export the ids again as text."
    )
    return replace(cohort, probes=pd.Index(ids))


def clean_probes(cohort: Cohort, path: Path) -> Cohort:
    remarks = cohort.remarks
    if (infinite := np.isinf(cohort.values)).any():
        cohort = replace(cohort, values=np.where(infinite, np.nan, cohort.values))
        remarks.warn(f"Counted {count(int(infinite.sum()), 'infinite value')} as missing.")
    if unnamed := np.flatnonzero(cohort.probes == "").tolist():
        cohort = _without(cohort, unnamed)
        remarks.note(f"Left out {count(len(unnamed), 'row')} with no probe id.")
    if not len(cohort.probes):
        raise BiomarkError(f"{path} has no probe ids. Put them in the first column.")
    cohort = _keep_dates_apart(_drop_summaries(cohort))
    if cohort.probes.is_unique:
        return cohort
    repeated = cohort.probes[cohort.probes.duplicated()].unique()
    rows = pd.DataFrame(cohort.values.T, index=cohort.probes).groupby(level=0, sort=False)
    done, merged = ("Summed", rows.sum(min_count=1)) if cohort.scale == "counts" else ("Averaged", rows.mean())
    remarks.note(f"{done} the rows of {count(len(repeated), 'repeated probe id')}: {listing(sorted(repeated), 5)}.")
    return replace(cohort, values=np.ascontiguousarray(merged.to_numpy().T), probes=merged.index)


def _repeats_column(name: str, values: np.ndarray, cells: pd.Series) -> bool:
    """Whether a row is the sample table's column of its name over again, and not the gene that the column is about."""
    known = values[~np.isnan(values)]
    is_code = (known == known.round()).all() and 1 < len(set(known)) <= cells.nunique() <= len(known) / 3
    is_copy = set(map(as_text, known.tolist())) <= {cell.removesuffix(".0") for cell in cells}
    return is_code or (is_copy and not name.isupper())


def set_fields_apart(cohort: Cohort, table: pd.DataFrame | None) -> Cohort:
    """A class code, an age or a serial number would be chosen as a biomarker, so it joins the sample table."""
    ids, values = cohort.probes.tolist(), cohort.values
    fields = set(which_named(ids, SAMPLE_FACT))
    if table is not None:
        columns = {folded(name): name for name in table.columns}
        for at in np.flatnonzero(cohort.probes.str.lower().isin(columns)).tolist():
            if _repeats_column(ids[at], values[:, at], table[columns[ids[at].lower()]]):
                fields.add(at)
    if len(values) >= 8:
        counting = np.flatnonzero(values[-1] - values[0] == len(values) - 1)
        fields.update(at for at in counting.tolist() if (np.diff(values[:, at]) == 1).all())
    if not fields or len(fields) == len(ids):
        return cohort
    order = sorted(fields)
    moved = pd.DataFrame(values[:, order], cohort.samples.index, cohort.probes[order]).map(as_text)
    cohort.remarks.note(f"Taken to describe the samples, not as probes: {listing(moved.columns)}.")
    samples = pd.concat([cohort.samples, moved.drop(columns=cohort.samples.columns, errors="ignore")], axis=1)
    return replace(_without(cohort, order), samples=samples)
