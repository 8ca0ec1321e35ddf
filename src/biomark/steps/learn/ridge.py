"""The fixed model: a weighted ridge with nothing to tune, and the small panels that share its form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from biomark.methods import ridge
from biomark.methods.arrays import codes_of, correlations, softmax, within_batch
from biomark.outcomes.base import Outcome
from biomark.steps.base import Fitted, Step
from biomark.steps.normalise.scaling import Scaling
from biomark.steps.select.base import Ranked, best_probes, no_probe
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values

PANEL_CANDIDATES = 300
NEAR_COPY = 0.8
"""Two probes are near-copies if they correlate this much among samples of one class."""
LOG_ODDS = 4.0
"""Of a unit change in a 0/1 target, at a probability of a half."""
OUTCOMES_AT_ONCE = 100
SAMPLES_A_WASTE = 40


def _scores(margins: np.ndarray, baselines: np.ndarray, samples: Samples) -> Values:
    if not len(baselines):
        return Values(softmax(margins))
    return Values(margins + baselines[np.minimum(samples.batch, len(baselines) - 1), None])


@dataclass(frozen=True)
class Linear(Scaling):
    weights: np.ndarray
    """(contrasts, probes), of the z-scores."""
    intercepts: np.ndarray
    as_read: np.ndarray
    """Whether it takes the values as they were read, as an assay of a few probes must."""
    baselines: np.ndarray
    """What is added to a number's margin in each batch, and last in any other. Classes have none."""

    def margins(self, samples: Samples) -> np.ndarray:
        samples = replace(samples, values=samples.values.as_read()) if self.as_read else samples
        return self.z_scores(samples) @ self.weights.T + self.intercepts

    def apply(self, samples: Samples) -> Values:
        return _scores(self.margins(samples), self.baselines, samples)


@dataclass(frozen=True)
class _Weights(Fitted):
    """A `Linear` without its scaling, which many permutations' models can then share."""

    columns: np.ndarray
    weights: np.ndarray
    centre: np.ndarray
    baselines: np.ndarray

    def apply(self, samples: Samples) -> Values:
        z = samples.values.read(samples.values.probes[self.columns])
        return _scores(z @ self.weights.T - self.weights @ self.centre, self.baselines, samples)

    def with_scaling(self, scaling: Scaling, as_read: bool = False) -> Linear:
        intercepts = -self.weights @ self.centre
        return Linear(*scaling.of(self.columns), self.weights, intercepts, np.array(as_read), self.baselines)


class Problem:
    """An outcome as a regression. Each subject counts once, and each class as much as another."""

    def __init__(self, data: Dataset, outcome: Outcome) -> None:
        contrast = outcome.contrast()
        self.targets = (LOG_ODDS if outcome.categorical else 1) * within_batch(contrast, data.batch)
        self.categorical, self.diffuse = outcome.categorical, outcome.diffuse
        unit = codes_of(data.subject * len(data) + outcome.levels)
        self.shares = 1 / np.bincount(unit)[unit]
        first = np.unique(unit, return_index=True)[1]
        counts = self.shares * outcome.take(first).balance()[unit]
        self.counts = counts / counts.mean()
        self.contrasts = within_batch(self.shares[:, None] * self.targets, data.batch).T
        self.baselines = np.zeros(0 if outcome.categorical else data.batch.max() + 2)
        if not (outcome.categorical or outcome.within_folds):
            self.baselines[:] = self.centre(contrast.T)
            self.baselines[data.batch] = (contrast - self.targets)[:, 0] + self.centre(self.targets.T)

    def panel(self, z: np.ndarray, columns: np.ndarray, weights: np.ndarray, aim: np.ndarray) -> _Weights:
        """The penalty shrinks a panel's scores. Those of a number get back the scale of what they aim at."""
        centre = self.centre(z.T[columns])
        if not self.categorical:
            scores = ((z[:, columns] - centre) @ weights.T)[:, 0]
            weights = weights * (self.counts * scores @ aim[:, 0]) / max(self.counts @ scores**2, 1e-300)
        return _Weights(columns, weights, centre, self.baselines)

    def centre(self, z: np.ndarray) -> np.ndarray:
        """The point midway between the classes, of (probes, samples) z-scores."""
        return z @ (self.counts / len(self.counts)).astype(z.dtype)


