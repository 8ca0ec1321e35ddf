"""The cost of a set of samples, and each attribute's best way to split it, as Clus defines them."""

from dataclasses import dataclass

import numpy as np

from biomark.methods.compiled import compiled

HEURISTICS = ("variance", "gain", "error")
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Target:
    values: np.ndarray
    """Numbers, or codes into `classes`."""
    classes: np.ndarray | None = None
    """Sorted, so that a tied vote goes to the first."""

    def predict(self, members: np.ndarray) -> object:
        if self.classes is None:
            return float(self.values[members].mean())
        return self.classes.tolist()[np.bincount(self.values[members]).argmax()]


@compiled()
def _scan(
    by_rank: np.ndarray,
    ordered: np.ndarray,
    columns: np.ndarray,
    members: np.ndarray,
    ends: np.ndarray,
    heuristic: int,
    min_leaf: int,
    tolerance: float,
) -> tuple[float, np.ndarray, np.ndarray]:
    """The members' cost as one leaf, and each attribute's least cost and threshold.

    `columns` holds the encoded targets, and `ends` says where each target's columns stop. Variance leaves out
    the sum of squares, which no split changes. Cut k puts the k + 1 highest members on the yes side, so the
    last cut is no split at all.
    """
    n, totals = 0, np.zeros(len(columns))
    for sample in range(len(members)):
        n += members[sample]
        for column in range(len(columns)):
            totals[column] += members[sample] * columns[column, sample]
    inverse, bits = np.zeros(n + 1), np.zeros(n + 1)
    for size in range(1, n + 1):
        inverse[size], bits[size] = 1 / size, size * np.log2(size)
    costs, thresholds = np.full(len(by_rank), np.inf), np.zeros(len(by_rank))
    samples, values = np.empty(n + 1, np.uint32), np.empty(n + 1)
    cuts, most_yes, most_no = np.empty(n), np.empty(n), np.empty(n)
    for attribute in range(len(by_rank)):
        found = np.uint64(0)
        for position in range(len(members)):
            samples[found], values[found] = by_rank[attribute, position], ordered[attribute, position]
            found += np.uint64(members[by_rank[attribute, position]])
        for k in range(n):
            cuts[k] = 0
        start = 0
        for target in range(len(ends)):
            for k in range(n if heuristic else 0):
                most_yes[k] = most_no[k] = 0
            for column in range(start, ends[target]):
                yes, total = 0.0, totals[column]
                for k in range(n):
                    yes += columns[np.uint64(column), samples[k]]
                    no = total - yes
                    if heuristic == 0:
                        cuts[k] -= yes * yes * inverse[k + 1] + no * no * inverse[np.uint64(n - k - 1)]
                    elif heuristic == 1:
                        cuts[k] -= bits[int(yes)] + bits[int(no)]
                    else:
                        most_yes[k], most_no[k] = max(most_yes[k], yes), max(most_no[k], no)
            for k in range(n if heuristic else 0):
                cuts[k] += (
                    bits[k + 1] + bits[n - k - 1] if heuristic == 1 else (n - most_yes[k] - most_no[k]) / len(ends)
                )
            start = ends[target]
        best, threshold = np.inf, 0.0
        for k in range(min_leaf - 1, n - min_leaf):
            if cuts[k] < best - tolerance and values[k] > values[k + 1]:
                best, threshold = cuts[k], values[k + 1]
        costs[attribute], thresholds[attribute] = best, threshold
    return cuts[n - 1], costs, thresholds


class Splitter:
    """Searches `X` (samples, attributes) for tests of the form x > threshold. Sample sets are boolean masks."""

    def __init__(self, X: np.ndarray, targets: list[Target], heuristic: str, min_leaf: int) -> None:
        if heuristic not in HEURISTICS or (heuristic != "variance" and any(t.classes is None for t in targets)):
            raise ValueError("heuristic must be variance, or for nominal targets only, gain or error")
        self.X, self.targets, self.heuristic, self.min_leaf = X, targets, heuristic, min_leaf
        columns = np.ascontiguousarray(X.T)
        self._by_rank = np.argsort(-columns, axis=1, kind="stable").astype(np.uint32)
        self._ordered = np.take_along_axis(columns, self._by_rank, axis=1)
        parts = [t.values[:, None] if t.classes is None else np.eye(len(t.classes))[t.values] for t in targets]
        if heuristic == "variance":  # the variance of a one-hot column block is its Gini index
            parts = [(part - part.mean(axis=0)) / np.sqrt(len(parts) * (part.var(axis=0).sum() or 1)) for part in parts]
        self._encoded, self._ends = np.hstack(parts).T.copy(), np.cumsum([part.shape[1] for part in parts])
        self._squares = (self._encoded**2).sum(axis=0) * (heuristic == "variance")

    def unit(self, members: np.ndarray) -> int:
        """The cost that counts as 1 in Clus's heuristic, which takes gain for each sample."""
        return int(members.sum()) if self.heuristic == "gain" else 1

    def _search(self, members: np.ndarray, attributes: slice) -> tuple[float, np.ndarray, np.ndarray]:
        settings = (self._ends, HEURISTICS.index(self.heuristic), self.min_leaf, TOLERANCE * self.unit(members))
        own, costs, thresholds = _scan(
            self._by_rank[attributes], self._ordered[attributes], self._encoded, members, *settings
        )
        squares = self._squares[members].sum()
        return max(own + squares, 0.0), np.maximum(costs + squares, 0), thresholds

    def cost(self, members: np.ndarray) -> float:
        return self._search(members, slice(1))[0]

    def best(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each attribute, the children's total cost (infinite if it can't split) and the threshold."""
        return self._search(members, slice(None))[1:]

    def divide(self, members: np.ndarray, attribute: int, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        above = self.X[:, attribute] > threshold
        return members & above, members & ~above
