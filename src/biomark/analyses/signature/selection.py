"""The stages that plan the folds and choose each fold's probes."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from biomark.analyses.common.folds import folds_table
from biomark.analyses.signature.study import first_steps, load_folds, load_panels, load_study, methods, named_probes
from biomark.data.tables import read_names
from biomark.engine.checkpoints import Arrays
from biomark.engine.pool import Pool
from biomark.engine.stage import Artifacts, Run, stage
from biomark.errors import BiomarkError
from biomark.evaluation.search import Candidate
from biomark.evaluation.splits import WHOLE, Split, splits_of
from biomark.steps.base import Procedure, Step
from biomark.steps.model import fit_all, prepared
from biomark.steps.normalise.scaling import adjusted_blocks
from biomark.steps.select.base import Ranked, Selector
from biomark.steps.select.frft_entropy import MAX_SAMPLES, FrftEntropy, entropies, entropy_weights
from biomark.study.dataset import Dataset
from biomark.study.design import covariates
from biomark.study.fetch import stored_annotation
from biomark.study.study import Study

Ranker = tuple[str, float | None]
"""A selector's name, and its FRFT order if it takes one."""


@stage("transform", "folds.parquet")
def folds(run: Run) -> Artifacts:
    """Also checks the settings that only later stages use, before any long work."""
    study = run.once(load_study)
    covariates(run.config, study.design)
    read_names(run.config.known_genes)
    run.once(named_probes)
    return {"folds.parquet": folds_table(study, run.once(load_folds))}


def _orders(run: Run) -> list[float]:
    return run.config.selection.orders if "frft_entropy" in methods(run.config) else []


def _splits(run: Run) -> list[Split]:
    return [WHOLE] if run.config.protocol == "published" else [WHOLE, *splits_of(run.once(load_folds))]


def _entropy_columns(run: Run) -> dict[Split, list[str]]:
    """Only the first repeat's entropies are stored, so that repeats can't fill the disk."""
    names = {split: "all" if split == WHOLE else f"fold{split.fold + 1}" for split in _splits(run) if not split.repeat}
    return {split: [f"{name}_p{order}" for order in _orders(run)] for split, name in names.items() if _orders(run)}


def _entropy_task(data: Dataset, item: tuple[Split, np.ndarray, Procedure, list[float]]) -> Arrays:
    split, codes, first, orders = item
    training = prepared(first, split.training(data, codes))
    entropy = entropies(training, orders)
    if len(training.values.probes) < len(data.values.probes):  # a filter has dropped some
        entropy, found = np.full((len(orders), len(data.values.probes)), np.nan, np.float32), entropy
        entropy[:, training.values.probes] = found
    return {"entropy": entropy}


@stage("transform", "entropy.parquet")
def entropy(run: Run) -> Artifacts:
    study, columns = run.once(load_study), _entropy_columns(run)
    if columns and len(study.data) > MAX_SAMPLES:
        raise BiomarkError(f"The FRFT takes at most {MAX_SAMPLES:,} samples. Set 'headline: fixed', or use data.where.")
    items = [(split, run.once(load_folds), run.once(first_steps), _orders(run)) for split in columns]
    table = {"probe": study.probes}
    for names, result in zip(columns.values(), run.map("transform", _entropy_task, study.data, items), strict=True):
        table.update(zip(names, result["entropy"], strict=True))
    return {"entropy.parquet": pd.DataFrame(table, copy=False)}


def _amplitude_tables(study: Study, first: Procedure, orders: list[float]) -> Iterator[pd.DataFrame]:
    from biomark.methods import frft

    data = prepared(first, replace(study.data, covariates={"id": np.array(study.design.ids, object)}))
    linear = np.exp2(np.hstack([values for values, _ in adjusted_blocks(data)]))
    for order in orders:
        table = pd.DataFrame(frft.amplitudes(linear, order).T, columns=data.covariates["id"], copy=False)
        table.insert(0, "probe", study.probes[data.values.probes])
        table.insert(1, "p" if "p" not in table.columns else "order p", order)
        yield table


