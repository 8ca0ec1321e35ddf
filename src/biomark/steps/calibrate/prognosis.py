"""Chances of survival, learned from out-of-fold risk scores."""

from dataclasses import dataclass

import numpy as np

from biomark.methods.cox import RiskSets
from biomark.methods.survival import cumulative_hazard
from biomark.outcomes.survival import Survival
from biomark.steps.base import Fitted, Step
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values


def _relative_risk(slope: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(slope * scores, -50, 50))


@dataclass(frozen=True)
class Hazards(Fitted):
    slope: np.ndarray
    baseline: np.ndarray
    """The cumulative hazard of a score of 0, at each of the outcome's horizons."""

    def apply(self, samples: Samples) -> Values:
        """The score, followed by the chance of no event by each horizon."""
        scores = samples.values.read()
        return Values(np.hstack([scores, np.exp(-_relative_risk(self.slope, scores) * self.baseline)]))


@dataclass(frozen=True)
class Prognosis(Step):
    """A Cox model whose slope is never negative, fitted on a dataset whose values are out-of-fold scores."""

    fitted = Hazards

    def fit(self, data: Dataset) -> Hazards:
        outcome, scores = data.outcome, data.values.read()
        assert isinstance(outcome, Survival)
        slope = np.fmax(RiskSets(outcome.time, outcome.event, data.batch).fit(scores).coefficients[0], 0)
        risk = _relative_risk(slope, scores[:, 0])
        baseline = cumulative_hazard(outcome.time, outcome.event, risk, np.array(outcome.horizons))
        return Hazards(np.array(slope), baseline)
