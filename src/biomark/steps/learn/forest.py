"""A random forest with scikit-learn's default settings."""

from dataclasses import dataclass

import numpy as np

from biomark.steps.learn.base import Classifier, Scorer, balanced_weights

TREES = 100


@dataclass(frozen=True)
class Forest(Scorer):
    """Each array but `roots` has an entry for each node. A node's right child follows its left."""

    roots: np.ndarray
    probe: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    shares: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        nodes = np.tile(self.roots, len(X))
        samples = np.repeat(np.arange(len(X)), len(self.roots))
        walking = np.arange(len(nodes))
        for _ in self.probe:  # no path is longer than this, even in a damaged model
            walking = walking[self.probe[nodes[walking]] >= 0]
            if not len(walking):
                break
            at = nodes[walking]
            nodes[walking] = self.left[at] + (X[samples[walking], self.probe[at]] > self.threshold[at])
        return self.shares[nodes].reshape(len(X), len(self.roots), -1).mean(axis=1)


@dataclass(frozen=True)
class RandomForest(Classifier):
    """Fully grown Gini trees, each on a bootstrap sample, trying the root of the probe count at each node."""

    balanced: bool = True
    """Draw every class about as often as the smallest has samples (Chen, Liaw and Breiman 2004)."""

    fitted = Forest
    label = "Random forest"

    def learn(self, X: np.ndarray, y: np.ndarray, seed: int) -> Forest:
        from biomark.methods.forest_kernel import grow_forest

        chances = balanced_weights(y) if self.balanced else np.ones(len(y))
        size = np.bincount(y).min() * (y.max() + 1) if self.balanced else len(y)
        draws = np.random.default_rng(seed).multinomial(size, chances / chances.sum(), TREES)
        columns = np.ascontiguousarray(X.T)
        by_rank = np.argsort(columns, axis=1).astype(np.uint32)
        return Forest(*grow_forest(by_rank, np.sort(columns, axis=1), y.astype(np.uint16), draws, seed))
