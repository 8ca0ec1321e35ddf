"""Gaussian naive Bayes with equal priors."""

from dataclasses import dataclass

import numpy as np

from biomark.methods.arrays import softmax
from biomark.steps.learn.base import Classifier, Scorer

SMOOTHING = 0.01


@dataclass(frozen=True)
class Gaussians(Scorer):
    means: np.ndarray
    variances: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        """From the mean log-likelihood of a probe. The sum gives the same calls, but saturates at 0 and 1."""
        misfit = (X[:, None] - self.means) ** 2 / self.variances + np.log(self.variances)
        return softmax(-misfit.mean(axis=2) / 2)


class NaiveBayes(Classifier):
    fitted = Gaussians
    label = "Naive Bayes"

    def learn(self, X: np.ndarray, y: np.ndarray, seed: int) -> Gaussians:
        classes = [X[y == code] for code in range(y.max() + 1)]
        means = np.array([rows.mean(axis=0) for rows in classes])
        return Gaussians(means, np.array([rows.var(axis=0) for rows in classes]) + SMOOTHING)
