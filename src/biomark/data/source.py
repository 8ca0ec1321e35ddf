"""The one reader: any source, told apart by content, to a Cohort."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from biomark.config.schema import Data
from biomark.data.annotated import HDF5, read_h5ad
from biomark.data.annotation import PROBE_COLUMNS, annotate, annotation_from, find_column
from biomark.data.cohort import Cohort
from biomark.data.counts import recognised, without_tallies
from biomark.data.gct import read_gct
from biomark.data.matrix import read_matrix
from biomark.data.probes import clean_probes, set_fields_apart
from biomark.data.rows import PARQUET, XLSX, kind_of
from biomark.data.sample_files import among, counted_columns, join_files, layout_of, opening_of, read_tool_file
from biomark.data.samples import attach_samples, check_ids, possible_ids
from biomark.data.series_matrix import read_series_matrix
from biomark.data.soft import choose_platform, read_platform, read_soft
from biomark.data.tables import read_table
from biomark.errors import BiomarkError, DownloadError, listing
from biomark.files import is_collection, members
from biomark.remarks import Remarks

GEO_KINDS = ("soft", "series")
SYMBOL = re.compile(r"[A-Z][A-Za-z]{1,7}(?:\d{1,3}[A-Z]{0,3}\d{0,2})?")


@dataclass
class Loaded:
    cohort: Cohort
    files: list[Path]
    from_ncbi: bool = False
    """Whether the values are the counts that NCBI made."""
    complete: bool = True
    """False when annotation that could not be had now may be had later."""


def format_of(path: Path) -> str:
    if is_collection(path):
        return "files"
    if kind_of(path) in (XLSX, PARQUET, HDF5):
        return "h5ad" if kind_of(path) == HDF5 else "table"
    start = opening_of(path).lstrip()
    if start.lower().startswith(("<!doctype", "<html", "<?xml", "<head")):
        raise BiomarkError(f"{path} is a web page, not data. Download the file itself, or give its accession.")
    if start.startswith("Status\t") and "\nAssigned\t" in start:
        counts = path.name.removesuffix(".summary")
        raise BiomarkError(f"{path} is featureCounts' summary of its reads. Give the counts beside it: {counts}.")
    if start.startswith("^"):
        return "soft"
    if start.lower().lstrip('"').startswith(("!series", "!sample")):
        return "series"
    if re.match(r"(?i)#1\.(3\s+\d+\t|2\s+\d+\t\d+\s+name\tdescription\t.*\n([^\t]*\t){2}-?\d)", start):
        return "gct"
    return "files" if layout_of(start) or counted_columns(start) else "table"


def _located(source: str, platform: str | None, offline: bool) -> Path:
    if Path(source).is_absolute():
        return Path(source)
    from biomark.data.geo import fetch_accession

    return fetch_accession(source, platform, offline)


def _read_geo(path: Path, platform: str | None) -> Cohort:
    return read_soft(path, platform) if format_of(path) == "soft" else read_series_matrix(path)


def _read_samples(path: Path, platform: str | None, remarks: Remarks) -> pd.DataFrame:
    if format_of(path) in GEO_KINDS:
        return _read_geo(path, platform).samples.rename_axis("geo_accession").reset_index()
    return read_table(path, remarks)


def _read_sample_file(path: Path) -> Cohort:
    kind = format_of(path)
    return read_tool_file(path) if kind == "files" else read_gct(path) if kind == "gct" else read_matrix(path)


def _read_files(path: Path, data: Data) -> Cohort:
    if not is_collection(path):
        return join_files([path], read_tool_file)
    paths = [file for file in members(path) if str(file) not in (data.samples, data.annotation)]
    if not (paths := among(paths) if path.is_dir() else paths):
        raise BiomarkError(
            f"{path} has no tool's file of one sample's counts. Give a matrix, a folder with a file for each "
            "sample, or a pattern in quotes such as 'counts/*.txt'."
        )
    return join_files(paths, _read_sample_file)


def _read_series(source: str, path: Path, platform: str | None, offline: bool) -> Loaded:
    cohort = _read_geo(path, platform)
    cohort.scale = "linear" if cohort.scale == "counts" else cohort.scale  # GEO's word for an array's intensities
    cohort.platform = choose_platform(path.name, [cohort.platform], platform) if cohort.platform else platform
    if len(cohort.probes):
        return Loaded(cohort, [path])
    from biomark.data.sequencing import ncbi_counts, own_files_advice

    if Path(source).is_absolute():
        raise BiomarkError(
            f"{path.name} describes its samples but holds no expression values, as is usual for a sequencing series. "
            f"Its accession as the source fetches NCBI's counts, if there are any. {own_files_advice(path, path.name)}"
        )
    cohort, counts = ncbi_counts(source, cohort, path, offline)
    return Loaded(cohort, [counts, path], from_ncbi=True)


def _read_annotation(path: Path) -> pd.DataFrame | None:
    if format_of(path) == "soft":
        return read_platform(path)
    table = read_table(path)
    annotation = annotation_from(table.set_axis(table[find_column(table, PROBE_COLUMNS) or table.columns[0]].tolist()))
    if annotation is None:
        raise BiomarkError(f"{path} has no column named symbol or cytoband. Its columns: {listing(table.columns)}.")
    return annotation


def _fetch_annotation(platform: str, from_ncbi: bool, offline: bool) -> tuple[Path, pd.DataFrame | None]:
    from biomark.data.geo import fetch_platform
    from biomark.data.sequencing import ncbi_symbols

    if from_ncbi:
        return ncbi_symbols(offline)
    path = fetch_platform(platform, offline)
    return path, read_platform(path)


def _add_annotation(loaded: Loaded, named: str | None, offline: bool) -> None:
    cohort = loaded.cohort
    reason = "set data.annotation or data.platform to add them"
    if named and named != "none":
        loaded.files.append(Path(named))
        cohort.annotation = _read_annotation(Path(named))
        reason = "the annotation names none of them"
    elif not named and cohort.platform and (cohort.annotation is None or not cohort.annotation["cytoband"].any()):
        try:
            path, fetched = _fetch_annotation(cohort.platform, loaded.from_ncbi, offline)
            loaded.files.append(path)
            if fetched is not None:
                cohort.annotation = fetched
            reason = f"the annotation of {cohort.platform} names none of them"
        except BiomarkError as error:
            loaded.complete = not isinstance(error, DownloadError)
            reason = f"the annotation of {cohort.platform} could not be had. {str(error).rstrip('.')}"
    cohort.annotation = annotate(cohort.probes, cohort.annotation)
    if named and 0 < (share := (cohort.annotation["symbol"] != "").mean()) < 0.2:
        cohort.remarks.warn(f"The annotation names only {share:.1%} of the probes. Is it this platform's?")
    ids = cohort.probes[:: 1 + len(cohort.probes) // 200].tolist()
    are_symbols = not (named or cohort.platform) and sum(bool(SYMBOL.fullmatch(name)) for name in ids) > 0.7 * len(ids)
    if not cohort.annotation["symbol"].any() and named != "none" and not are_symbols:
        say = cohort.remarks.warn if named or cohort.platform else cohort.remarks.note
        say(f"Probes have no gene symbols: {reason}.", "alone")


def load(data: Data, offline: bool = False, probe_ids: Iterable[str] = ()) -> Loaded:
    """Read the source, its sample table and its annotation. `probe_ids` help to orient a bare matrix."""
    platform, remarks = data.platform.upper() if data.platform else None, Remarks()
    described = _located(data.samples, platform, offline) if data.samples else None
    table = _read_samples(described, platform, remarks) if described else None
    path = _located(data.source, platform, offline)
    kind = format_of(path)
    if kind in GEO_KINDS:
        loaded = _read_series(data.source, path, platform, offline)
    else:
        if kind == "table":
            cohort = read_matrix(path, () if table is None else possible_ids(table), probe_ids)
        elif kind == "h5ad":
            cohort = read_h5ad(path, data.scale)
        else:
            cohort = read_gct(path) if kind == "gct" else _read_files(path, data)
        cohort = recognised(without_tallies(cohort), path.name)
        loaded = Loaded(replace(cohort, platform=platform), [path])
    loaded.cohort.remarks += remarks
    ids = loaded.cohort.samples.index.tolist()
    check_ids(ids, path)
    if "probe" in ids or "" in ids:
        raise BiomarkError(f"{path} has a sample with no id, or with the id 'probe'. Give it an id of its own.")
    loaded.cohort = clean_probes(loaded.cohort, path)
    if kind == "table":
        loaded.cohort = set_fields_apart(loaded.cohort, table)
    if table is not None and described:
        loaded.cohort = attach_samples(loaded.cohort, table, described)
        loaded.files.append(described)
    _add_annotation(loaded, data.annotation, offline)
    return loaded
