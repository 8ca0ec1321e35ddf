"""A sequencing series, whose series matrix describes the samples and holds no values."""

import csv
import re
from contextlib import suppress
from pathlib import Path

import pandas as pd

from biomark.data import cache, geo
from biomark.data.annotation import annotation_from
from biomark.data.cohort import Cohort
from biomark.data.download import NotFound, patiently
from biomark.data.matrix import read_matrix
from biomark.data.text import open_text
from biomark.errors import BiomarkError, DownloadError, count, listing

GENOME = "GRCh38.p13"
SYMBOLS, GENE_INFO = f"Human.{GENOME}.annot.tsv.gz", "Homo_sapiens.gene_info.gz"
SUPPLEMENT = re.compile(r'!Series_supplementary_file\s*[=\t]\s*"?(?:ftp|https?)://([^\s"]+)')


def own_files_advice(path: Path, series: str) -> str:
    """The submitter's files, and a config that joins one of them to the labels of `series`."""
    with open_text(path, geo=True) as stream:
        addresses = [f"https://{found}" for found in SUPPLEMENT.findall(stream.read(2**22))]
    addresses.sort(key=lambda address: (address.endswith(".tar"), not re.search(r"(?i)count|raw", address)))
    name = addresses[0].rpartition("/")[2] if addresses else "counts.tsv.gz"
    listed = "".join(f"\n  {address}" for address in addresses[:20])
    lead = f"Download one of the submitter's files:{listed}\n" if addresses else "Get its table of counts from GEO. "
    source = "FOLDER    # where you unpacked the archive" if name.endswith(".tar") else name
    return f"{lead}Then take the labels from the series:\n  data:\n    source: {source}\n    samples: {series}"


def _fault(path: Path) -> str | None:
    """These tables have no end marker, but gzip's checksum shows that they are whole."""
    start, _ = cache.ends_of(path)
    if not start:
        return "the file is damaged or cut short"
    is_table = start.startswith(("GeneID\t", "#tax_id\t"))
    return None if is_table and cache.is_packed(path) else "it is a web page, such as a CAPTCHA, and not the table"


def ncbi_symbols(offline: bool) -> tuple[Path, pd.DataFrame | None]:
    """NCBI's own table, or where a CAPTCHA guards that, the gene list of its FTP host."""
    path = cache.lookup(SYMBOLS, _fault) or cache.lookup(GENE_INFO, _fault)
    with suppress(DownloadError):
        url = geo.counts_url(f"format=file&type=rnaseq_counts&file={SYMBOLS}")
        path = path or cache.obtain(SYMBOLS, url, offline, 2, _fault)
    path = path or cache.obtain(GENE_INFO, geo.gene_list_url(GENE_INFO), offline, 2, _fault)
    wanted = ("GeneID", "Symbol", "map_location").__contains__
    table = pd.read_csv(path, sep="\t", usecols=wanted, dtype=str, keep_default_na=False, quoting=csv.QUOTE_NONE)
    return path, annotation_from(table.set_index("GeneID").replace("-", ""))


def _counts_file(accession: str, matrix: Path, offline: bool) -> Path:
    name = f"{accession}_raw_counts_{GENOME}_NCBI.tsv.gz"
    url = geo.counts_url(f"type=rnaseq_counts&acc={accession}&format=file&file={name}")
    try:
        return patiently(lambda: cache.obtain(name, url, offline, check=_fault))
    except NotFound:
        raise BiomarkError(
            f"{accession} holds no expression values, and NCBI has made no counts for it, as it does only for human "
            f"bulk sequencing. {own_files_advice(matrix, accession)}"
        ) from None
    except DownloadError as error:
        remedy = "Run 'biomark fetch' where there is a network" if offline else "Try again later"
        raise DownloadError(
            f"{error}. {remedy}, or do without NCBI's counts. {own_files_advice(matrix, accession)}"
        ) from None


def ncbi_counts(accession: str, series: Cohort, matrix: Path, offline: bool) -> tuple[Cohort, Path]:
    """The counts that NCBI made of a series' samples, with the series' own descriptions of them."""
    path = _counts_file(accession, matrix, offline)
    counts, described = read_matrix(path), series.samples
    counted = described.index.isin(counts.samples.index)
    if not counted.any():
        raise BiomarkError(f"NCBI's counts have none of these samples. {own_files_advice(matrix, accession)}")
    if not counted.all():
        series.remarks.warn(
            f"NCBI made no counts for {count(int((~counted).sum()), 'sample')}, as happens when under half the reads "
            f"align: {listing(described.index[~counted], 50)}.",
            "excluded",
        )
    values = counts.values[counts.samples.index.get_indexer(described.index[counted])]
    return Cohort(values, counts.probes, described[counted], None, series.platform, "counts", series.remarks), path
