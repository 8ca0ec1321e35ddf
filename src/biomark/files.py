"""File chores that the readers and the engine share."""

import glob
import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from biomark.errors import BiomarkError

MAX_BYTES = 4 * 2**30
MOST_MEMBERS, LARGEST_MEMBER = 50_000, 2**26


def check_size(path: Path, size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise BiomarkError(
            f"{path} is too large: the limit for this kind of file is {limit / 2**20:,.0f} MiB, "
            "uncompressed. Keep only the rows and columns that you need."
        )


def check_file(path: Path, limit: int = MAX_BYTES) -> None:
    """Refuse an input that is absent or past the size limit."""
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise BiomarkError(
            f"{path} {problem}. Paths in a config are relative to the config, "
            "and paths on the command line to the working directory."
        )
    check_size(path, path.stat().st_size, limit)


def digest(path: Path, algorithm: Any = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def is_collection(path: Path) -> bool:
    """Whether a path is a folder or a pattern."""
    return path.is_dir() or (not path.exists() and "*" in str(path))


def members(path: Path) -> list[Path]:
    """The files that match a pattern, or the small ones in a folder and in its folders, other than a run's."""
    if path.is_dir():
        folders = [path, *(each for each in path.glob("[!.]*") if each.is_dir())]
        found = [file for each in folders if not (each / ".biomark").exists() for file in each.glob("[!.]*")]
        found = [file for file in found if file.is_file() and file.stat().st_size <= LARGEST_MEMBER]
    else:
        base = next(parent for parent in path.parents if parent.is_dir())
        found = [base / name for name in glob.glob(str(path.relative_to(base)), root_dir=base, recursive=True)]
        found = [file for file in found if file.is_file()]
    if len(found) > MOST_MEMBERS:
        raise BiomarkError(f"{path} has over {MOST_MEMBERS:,} files. Give a pattern, such as '*.counts.txt'.")
    return sorted(found)


def input_digest(path: Path) -> str:
    """Of a file, or of a collection's names and contents. Empty if there is no such input."""
    if not is_collection(path):
        return digest(path) if path.is_file() else ""
    listed = "".join(f"{file.parent.name}/{file.name} {digest(file)}\n" for file in members(path))
    return hashlib.sha256(os.fsencode(listed)).hexdigest()


@contextmanager
def atomic(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = (scratch or path.parent) / f".{uuid.uuid4().hex}.tmp"
    try:
        yield temporary
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def shipped(name: str) -> Path:
    """The `configs` or `data` folder: inside the package in a wheel, at the top of a checkout."""
    package = Path(__file__).resolve().parent
    bundled = package / "shipped" / name
    return bundled if bundled.is_dir() else package.parents[1] / name
