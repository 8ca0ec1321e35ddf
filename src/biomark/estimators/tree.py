"""Predictive clustering trees as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from biomark.methods.trees.nodes import leaf_of
from biomark.methods.trees.search import Beam, as_nodes, greedy, merged, tied_best
from biomark.methods.trees.splits import Splitter, Target


def _targets(y: Any) -> list[Target]:
    table = pd.DataFrame(y if isinstance(y, pd.DataFrame | pd.Series) else np.asarray(y)).infer_objects()
    if table.isna().any(axis=None) or np.isinf(table.select_dtypes("number").to_numpy()).any():
        raise ValueError("Input y contains NaN or infinity")
    return [
        Target(column.to_numpy(float))
        if column.dtype.kind in "iuf"
        else Target(*np.unique(column.to_numpy(object), return_inverse=True)[::-1])
        for _, column in table.items()
    ]


class PredictiveClusteringTree(MultiOutputMixin, BaseEstimator):
    """A tree for one or several targets, grown as Clus grows it, unpruned.

    Columns of `y` that hold numbers are numeric targets, and all others are nominal.

    Parameters
    ----------
    search : {"greedy", "beam"}
    heuristic : {"variance", "gain", "error"}
    min_leaf : int
    f_test : float
        The level of the greedy search's F-test; 1 turns it off.
    width, max_nodes, size_penalty : int, int, float
        The beam's width, its largest tree counting leaves, and its penalty for each node.

    Attributes
    ----------
    tree_ : dict
    beam_scores_ : ndarray of shape (trees,)
        After a beam search, best first.
    tied_trees_ : list of dict
        After a beam search, the smallest trees that share the best score.
    """

    def __init__(
        self,
        search: str = "greedy",
        heuristic: str = "variance",
        min_leaf: int = 2,
        f_test: float = 1.0,
        width: int = 10,
        max_nodes: int = 7,
        size_penalty: float = 0.0,
    ) -> None:
        self.search = search
        self.heuristic = heuristic
        self.min_leaf = min_leaf
        self.f_test = f_test
        self.width = width
        self.max_nodes = max_nodes
        self.size_penalty = size_penalty

    def fit(self, X: Any, y: Any) -> Self:
        """X has shape (n_samples, n_attributes); y has shape (n_samples,) or (n_samples, n_targets)."""
        if y is None:
            raise ValueError("PredictiveClusteringTree requires y to be passed, but the target y is None")
        if self.search not in ("greedy", "beam"):
            raise ValueError(f"search must be greedy or beam, not {self.search}")
        X, targets = validate_data(self, X, dtype=float), _targets(y)
        check_consistent_length(X, targets[0].values)
        self._flat, self._numeric = np.asarray(y).ndim == 1, all(target.classes is None for target in targets)
        splitter, everyone = Splitter(X, targets, self.heuristic, self.min_leaf), np.ones(len(X), bool)
        if self.search == "greedy":
            self.tree_ = as_nodes(merged(greedy(splitter, everyone, self.f_test), everyone, splitter), splitter)
            return self
        beam = Beam(splitter, self.width, self.max_nodes, self.size_penalty).search()
        self.beam_scores_ = -np.array([tree.loss for tree in beam])
        self.tied_trees_ = [as_nodes(shape, splitter) for shape in tied_best(beam)]
        self.tree_ = self.tied_trees_[0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = [leaf_of(self.tree_, row)["prediction"] for row in validate_data(self, X, dtype=float, reset=False)]
        predictions = np.array(rows, float if self._numeric else object)
        return predictions[:, 0] if self._flat else predictions

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
