"""What a tree predicts: one or more columns of the patient record, beside the two classes that filter its probes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biomark.methods.arrays import codes_of
from biomark.methods.intervals import wilson
from biomark.outcomes.base import Measures
from biomark.outcomes.classes import Classes


@dataclass(frozen=True)
class Targets(Classes):
    """A tree's scores are the two classes' shares, the probes that it could use, each target's prediction, and
    each target's training mean."""

    table: np.ndarray
    """(samples, targets): numbers, or codes into `choices`."""
    targets: list[str]
    choices: list[list[str]]
    """Each target's sorted values; none for a numeric target."""
    judged: int = 0
    """The target that is measured."""

    primary = "accuracy"

    @property
    def levels(self) -> np.ndarray:
        return codes_of(np.column_stack([self.codes, self.table[:, 0]]))

    @property
    def strata(self) -> np.ndarray:
        return self.codes

    @property
    def chance(self) -> float:
        """What always guessing the commonest value gives."""
        if not self.choices[self.judged]:
            return 0.5
        return np.bincount(self.table[:, self.judged].astype(int)).max() / len(self.table)

    def judging(self, target: int) -> Self:
        return replace(self, judged=target)

    def spelled(self, target: int, values: np.ndarray) -> np.ndarray:
        return np.array(self.choices[target], object)[values.astype(int)] if self.choices[target] else values

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return scores[..., 3 : 3 + len(self.targets)]

    def measure(self, scores: np.ndarray, batch: np.ndarray, weights: np.ndarray) -> Measures:
        """A number counts as right when it is closer than the training mean."""
        truth, predicted = self.table[:, self.judged], self.predictions(scores)[..., self.judged]
        if self.choices[self.judged]:
            right = predicted == truth
        else:
            mean = scores[..., 3 + len(self.targets) + self.judged]
            right = np.abs(predicted - truth) < np.abs(mean - truth) - 1e-9
        return {"accuracy": right.astype(float) @ weights / weights.sum(axis=0)}

    def score_interval(
        self, name: str, value: float, subject: np.ndarray, batch: np.ndarray, share: float
    ) -> tuple[float, float]:
        return wilson(value, share * (subject.max() + 1))

    def probabilities(self, scores: np.ndarray) -> None:
        return None

    def describe(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        first, *rest = (self.spelled(at, column) for at, column in enumerate(self.predictions(scores).T))
        others = {f"prediction_{name}": column for name, column in zip(self.targets[1:], rest, strict=True)}
        return {"prediction": first, "score": scores[:, 1], **others}
