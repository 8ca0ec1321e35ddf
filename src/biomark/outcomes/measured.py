"""What outcomes that are numbers, and not classes, have in common."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from biomark.methods.groups import crossed
from biomark.outcomes.base import Outcome
from biomark.outcomes.classes import Classes


def upper_half(values: np.ndarray) -> np.ndarray:
    """1 above the median, with ties at it on the side that leaves the halves more even."""
    above, from_it = values > np.median(values), values >= np.median(values)
    return min(above, from_it, key=lambda side: abs(side.mean() - 0.5)).astype(int)


@dataclass(frozen=True)
class Measured(Outcome):
    """A model's first score is a plain number. One subject's samples may well differ in their outcome."""

    categorical = False

    @abstractmethod
    def coarsened(self) -> Classes:
        """The strata as two classes, by which a design's subjects and batches are judged."""

    def _is_per_subject(self, subject: np.ndarray) -> bool:
        return crossed(subject, self.levels).max() == subject.max()

    @staticmethod
    def _alike(subject: np.ndarray, block: np.ndarray) -> list[np.ndarray]:
        """Sets of subjects with as many samples in the same blocks, each as (subjects, samples) rows."""
        sets = defaultdict(list)
        for rows in np.split(np.lexsort([block, subject]), np.bincount(subject).cumsum()[:-1]):
            sets[block[rows].tobytes()].append(rows)
        return [np.array(own) for own in sets.values()]

    def permutations(self, subject: np.ndarray, block: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Subjects with several outcomes swap them with subjects of their kind, and shuffle them too."""
        if self._is_per_subject(subject):
            yield from super().permutations(subject, block, rng)
        sets = self._alike(subject, block)
        while True:
            rows = np.empty(len(subject), int)
            for own in sets:
                within = np.argsort(block[own] + rng.random(own.shape), axis=1)
                rows[own] = np.take_along_axis(rng.permutation(own), within, axis=1)
            yield rows

    def log_arrangements(self, subject: np.ndarray, block: np.ndarray) -> float:
        if self._is_per_subject(subject):
            return super().log_arrangements(subject, block)
        sizes = [*map(len, self._alike(subject, block)), *np.bincount(crossed(subject, block))]
        return sum(math.lgamma(size + 1) for size in sizes)
