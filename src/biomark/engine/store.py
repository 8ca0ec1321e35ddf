"""A run folder, whose files always belong to one run.

Stages write to a hidden waiting area. Only when a command has all its results do they replace the old ones.
"""

import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from urllib.parse import quote, unquote

from xxhash import xxh3_128

from biomark.engine.formats import write
from biomark.errors import BiomarkError, listing
from biomark.files import atomic, digest
from biomark.locks import locked

log = logging.getLogger("biomark")

RECORD, SUMMARY, UNFINISHED = "run.json", "summary.json", "UNFINISHED.txt"


@dataclass(frozen=True)
class Record:
    """What a stage read and wrote. Files and inputs are given by their digests."""

    files: dict[str, str] = field(default_factory=dict)
    settings: dict[str, object] = field(default_factory=dict)
    reads: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    downloads: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    reusable: bool = False


def _read_record(path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
        # Format 1 has a hashed key in place of what was read. Its digests still tell a user's edits apart.
        return Record(files=dict(stored["files"])) if "key" in stored else Record(**stored)
    except (OSError, ValueError, KeyError, TypeError):
        return Record()


def damaged(folder: Path, record: Record) -> list[str]:
    paths = {name: folder / name for name in record.files}
    return [name for name, path in paths.items() if not path.is_file() or digest(path, xxh3_128) != record.files[name]]


def check_finished(folder: Path) -> None:
    if (folder / UNFINISHED).exists():
        raise BiomarkError(f"The run in {folder} is unfinished. Run its command again, or wait for it to end.")


class Store:
    """Ownership is an empty marker for each file, so no damage to a record can lose it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.private = folder / ".biomark"
        self._owned, self._records, self._scratch = (self.private / name for name in ("owned", "stages", "scratch"))
        self._waiting = self.private / "waiting"

    @contextmanager
    def locked(self) -> Iterator[None]:
        if self.folder.exists() and not self.folder.is_dir():
            raise BiomarkError(f"{self.folder} is a file. Give --out a folder.")
        for folder in (self._owned, self._records):
            folder.mkdir(parents=True, exist_ok=True)
        with locked(self.private / "lock", self.folder):
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch.mkdir()
            yield

    def _marker(self, name: str) -> Path:
        return self._owned / f"{quote(name, safe='')}.mark"

    def owns(self, name: str) -> bool:
        return self._marker(name).exists()

    def owned(self) -> set[str]:
        """The files that biomark wrote here. A marker that points out of the folder counts for nothing."""
        names = {unquote(marker.stem) for marker in self._owned.glob("*.mark")}
        return {name for name in names if (self.folder / name).parent.resolve().is_relative_to(self.folder.resolve())}

    def check_free(self, names: Iterable[str]) -> None:
        taken = [name for name in names if (self.folder / name).exists() and not self.owns(name)]
        if taken:
            raise BiomarkError(
                f"{self.folder} holds files that biomark did not write and would have to replace: "
                f"{listing(taken)}. Move them, or choose another --out."
            )

    def save(self, path: Path, content: object) -> None:
        with atomic(path, self._scratch) as temporary:
            write(temporary, path.suffix, content)

    def published(self, stage: str) -> tuple[Path, Record]:
        """Where a stage's files are, and its record; an empty record if there is none."""
        return self.folder, _read_record(self._records / f"{stage}.json")

    def waiting(self, stage: str) -> tuple[Path, Record]:
        return self._waiting / stage, _read_record(self._waiting / f"{stage}.json")

    def hold(self, stage: str, artifacts: Mapping[str, object], record: Record) -> tuple[Path, Record]:
        """Write a stage's artifacts to the waiting area."""
        folder = self._waiting / stage
        folder.with_suffix(".json").unlink(missing_ok=True)
        for name, content in artifacts.items():
            self.save(folder / name, content)
        record = replace(record, files={name: digest(folder / name, xxh3_128) for name in artifacts})
        self.save(folder.with_suffix(".json"), record)
        return folder, record

    def _keep_edited(self, name: str) -> None:
        path = self.folder / name
        tags = ("edited" if number == 1 else f"edited-{number}" for number in count(1))
        kept = next(free for tag in tags if not (free := path.with_suffix(f".{tag}{path.suffix}")).exists())
        path.rename(kept)
        log.warning("%s was changed after biomark wrote it, so it is kept as %s", name, kept)

    def _keep_finished(self) -> None:
        """A command that stops at an early stage leaves no results in place of those it outdates."""
        copy, kept = self._scratch / "finished", self.private / "last-finished"
        for name in self.owned():
            if (self.folder / name).is_file():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.folder / name, copy / name)
        shutil.rmtree(kept, ignore_errors=True)
        copy.rename(kept)
        log.warning("The last finished results are out of date. Until a run finishes, they are kept in %s", kept)

    def publish(self, records: dict[str, Record], fresh: set[str], provenance: object) -> None:
        """Make the folder hold just these stages. The `fresh` ones come from the waiting area."""
        wanted = {name: file for record in records.values() for name, file in record.files.items()}
        arriving = {name for stage in fresh for name in records[stage].files}
        self.check_free([*arriving, RECORD])
        written = {name: file for path in self._records.iterdir() for name, file in _read_record(path).files.items()}
        leaving = (self.owned() - set(wanted) | arriving) - {RECORD}
        present = {name: digest(path, xxh3_128) for name in leaving if (path := self.folder / name).is_file()}
        if SUMMARY in present and SUMMARY not in wanted:
            self._keep_finished()

        self.save(self.folder / UNFINISHED, "biomark was replacing these results. Run the same command again.\n")
        (self.folder / RECORD).unlink(missing_ok=True)
        for name in sorted(leaving, key=lambda name: name != SUMMARY):
            if name in present and present[name] not in (written.get(name), wanted.get(name)):
                self._keep_edited(name)
            (self.folder / name).unlink(missing_ok=True)
            self._marker(name).unlink(missing_ok=True)
        for path in self._records.iterdir():
            if path.stem not in records:
                path.unlink()
        for stage in filter(fresh.__contains__, records):
            os.replace(self._waiting / f"{stage}.json", self._records / f"{stage}.json")
            for name in records[stage].files:
                self._marker(name).touch()
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                os.replace(self._waiting / stage / name, self.folder / name)
        self._marker(RECORD).touch()
        self.save(self.folder / RECORD, provenance)
        (self.folder / UNFINISHED).unlink()

        shutil.rmtree(self._waiting, ignore_errors=True)
        if SUMMARY in wanted:
            shutil.rmtree(self.private / "last-finished", ignore_errors=True)
