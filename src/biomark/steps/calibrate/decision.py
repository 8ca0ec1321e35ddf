"""A threshold and probabilities, learned from out-of-fold scores."""

from dataclasses import dataclass

import numpy as np

from biomark.config.schema import Cutoff
from biomark.methods.arrays import softmax
from biomark.steps.base import Fitted, Step
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values

SUREST = 1e-3
"""Votes and tree shares reach 0 and 1, which no cohort can justify."""


def log_scores(scores: np.ndarray) -> np.ndarray:
    return np.log(scores + SUREST)


def threshold(scores: np.ndarray, y: np.ndarray, cutoff: Cutoff) -> float:
    """The case's score above which a new sample is expected to give at least the sensitivity or specificity."""
    sign, share = (1, cutoff.sensitivity) if cutoff.sensitivity else (-1, cutoff.specificity)
    assert share is not None
    everyone = sign * scores[:, 1]
    own = np.sort(everyone[y == (sign > 0)])
    # A new sample falls under the k-th lowest of n with probability k / (n + 1).
    edge = own[max(int((1 - share) * (len(own) + 1) + 1e-9), 1) - 1]
    under = everyone[everyone < edge].max(initial=min(sign, 0))
    return float(np.clip(sign * (edge + under) / 2, 1e-9, 1 - 1e-9))


def shifted(scores: np.ndarray, limit: float | np.ndarray) -> np.ndarray:
    """Two classes' scores in the same order, with `limit` moved to 0.5."""
    case = scores[..., 1] * (1 - limit)
    case = case / (case + scores[..., 0] * limit)
    return np.stack([1 - case, case], axis=-1)


@dataclass(frozen=True)
class Decision(Fitted):
    limit: np.ndarray
    slope: np.ndarray
    intercepts: np.ndarray

    def apply(self, samples: Samples) -> Values:
        """The scores, followed by each class's probability."""
        scores = samples.values.read()
        probabilities = softmax(self.slope * log_scores(scores) + self.intercepts)
        return Values(np.hstack([scores if self.limit == 0.5 else shifted(scores, self.limit), probabilities]))


def _platt(features: np.ndarray, y: np.ndarray, shares: np.ndarray) -> tuple[float, np.ndarray]:
    """One slope, never negative, and an intercept for each class. Platt's softened targets keep them finite."""
    n_classes, sizes = features.shape[1], np.bincount(y, shares)
    doubt = (1 / (sizes + 2))[y, None]
    targets = np.where(np.eye(n_classes, dtype=bool)[y], 1 - doubt, doubt / (n_classes - 1))
    intercepts = np.broadcast_to(np.eye(n_classes)[:, 1:], (*features.shape, n_classes - 1))
    design = np.concatenate([features[..., None], intercepts], axis=-1)
    null = np.append(0, np.log(sizes[1:] / sizes[0]))
    found = null.copy()
    for _ in range(50):  # Newton's method, in steps short enough not to overshoot
        fitted = softmax(design @ found)
        centred = design - np.einsum("nk,nkp->np", fitted, design)[:, None]
        curvature = np.einsum("nk,nkp,nkq->pq", shares[:, None] * fitted, centred, centred)
        step = np.linalg.solve(
            curvature + 1e-9 * np.eye(n_classes), np.einsum("n,nk,nkp->p", shares, targets - fitted, design)
        )
        found += step / max(1, np.abs(centred @ step).max() / 2)
        if np.abs(step).max() < 1e-9:
            break
    found = found if found[0] > 0 else null
    return found[0], np.append(0, found[1:])


@dataclass(frozen=True)
class Calibrate(Step):
    """Fitted on a dataset whose values are out-of-fold scores."""

    cutoff: Cutoff | None = None
    prevalence: float | None = None

    fitted = Decision

    def fit(self, data: Dataset) -> Decision:
        scores, y = data.values.read(), data.outcome.levels
        shares = 1 / np.bincount(data.subject)[data.subject]
        slope, intercepts = _platt(log_scores(scores), y, shares)
        if self.prevalence:
            controls, cases = np.bincount(y, shares)
            intercepts[1] += np.log(self.prevalence / (1 - self.prevalence) * controls / cases)
        limit = threshold(scores, y, self.cutoff) if self.cutoff else 0.5
        return Decision(np.array(limit), np.array(slope), intercepts)
