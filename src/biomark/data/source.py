"""The one reader: any source, told apart by content, to a Cohort."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.config.schema import Data
from biomark.data import tables
from biomark.data.annotation import PROBE_COLUMNS, annotate, annotation_from, find_column
from biomark.data.cells import folded
from biomark.data.cohort import Cohort
from biomark.data.matrix import read_matrix
from biomark.data.samples import attach_samples, check_ids
from biomark.data.series_matrix import read_series_matrix
from biomark.data.soft import choose_platform, read_platform, read_soft
from biomark.data.text import open_text
from biomark.errors import BiomarkError, DownloadError, count, listing

FIELD_NAMES = {
    *("class", "group", "label", "labels", "status", "diagnosis", "disease", "condition", "outcome", "phenotype"),
    *("response", "target", "y", "stage", "grade", "age", "sex", "gender", "bmi"),
    *("batch", "run", "subject", "patient", "donor"),
}


@dataclass
class Loaded:
    cohort: Cohort
    files: list[Path]
    complete: bool
    """False when annotation that could not be had now may be had later."""


def format_of(path: Path) -> str:
    if tables.kind_of(path) in (tables.XLSX, tables.PARQUET):
        return "table"
    with open_text(path, geo=True) as stream:
        start = stream.read(2000).lstrip().lower()
    if start.startswith(("<!doctype", "<html", "<?xml", "<head")):
        raise BiomarkError(f"{path} is a web page, not data. Download the file itself, or give its accession.")
    return "soft" if start.startswith("^") else "series" if start.startswith(("!series", "!sample")) else "table"


def _clean(cohort: Cohort, path: Path) -> Cohort:
    check_ids(cohort.samples.index.tolist(), path)
    if "probe" in cohort.samples.index or "" in cohort.samples.index:
        raise BiomarkError(f"{path} has a sample with no id, or with the id 'probe'. Give it an id of its own.")
    values, probes, remarks = cohort.values, cohort.probes, cohort.remarks
    if (infinite := np.isinf(values)).any():
        values = np.where(infinite, np.nan, values)
        cohort.remarks.warn(f"Counted {count(int(infinite.sum()), 'infinite value')} as missing.")
    if (unnamed := probes == "").any():
        values, probes = values[:, ~unnamed], probes[~unnamed]
        remarks.note(f"Left out {count(int(unnamed.sum()), 'row')} with no probe id.")
    if len(probes) > 1 and re.fullmatch(r"(grand )?(totals?|sum|mean|average):?", probes[-1].lower()):
        remarks.note(f"Left out the last row, '{probes[-1]}', which is no probe.")
        values, probes = values[:, :-1], probes[:-1]
    if not len(probes):
        raise BiomarkError(f"{path} has no probe ids. Put them in the first column.")
    if not probes.is_unique:
        repeated = probes[probes.duplicated()].unique()
        merged = pd.DataFrame(values.T, index=probes).groupby(level=0, sort=False).mean()
        values, probes = np.ascontiguousarray(merged.to_numpy().T), merged.index
        remarks.note(
            f"Averaged the rows of {count(len(repeated), 'repeated probe id')}: {listing(sorted(repeated), 5)}."
        )
    dates = re.findall(r"(?m)^(?:\d{4}-\d\d-\d\d|\d\d?-(?:Mar|Sep|Oct|Dec))$", "\n".join(probes.tolist()))
    if dates:
        cohort.remarks.warn(f"A spreadsheet seems to have turned gene names into dates: {listing(dates, 5)}.")
    return replace(cohort, values=values, probes=probes)


def _set_fields_apart(cohort: Cohort, known: Iterable[str]) -> Cohort:
    """A class code or an age among the probes would be chosen as a biomarker, so it joins the sample table."""
    names = FIELD_NAMES | {folded(name) for name in known}
    is_field = cohort.probes.str.lower().isin(names)
    if not is_field.any() or is_field.all():
        return cohort
    fields = pd.DataFrame(cohort.values[:, is_field], cohort.samples.index, cohort.probes[is_field]).map(tables.as_text)
    cohort.remarks.note(f"Taken to describe the samples, not as probes: {listing(fields.columns)}.")
    samples = pd.concat([cohort.samples, fields.drop(columns=cohort.samples.columns, errors="ignore")], axis=1)
    return replace(cohort, values=cohort.values[:, ~is_field], probes=cohort.probes[~is_field], samples=samples)


def _read_annotation(path: Path) -> pd.DataFrame | None:
    if format_of(path) == "soft":
        return read_platform(path)
    table = tables.read_table(path)
    annotation = annotation_from(table.set_axis(table[find_column(table, PROBE_COLUMNS) or table.columns[0]].tolist()))
    if annotation is None:
        raise BiomarkError(f"{path} has no column named symbol or cytoband. Its columns: {listing(table.columns)}.")
    return annotation


def _add_annotation(loaded: Loaded, named: str | None, offline: bool) -> None:
    cohort = loaded.cohort
    reason = "set data.annotation or data.platform to add them"
    if named and named != "none":
        loaded.files.append(Path(named))
        cohort.annotation = _read_annotation(Path(named))
        reason = "the annotation names none of them"
    elif not named and cohort.platform and (cohort.annotation is None or not cohort.annotation["cytoband"].any()):
        from biomark.data.geo import fetch_platform

        try:
            loaded.files.append(fetch_platform(cohort.platform, offline))
            if (fetched := read_platform(loaded.files[-1])) is not None:
                cohort.annotation = fetched
            reason = f"the annotation of {cohort.platform} names none of them"
        except BiomarkError as error:
            loaded.complete = not isinstance(error, DownloadError)
            reason = f"the annotation of {cohort.platform} could not be had. {str(error).rstrip('.')}"
    cohort.annotation = annotate(cohort.probes, cohort.annotation)
    if named and 0 < (share := (cohort.annotation["symbol"] != "").mean()) < 0.2:
        cohort.remarks.warn(f"The annotation names only {share:.1%} of the probes. Is it this platform's?")
    if not cohort.annotation["symbol"].any() and named != "none":
        say = cohort.remarks.warn if named or cohort.platform else cohort.remarks.note
        say(f"Probes have no gene symbols: {reason}.")


def load(data: Data, offline: bool = False, probe_ids: Iterable[str] = ()) -> Loaded:
    """Read the source, its sample table and its annotation. `probe_ids` help to orient a bare matrix."""
    platform = data.platform.upper() if data.platform else None
    table = tables.read_table(Path(data.samples)) if data.samples else None
    path = Path(data.source)
    if not path.is_absolute():
        from biomark.data.geo import fetch_accession

        path = fetch_accession(data.source, platform, offline)
    kind = format_of(path)
    if kind == "table":
        cohort = read_matrix(path, () if table is None else set(table.to_numpy().ravel()), probe_ids)
    else:
        cohort = read_soft(path, platform) if kind == "soft" else read_series_matrix(path)
    cohort.platform = choose_platform(path.name, [cohort.platform], platform) if cohort.platform else platform
    loaded = Loaded(_clean(cohort, path), [path], complete=True)
    if kind == "table":
        loaded.cohort = _set_fields_apart(loaded.cohort, () if table is None else table.columns)
    if table is not None and data.samples:
        loaded.cohort = attach_samples(loaded.cohort, table, Path(data.samples))
        loaded.files.append(Path(data.samples))
    _add_annotation(loaded, data.annotation, offline)
    return loaded
