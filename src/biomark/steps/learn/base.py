"""What the classifiers share. They take standardised values, and give every class equal weight."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from biomark.steps.base import Fitted, Step
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values


def balanced_weights(y: np.ndarray) -> np.ndarray:
    """A weight for each sample that gives every class the same total, with a mean of 1."""
    counts = np.bincount(y)
    return len(y) / (len(counts) * counts[y])


def one_against_rest(y: np.ndarray) -> list[np.ndarray]:
    """The two-class problems to solve: one for two classes, else one for each class."""
    return [y] if y.max() == 1 else [(y == code).astype(int) for code in range(y.max() + 1)]


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum(np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * (a @ b.T), 0)


@dataclass(frozen=True)
class Scorer(Fitted):
    @abstractmethod
    def scores(self, X: np.ndarray) -> np.ndarray:
        """(samples, classes), each row summing to 1. They rank samples, but are not calibrated."""

    def apply(self, samples: Samples) -> Values:
        return Values(self.scores(samples.values.read()))


@dataclass(frozen=True)
class Classifier(Step):
    @abstractmethod
    def learn(self, X: np.ndarray, y: np.ndarray, seed: int) -> Scorer:
        """X has shape (samples, probes); y holds every code from 0 to the last class."""

    def fit(self, data: Dataset) -> Scorer:
        from sklearn import config_context

        with config_context(assume_finite=True, skip_parameter_validation=True):
            return self.learn(data.values.read(), data.outcome.levels, data.seed)
