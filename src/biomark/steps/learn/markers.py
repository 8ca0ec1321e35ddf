"""The ways to combine a panel's analytes into one marker, as steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biomark.methods.arrays import softmax
from biomark.steps.base import Fitted, Probes, Step
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values


@dataclass(frozen=True)
class Formula(Fitted):
    """The log odds of being a case, as a weighted sum of the values themselves."""

    probes: np.ndarray
    weights: np.ndarray
    intercept: np.ndarray

    def apply(self, samples: Samples) -> Values:
        log_odds = (samples.values.read(self.probes) * self.weights).sum(axis=1) + self.intercept
        return Values(softmax(log_odds[:, None]))

    def narrow(self, wanted: Probes) -> tuple[Self, Probes]:
        used = self.weights != 0
        return replace(self, probes=self.probes[used], weights=self.weights[used]), self.probes[used]


@dataclass(frozen=True)
class Marker(Step):
    name: str
    removal: str = "conditional"
    priors: str = "equal"

    fitted = Formula

    def fit(self, data: Dataset) -> Formula:
        return self.fit_together([self], data)[0]

    @classmethod
    def fit_together(cls, steps: Sequence[Self], data: Dataset) -> list[Formula]:
        from biomark.methods.panel.models import Models

        X, is_case = data.values.read(), data.outcome.levels == 1
        models = {rules: Models(X, is_case, *rules) for rules in {(step.removal, step.priors) for step in steps}}
        lines = [models[step.removal, step.priors].line(step.name) for step in steps]
        return [Formula(data.values.probes, weights, np.array(intercept)) for weights, intercept in lines]


@dataclass(frozen=True)
class Turned(Fitted):
    medians: np.ndarray
    directions: np.ndarray

    def apply(self, samples: Samples) -> Values:
        return Values((samples.values.read() - self.medians) * self.directions)


class EachAnalyte(Step):
    """Every analyte as a marker of its own, turned so that cases lie higher."""

    fitted = Turned

    def fit(self, data: Dataset) -> Turned:
        from biomark.methods.roc import direction

        X, is_case = data.values.read(), data.outcome.levels == 1
        return Turned(np.median(X, axis=0), np.array([direction(column, is_case) for column in X.T]))
