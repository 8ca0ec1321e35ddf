"""The one permutation test. Whole procedures are refitted on permuted outcomes, in folds that stay the same."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from biomark.errors import BiomarkError
from biomark.evaluation.cross_validate import Fold, Mapper, assemble, score_fold
from biomark.evaluation.estimate import compared, measure
from biomark.evaluation.splits import splits_of
from biomark.methods.arrays import membership
from biomark.methods.groups import crossed
from biomark.steps.base import Procedure
from biomark.study.dataset import Dataset

LEVEL = 0.025
"""That of one side of a 95% interval."""
USUAL = 199
FEWEST = 39
"""With fewer permutations, no p value reaches the level."""
# Besag and Clifford (1991): once this many permutations have done as well, more can't change the conclusion.
ENOUGH_AS_GOOD = 10
RICH_ENOUGH = math.log(1000)
BLIND_FOLDS = 10

Statistic = Callable[[Dataset, np.ndarray], float]
"""Of a dataset, and its (1, procedures, samples, outputs) out-of-fold scores."""


@dataclass(frozen=True)
class Permutations:
    p: float
    run: int
    stopped_early: bool
    observed: float
    auc: list[float]
    """Each permutation's statistic."""
    smallest_p: float
    """That this design allows, with any number of permutations."""
    decisive: bool
    """Whether enough were asked for to reach the level."""


def primary_measure(data: Dataset, scores: np.ndarray) -> float:
    return np.nan_to_num(measure(data, scores)[data.outcome.primary], nan=data.outcome.chance).item()


def _trains_on_all(strata: np.ndarray, fold: np.ndarray) -> bool:
    return bool((membership(strata, fold).sum(axis=1) > 1).all())


def _plan(data: Dataset, fold: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's fold and the block within which it is permuted, such that the test is exact.

    Folds that were stratified by outcome need permuting within each. Where that leaves too little freedom, the test
    gets folds of its own that ignore the outcome.
    """
    block = crossed(fold, data.batch)
    if np.ptp(data.cohort):
        return fold, block
    freedom = data.outcome.log_arrangements(data.subject, block)
    if freedom >= max(RICH_ENOUGH, data.outcome.log_arrangements(data.subject, data.batch) / 2):
        return fold, block
    for _ in range(200):
        blind = (rng.permutation(data.subject.max() + 1) % BLIND_FOLDS)[data.subject]
        if _trains_on_all(data.outcome.strata, blind):
            return blind, data.batch
    raise BiomarkError("No split by subject leaves every class in every training set. Leave out the smallest class.")


def _is_settled(observed: float, values: list[float], eager: bool) -> bool:
    as_good = sum(value >= observed - 1e-12 for value in values)
    if as_good:
        return as_good >= ENOUGH_AS_GOOD and as_good > 0.1 * len(values)
    # Stopping here adds about 0.1% to the chance of a false signal.
    far_ahead = len(values) >= FEWEST and observed > np.mean(values) + 5 * np.std(values)
    return eager and (far_ahead or len(values) > 2 * FEWEST)


def permutation_test(
    procedures: Sequence[Procedure],
    data: Dataset,
    folds: np.ndarray,
    most: int,
    mapper: Mapper,
    *,
    together: int,
    eager: bool = False,
    statistic: Statistic = primary_measure,
) -> Permutations:
    """Uses the first repeat's folds. A task fits a fold for `together` outcomes, and the test may stop between those.

    It stops once a signal is out of reach, and if `eager`, also once one is beyond doubt.
    """
    rng = np.random.default_rng([data.seed, 1])
    fold, block = _plan(data, folds[0], rng)
    drawn, strata = data.outcome.permutations(data.subject, block, rng), data.outcome.strata
    usable = (rows for rows in drawn if _trains_on_all(strata[rows], fold))
    everything = np.array([np.arange(len(data)), *islice(usable, most)], np.int32)
    chunks = np.split(everything, np.arange(together, len(everything), together))
    items = [Fold(procedures, fold[None], split, {}, chunk) for chunk in chunks for split in splits_of(fold[None])]
    results = mapper("permutations", score_fold, data, items)

    groups = compared(data, fold)

    def statistics(chunk: np.ndarray) -> Iterator[float]:
        for rows, scores in zip(chunk, np.split(assemble(fold[None], results), len(chunk), axis=1), strict=True):
            yield statistic(replace(data, outcome=data.outcome.take(rows), batch=groups), scores)

    found: list[float] = []
    for chunk in chunks:
        found += statistics(chunk)
        if _is_settled(found[0], found[1:], eager):
            break
    observed, *values = found
    p = (1 + sum(value >= observed - 1e-12 for value in values)) / (1 + len(values))
    smallest = math.exp(-data.outcome.log_arrangements(data.subject, block))
    return Permutations(max(p, smallest), len(values), len(values) < most, observed, values, smallest, most >= FEWEST)
