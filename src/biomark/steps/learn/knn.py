"""Five nearest neighbours, with votes weighted so that a small class is not outvoted by its size."""

from dataclasses import dataclass

import numpy as np

from biomark.steps.learn.base import Classifier, Scorer, balanced_weights, squared_distances

NEIGHBOURS = 5


@dataclass(frozen=True)
class Neighbours(Scorer):
    points: np.ndarray
    votes: np.ndarray
    k: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        distances = squared_distances(X, self.points)
        reach = np.partition(distances, self.k - 1, axis=1)[:, self.k - 1, None]
        # All points tied with the k-th vote, since the training order, which follows class, must not decide.
        votes = (distances <= reach + 1e-9) @ self.votes
        return (votes / votes.sum(axis=1, keepdims=True)).round(12)


class NearestNeighbours(Classifier):
    fitted = Neighbours
    label = "k-NN"

    def learn(self, X: np.ndarray, y: np.ndarray, seed: int) -> Neighbours:
        votes = np.eye(y.max() + 1)[y] * balanced_weights(y)[:, None]
        return Neighbours(X, votes, np.clip(len(X) // 2, 1, NEIGHBOURS))
