"""Where GEO keeps an accession's files."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from biomark.data import cache
from biomark.data.download import NotFound, Unavailable, download, patiently
from biomark.data.soft import choose_platform
from biomark.errors import BiomarkError, DownloadError

GEO = "https://ftp.ncbi.nlm.nih.gov/geo"
GEO_QUERY = "https://www.ncbi.nlm.nih.gov/geo"
SECTIONS = {"GSE": "series", "GDS": "datasets", "GPL": "platforms"}


def _base(default: str) -> str:
    return (os.environ.get("BIOMARK_GEO_URL") or default).rstrip("/")


def folder_url(accession: str) -> str:
    return f"{_base(GEO)}/{SECTIONS[accession[:3]]}/{re.sub(r'[0-9]{1,3}$', 'nnn', accession)}/{accession}"


def counts_url(query: str) -> str:
    return f"{_base(GEO_QUERY)}/download/?{query}"


def gene_list_url(name: str) -> str:
    return f"{_base(GEO.removesuffix('/geo'))}/gene/DATA/GENE_INFO/Mammalia/{name}"


def _platforms(accession: str, attempts: int | None) -> list[str]:
    """The platforms of a series that has a matrix for each."""

    def listed(page: Path) -> list[str]:
        text = page.read_text(encoding="utf-8", errors="replace")
        return sorted(set(re.findall(rf"{accession}-(GPL\d+)_series_matrix", text)))

    def fault(page: Path) -> str | None:
        return None if accession.encode() in page.read_bytes() else "the reply is not a list of files"

    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "listing"
        download(f"{folder_url(accession)}/matrix/", page, fault, attempts)
        return listed(page)


def _series(accession: str, platform: str | None, offline: bool) -> Path:
    """Ask once at each place where the matrix may be."""

    def obtain(stem: str) -> Path:
        name = f"{stem}_series_matrix.txt.gz"
        return cache.obtain(name, f"{folder_url(accession)}/matrix/{name}", offline)

    cached = sorted(path.name.split("_")[0] for path in cache.cache_folder().glob(f"{accession}-GPL*"))
    if f"{accession}-{platform}" in cached:
        return obtain(f"{accession}-{platform}")
    if cached and offline and platform is None:
        raise BiomarkError(f"{accession} was run on several platforms. Set data.platform; cached: {', '.join(cached)}.")
    stems = [accession]
    if platform and re.fullmatch(r"GPL\d+", platform):
        stems.append(f"{accession}-{platform}")
    misses: list[DownloadError] = []
    for stem in stems:
        try:
            return obtain(stem)
        except Unavailable as miss:
            misses.append(miss)
    try:
        # With a platform named, the listing only explains a miss, so its own failure decides nothing.
        offered = _platforms(accession, attempts=1 if platform else None)
    except DownloadError as miss:
        if not platform and not isinstance(miss, Unavailable):
            raise
        misses.append(miss)
        if all(isinstance(each, NotFound) for each in misses):
            raise misses[0] from None
        advice = "and data.platform" if platform else "and set data.platform if it was run on several platforms"
        raise Unavailable(f"{'; '.join(map(str, misses))}. Check the accession, {advice}") from None
    try:
        if offered:
            return obtain(f"{accession}-{choose_platform(accession, offered, platform)}")
    except Unavailable as miss:
        misses = [miss]
    raise Unavailable(f"GEO has a folder for {accession}, but {misses[0]}")


def fetch_accession(accession: str, platform: str | None, offline: bool) -> Path:
    if not accession.startswith(("GSE", "GDS")):
        raise BiomarkError(f"{accession} is a platform or a single sample. Give a series (GSE) or a DataSet (GDS).")
    try:
        if accession.startswith("GSE"):
            return patiently(lambda: _series(accession, platform, offline))
        name = f"{accession}.soft.gz"
        return patiently(lambda: cache.obtain(name, f"{folder_url(accession)}/soft/{name}", offline))
    except NotFound:
        raise DownloadError(
            f"GEO has no {accession} (404 at {folder_url(accession)}). Check the accession. A private record "
            "gives the same answer, and so at times does a public one for a few minutes: BIOMARK_WAIT_FACTOR=30 "
            "waits that long."
        ) from None
    except DownloadError as error:
        remedy = (
            "Run 'biomark fetch' where there is a network, with the same BIOMARK_CACHE."
            if offline
            else "Try again later, check HTTPS_PROXY, or download the file yourself and give it as data.source."
        )
        raise DownloadError(f"{error}. {remedy}") from None


def fetch_platform(platform: str, offline: bool) -> Path:
    """GEO's curated annotation, or else the submitter's table. Never the platform's huge family file."""
    if not re.fullmatch(r"GPL\d+", platform):
        raise DownloadError(f"'{platform}' is not a platform accession")
    curated, submitted = f"{platform}.annot.gz", f"{platform}.txt"
    if found := cache.lookup(curated) or cache.lookup(submitted):
        return found
    address = f"{folder_url(platform)}/annot/{curated}"
    query = f"{_base(GEO_QUERY)}/query/acc.cgi?targ=self&acc={platform}&form=text&view=full"

    def ask() -> Path:
        with suppress(NotFound):
            return cache.obtain(curated, address, offline, attempts=3)
        table = cache.obtain(submitted, query, offline, attempts=3)
        with suppress(DownloadError):  # the choice stays in the cache, so one passing 404 must not make it
            return cache.obtain(curated, address, offline, attempts=1)
        return table

    return patiently(ask)
