"""The paper's classifiers: scikit-learn's defaults, changed only where they would fail. They are never stored."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from biomark.steps.learn.base import Classifier, Scorer
from biomark.steps.learn.forest import RandomForest

_liblinear = threading.Lock()  # its dual solver draws from one random generator for the whole process


@dataclass(frozen=True)
class _Library(Scorer):
    model: Any

    def scores(self, X: np.ndarray) -> np.ndarray:
        if hasattr(self.model, "decision_function"):
            margin = self.model.decision_function(X)
        else:
            margin = self.model.predict_proba(X)[:, 1] - 0.5
        return np.column_stack([0.5 - margin, 0.5 + margin])


@dataclass(frozen=True)
class AsPublished(Classifier):
    name: str
    seed: int

    def learn(self, X: np.ndarray, y: np.ndarray, seed: int) -> Scorer:
        from sklearn.naive_bayes import GaussianNB
        from sklearn.neighbors import KNeighborsClassifier
        from sklearn.svm import LinearSVC, NuSVC

        if self.name == "random_forest":
            return RandomForest(balanced=False).learn(X, y, self.seed)
        if self.name == "linear_svm":
            with _liblinear:
                return _Library(LinearSVC(random_state=self.seed).fit(X, y))
        models = {
            "nu_svm": NuSVC(nu=min(0.5, 1.9 * np.bincount(y).min() / len(y))),
            "knn": KNeighborsClassifier(min(5, len(y))),
            "naive_bayes": GaussianNB(),
        }
        return _Library(models[self.name].fit(X, y))
