"""The one cross-validation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from biomark.engine.checkpoints import Arrays
from biomark.evaluation.splits import Split, splits_of
from biomark.steps.base import Procedure
from biomark.steps.model import Known, fit_all, score_all
from biomark.study.dataset import Dataset

Mapper = Callable[[str, Callable[[Any, Any], Arrays], Any, Sequence[Any]], Iterator[Arrays]]
"""Runs `task(shared, item)` for each item under a title, as `Run.map` does."""


def in_turn(title: str, task: Callable[[Any, Any], Arrays], shared: Any, items: Sequence[Any]) -> Iterator[Arrays]:
    return (task(shared, item) for item in items)


def _score_split(data: Dataset, item: tuple[Sequence[Procedure], np.ndarray, Split, Known]) -> Arrays:
    procedures, folds, split, known = item
    models = fit_all(procedures, split.training(data, folds), known)
    return {"scores": score_all(models, split.held_out(data, folds))}


def cross_validate(
    procedures: Sequence[Procedure],
    data: Dataset,
    folds: np.ndarray,
    mapper: Mapper = in_turn,
    title: str = "cross-validation",
    known: Mapping[Split, Known] | None = None,
) -> np.ndarray:
    """(repeats, procedures, samples, outputs): each sample's scores from models fitted without its fold."""
    splits = splits_of(folds)
    items = [(procedures, folds, split, known[split] if known else {}) for split in splits]
    results = [result["scores"] for result in mapper(title, _score_split, data, items)]
    scores = np.empty((len(folds), len(procedures), len(data), results[0].shape[-1]))
    for split, result in zip(splits, results, strict=True):
        scores[split.repeat][:, folds[split.repeat] == split.fold] = result
    return scores
