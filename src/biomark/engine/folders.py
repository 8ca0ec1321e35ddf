"""The default output folder, which two studies never share."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from biomark.engine.store import RECORD
from biomark.files import atomic
from biomark.locks import locked

log = logging.getLogger("biomark")

RESULTS = Path("results")
CLAIM = ".biomark/study.json"


@dataclass(frozen=True)
class Study:
    """What makes a study itself. All its other settings may change from run to run."""

    source: str
    others: tuple[str, ...]
    """Its config file, or without one its question; for a validation, the model too."""

    def spellings(self, folder: Path) -> list[list[str]]:
        """Each part as it is, and as seen from the folder, so that a project can be moved whole."""
        parts = (self.source, *self.others)
        return [[part, os.path.relpath(part, folder.resolve()) if os.path.isabs(part) else part] for part in parts]


def _belongs(folder: Path, study: Study) -> bool | None:
    """Whether the folder is this study's. None if it is nobody's."""
    with suppress(OSError, ValueError, TypeError):
        theirs, ours = json.loads((folder / CLAIM).read_bytes()), study.spellings(folder)
        return len(theirs) == len(ours) and all(set(a) & set(b) for a, b in zip(theirs, ours, strict=True))
    with suppress(OSError, ValueError, TypeError, KeyError):  # format 1 names only the source
        return json.loads((folder / RECORD).read_bytes())["config"]["data"]["source"] == study.source
    return None


def _claim(folder: Path, study: Study) -> None:
    with atomic(folder / CLAIM) as temporary:
        temporary.write_text(json.dumps(study.spellings(folder)))


def _choose(name: str, study: Study) -> Path:
    numbered = [folder for folder in sorted(RESULTS.iterdir()) if folder.name.removeprefix(f"{name}-").isdigit()]
    if own := [folder for folder in (RESULTS / name, *numbered) if _belongs(folder, study)]:
        return own[0]
    folders = (RESULTS / (name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(folder for folder in folders if _belongs(folder, study) is None and not folder.is_file())


@contextmanager
def output_folder(out: str | Path | None, name: str, study: Study) -> Iterator[Path]:
    """`out` if it is given, and else `results/<name>`, numbered if another study has that."""
    if out is not None:
        folder = Path(out)
        yield folder
        if not _belongs(folder, study) or not (folder / CLAIM).exists():
            _claim(folder, study)
        return
    RESULTS.mkdir(exist_ok=True)
    with locked(RESULTS / ".biomark.lock", RESULTS):
        folder = _choose(name, study)
        _claim(folder, study)
    if folder.name != name:
        log.warning("%s holds another study, so this one is in %s", RESULTS / name, folder)
    try:
        yield folder
    finally:
        if not (folder / RECORD).exists():
            (folder / CLAIM).unlink(missing_ok=True)
