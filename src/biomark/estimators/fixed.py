"""The fixed model as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np

from biomark.engine.formats import plain
from biomark.estimators.base import Predictor, Signature
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.decisions import calibrated
from biomark.evaluation.estimate import estimates
from biomark.evaluation.splits import plan_folds
from biomark.steps.calibrate.decision import Calibrate
from biomark.steps.learn.ridge import WeightedRidge
from biomark.steps.model import Model, fit
from biomark.study.dataset import Dataset


class Fixed(Predictor):
    def __init__(self, size: int | None = None, folds: int = 10, random_state: int = 0) -> None:
        self.size = size
        self.folds = folds
        self.random_state = random_state

    def _finished(self, model: Model, data: Dataset, scores: np.ndarray) -> Model:
        """With whatever it learns from its out-of-fold scores."""
        return model

    def fit(self, X: Any, y: Any, groups: Any = None, batch: Any = None) -> Self:
        data = self._training(X, y, groups, batch)
        procedure, folds = (*self._first_steps(), WeightedRidge(self.size)), plan_folds(data, self.folds)
        scores, model = cross_validate([procedure], data, folds), fit(procedure, data)
        _, self.probes_ = model.steps[-1].narrow(None)
        self.estimate_ = plain(estimates(data, scores, folds)[0][0])
        self.model_ = self._finished(model, data, scores[:, 0])
        return self


class FixedSignature(Signature, Fixed):
    """The weighted ridge, which has nothing to tune, or with `size` its compact panel of that many probes.

    `predict_proba` is calibrated on the scores of an inner cross-validation with `folds` folds, and `predict` gives
    the likeliest class.

    Attributes
    ----------
    probes_ : ndarray
        The columns that the model weights.
    estimate_ : dict
        The cross-validated auc, balanced_accuracy, sensitivity and specificity, each with value, low and high.
    """

    def _finished(self, model: Model, data: Dataset, scores: np.ndarray) -> Model:
        return calibrated(model, data, scores, Calibrate())
