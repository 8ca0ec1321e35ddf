"""From held-out scores to measures with intervals, by one bootstrap of subjects."""

from dataclasses import dataclass

import numpy as np

from biomark.methods.arrays import mean_of_known
from biomark.methods.groups import crossed
from biomark.outcomes.base import Measures
from biomark.study.dataset import Dataset

BOOTSTRAPS = 1000
# Out-of-fold scores come from models that share most of their samples, so they count as this share of the subjects.
OUT_OF_FOLD = 1 / 3


@dataclass(frozen=True)
class Interval:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:z.2f} ({self.low:z.2f} to {self.high:z.2f})"


Estimate = dict[str, Interval]


def bootstrap(data: Dataset) -> np.ndarray:
    """(samples, 1 + resamples): how often each sample's subject was drawn. The first column is the cohort itself."""
    rng, n = np.random.default_rng(data.seed), data.subject.max() + 1
    counts = [np.ones(n), *(np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(BOOTSTRAPS))]
    return np.array(counts, np.float32).T[data.subject]


def compared(data: Dataset, fold: np.ndarray) -> np.ndarray:
    """The groups within which scores are compared. Folds are pooled where they would leave next to no pairs."""
    cells = crossed(data.batch, fold)
    fewest = 5 if np.ptp(data.batch) else 2
    return cells if data.outcome.within_folds and len(data) >= fewest * (cells.max() + 1) else data.batch


def _mean_over_cohorts(data: Dataset, scores: np.ndarray, weights: np.ndarray) -> Measures:
    """Each cohort counts as much as another, so that a large one can't hide a failure."""
    each = []
    for code in np.unique(data.cohort):
        own = data.take(rows := np.flatnonzero(data.cohort == code))
        with np.errstate(invalid="ignore"):  # a resample can miss a small cohort
            each.append(measure(own, own.outcome.rebased(scores[:, :, rows], own.batch), weights[rows]))
    return {name: mean_of_known(np.array([own[name] for own in each])) for name in each[0]}


def measure(
    data: Dataset, scores: np.ndarray, weights: np.ndarray | None = None, folds: np.ndarray | None = None
) -> Measures:
    """Each measure of (repeats, models, samples, outputs) scores as (models, resamples), averaged over repeats."""
    weights = np.ones((len(data), 1), np.float32) if weights is None else weights
    if np.ptp(data.cohort):
        return _mean_over_cohorts(data, scores, weights)
    if folds is not None and data.outcome.within_folds:
        each = [
            data.outcome.measure(own, compared(data, fold), weights) for own, fold in zip(scores, folds, strict=True)
        ]
        return {name: np.mean([own[name] for own in each], axis=0) for name in each[0]}
    measured = data.outcome.measure(scores.reshape(-1, *scores.shape[2:]), data.batch, weights)
    return {name: values.reshape(*scores.shape[:2], -1).mean(axis=0) for name, values in measured.items()}


def summarise(data: Dataset, name: str, draws: np.ndarray, value: float | None = None, share: float = 1) -> Interval:
    """The value, by default the mean of the draws, with its interval."""
    known = draws[~np.isnan(draws)]
    if value is None or np.isnan(value):
        value = known.mean() if len(known) else data.outcome.chance
    low, high = np.quantile(known, [0.025, 0.975]) if len(known) else (0.0, 1.0)
    bounds = data.outcome.score_interval(name, value, data.subject, data.batch, share)
    return Interval(float(value), float(min(low, bounds[0])), float(max(high, bounds[1])))


def gain(value: float, draws: np.ndarray) -> Interval:
    """A difference between two models, from its paired draws."""
    known = draws[~np.isnan(draws)]
    return Interval(value, *np.quantile(known, [0.025, 0.975])) if len(known) else Interval(0, -1, 1)


def estimates(
    data: Dataset, scores: np.ndarray, folds: np.ndarray | None = None, share: float = OUT_OF_FOLD
) -> tuple[list[Estimate], np.ndarray]:
    """For models that were named beforehand: each one's estimate, and the paired draws of their primary measure."""
    measured = measure(data, scores, bootstrap(data), folds)
    found = [
        {name: summarise(data, name, values[at, 1:], values[at, 0], share) for name, values in measured.items()}
        for at in range(scores.shape[1])
    ]
    return found, measured[data.outcome.primary][:, 1:]
