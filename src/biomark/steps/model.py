"""Fitting procedures into models, and scoring with those. Folds and `predict` both come through here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from biomark.outcomes.base import Outcome
from biomark.steps.base import Fitted, Probes, Procedure, Step
from biomark.study.dataset import Dataset, Samples

Known = Mapping[Step, Fitted]
"""Steps that an earlier stage has already fitted to the same rows."""


@dataclass(frozen=True)
class Model:
    procedure: Procedure
    steps: tuple[Fitted, ...]

    def scores(self, samples: Samples) -> np.ndarray:
        return score_all([self], samples)[0]

    def then(self, step: Step, fitted: Fitted) -> "Model":
        return Model((*self.procedure, step), (*self.steps, fitted))

    def narrowed(self) -> tuple["Model", np.ndarray]:
        """The same model with nothing that its scores don't need, and the probes that it reads."""
        steps: list[Fitted] = []
        wanted: Probes = None
        for step in reversed(self.steps):
            step, wanted = step.narrow(wanted)
            steps.insert(0, step)
        assert wanted is not None, "some step must name its probes"
        return Model(self.procedure, tuple(steps)), np.unique(wanted)


def _fit(procedures: Sequence[Procedure], data: Dataset, known: Known) -> dict[Procedure, tuple[Fitted, ...]]:
    tails: dict[Step, list[Procedure]] = defaultdict(list)
    for procedure in procedures:
        tails[procedure[0]].append(procedure[1:])
    fitted = {step: known[step] for step in tails if step in known}
    for kind in dict.fromkeys(type(step) for step in tails if step not in known):
        alike = [step for step in tails if type(step) is kind and step not in known]
        fitted.update(zip(alike, kind.fit_together(alike, data), strict=True))
    chains: dict[Procedure, tuple[Fitted, ...]] = {}
    for step, own in fitted.items():
        chains[(step,)] = (own,)
        if rest := [tail for tail in tails[step] if tail]:
            following = _fit(rest, replace(data, values=own.apply(data)), known)
            chains |= {(step, *tail): (own, *chain) for tail, chain in following.items()}
    return chains


def fit_all(procedures: Sequence[Procedure], data: Dataset, known: Known | None = None) -> list[Model]:
    """Procedures that start alike share those fitted steps."""
    chains = _fit(procedures, data.arranged(), known or {})
    return [Model(procedure, chains[procedure]) for procedure in procedures]


def fit(procedure: Procedure, data: Dataset, known: Known | None = None) -> Model:
    return fit_all([procedure], data, known)[0]


def prepared(first: Procedure, data: Dataset) -> Dataset:
    """The rows as a step gets them after the steps `first`."""
    data = data.arranged()
    for step in first:
        data = replace(data, values=step.fit(data).apply(data))
    return data


def fit_each(procedures: Sequence[Procedure], data: Dataset, outcomes: Sequence[Outcome]) -> list[Model]:
    """A model for each outcome and, within that, each procedure. A lone procedure's blind steps are fitted once."""
    procedure, shared = procedures[0], list[Fitted]()
    while len(procedures) == 1 and procedure[len(shared)].blind:
        shared.append(procedure[len(shared)].fit(data))
        data = replace(data, values=shared[-1].apply(data))
    rest = [own[len(shared) :] for own in procedures]
    if len(rest) == 1 and len(rest[0]) == 1:
        return [Model(procedure, (*shared, *last)) for last in procedure[-1].fit_each(data, outcomes)]
    return [
        Model(own, (*shared, *model.steps))
        for outcome in outcomes
        for own, model in zip(procedures, fit_all(rest, replace(data, outcome=outcome)), strict=True)
    ]


def score_all(models: Sequence[Model], samples: Samples) -> np.ndarray:
    """(models, samples, outputs)"""
    after: dict[int, Samples] = {}
    scores = []
    for model in models:
        current = samples
        for step in model.steps:
            if id(step) not in after:
                after[id(step)] = replace(current, values=step.apply(current))
            current = after[id(step)]
        scores.append(current.values.read())
    return np.array(scores)
