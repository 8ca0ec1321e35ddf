"""The Python interface. Each command of the command line is a function here."""

import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from biomark.config.load import find_config, input_files, load_config
from biomark.config.schema import Column, Config, Data
from biomark.config.scope import idle
from biomark.data.frames import holds_tables, with_files
from biomark.engine import formats
from biomark.engine.folders import Study, output_folder
from biomark.engine.runner import execute
from biomark.engine.stage import Command, Stage
from biomark.engine.store import Store, check_finished
from biomark.errors import BiomarkError
from biomark.files import atomic

if TYPE_CHECKING:
    import pandas as pd

    from biomark.inspection.overview import Overview

log = logging.getLogger("biomark")

ConfigLike = Config | Mapping[str, object] | str | Path
PathLike = str | Path
Table = Any
"""A path or an accession, a DataFrame, or as a source an AnnData."""


class Options(TypedDict, total=False):
    overrides: Iterable[str]
    """`dotted.key=value` settings, as `--set` takes them."""
    jobs: int | None
    offline: bool
    scheduler: str | None


@dataclass(frozen=True)
class Result:
    """A run folder."""

    folder: Path

    @property
    def summary(self) -> dict[str, Any]:
        check_finished(self.folder)
        return json.loads((self.folder / "summary.json").read_bytes())

    def table(self, name: str) -> "pd.DataFrame":
        """One of the folder's parquet tables, such as `biomarkers`."""
        import pandas as pd

        check_finished(self.folder)
        return pd.read_parquet(self.folder / f"{name}.parquet")


def _resolve(config: ConfigLike, overrides: Iterable[str], copies: Path) -> tuple[Config, str, Study]:
    """The checked config, the name of its default output folder, and what tells it from other studies.

    Tables that it holds are saved under `copies`.
    """
    source = config.model_dump(exclude_unset=True) if isinstance(config, Config) else config
    if isinstance(source, Mapping):
        resolved = load_config(with_files(source, copies), overrides)
        question = resolved.analysis, resolved.labels.column if resolved.labels else str(resolved.outcome or "")
        origin = (resolved.cohorts[0] if resolved.cohorts else resolved).data.source
        if holds_tables(source):
            origin = origin.removeprefix(f"{copies.resolve()}{os.sep}")
        return resolved, Path(origin).name.split(".")[0].strip("*") or "study", Study(origin, question)
    path = find_config(source)
    resolved = load_config(path, overrides)
    return resolved, Path(source).stem, Study(resolved.data.source, (str(path.resolve()),))


@contextmanager
def _opened(
    config: ConfigLike, overrides: Iterable[str], out: PathLike | None, model: Path | None = None
) -> Iterator[tuple[Config, Path]]:
    """The checked config and its output folder, which keeps a copy of any table that was given in memory."""
    overrides = list(overrides)
    with TemporaryDirectory() if holds_tables(config) else nullcontext("") as scratch:
        resolved, name, study = _resolve(config, overrides, Path(scratch))
    if model:
        name = f"{model.parent.name}-{'compact-' if model.name.startswith('compact') else ''}on-{name}"
        study = Study(study.source, (*study.others, str(model)))
    with output_folder(out, name, study) as folder:
        copies = Store(folder).private / "given"
        if holds_tables(config):
            resolved = _resolve(config, overrides, copies)[0]
        yield resolved, folder
        for stale in set(copies.resolve().glob("*/")) - {path.parent for path in input_files(resolved)}:
            shutil.rmtree(stale, ignore_errors=True)


def _stages(config: Config) -> list[Stage]:
    """Only the analysis that is asked for is loaded."""
    if config.analysis == "trees":
        from biomark.analyses.trees.stages import stages
    elif config.analysis == "panel":
        from biomark.analyses.panel.stages import stages
    elif config.protocol == "published":
        from biomark.analyses.published.stages import stages
    else:
        from biomark.analyses.signature.stages import stages
    return stages(config)


def run(
    config: ConfigLike, out: PathLike | None = None, until: Command = "report", **options: Unpack[Options]
) -> Result:
    """Run an analysis up to and including the stage `until`, reusing whatever `out` already holds."""
    with _opened(config, options.get("overrides", ()), out) as (resolved, folder):
        for warning in idle(resolved):
            log.warning("%s", warning)
        offline, scheduler = options.get("offline", False), options.get("scheduler")
        execute(_stages, resolved, folder, until, jobs=options.get("jobs"), offline=offline, scheduler=scheduler)
    return Result(folder)


