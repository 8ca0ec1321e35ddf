"""What every outcome can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import ClassVar, Self

import numpy as np

from biomark.methods.arrays import codes_of, membership

Measures = dict[str, np.ndarray]


@dataclass(frozen=True)
class Outcome(ABC):
    """Each field that is an array has a row for each sample. The others describe the outcome, and go into models."""

    primary: ClassVar[str]
    """The measure that the verdict rests on. Higher is better."""

    @property
    @abstractmethod
    def levels(self) -> np.ndarray:
        """Codes from 0 that are equal where outcomes are."""

    @property
    def strata(self) -> np.ndarray:
        """Codes from 0 that the folds should share out evenly."""
        return self.levels

    @property
    @abstractmethod
    def chance(self) -> float:
        """The primary measure of a model that knows nothing."""

    @abstractmethod
    def contrast(self) -> np.ndarray:
        """(samples, contrasts): what a probe is regressed on."""

    @abstractmethod
    def measure(self, scores: np.ndarray, batch: np.ndarray, weights: np.ndarray) -> Measures:
        """Each measure as (models, resamples), judged within batch.

        `scores` is (models, samples, outputs), and `weights` is (samples, resamples).
        """

    @abstractmethod
    def describe(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        """The columns that show a user a model's (samples, outputs) scores."""

    def interval(
        self, name: str, value: float, bootstrap: tuple[float, float], subject: np.ndarray, batch: np.ndarray
    ) -> tuple[float, float]:
        """A measure's 95% interval, given the bootstrap's."""
        return bootstrap

    def take(self, rows: np.ndarray) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)})

    def permute(self, subject: np.ndarray, block: np.ndarray, rng: np.random.Generator) -> Self:
        """Swap outcomes between subjects of the same blocks, or within a subject that has several outcomes."""
        levels, first = self.levels, np.unique(subject, return_index=True)[1]
        varies = np.bincount(subject, levels != levels[first][subject]) > 0
        donor, site = first.copy(), codes_of(membership(subject, block))
        for code in np.unique(site):
            alike = np.flatnonzero((site == code) & ~varies)
            donor[alike] = rng.permutation(first[alike])
        source = donor[subject]
        for code in np.flatnonzero(varies):
            for place in np.unique(block[subject == code]):
                # Whole conditions trade names, so replicates of one condition stay together.
                rows = np.flatnonzero((subject == code) & (block == place))
                _, examples, which = np.unique(levels[rows], return_index=True, return_inverse=True)
                source[rows] = rng.permutation(rows[examples])[which]
        return self.take(source)
