"""The one reader: any source, told apart by content, to a Cohort."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from biomark.config.schema import Data
from biomark.data.annotation import PROBE_COLUMNS, annotate, annotation_from, find_column
from biomark.data.cohort import Cohort
from biomark.data.matrix import read_matrix
from biomark.data.probes import clean_probes, set_fields_apart
from biomark.data.rows import PARQUET, XLSX, kind_of
from biomark.data.samples import attach_samples, check_ids, possible_ids
from biomark.data.series_matrix import read_series_matrix
from biomark.data.soft import choose_platform, read_platform, read_soft
from biomark.data.tables import read_table
from biomark.data.text import open_text
from biomark.errors import BiomarkError, DownloadError, listing
from biomark.remarks import Remarks


@dataclass
class Loaded:
    cohort: Cohort
    files: list[Path]
    complete: bool
    """False when annotation that could not be had now may be had later."""


def format_of(path: Path) -> str:
    if kind_of(path) in (XLSX, PARQUET):
        return "table"
    with open_text(path, geo=True) as stream:
        start = stream.read(2000).lstrip().lower()
    if start.startswith(("<!doctype", "<html", "<?xml", "<head")):
        raise BiomarkError(f"{path} is a web page, not data. Download the file itself, or give its accession.")
    if start.startswith("^"):
        return "soft"
    return "series" if start.lstrip('"').startswith(("!series", "!sample")) else "table"


def _read_annotation(path: Path) -> pd.DataFrame | None:
    if format_of(path) == "soft":
        return read_platform(path)
    table = read_table(path)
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
    remarks = Remarks()
    table = read_table(Path(data.samples), remarks) if data.samples else None
    path = Path(data.source)
    if not path.is_absolute():
        from biomark.data.geo import fetch_accession

        path = fetch_accession(data.source, platform, offline)
    kind = format_of(path)
    if kind == "table":
        cohort = read_matrix(path, () if table is None else possible_ids(table), probe_ids)
    else:
        cohort = read_soft(path, platform) if kind == "soft" else read_series_matrix(path)
    cohort.platform = choose_platform(path.name, [cohort.platform], platform) if cohort.platform else platform
    cohort.remarks += remarks
    check_ids(cohort.samples.index.tolist(), path)
    if "probe" in cohort.samples.index or "" in cohort.samples.index:
        raise BiomarkError(f"{path} has a sample with no id, or with the id 'probe'. Give it an id of its own.")
    loaded = Loaded(clean_probes(cohort, path), [path], complete=True)
    if kind == "table":
        loaded.cohort = set_fields_apart(loaded.cohort, table)
    if table is not None and data.samples:
        loaded.cohort = attach_samples(loaded.cohort, table, Path(data.samples))
        loaded.files.append(Path(data.samples))
    _add_annotation(loaded, data.annotation, offline)
    return loaded
