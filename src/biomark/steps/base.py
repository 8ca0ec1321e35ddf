"""A step learns from training rows. What it has learned applies to any samples."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from biomark.outcomes.base import Outcome
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values

Probes = np.ndarray | None
"""Probe numbers, or None for whatever probes there are."""


@dataclass(frozen=True)
class Fitted(ABC):
    """Its fields are plain arrays, so it is stored as numbers and gives the same in any later release."""

    @abstractmethod
    def apply(self, samples: Samples) -> Values:
        """The next step's values, or from the last step the scores. A row depends on that sample alone."""

    def narrow(self, wanted: Probes) -> tuple[Self, Probes]:
        """This with no more than the next steps want, and the probes that it wants in turn."""
        return self, wanted


@dataclass(frozen=True)
class Step(ABC):
    """Its fields are its settings. Equal steps that follow equal steps are fitted only once."""

    fitted: ClassVar[type[Fitted]]
    label: ClassVar[str] = ""
    """The step's name in a report."""

    blind: ClassVar[bool] = False
    """Whether it ignores the outcome, so that permutations can share it."""

    @abstractmethod
    def fit(self, data: Dataset) -> Fitted: ...

    def fit_each(self, data: Dataset, outcomes: Sequence[Outcome]) -> Sequence[tuple[Fitted, ...]]:
        """For each outcome, fitted steps that together do what `fit` would. Override it to share their work."""
        return [(self.fit(replace(data, outcome=outcome)),) for outcome in outcomes]

    @classmethod
    def fit_together(cls, steps: Sequence[Self], data: Dataset) -> Sequence[Fitted]:
        """Steps of this kind with other settings, on the same rows. Override it to share their work."""
        return [step.fit(data) for step in steps]


Procedure = tuple[Step, ...]
