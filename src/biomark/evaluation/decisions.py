"""Thresholds that are chosen inside the folds, and what a model's calls and probabilities mean where it is used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biomark.config.schema import Cutoff
from biomark.engine.checkpoints import Arrays
from biomark.evaluation.cross_validate import Fold, Mapper, cross_validate
from biomark.evaluation.estimate import Estimate, Interval
from biomark.evaluation.splits import plan_folds, splits_of
from biomark.methods.arrays import membership
from biomark.outcomes.classes import Classes
from biomark.steps.base import Procedure, Step
from biomark.steps.calibrate.decision import shifted, threshold
from biomark.steps.model import Model
from biomark.study.dataset import Dataset
from biomark.study.values import Values

INNER_FOLDS = 5


def _thresholds(data: Dataset, item: tuple[Fold, Cutoff]) -> Arrays:
    fold, cutoff = item
    training = fold.split.training(data, fold.folds).renumbered()
    (inner,) = cross_validate(fold.procedures, training, plan_folds(training, INNER_FOLDS))
    return {"limits": np.array([threshold(scores, training.outcome.levels, cutoff) for scores in inner])}


def at_cutoff(
    procedures: Sequence[Procedure],
    data: Dataset,
    folds: np.ndarray,
    scores: np.ndarray,
    cutoff: Cutoff,
    mapper: Mapper,
) -> np.ndarray:
    """The out-of-fold `scores`, each moved so that 0.5 is the threshold that its training samples chose."""
    splits, moved = splits_of(folds), scores.copy()
    items = [(Fold(procedures, folds, split), cutoff) for split in splits]
    for split, result in zip(splits, mapper("thresholds", _thresholds, data, items), strict=True):
        held = folds[split.repeat] == split.fold
        moved[split.repeat][:, held] = shifted(scores[split.repeat][:, held], result["limits"][:, None])
    return moved


def calibrated(model: Model, data: Dataset, scores: np.ndarray, step: Step) -> Model:
    """The model with a last step that was fitted on its procedure's (repeats, samples, classes) out-of-fold scores."""
    rows = np.arange(len(data))
    if data.outcome.categorical:  # a batch of one class was centred, so its scores say nothing
        rows = rows[(membership(data.batch, data.outcome.levels).sum(axis=1) > 1)[data.batch]]
    repeated = data.take(np.tile(rows, len(scores)))
    return model.then(step, step.fit(replace(repeated, values=Values(np.vstack(list(scores[:, rows]))))))


def predictive_values(estimate: Estimate, prevalence: float) -> Estimate:
    """By Bayes' rule. The bounds take sensitivity and specificity at their own together, so they are wide."""
    found, cleared = (np.array(list(vars(estimate[name]).values())) for name in ("sensitivity", "specificity"))
    true_positive, true_negative = prevalence * found, (1 - prevalence) * cleared
    positive = true_positive / np.maximum(true_positive + (1 - prevalence) * (1 - cleared), 1e-12)
    negative = true_negative / np.maximum(true_negative + prevalence * (1 - found), 1e-12)
    return {"ppv": Interval(*positive.tolist()), "npv": Interval(*negative.tolist())}


@dataclass(frozen=True)
class Calibration:
    slope: float | None
    """Of the observed log odds on the predicted; None where the classes are separated."""
    intercept: float | None
    brier: float
    expected: float | None
    observed: float | None
    """The shares of cases, if there are two classes."""


def calibration(probabilities: np.ndarray, outcome: Classes) -> Calibration:
    """With more than two classes, each against the rest, pooled."""
    from biomark.methods.panel.logistic import maximum_likelihood

    predicted = np.clip(probabilities[:, outcome.contrasted].ravel(), 1e-9, 1 - 1e-9)
    happened = outcome.contrast().ravel() == 1
    fit = maximum_likelihood(np.log(predicted / (1 - predicted))[:, None], happened, [0])
    intercept, slope = fit.coefficients.tolist() if fit and np.ptp(predicted) else (None, None)
    shares = (predicted.mean(), happened.mean()) if len(outcome.names) == 2 else (None, None)
    return Calibration(slope, intercept, np.mean((predicted - happened) ** 2), *shares)