@stage("transform", "amplitudes.parquet")
def amplitudes(run: Run) -> Artifacts:
    return {
        "amplitudes.parquet": _amplitude_tables(
            run.once(load_study), run.once(first_steps), run.config.selection.orders
        )
    }


def _largest(panels: list[Candidate]) -> dict[Ranker, Selector]:
    """Each ranker at its largest size, which is listed last. The smaller panels are the first of its probes."""
    return {(panel.method, panel.p): panel.selector for panel in panels}


def _select_task(
    data: Dataset, item: tuple[Split, np.ndarray, Procedure, list[Selector], tuple[Path, list[str]] | None]
) -> Arrays:
    split, codes, first, selectors, stored = item
    known: dict[Step, Ranked] = {}
    if stored:
        with pq.ParquetFile(stored[0]) as file:
            weights = entropy_weights(np.array(file.read(stored[1], use_threads=False).columns))
        ordered = [selector for selector in selectors if isinstance(selector, FrftEntropy)]
        known = {step: step.keep(row, data.values.probes) for step, row in zip(ordered, weights, strict=True)}
    models = fit_all([(*first, selector) for selector in selectors], split.training(data, codes), known)
    ranked = [cast(Ranked, model.steps[-1]) for model in models]
    return {
        "ranker": np.repeat(np.arange(len(ranked)), [len(each.probes) for each in ranked]),
        "rank": np.concatenate([np.arange(1, len(each.probes) + 1) for each in ranked]),
        "probe": np.concatenate([each.probes for each in ranked]),
        "score": np.concatenate([each.scores for each in ranked]),
    }


@stage("select", "selection.parquet")
def selection(run: Run) -> Artifacts:
    study, rankers, columns = run.once(load_study), _largest(run.once(load_panels)), _entropy_columns(run)
    settings = run.once(load_folds), run.once(first_steps), list(rankers.values())
    near = [(split, *settings, (run.path("entropy.parquet"), names)) for split, names in columns.items()]
    far = [(split, *settings, None) for split in _splits(run) if split not in columns]
    with closing(Pool(run.pool.jobs)) as local:  # the entropies are on this machine's disk
        results = [*local.map(_select_task, study.data, near), *run.map("select", _select_task, study.data, far)]
    sizes = [len(result["rank"]) for result in results]
    found = {name: np.concatenate([result[name] for result in results]) for name in results[0]}
    table = {
        "repeat": np.repeat([item[0].repeat + 1 for item in (*near, *far)], sizes),
        "fold": np.repeat([item[0].fold + 1 for item in (*near, *far)], sizes),
        "method": pd.Index([method for method, _ in rankers])[found["ranker"]],
        "p": np.array([order for _, order in rankers], float)[found["ranker"]],
        "rank": found["rank"],
        "probe": study.probes[found["probe"]],
        "score": found["score"],
    }
    return {"selection.parquet": pd.DataFrame(table)}


def stored_selection(run: Run) -> dict[Split, dict[Step, Ranked]]:
    """`selection.parquet`, back as each split's fitted selectors."""
    table, panels = run.table("selection.parquet").fillna({"p": -1}), run.once(load_panels)
    probes, scores = run.once(load_study).probes.get_indexer(table["probe"]), table["score"].to_numpy()
    lists = table.groupby(["repeat", "fold", "method", "p"]).indices
    fitted: dict[Split, dict[Step, Ranked]] = {split: {} for split in _splits(run)}
    for split, own in fitted.items():
        for panel in panels:
            rows = lists[split.repeat + 1, split.fold + 1, panel.method, -1 if panel.p is None else panel.p]
            own[panel.selector] = Ranked(probes[rows[: panel.top]], scores[rows[: panel.top]])
    return fitted


def probe_table(run: Run, ranked: Ranked) -> pd.DataFrame:
    """Rank, score and annotation, indexed by probe number."""
    table = run.once(stored_annotation).iloc[ranked.probes].reset_index().set_axis(ranked.probes)
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    table.insert(2, "score", ranked.scores)
    return table
