"""The time to an event, which may be censored, measured by concordance."""

from dataclasses import dataclass, field

import numpy as np

from biomark.methods.arrays import codes_of
from biomark.methods.intervals import newcombe
from biomark.methods.survival import concordance, cumulative_hazard
from biomark.outcomes.base import Measures
from biomark.outcomes.classes import Classes
from biomark.outcomes.measured import Measured, upper_half

FEWEST_CENSORED = 10
"""With fewer, the folds share out early and late times instead."""


@dataclass(frozen=True)
class Survival(Measured):
    """A score rises with risk, and is 0 for the average training sample. A final model adds survival at `horizons`."""

    time: np.ndarray
    event: np.ndarray
    horizons: list[float] = field(default_factory=list)
    name: str = "time"
    unit: str = ""
    cohort: np.ndarray | None = None
    """Each cohort has a hazard of its own."""

    primary = "concordance"
    within_folds = True
    diffuse = True

    @property
    def levels(self) -> np.ndarray:
        return codes_of(2 * codes_of(self.time) + self.event)

    @property
    def _is_censored(self) -> bool:
        return (~self.event).sum() >= FEWEST_CENSORED

    @property
    def strata(self) -> np.ndarray:
        return self.event.astype(int) if self._is_censored else upper_half(self.time)

    @property
    def chance(self) -> float:
        return 0.5

    @property
    def sizes(self) -> dict[str, int]:
        return {"censored": int((~self.event).sum()), "event": int(self.event.sum())}

    def coarsened(self) -> Classes:
        return Classes(self.strata, ["censored", "event"] if self._is_censored else ["early", "late"])

    def contrast(self) -> np.ndarray:
        """Martingale residuals: each sample's events, less those expected by its time."""
        cohort, residuals = np.zeros(len(self.time)) if self.cohort is None else self.cohort, self.event * 1.0
        for rows in cohort == np.unique(cohort)[:, None]:
            time = self.time[rows]
            residuals[rows] -= cumulative_hazard(time, self.event[rows], np.ones(len(time)), time)
        return residuals[:, None]

    def observed(self) -> dict[str, np.ndarray]:
        return {"time": self.time, "event": self.event.astype(int)}

    @staticmethod
    def is_high_risk(scores: np.ndarray) -> np.ndarray:
        return scores[..., 0] > 0

    def describe(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        columns = {"score": scores[:, 0], "group": np.where(self.is_high_risk(scores), "high", "low").astype(object)}
        return columns | {f"survival_at_{at:g}": own for at, own in zip(self.horizons, scores.T[1:], strict=False)}

    def measure(self, scores: np.ndarray, batch: np.ndarray, weights: np.ndarray) -> Measures:
        harrell, uno = concordance(self.time, self.event, scores[..., 0], batch, weights)
        return {"concordance": harrell, "uno_concordance": uno}

    def score_interval(
        self, name: str, value: float, subject: np.ndarray, batch: np.ndarray, share: float
    ) -> tuple[float, float]:
        """As an AUC of the events against thrice the cohort, which without censoring has the variance of C."""
        return newcombe(value, share * len(np.unique(subject[self.event])), 3 * share * (subject.max() + 1))
