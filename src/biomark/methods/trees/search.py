"""Greedy and beam search over tree shapes.

A shape is `()` for a leaf, or `(attribute, threshold, yes, no)`.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import fdtri

from biomark.methods.trees.nodes import Node
from biomark.methods.trees.splits import TOLERANCE, Splitter

Shape = tuple[Any, ...]
MAX_DEPTH = 100
DECIMALS = 9


def greedy(splitter: Splitter, members: np.ndarray, f_test: float = 1.0, depth: int = 0) -> Shape:
    costs, thresholds = splitter.best(members)
    if depth == MAX_DEPTH or not np.isfinite(costs).any():
        return ()
    n, own, unit = members.sum(), splitter.cost(members), splitter.unit(members)
    attribute = int(np.argmax(costs <= costs.min() + TOLERANCE * unit))
    gain, left = own - costs[attribute], costs[attribute]
    if gain < (TOLERANCE * unit if splitter.heuristic == "gain" else 1e-9):
        return ()
    if splitter.heuristic == "variance" and f_test < 1 and (n - 2) * gain <= fdtri(1, n - 2, 1 - f_test) * left:
        return ()
    sides = splitter.divide(members, attribute, thresholds[attribute])
    return (attribute, float(thresholds[attribute]), *(greedy(splitter, side, f_test, depth + 1) for side in sides))


def merged(shape: Shape, members: np.ndarray, splitter: Splitter) -> Shape:
    """The tree without the tests whose two leaves predict the same."""
    if not shape:
        return shape
    sides = splitter.divide(members, *shape[:2])
    yes, no = (merged(branch, side, splitter) for branch, side in zip(shape[2:], sides, strict=True))
    alike = all(target.predict(sides[0]) == target.predict(sides[1]) for target in splitter.targets)
    return () if alike and not yes and not no else (*shape[:2], yes, no)


def as_nodes(shape: Shape, splitter: Splitter, members: np.ndarray | None = None) -> Node:
    members = np.ones(len(splitter.X), bool) if members is None else members
    if not shape:
        return {"prediction": [target.predict(members) for target in splitter.targets], "n": int(members.sum())}
    sides = splitter.divide(members, *shape[:2])
    yes, no = (as_nodes(branch, splitter, side) for branch, side in zip(shape[2:], sides, strict=True))
    return {"attribute": shape[0], "threshold": shape[1], "yes": yes, "no": no}


@dataclass(frozen=True)
class Scored:
    shape: Shape
    nodes: int
    cost: float
    loss: float
    """Minus Clus's score, rounded so that equal trees tie."""


def tied_best(beam: list[Scored]) -> list[Shape]:
    """The smallest trees that share the best score."""
    return [tree.shape for tree in beam if (tree.loss, tree.nodes) == (beam[0].loss, beam[0].nodes)]


def _replace(shape: Shape, path: tuple[int, ...], leaf: Shape) -> Shape:
    if not path:
        return leaf
    return (*shape[: path[0]], _replace(shape[path[0]], path[1:], leaf), *shape[path[0] + 1 :])


class Beam:
    """Each set of samples is searched at most once, and only if even a perfect split of it could enter the beam."""

    def __init__(self, splitter: Splitter, width: int, max_nodes: int, penalty: float) -> None:
        self.splitter, self.width, self.max_nodes, self.penalty = splitter, width, max_nodes, penalty
        self.everyone = np.ones(len(splitter.X), bool)
        self._costs: dict[bytes, float] = {}
        self._tests: dict[bytes, list[tuple[float, int, float]]] = {}

    def _loss(self, cost: float, nodes: int) -> float:
        return round(cost / len(self.everyone) + self.penalty * nodes, DECIMALS)

    def _leaves(
        self, shape: Shape, members: np.ndarray, path: tuple[int, ...] = ()
    ) -> Iterator[tuple[Any, np.ndarray]]:
        if not shape:
            yield path, members
            return
        for branch, side in enumerate(self.splitter.divide(members, *shape[:2]), 2):
            yield from self._leaves(shape[branch], side, (*path, branch))

    def _cost(self, members: np.ndarray) -> float:
        if (key := members.tobytes()) not in self._costs:
            self._costs[key] = self.splitter.cost(members)
        return self._costs[key]

    def _best_tests(self, members: np.ndarray) -> list[tuple[float, int, float]]:
        if (key := members.tobytes()) not in self._tests:
            costs, thresholds = self.splitter.best(members)
            best = np.argsort(costs.round(DECIMALS), kind="stable")[: min(self.width, np.isfinite(costs).sum())]
            self._tests[key] = list(zip(costs[best].tolist(), best.tolist(), thresholds[best].tolist(), strict=True))
        return self._tests[key]

    def _round(self, beam: list[Scored], parents: list[Scored]) -> list[Scored]:
        """The best of the beam and of its parents' refinements, by merging their sorted lists lazily."""
        queue: list[Any] = [(tree.loss, tree.nodes, 0, at, -1, tree) for at, tree in enumerate(beam)]
        for parent in parents:
            for path, members in self._leaves(parent.shape, self.everyone):
                rest, nodes = max(parent.cost - self._cost(members), 0), parent.nodes + 2
                queue.append((self._loss(rest, nodes), nodes, 1, len(queue), -1, (parent, path, members, rest)))
        heapq.heapify(queue)
        kept: dict[Shape, Scored] = {}
        while queue and len(kept) < self.width:
            loss, nodes, is_new, source, at, item = heapq.heappop(queue)
            if not is_new:
                kept.setdefault(item.shape, item)
                continue
            parent, path, members, rest = item
            tests = self._best_tests(members)
            if at >= 0:
                shape = _replace(parent.shape, path, (*tests[at][1:], (), ()))
                kept.setdefault(shape, Scored(shape, nodes, rest + tests[at][0], loss))
            if at + 1 < len(tests):
                heapq.heappush(queue, (self._loss(rest + tests[at + 1][0], nodes), nodes, 1, source, at + 1, item))
        return list(kept.values())

    def search(self) -> list[Scored]:
        """The final beam, best first; ties go to the smaller tree, then to the earlier columns."""
        root = self._cost(self.everyone)
        beam, expanded = [Scored((), 1, root, self._loss(root, 1))], set[Shape]()
        while parents := [t for t in beam if t.shape not in expanded and t.nodes + 2 <= self.max_nodes]:
            expanded.update(parent.shape for parent in parents)
            beam = self._round(beam, parents)
        return sorted(beam, key=lambda tree: (tree.loss, tree.nodes, tree.shape))
