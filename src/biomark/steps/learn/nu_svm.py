"""The Nu-SVM with a radial kernel."""

from dataclasses import dataclass

import numpy as np

from biomark.methods.arrays import softmax
from biomark.steps.learn.base import Classifier, Scorer, balanced_weights, one_against_rest, squared_distances


def _kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.exp(-squared_distances(a, b) / a.shape[1])


@dataclass(frozen=True)
class SupportVectors(Scorer):
    vectors: np.ndarray
    duals: np.ndarray
    intercepts: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        return softmax(_kernel(X, self.vectors) @ self.duals.T + self.intercepts)


class NuSvm(Classifier):
    """Weighting the classes equally makes a nu of 0.5 feasible, however small a class is."""

    fitted = SupportVectors
    label = "Nu-SVM"

    def learn(self, X: np.ndarray, y: np.ndarray, seed: int) -> SupportVectors:
        from sklearn.svm import NuSVC

        kernel, targets = _kernel(X, X), one_against_rest(y)
        duals, intercepts = np.zeros((len(targets), len(X))), np.zeros(len(targets))
        for at, target in enumerate(targets):
            try:
                svm = NuSVC(kernel="precomputed", random_state=0).fit(kernel, target, balanced_weights(target))
            except ValueError as error:
                if "not finite" not in str(error):
                    raise
                continue  # the classes coincide, so there is no margin and every sample scores alike
            duals[at, svm.support_], intercepts[at] = svm.dual_coef_[0], svm.intercept_[0]
        used = duals.any(axis=0) | (np.arange(len(X)) == 0)  # never none, so that the arrays keep their shape
        return SupportVectors(X[used], duals[:, used], intercepts)
