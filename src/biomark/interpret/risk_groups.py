"""How the survival of a model's two risk groups differs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.evaluation.estimate import Interval
from biomark.methods.cox import RiskSets
from biomark.methods.intervals import Z
from biomark.methods.survival import kaplan_meier, log_rank
from biomark.outcomes.survival import Survival

CURVES = "kaplan_meier.parquet"


@dataclass(frozen=True)
class RiskGroups:
    high: int
    low: int
    hazard_ratio: Interval | None
    """Of high against low, within batch; None unless both have events."""
    log_rank_chi2: float


def risk_groups(
    outcome: Survival, scores: np.ndarray, subject: np.ndarray, batch: np.ndarray
) -> tuple[RiskGroups, pd.DataFrame]:
    """Their comparison and their Kaplan-Meier curves. Each subject counts once, by its mean score."""
    first = np.unique(subject, return_index=True)[1]
    high = outcome.is_high_risk((np.bincount(subject, scores[:, 0]) / np.bincount(subject))[:, None])
    time, event, batch, ratio = outcome.time[first], outcome.event[first], batch[first], None
    fit = RiskSets(time, event, batch).fit(high[:, None] * 1.0)
    if event[high].any() and event[~high].any() and fit.errors[0] < 10:
        ratio = Interval(*np.exp(fit.coefficients[0] + Z * fit.errors[0] * np.array([0, -1, 1])).tolist())
    sides = {name: rows for name, rows in (("low", ~high), ("high", high)) if rows.any()}
    curves = [
        pd.DataFrame({"group": name, **vars(kaplan_meier(time[rows], event[rows]))}) for name, rows in sides.items()
    ]
    compared = RiskGroups(int(high.sum()), int((~high).sum()), ratio, log_rank(time, event, high, batch))
    return compared, pd.concat(curves, ignore_index=True)
