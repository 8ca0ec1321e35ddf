"""What every selector shares."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from biomark.errors import BiomarkError
from biomark.steps.base import Fitted, Probes, Step
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values


def best_probes(scores: np.ndarray, top: int) -> np.ndarray:
    """The columns of the `top` highest scores, best first. Ties go to the earlier column; NaN is never chosen."""
    allowed = np.flatnonzero(~np.isnan(scores))
    if len(allowed) > top:
        allowed = allowed[scores[allowed] >= np.partition(scores[allowed], -top)[-top]]
    return allowed[np.argsort(-scores[allowed], kind="stable")[:top]]


def no_probe() -> BiomarkError:
    return BiomarkError(
        "No probe can be chosen: all are constant, or missing or at the floor in over 80% of the training samples. "
        "Check data.scale and data.floor."
    )


@dataclass(frozen=True)
class Ranked(Fitted):
    probes: np.ndarray
    """Best first."""
    scores: np.ndarray

    def apply(self, samples: Samples) -> Values:
        probes = np.sort(self.probes)
        return Values(samples.values.read(probes), probes)

    def narrow(self, wanted: Probes) -> tuple[Self, Probes]:
        return self, self.probes


@dataclass(frozen=True)
class Selector(Step):
    """Keeps the `top` probes of a log2 matrix. A subclass supplies `rate`."""

    top: int
    order: float | None = None

    fitted = Ranked
    takes_order: ClassVar[bool] = False
    """Whether a search tries it at each FRFT order, rather than at each panel size."""

    @staticmethod
    @abstractmethod
    def rate(data: Dataset, orders: Sequence[float]) -> np.ndarray:
        """Scores of shape (orders, probes), or (1, probes) with no orders. NaN marks a probe that can't be chosen."""

    def keep(self, ratings: np.ndarray, probes: np.ndarray) -> Ranked:
        best = best_probes(ratings, self.top)
        if not len(best):
            raise no_probe()
        return Ranked(probes[best], ratings[best])

    def fit(self, data: Dataset) -> Ranked:
        return self.fit_together([self], data)[0]

    @classmethod
    def fit_together(cls, steps: Sequence[Self], data: Dataset) -> list[Ranked]:
        orders = list(dict.fromkeys(step.order for step in steps if step.order is not None))
        ratings = cls.rate(data, orders)
        rows = [0 if step.order is None else orders.index(step.order) for step in steps]
        return [step.keep(ratings[row], data.values.probes) for step, row in zip(steps, rows, strict=True)]
