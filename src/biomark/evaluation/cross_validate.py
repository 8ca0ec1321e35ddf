"""The one cross-validation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from biomark.engine.checkpoints import Arrays
from biomark.evaluation.splits import Split, splits_of
from biomark.steps.base import Procedure
from biomark.steps.model import Known, fit_all, fit_each, score_all
from biomark.study.dataset import Dataset

Mapper = Callable[[str, Callable[[Any, Any], Arrays], Any, Sequence[Any]], Iterator[Arrays]]
"""Runs `task(shared, item)` for each item under a title, as `Run.map` does."""


def in_turn(title: str, task: Callable[[Any, Any], Arrays], shared: Any, items: Sequence[Any]) -> Iterator[Arrays]:
    return (task(shared, item) for item in items)


@dataclass(frozen=True)
class Fold:
    procedures: Sequence[Procedure]
    folds: np.ndarray
    split: Split
    known: Known = field(default_factory=dict)
    permutations: np.ndarray | None = None
    """(permutations, samples): the rows whose outcomes to fit, in place of each sample's own."""


def score_fold(data: Dataset, fold: Fold) -> Arrays:
    training = fold.split.training(data, fold.folds)
    if fold.permutations is None:
        models = fit_all(fold.procedures, training, fold.known)
    else:
        rows = fold.permutations[:, fold.folds[fold.split.repeat] != fold.split.fold]
        models = fit_each(fold.procedures, training, [data.outcome.take(own) for own in rows])
    return {"scores": score_all(models, fold.split.held_out(data, fold.folds))}


def assemble(folds: np.ndarray, results: Iterator[Arrays]) -> np.ndarray:
    """(repeats, models, samples, outputs), from the next result for each split."""
    found = {split: next(results)["scores"] for split in splits_of(folds)}
    models, _, outputs = found[Split(0, 0)].shape
    scores = np.empty((len(folds), models, folds.shape[1], outputs))
    for split, own in found.items():
        scores[split.repeat][:, folds[split.repeat] == split.fold] = own
    return scores


def cross_validate(
    procedures: Sequence[Procedure],
    data: Dataset,
    folds: np.ndarray,
    mapper: Mapper = in_turn,
    title: str = "cross-validation",
    known: Mapping[Split, Known] | None = None,
) -> np.ndarray:
    """(repeats, procedures, samples, outputs): each sample's scores from models fitted without its fold."""
    items = [Fold(procedures, folds, split, known[split] if known else {}) for split in splits_of(folds)]
    return assemble(folds, iter(list(mapper(title, score_fold, data, items))))