class _Probes:
    """A training set's probes, standardised once for any number of outcomes."""

    def __init__(self, data: Dataset) -> None:
        self.scaling, self.z = Scaling.learn_all(data)
        self.subjects = len(np.unique(data.subject))
        self.usable = self.z.any(axis=1)
        self.usable_count = int(self.usable.sum())
        self.variances = (self.scaling.sd**2 * self.usable).astype(np.float32)
        if not self.usable.any():
            raise no_probe()

    def t_squared(self, problems: Sequence[Problem]) -> np.ndarray:
        """(problems, contrasts, probes)"""
        t2 = ridge.t_squared(self.z, self.variances, np.vstack([problem.contrasts for problem in problems]))
        t2 *= self.subjects
        return t2.reshape(len(problems), -1, len(self.z))

    def ranked(self, t2: np.ndarray, top: int) -> np.ndarray:
        """Columns, best first. With several contrasts they take turns, so that each class has its markers."""
        lists = [best_probes(np.where(self.usable, own, np.nan), top) for own in t2]
        return np.array(list(dict.fromkeys(np.transpose(lists).ravel().tolist()))[:top])

    def _weighted(self, t2: np.ndarray, diffuse: bool) -> tuple[np.ndarray, np.ndarray, float]:
        """For one contrast: the columns that count, their weights and the penalty."""
        top = min(ridge.DIFFUSE_TOP if diffuse else ridge.TOP, self.usable_count)
        own = np.flatnonzero((t2 >= np.partition(t2, -top)[-top]) & self.usable)
        if diffuse:
            return own, ridge.diffuse_weights(t2[own]), ridge.DIFFUSE_PENALTY
        return own, ridge.probe_weights(t2[own]), ridge.penalty_for(t2[own])

    def fit(self, problems: Sequence[Problem], t2: np.ndarray) -> list[_Weights]:
        aims = [(target, problem.counts) for problem in problems for target in problem.targets.T]
        chosen = [self._weighted(own, problems[0].diffuse) for own in t2.reshape(len(aims), -1)]
        # Solving for all probes at once wastes work on those with no weight, and pays only if they are not too many.
        if len(aims) > 10 and len(self.z) <= len(chosen[0][0]) * self.z.shape[1] / SAMPLES_A_WASTE:
            weights = np.zeros((len(aims), len(self.z)), np.float32)
            for row, (own, importance, _) in zip(weights, chosen, strict=True):
                row[own] = importance
            targets, counts = np.array(aims).swapaxes(0, 1)
            found = ridge.weighted_ridges(self.z, weights, targets, counts, np.array([each[2] for each in chosen]))
            solved = [row[own] for row, (own, _, _) in zip(found, chosen, strict=True)]
        else:
            solved = [
                ridge.weighted_ridge(self.z.take(own, axis=0), importance, *aim, penalty)
                for (own, importance, penalty), aim in zip(chosen, aims, strict=True)
            ]
        centres = np.array([problem.counts / len(problem.counts) for problem in problems], np.float32) @ self.z.T
        pieces = iter(zip((own for own, _, _ in chosen), solved, strict=True))
        return [
            _joined(list(islice(pieces, t2.shape[1])), centre, problem)
            for problem, centre in zip(problems, centres, strict=True)
        ]


def _joined(contrasts: list[tuple[np.ndarray, np.ndarray]], centre: np.ndarray, problem: Problem) -> _Weights:
    """One model, from each contrast's columns and coefficients."""
    columns = contrasts[0][0] if len(contrasts) == 1 else np.unique(np.concatenate([own for own, _ in contrasts]))
    weights = np.zeros((len(contrasts), len(columns)))
    for row, (own, coefficients) in zip(weights, contrasts, strict=True):
        row[slice(None) if len(contrasts) == 1 else columns.searchsorted(own)] = coefficients
    return _Weights(columns, weights, centre[columns].astype(float), problem.baselines)