def fetch(config: ConfigLike, out: PathLike | None = None, **options: Unpack[Options]) -> Result:
    """Read or download the cohort."""
    return run(config, out, "fetch", **options)


def transform(config: ConfigLike, out: PathLike | None = None, **options: Unpack[Options]) -> Result:
    """Plan the folds, and take the entropy of each probe's FRFT amplitudes in each."""
    return run(config, out, "transform", **options)


def select(config: ConfigLike, out: PathLike | None = None, **options: Unpack[Options]) -> Result:
    """Choose probes in each fold."""
    return run(config, out, "select", **options)


def evaluate(config: ConfigLike, out: PathLike | None = None, **options: Unpack[Options]) -> Result:
    """Score every candidate on held-out samples."""
    return run(config, out, "evaluate", **options)


def rank(config: ConfigLike, out: PathLike | None = None, **options: Unpack[Options]) -> Result:
    """Pick the winner, estimate its performance, and export the model."""
    return run(config, out, "rank", **options)


def report(config: ConfigLike, out: PathLike | None = None, **options: Unpack[Options]) -> Result:
    """Write the report and its figures."""
    return run(config, out, "report", **options)


def rank_scores(table: PathLike) -> "pd.DataFrame":
    """Rank a table of classifier, p, sensitivity and specificity by PROMETHEE II."""
    from biomark.analyses.signature import score_table

    return score_table.rank_scores(score_table.read_scores(Path(table)))[0]


@contextmanager
def _data(source: Table, **settings: Any) -> Iterator[Data]:
    given = {"source": source} | {key: value for key, value in settings.items() if value is not None}
    with TemporaryDirectory() if holds_tables(given) else nullcontext("") as scratch:
        yield load_config({"data": with_files(given, Path(scratch))}).data


def _model_path(run_dir: PathLike, compact: bool) -> Path:
    return Path(run_dir, "compact_model.json" if compact else "model.json").resolve()


def inspect(
    source: Table,
    samples: Table | None = None,
    annotation: Table | None = None,
    platform: str | None = None,
    offline: bool = False,
) -> "Overview":
    """A source's size, platform, scale and characteristics."""
    from biomark.inspection.overview import look_at

    with _data(source, samples=samples, annotation=annotation, platform=platform) as data:
        return look_at(data, offline)


def predict(
    run_dir: PathLike,
    source: Table,
    out: PathLike | None = None,
    *,
    compact: bool = False,
    standardise: bool = False,
    scale: str | None = None,
    samples: Table | None = None,
    batch: str | None = None,
    annotation: Table | None = None,
    platform: str | None = None,
    offline: bool = False,
) -> "pd.DataFrame":
    """Each new sample's prediction and score, also written to `out` if that is given."""
    from biomark.prediction.destination import check_destination
    from biomark.prediction.scoring import Request, score
    from biomark.steps.model_file import open_model

    if out is not None:
        check_destination(Path(out))
    model = open_model(_model_path(run_dir, compact))
    with _data(source, scale=scale, samples=samples, annotation=annotation, platform=platform) as data:
        scored = score(model, Request(data, offline, standardise, Column(column=batch) if batch else None))
    for note in scored.remarks.notes:
        log.info("%s", note)
    for warning in scored.remarks.warnings:
        log.warning("%s", warning)
    if out is not None:
        with atomic(Path(out)) as temporary:
            formats.write(temporary, Path(out).suffix.lower(), scored.table)
    return scored.table


def validate(
    run_dir: PathLike,
    config: ConfigLike,
    out: PathLike | None = None,
    *,
    compact: bool = False,
    overrides: Iterable[str] = (),
    offline: bool = False,
) -> Result:
    """Score a labelled second cohort with a run's model."""
    from biomark.prediction.validation import validation
    from biomark.steps.model_file import open_model

    path = _model_path(run_dir, compact)
    named = Path(config).stem if isinstance(config, str | Path) else ""
    stages = [validation(path, open_model(path), named)]
    with _opened(config, overrides, out, path) as (resolved, folder):
        if Store(folder).owns("samples.parquet"):
            raise BiomarkError(f"{folder} holds a run, which a validation would replace. Choose another --out.")
        execute(
            lambda _: stages,
            resolved.model_copy(update={"cluster": None}),
            folder,
            offline=offline,
            plan_name=str(path),
        )
    return Result(folder)
