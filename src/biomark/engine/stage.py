"""What a stage is, and what it is handed."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pydantic import TypeAdapter

from biomark.config.load import input_files
from biomark.config.schema import Config, Data, Member
from biomark.engine.checkpoints import Arrays, resumable
from biomark.engine.pool import Pool
from biomark.engine.provenance import Provenance, provenance
from biomark.engine.store import Record
from biomark.engine.trace import Trace, watched
from biomark.files import input_digest
from biomark.progress import progress

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

T = TypeVar("T")

Command = Literal["fetch", "transform", "select", "evaluate", "rank", "report"]
Artifacts = dict[str, object]
"""File name to content: a table or an iterator of tables, a dataclass or mapping for JSON, an array, or text."""


@dataclass(frozen=True)
class Stage:
    name: str
    make: Callable[["Run"], Artifacts]
    command: Command
    """The first command that runs it."""
    writes: tuple[str, ...]
    """The files that it may write, so that a clash with a user's is seen before any work."""


def stage(command: Command, *writes: str) -> Callable[[Callable[["Run"], Artifacts]], Stage]:
    return lambda make: Stage(make.__name__, make, command, writes)


class Run:
    """A stage's only way to the config, to earlier artifacts and to the pool. It notes what is read."""

    def __init__(self, config: Config, pool: Pool, offline: bool) -> None:
        self._config = config
        self.traces = [Trace()]
        self.config = watched(config, self.traces)
        self.pool, self.offline = pool, offline
        self.provisional = False
        """Set by a stage whose result may be bettered by trying again, so that it is not reused."""
        self.downloads: dict[str, str] = {}
        """The digests of files that a stage took from the cache."""
        self.records: dict[str, Record] = {}
        """Of the stages so far."""
        self.places: dict[str, Path] = {}
        self.checkpoints = Path()
        self._folder = ""
        self.file_digest = cache(input_digest)
        self._built: dict[object, tuple[Any, Trace]] = {}

    def path(self, artifact: str) -> Path:
        self.traces[-1].artifacts.add(self._folder + artifact)
        return self.places[self._folder + artifact]

    def source_of(self, slug: str) -> Data:
        """One cohort's `data`, read without depending on the other cohorts."""
        self.traces[-1].settings.add(f"sources.{slug}")
        return next(member.data for member in self._config.cohorts if member.slug == slug)

    def within(self, member: Member) -> "Run":
        """The run as one of its cohorts sees it: that cohort's settings and artifacts."""
        self.traces[-1].settings.add("cohorts")
        own = copy(self)
        own.config, own._folder, own._built = watched(self._config.of(member), self.traces), member.folder, {}
        return own

    def input(self, path: Path) -> Path:
        """A file outside the run folder. Those that the config names are noted without this."""
        self.traces[-1].files.add(str(path))
        self.file_digest(path)
        return path

    def table(self, artifact: str, columns: list[str] | None = None) -> "pd.DataFrame":
        import pyarrow.parquet as pq

        with pq.ParquetFile(self.path(artifact)) as file:
            return file.read(columns).to_pandas()

    def array(self, artifact: str) -> "np.ndarray":
        import numpy as np

        return np.load(self.path(artifact))

    def load(self, artifact: str, kind: type[T]) -> T:
        return TypeAdapter(kind).validate_json(self.path(artifact).read_bytes())

    def provenance(self) -> Provenance:
        self.traces[-1].settings |= set(Config.model_fields) - {"cluster"}
        named = {str(path): self.file_digest(path) for path in input_files(self._config)}
        return provenance(self._config, self.records, named)

    def once(self, build: Callable[["Run"], T]) -> T:
        """`build(self)`, shared by the stages of this invocation. Each that asks depends on all that it read."""
        if build not in self._built:
            self.traces.append(Trace())
            self._built[build] = build(self), self.traces.pop()
        value, trace = self._built[build]
        self.traces[-1].include(trace)
        return value

    def map(
        self, title: str, task: Callable[[Any, Any], Arrays], shared: Any, items: Sequence[Any]
    ) -> Iterator[Arrays]:
        """`task(shared, item)` for each item, in order, on the pool, resuming from checkpoints."""
        with progress(title, len(items)) as report:
            results = resumable(self.checkpoints / title, items, lambda todo: self.pool.map(task, shared, todo))
            for done, result in enumerate(results, 1):
                report(done)
                yield result
