"""The linear SVM and ridge logistic regression.

Both penalties grow with the number of probes, so one setting suits every panel size without an inner search.
"""

from dataclasses import dataclass

import numpy as np

from biomark.methods.arrays import softmax
from biomark.steps.learn.base import Classifier, Scorer, balanced_weights, one_against_rest


@dataclass(frozen=True)
class Hyperplanes(Scorer):
    weights: np.ndarray
    intercepts: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        return softmax(X @ self.weights.T + self.intercepts)


class LinearSvm(Classifier):
    """A hinge-loss SVM whose cost is 1 over the number of probes."""

    fitted = Hyperplanes
    label = "Linear SVM"

    def learn(self, X: np.ndarray, y: np.ndarray, seed: int) -> Hyperplanes:
        from sklearn.svm import SVC

        kernel = X @ X.T / X.shape[1]
        svm = SVC(kernel="precomputed", random_state=0)
        weights, intercepts = [], []
        for target in one_against_rest(y):
            svm.fit(kernel, target, balanced_weights(target))
            weights.append(svm.dual_coef_[0] @ X[svm.support_] / X.shape[1])
            intercepts.append(svm.intercept_[0])
        return Hyperplanes(np.array(weights), np.array(intercepts))


class RidgeLogistic(Classifier):
    """L2-penalised logistic regression whose inverse penalty is 1 over the number of probes."""

    fitted = Hyperplanes
    label = "Logistic"

    def learn(self, X: np.ndarray, y: np.ndarray, seed: int) -> Hyperplanes:
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(max_iter=500)
        weights, intercepts = [], []
        for target in one_against_rest(y):
            # Weights carry the penalty, whose own parameter differs between scikit-learn releases.
            model.fit(X, target, balanced_weights(target) / X.shape[1])
            weights.append(model.coef_[0])
            intercepts.append(model.intercept_[0])
        return Hyperplanes(np.array(weights), np.array(intercepts))
