"""What every outcome can do."""

import math
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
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
    categorical: ClassVar[bool] = True
    """Whether scores are shares of classes."""
    within_folds: ClassVar[bool] = False
    """Whether only the scores of one fold's model may be compared."""
    diffuse: ClassVar[bool] = False
    """Whether its signal is usually spread over many probes."""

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

    @property
    def sizes(self) -> dict[str, int]:
        """The samples of each kind, if there are kinds."""
        return {}

    def observed(self) -> dict[str, np.ndarray]:
        """The columns that show a user the outcome itself."""
        return {}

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

    def rebased(self, scores: np.ndarray, batch: np.ndarray) -> np.ndarray:
        """(..., samples, outputs) scores as they are judged in a cohort that was standardised on its own."""
        return scores

    def score_interval(
        self, name: str, value: float, subject: np.ndarray, batch: np.ndarray, share: float
    ) -> tuple[float, float]:
        """A 95% interval by formula, as if from that share of the subjects. It widens the bootstrap's."""
        return value, value

    def take(self, rows: np.ndarray) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)})

    def balance(self) -> np.ndarray:
        """A weight for each sample, where some outcomes should count for more in a fit."""
        return np.ones(len(self.levels))

    def _exchangeable(self, subject: np.ndarray, block: np.ndarray) -> list[list[np.ndarray]]:
        """Sets of units that may swap outcomes, each unit as its rows.

        Subjects of the same blocks swap whole. One that has several outcomes swaps them within itself, and
        replicates of one condition stay together.
        """
        levels, site = self.levels, codes_of(membership(subject, block))
        sets: dict[tuple[int, int], list[np.ndarray]] = defaultdict(list)
        for code, rows in enumerate(np.split(np.argsort(subject, kind="stable"), np.bincount(subject).cumsum()[:-1])):
            if len(rows) == 1 or not np.ptp(levels[rows]):
                sets[-1, site[code]].append(rows)
                continue
            for place, level in sorted(set(zip(block[rows], levels[rows], strict=True))):
                sets[code, place].append(rows[(block[rows] == place) & (levels[rows] == level)])
        return list(sets.values())

    def permutations(self, subject: np.ndarray, block: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Without end, the rows from which each sample takes its outcome."""
        sets = self._exchangeable(subject, block)
        units = [rows for own in sets for rows in own]
        first, set_of = (
            np.array([rows[0] for rows in units]),
            np.repeat(np.arange(len(sets)), [len(own) for own in sets]),
        )
        unit_of = np.empty(len(subject), int)
        unit_of[np.concatenate(units)] = np.repeat(np.arange(len(units)), [len(rows) for rows in units])
        while True:
            yield first[np.lexsort((rng.random(len(units)), set_of))][unit_of]

    def log_arrangements(self, subject: np.ndarray, block: np.ndarray) -> float:
        """The logarithm of the number of permutations that differ by more than swapping two classes' names."""
        levels, total, mirrored = self.levels, 0.0, True
        for units in self._exchangeable(subject, block):
            counts = Counter(levels[rows[0]] for rows in units).values()
            total += math.lgamma(len(units) + 1) - sum(math.lgamma(count + 1) for count in counts)
            mirrored &= len(counts) == 2 and len(set(counts)) == 1
        return total - math.log(2) if mirrored else total
