"""A predictive clustering tree as a step."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from biomark.config.sections import Trees
from biomark.outcomes.targets import Targets
from biomark.steps.base import Fitted, Probes, Step
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values

if TYPE_CHECKING:
    from biomark.methods.trees.search import Shape
    from biomark.methods.trees.splits import Splitter


@dataclass(frozen=True)
class Branches(Fitted):
    """Each array has an entry for each node, root first. A test's `yes` branch follows it."""

    probe: np.ndarray
    """-1 for a leaf."""
    threshold: np.ndarray
    no: np.ndarray
    outputs: np.ndarray
    """The scores that `Targets` describes."""

    def apply(self, samples: Samples) -> Values:
        values, nodes = samples.values.read(), np.zeros(len(samples), int)
        for node in np.flatnonzero(self.probe >= 0):
            above = values[:, samples.values.probes.searchsorted(self.probe[node])] > self.threshold[node]
            nodes = np.where(nodes != node, nodes, np.where(above, node + 1, self.no[node]))
        return Values(self.outputs[nodes])

    def narrow(self, wanted: Probes) -> tuple[Self, Probes]:
        return self, self.probe[self.probe >= 0]


@dataclass(frozen=True)
class Tree(Step):
    """With no probe to test, the tree is a lone leaf that predicts the training majority or mean."""

    targets: tuple[int, ...]
    search: str
    heuristic: str
    min_leaf: int
    f_test: float
    width: int
    tests: int
    size_penalty: float

    fitted = Branches

    @classmethod
    def of(cls, targets: tuple[int, ...], settings: Trees) -> Self:
        growth = settings.search, settings.heuristic, settings.min_leaf, settings.f_test
        return cls(targets, *growth, settings.width, settings.tests, settings.size_penalty)

    def splitter(self, data: Dataset) -> "Splitter":
        from biomark.methods.trees.splits import Splitter, Target

        outcome, targets = cast(Targets, data.outcome), []
        for at in self.targets:
            column, choices = outcome.table[:, at], np.array(outcome.choices[at], object)
            targets.append(Target(column.astype(int), choices) if len(choices) else Target(column))
        X = data.values.read() if len(data.values.probes) else np.zeros((len(data), 1))
        return Splitter(X, targets, self.heuristic, self.min_leaf)

    def grow(self, splitter: "Splitter") -> "Shape":
        from biomark.methods.trees.search import Beam, greedy, merged

        everyone = np.ones(len(splitter.X), bool)
        if self.search == "greedy":
            return merged(greedy(splitter, everyone, self.f_test), everyone, splitter)
        return Beam(splitter, self.width, 2 * self.tests + 1, self.size_penalty).search()[0].shape

    def fit(self, data: Dataset) -> Branches:
        outcome, splitter = cast(Targets, data.outcome), self.splitter(data)
        tests: list[tuple[int, float]] = []
        no: dict[int, int] = {}
        outputs = []

        def add(shape: "Shape", members: np.ndarray) -> None:
            node, share = len(tests), outcome.codes[members].mean()
            predictions = [
                np.bincount(column.astype(int)).argmax() if choices else column.mean()
                for column, choices in zip(outcome.table[members].T, outcome.choices, strict=True)
            ]
            outputs.append([1 - share, share, len(data.values.probes), *predictions, *outcome.table.mean(axis=0)])
            tests.append((int(data.values.probes[shape[0]]), shape[1]) if shape else (-1, 0.0))
            if shape:
                above, below = splitter.divide(members, *shape[:2])
                add(shape[2], above)
                no[node] = len(tests)
                add(shape[3], below)

        add(self.grow(splitter), np.ones(len(data), bool))
        probe, threshold = map(np.array, zip(*tests, strict=True))
        return Branches(probe, threshold, np.array([no.get(node, 0) for node in range(len(tests))]), np.array(outputs))
