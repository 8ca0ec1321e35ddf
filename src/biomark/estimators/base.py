"""From scikit-learn's arrays to biomark's datasets."""

from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from biomark.methods.arrays import codes_of, membership
from biomark.outcomes.base import Outcome
from biomark.outcomes.classes import Classes
from biomark.steps.base import Procedure
from biomark.steps.model import Model
from biomark.steps.normalise.level import FEWEST_PROBES, Level
from biomark.study.dataset import Dataset, make_dataset, make_samples
from biomark.study.values import Values


class OnLog2(BaseEstimator):
    """X holds log2 values or NaN, (n_samples, n_probes). The first class in sort order is the control."""

    def _dataset(self, X: Any, y: Any, groups: Any = None, batch: Any = None, fewest: int = 2) -> Dataset:
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=fewest)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._with_design(X, Classes(codes, list(map(str, self.classes_))), groups, batch)

    def _with_design(self, X: np.ndarray, outcome: Outcome, groups: Any, batch: Any) -> Dataset:
        check_consistent_length(X, outcome.levels, groups, batch)
        self.batches_, batch = np.unique(np.zeros(len(X)) if batch is None else batch, return_inverse=True)
        subject = None if groups is None else codes_of(np.asarray(groups))
        return make_dataset(Values(X), outcome, subject, batch, seed=getattr(self, "random_state", 0))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags


class Predictor(OnLog2):
    model_: Model

    @abstractmethod
    def _training(self, X: Any, y: Any, groups: Any, batch: Any) -> Dataset: ...

    def _first_steps(self) -> Procedure:
        return (Level(),) if self.n_features_in_ >= FEWEST_PROBES else ()

    def _scores(self, X: Any, batch: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        known = {name: code for code, name in enumerate(self.batches_)}
        codes = None if batch is None else np.array([known.get(name, -1) for name in batch])
        return self.model_.scores(make_samples(Values(X), codes))


class Signature(ClassifierMixin, Predictor):
    def _training(self, X: Any, y: Any, groups: Any, batch: Any) -> Dataset:
        data = self._dataset(X, y, groups, batch, fewest=4)
        outcome = Classes(data.outcome.levels, self.classes_.tolist())
        subjects = membership(data.subject, outcome.codes).sum(axis=0)
        if len(subjects) < 2 or subjects.min() < 2 or not outcome.comparable(data.batch):
            raise ValueError("more than 1 class is needed, each with two subjects and sharing a batch with another")
        return data

    def predict_proba(self, X: Any, batch: Any = None) -> np.ndarray:
        """(n_samples, n_classes). A batch that training did not see is left uncentred."""
        scores = self._scores(X, batch)
        return scores[:, -len(self.classes_) :]

    def predict(self, X: Any, batch: Any = None) -> np.ndarray:
        best = self.predict_proba(X, batch).argmax(axis=1)
        return self.classes_[best]
