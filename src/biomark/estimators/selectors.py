"""The selectors, as scikit-learn transformers."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from biomark.estimators.base import OnLog2
from biomark.steps.select.base import best_probes
from biomark.steps.select.frft_entropy import FrftEntropy
from biomark.steps.select.moderated_t import ModeratedT
from biomark.study.dataset import Dataset


class _Selector(SelectorMixin, OnLog2):
    """
    Attributes
    ----------
    scores_ : ndarray of shape (n_probes,)
        Higher is better; NaN for a probe that can't be chosen.
    probes_ : ndarray of shape (top,)
        The chosen columns, best first.
    """

    top: int

    @abstractmethod
    def _rate(self, data: Dataset) -> np.ndarray: ...

    def fit(self, X: Any, y: Any, batch: Any = None) -> Self:
        (self.scores_,) = self._rate(self._dataset(X, y, batch=batch).arranged())
        self.probes_ = best_probes(self.scores_, self.top)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.probes_)


class FrftEntropySelector(_Selector):
    """Keeps the `top` probes whose FRFT amplitudes, at an `order` from 0 to 1, are the least even."""

    def __init__(self, order: float = 0.25, top: int = 300) -> None:
        self.order = order
        self.top = top

    def _rate(self, data: Dataset) -> np.ndarray:
        return FrftEntropy.rate(data, [self.order])


class ModeratedTSelector(_Selector):
    """Keeps the `top` probes with the largest absolute moderated t, or for more classes the moderated F."""

    def __init__(self, top: int = 300) -> None:
        self.top = top

    def _rate(self, data: Dataset) -> np.ndarray:
        return ModeratedT.rate(data, [])
