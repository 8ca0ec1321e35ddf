"""A number, measured by R squared and by the error in its own unit."""

from dataclasses import dataclass

import numpy as np

from biomark.methods.arrays import codes_of, within_batch
from biomark.methods.intervals import Z
from biomark.outcomes.base import Measures
from biomark.outcomes.classes import Classes
from biomark.outcomes.measured import Measured, upper_half


@dataclass(frozen=True)
class Continuous(Measured):
    """R squared is of the variance within batches, so a model that knows only the batch measures 0 at best."""

    values: np.ndarray
    name: str = "value"
    unit: str = ""

    primary = "r2"

    @property
    def levels(self) -> np.ndarray:
        return codes_of(self.values)

    @property
    def strata(self) -> np.ndarray:
        return upper_half(self.values)

    @property
    def chance(self) -> float:
        return 0.0

    def coarsened(self) -> Classes:
        return Classes(self.strata, [f"low {self.name}", f"high {self.name}"])

    def contrast(self) -> np.ndarray:
        return self.values[:, None]

    def observed(self) -> dict[str, np.ndarray]:
        return {"observed": self.values}

    def describe(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        return {"prediction": scores[:, 0]}

    def rebased(self, scores: np.ndarray, batch: np.ndarray) -> np.ndarray:
        """Such a cohort's own mean is lost with that of its genes, so only departures from it are judged."""
        errors = np.moveaxis(scores - self.contrast(), -2, 0)
        centred = within_batch(errors.reshape(len(batch), -1), batch).reshape(errors.shape)
        return self.contrast() + np.moveaxis(centred, 0, -2)

    def measure(self, scores: np.ndarray, batch: np.ndarray, weights: np.ndarray) -> Measures:
        errors, total = scores[..., 0] - self.values, weights.sum(axis=0)
        squares, spread = errors**2 @ weights, within_batch(self.contrast(), batch)[:, 0] ** 2 @ weights
        r2 = 1 - squares / np.where(spread > 0, spread, np.nan)
        return {"r2": r2, "rmse": np.sqrt(squares / total), "mae": np.abs(errors) @ weights / total}

    def score_interval(
        self, name: str, value: float, subject: np.ndarray, batch: np.ndarray, share: float
    ) -> tuple[float, float]:
        """On the log scale, as for normal errors."""
        n = share * (subject.max() + 1)
        if name == "r2":
            factor = np.exp(2 * Z * np.sqrt((min(abs(value), 1) + 1 / n) / n))
            return 1 - (1 - value) * factor, 1 - (1 - value) / factor
        factor = np.exp(Z / np.sqrt(2 * n))
        return value / factor, value * factor
