"""The permutation test of a whole procedure."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from biomark.engine.checkpoints import Arrays
from biomark.evaluation.cross_validate import Mapper
from biomark.evaluation.splits import plan_folds
from biomark.study.dataset import Dataset

# Besag and Clifford (1991): once this many permutations have done as well, more can't change the conclusion.
ENOUGH_AS_GOOD = 10

Statistic = Callable[[Dataset, np.ndarray], float]
"""A procedure's primary measure on some data and folds."""


@dataclass(frozen=True)
class Permutations:
    p: float
    run: int
    stopped_early: bool
    auc: list[float]


def _permuted(data: Dataset, item: tuple[Statistic, np.ndarray, int]) -> Arrays:
    statistic, folds, number = item
    rng = np.random.default_rng([data.seed, 1, number])
    data = replace(data, outcome=data.outcome.permute(data.subject, data.batch, rng))
    return {"value": np.array(statistic(data, plan_folds(data, folds.max() + 1, len(folds), rng)))}


def permutation_test(
    statistic: Statistic, observed: float, data: Dataset, folds: np.ndarray, most: int, mapper: Mapper
) -> Permutations:
    values, as_good = [], 0
    for result in mapper("permutations", _permuted, data, [(statistic, folds, number) for number in range(most)]):
        values.append(float(result["value"]))
        as_good += values[-1] >= observed - 1e-12
        if as_good >= ENOUGH_AS_GOOD and as_good > 0.1 * len(values):
            break
    return Permutations((as_good + 1) / (len(values) + 1), len(values), len(values) < most, values)
