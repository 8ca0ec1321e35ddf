"""The download cache. It serves only whole, checked files, and many jobs can share it."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from biomark.data.download import download
from biomark.data.text import DAMAGED_GZIP, GZIP, magic, open_text
from biomark.errors import BiomarkError, DownloadError
from biomark.locks import locked

log = logging.getLogger("biomark")


def cache_folder() -> Path:
    return Path(os.environ.get("BIOMARK_CACHE") or user_cache_path("biomark")).expanduser()


Check = Callable[[Path], str | None]
"""Says why a file is not the whole one that was asked for, or None."""


def is_packed(path: Path) -> bool:
    return magic(path).startswith(GZIP)


def ends_of(path: Path) -> tuple[str, str]:
    """A file's first and last text. Both are empty if it is a damaged gzip file."""
    try:
        with open_text(path, geo=True) as stream:
            start = tail = stream.read(4096)
            while block := stream.read(2**22):
                tail = (tail + block[-4096:])[-4096:]
    except BiomarkError as error:
        if isinstance(error.__context__, DAMAGED_GZIP):
            return "", ""
        raise
    return start, tail


def fault(path: Path) -> str | None:
    """GEO has no checksums, but every table has an end marker."""
    start, tail = ends_of(path)
    if not start:
        return "the file is damaged or cut short"
    if not start.lstrip().startswith(("!", "^")):
        return "it is a web page or other text, not a GEO file"
    return None if tail.rstrip().endswith("_table_end") else "the file is cut short"


def lookup(name: str, check: Check = fault) -> Path | None:
    path = cache_folder() / name
    return path if path.is_file() and check(path) is None else None


def obtain(name: str, url: str, offline: bool, attempts: int | None = None, check: Check = fault) -> Path:
    """The cached file, downloaded first if need be. An unfinished download stays beside it, hidden, to be resumed."""
    if found := lookup(name, check):
        return found
    path = cache_folder() / name
    if offline:
        state = "is damaged in" if path.exists() else "is not in"
        raise DownloadError(f"{name} {state} the cache ({path.parent}), and this run is offline")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path.with_name(f".{name}.lock"), path):
            if lookup(name, check) is None:  # another job may have fetched it while this one waited
                log.info("Downloading %s", url)
                path.unlink(missing_ok=True)
                partial = path.with_name(f".{name}.part")
                download(url, partial, check, attempts)
                partial.replace(path)
    except OSError as error:
        raise DownloadError(
            f"The cache {path.parent} can't be written ({error.strerror}). Set BIOMARK_CACHE to a folder that can"
        ) from None
    return path
