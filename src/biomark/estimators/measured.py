"""The fixed model for a number and for survival, as scikit-learn estimators."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import validate_data

from biomark.estimators.fixed import Fixed
from biomark.evaluation.decisions import calibrated
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.steps.calibrate.prognosis import Prognosis
from biomark.steps.model import Model
from biomark.study.dataset import Dataset
from biomark.study.outcome_fields import usual_horizons


def _checked(data: Dataset) -> Dataset:
    subjects = [len(np.unique(data.subject[data.outcome.strata == code])) for code in (0, 1)]
    if min(subjects) < 2:
        raise ValueError("the outcome must vary, with at least two subjects on each side of its median")
    return data


class FixedRegressor(RegressorMixin, Fixed):
    """`FixedSignature` for a number. `estimate_` has the cross-validated r2, rmse and mae."""

    def _training(self, X: Any, y: Any, groups: Any, batch: Any) -> Dataset:
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=4)
        return _checked(self._with_design(X, Continuous(y.astype(float)), groups, batch))

    def predict(self, X: Any, batch: Any = None) -> np.ndarray:
        return self._scores(X, batch)[:, 0]


def _survival(y: Any) -> Survival:
    y = np.asarray(y)
    columns = [y[name] for name in y.dtype.names] if y.dtype.names else list(y.T) if y.ndim == 2 else []
    if len(columns) != 2 or not np.isin(columns[0], (0, 1)).all() or not (columns[1] >= 0).all():
        raise ValueError("y must have two columns or fields: whether the event happened, and then a time of 0 or more")
    if columns[0].sum() < 2:
        raise ValueError("y must hold at least two events")
    return Survival(columns[1].astype(float), columns[0].astype(bool))


class FixedSurvival(Fixed):
    """`FixedSignature` for survival. As in scikit-survival, y holds whether the event happened, and then the time.

    `estimate_` has the cross-validated concordance and uno_concordance, and `times_` the times of `predict_survival`:
    those given, or by default round ones near the quartiles.
    """

    def __init__(self, size: int | None = None, folds: int = 10, random_state: int = 0, times: Any = None) -> None:
        super().__init__(size, folds, random_state)
        self.times = times

    def _training(self, X: Any, y: Any, groups: Any, batch: Any) -> Dataset:
        X, outcome = (
            validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=4),
            _survival(y),
        )
        self.times_ = usual_horizons(outcome.time) if self.times is None else list(map(float, self.times))
        return _checked(self._with_design(X, replace(outcome, horizons=self.times_), groups, batch))

    def _finished(self, model: Model, data: Dataset, scores: np.ndarray) -> Model:
        return calibrated(model, data, scores, Prognosis())

    def predict(self, X: Any, batch: Any = None) -> np.ndarray:
        """A score that rises with risk."""
        return self._scores(X, batch)[:, 0]

    def predict_survival(self, X: Any, batch: Any = None) -> np.ndarray:
        """(n_samples, n_times): the chance of no event by each of `times_`."""
        return self._scores(X, batch)[:, 1:]

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C."""
        scores = self._scores(X, None)[None]
        one_batch, once = np.zeros(scores.shape[1], int), np.ones((scores.shape[1], 1))
        return _survival(y).measure(scores, one_batch, once)["concordance"].item()
