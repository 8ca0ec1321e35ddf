"""Running stages in order, skipping those whose stored result still holds."""

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path
from typing import Any, get_args

from biomark.config.load import input_files
from biomark.config.schema import Config
from biomark.engine.cluster import DaskPool
from biomark.engine.pool import Pool
from biomark.engine.provenance import installed_versions, provenance
from biomark.engine.stage import Command, Run, Stage
from biomark.engine.store import RECORD, UNFINISHED, Record, Store, damaged
from biomark.engine.trace import Trace
from biomark.errors import BiomarkError, listing
from biomark.files import check_file, is_collection
from biomark.version import FORMAT, __version__

log = logging.getLogger("biomark")

COMMANDS: tuple[Command, ...] = get_args(Command)

Plan = Callable[[Config], list[Stage]]


class _Runner:
    def __init__(self, config: Config, run: Run, store: Store, until: Command, plan_name: str) -> None:
        self.config, self.run, self.store, self.plan_name = config, run, store, plan_name
        self.commands = COMMANDS[: COMMANDS.index(until) + 1]
        self.settings = config.model_dump(mode="json")
        self.settings["sources"] = {member.slug: member.data.model_dump(mode="json") for member in config.cohorts}
        self.digests: dict[str, str] = {}
        self.fresh: set[str] = set()
        self.plan_file = store.private / "plan.json"

    def values(self, keys: Iterable[str]) -> dict[str, Any]:
        found = {}
        for dotted in sorted(keys):
            section, _, key = dotted.rpartition(".")
            found[dotted] = (self.settings[section] if section else self.settings).get(key)
        return found

    def holds(self, record: Record) -> bool:
        """Whether all that a stage read is still the same."""
        return (
            record.reusable
            and record.versions.get("biomark") == __version__
            and record.settings == self.values(record.settings)
            and all(self.digests.get(name) == old for name, old in record.reads.items())
            and all(self.run.file_digest(Path(path)) == old for path, old in record.inputs.items())
        )

    def accept(self, name: str, folder: Path, record: Record) -> None:
        self.digests |= record.files
        self.run.records[name] = record
        self.run.places |= {artifact: folder / artifact for artifact in record.files}
        if folder != self.store.folder:
            self.fresh.add(name)

    def is_up_to_date(self) -> bool:
        """Judged from the records alone, so that a rerun with nothing to do loads no analysis."""
        with suppress(OSError, ValueError, KeyError):
            plan = json.loads(self.plan_file.read_bytes())
            same_plan = plan["name"] == self.plan_name and plan["settings"] == self.values(plan["settings"])
            if not same_plan or not (self.store.folder / RECORD).exists():
                return False
            wanted = {name: command for name, command in plan["stages"].items() if command in self.commands}
            for name in wanted:
                folder, record = self.store.published(name)
                if not self.holds(record) or damaged(folder, record):
                    return False
                self.digests |= record.files
            for command in dict.fromkeys(wanted.values()):
                log.info("%s: up to date", command)
            return True
        return False

    def reuse(self, stage: Stage) -> bool:
        for folder, record in (self.store.published(stage.name), self.store.waiting(stage.name)):
            if not self.holds(record):
                continue
            if not (changed := damaged(folder, record)):
                self.accept(stage.name, folder, record)
                return True
            log.info("%s: %s changed or went missing, and will be rebuilt", stage.command, listing(changed))
        return False

    def compute(self, stage: Stage) -> None:
        from threadpoolctl import threadpool_limits

        run, checkpoints = self.run, self.store.private / "checkpoints" / stage.name
        # What the stage will read is not known yet, so its checkpoints depend on everything.
        inputs = [run.file_digest(path) for path in input_files(self.config)]
        everything = [__version__, self.settings | {"cluster": None}, self.digests, inputs]
        run.checkpoints = checkpoints / hashlib.sha256(json.dumps(everything, sort_keys=True).encode()).hexdigest()
        for stale in set(checkpoints.glob("*")) - {run.checkpoints}:
            shutil.rmtree(stale)
        run.traces[:], run.provisional, run.downloads = [trace := Trace()], False, {}
        # One BLAS thread for each task: no oversubscription, and the same sums whatever --jobs is.
        with threadpool_limits(1):
            artifacts = stage.make(run)
            files = trace.files | set(map(str, input_files(self.config, trace.settings)))
            record = Record(
                settings=self.values(trace.settings),
                reads={name: self.digests[name] for name in sorted(trace.artifacts)},
                inputs={path: run.file_digest(Path(path)) for path in sorted(files)},
                downloads=run.downloads,
                versions=installed_versions(),
                reusable=not run.provisional,
            )
            self.accept(stage.name, *self.store.hold(stage.name, artifacts, record))
        shutil.rmtree(checkpoints, ignore_errors=True)

    def check_before_work(self, stages: list[Stage]) -> None:
        folder = self.store.folder
        self.store.check_free([RECORD, *(name for stage in stages for name in stage.writes)])
        replaceable = {(folder / name).resolve() for name in self.store.owned()}
        for path in input_files(self.config):
            if not is_collection(path):
                check_file(path)
            if path in replaceable:
                raise BiomarkError(
                    f"{path} is an input of this run and lies in its output folder. Choose another --out."
                )
        with suppress(OSError, ValueError, KeyError, TypeError):
            if json.loads((folder / RECORD).read_bytes())["format"] > FORMAT:
                raise BiomarkError(f"{folder} was written by a newer biomark. Upgrade, or choose another --out.")

    def bring_up_to_date(self, plan: Plan) -> None:
        self.digests.clear()
        stages = plan(self.run.config)
        planned = {
            "name": self.plan_name,
            "settings": self.values(self.run.traces[0].settings),
            "stages": {stage.name: stage.command for stage in stages},
        }
        self.check_before_work(stages)
        wanted = [stage for stage in stages if stage.command in self.commands]
        for command, group in groupby(wanted, lambda stage: stage.command):
            started, computed = time.monotonic(), False
            for stage in group:
                if not self.reuse(stage):
                    self.compute(stage)
                    computed = True
            log.info("%s: %s", command, f"done in {time.monotonic() - started:.1f} s" if computed else "up to date")
        if self.changes_nothing(wanted) and len(wanted) < len(stages):
            return  # later stages may hold results of other settings, which stay until they can be replaced
        for stage in stages[len(wanted) :]:
            folder, record = self.store.published(stage.name)
            if not self.holds(record):
                break
            self.accept(stage.name, folder, record)
        self.plan_file.unlink(missing_ok=True)
        self.store.publish(self.run.records, self.fresh, provenance(self.config, self.run.records, {}))
        self.store.save(self.plan_file, planned)

    def changes_nothing(self, stages: list[Stage]) -> bool:
        same = all(self.run.records[stage.name] == self.store.published(stage.name)[1] for stage in stages)
        whole = not any(damaged(*self.store.published(name)) for name in self.fresh)
        return same and whole and not (self.store.folder / UNFINISHED).exists()


def execute(
    plan: Plan,
    config: Config,
    folder: Path,
    until: Command = "report",
    *,
    jobs: int | None = None,
    offline: bool = False,
    scheduler: str | None = None,
    plan_name: str = "",
) -> None:
    """Bring the plan's stages up to date in `folder`, as far as those of the command `until`.

    `plan_name` tells apart plans that the same config can have.
    """
    store = Store(folder)
    pool = DaskPool(scheduler, config.cluster, store.private.resolve()) if scheduler or config.cluster else Pool(jobs)
    with store.locked(), closing(pool):
        runner = _Runner(config, Run(config, pool, offline), store, until, plan_name)
        if not runner.is_up_to_date():
            runner.bring_up_to_date(plan)
