"""The fixed model as a scikit-learn classifier."""

from typing import Any, Self

from biomark.engine.formats import plain
from biomark.estimators.base import Signature
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.decisions import calibrated
from biomark.evaluation.estimate import estimates
from biomark.evaluation.splits import plan_folds
from biomark.steps.calibrate.decision import Calibrate
from biomark.steps.learn.ridge import WeightedRidge
from biomark.steps.model import fit


class FixedSignature(Signature):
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

    def __init__(self, size: int | None = None, folds: int = 10, random_state: int = 0) -> None:
        self.size = size
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, batch: Any = None) -> Self:
        data = self._training(X, y, groups, batch)
        procedure = (*self._first_steps(), WeightedRidge(self.size))
        scores, model = cross_validate([procedure], data, plan_folds(data, self.folds)), fit(procedure, data)
        _, self.probes_ = model.steps[-1].narrow(None)
        self.estimate_ = plain(estimates(data, scores)[0][0])
        self.model_ = calibrated(model, data, scores[:, 0], Calibrate())
        return self