def _products(z: np.ndarray, targets: np.ndarray, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """A panel's penalised normal equations, from (samples, probes) z-scores."""
    weighted = z.T * (problem.shares / problem.shares.sum())
    return weighted @ z + ridge.PANEL_PENALTY * np.eye(z.shape[1]), weighted @ (targets - targets.mean(axis=0))


def _distil(
    data: Dataset, problem: Problem, full: Linear, probes: np.ndarray, sizes: list[int], as_read: bool
) -> list[Linear]:
    """Panels that mimic the full model's score."""
    raw = replace(data, values=data.values.as_read()) if as_read else data
    scaling = Scaling.learn(raw, probes)
    z = scaling.z_scores(raw)
    aim = full.margins(data)
    gram, cross = _products(z, aim, problem)
    own = Scaling.learn(data, probes).z_scores(data)
    residuals = own - problem.targets @ np.linalg.lstsq(problem.targets, own, rcond=1e-9)[0]
    # Few samples correlate by chance, so a near-copy must be plain at that size too.
    near = np.abs(correlations(residuals, residuals)) > max(NEAR_COPY, np.tanh(4 / np.sqrt(max(len(data) - 4, 1))))
    order, panels = ridge.greedy_panel(gram, cross, near, max(sizes)), []
    for chosen in (np.array(order[:size]) for size in sizes):
        weights = np.linalg.solve(gram[np.ix_(chosen, chosen)], cross[chosen]).T
        panels.append(problem.panel(z, chosen, weights, aim).with_scaling(scaling, as_read))
    return panels


@dataclass(frozen=True)
class WeightedRidge(Step):
    """Ridge regression on the 2,000 probes with the largest moderated t, each weighted by its t."""

    size: int | None = None
    """Distil it into a panel of this many probes."""
    as_read: bool = True
    """Give the panel values that no step has normalised, so that an assay needs no other probe."""

    fitted = Linear
    label = "weighted ridge"

    def fit(self, data: Dataset) -> Linear:
        return self.fit_together([self], data)[0]

    @classmethod
    def fit_together(cls, steps: Sequence[Self], data: Dataset) -> list[Linear]:
        probes, problem = _Probes(data), Problem(data, data.outcome)
        t2 = probes.t_squared([problem])
        full, panels = probes.fit([problem], t2)[0].with_scaling(probes.scaling), {}
        for as_read in {step.as_read for step in steps if step.size}:
            sizes = [step.size for step in steps if step.size]
            leading = data.values.probes[probes.ranked(t2[0], PANEL_CANDIDATES)]
            panels[as_read] = dict(zip(sizes, _distil(data, problem, full, leading, sizes, as_read), strict=True))
        return [panels[step.as_read][step.size] if step.size else full for step in steps]

    def fit_each(self, data: Dataset, outcomes: Sequence[Outcome]) -> list[tuple[Scaling, _Weights]]:
        assert self.size is None, "only the full model is permuted"
        probes, fitted = _Probes(data), list[_Weights]()
        for start in range(0, len(outcomes), OUTCOMES_AT_ONCE):
            problems = [Problem(data, outcome) for outcome in outcomes[start : start + OUTCOMES_AT_ONCE]]
            fitted += probes.fit(problems, probes.t_squared(problems))
        return [(probes.scaling, own) for own in fitted]


def leading_probes(data: Dataset, outcomes: Sequence[Outcome], top: int) -> list[Ranked]:
    """For each outcome, the probes to which the weighted ridge gives the most weight, with their moderated t."""
    probes, lists = _Probes(data), []
    for t2 in probes.t_squared([Problem(data, outcome) for outcome in outcomes]):
        best = probes.ranked(t2, top)
        lists.append(Ranked(data.values.probes[best], np.sqrt(t2[:, best].max(axis=0).astype(float))))
    return lists


@dataclass(frozen=True)
class NamedPanel(Step):
    """Ridge regression on probes that were named beforehand."""

    probes: tuple[int, ...]

    fitted = Linear
    label = "ridge"

    def fit(self, data: Dataset) -> Linear:
        ((scaling, weights),) = self.fit_each(data, [data.outcome])
        return weights.with_scaling(scaling)

    def fit_each(self, data: Dataset, outcomes: Sequence[Outcome]) -> list[tuple[Scaling, _Weights]]:
        scaling = Scaling.learn(data, np.array(self.probes, int))
        z, fitted = scaling.z_scores(data), []
        for problem in (Problem(data, outcome) for outcome in outcomes):
            weights = np.linalg.solve(*_products(z, problem.targets, problem)).T
            fitted.append((scaling, problem.panel(z, np.arange(len(self.probes)), weights, problem.targets)))
        return fitted
