"""The ROC curves and the confusion matrix behind an estimate, pooled over batches just as its measures are."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from biomark.methods import roc
from biomark.methods.arrays import mean_of_known
from biomark.outcomes.classes import Classes

Judged = tuple[np.ndarray, np.ndarray]
"""A model's (samples, classes) scores, and the rows on which it is judged."""


@dataclass(frozen=True)
class Curves:
    roc: np.ndarray
    """(contrasted classes, points): the sensitivity at even steps of 1 - specificity. Its area is the AUC."""
    calls: np.ndarray
    """(classes, classes): the share of each true class that is called each."""


def _of_class(outcome: Classes, batch: np.ndarray, scores: np.ndarray, code: int) -> np.ndarray:
    """Its curve, followed by its row of calls."""
    total, mass = np.zeros(roc.POINTS + len(outcome.names)), 0.0
    for cases, others in outcome.sides(code, batch):
        rows, weight = np.append(cases, others), len(cases) * len(others) / (len(cases) + len(others))
        called = np.bincount(outcome.calls(scores[cases]), minlength=len(outcome.names)) / len(cases)
        total += weight * np.append(roc.at_even_steps(scores[rows, code], outcome.codes[rows] == code), called)
        mass += weight
    return total / (mass or np.nan)


def mean_curves(outcome: Classes, batch: np.ndarray, judged: Iterable[Judged]) -> Curves:
    """Averaged over repeats, resamples or cohorts."""
    each = [
        [_of_class(outcome.take(rows), batch[rows], scores[rows], code) for code in range(len(outcome.names))]
        for scores, rows in judged
    ]
    mean = mean_of_known(np.array(each))
    return Curves(mean[outcome.contrasted, : roc.POINTS], mean[:, roc.POINTS :])
