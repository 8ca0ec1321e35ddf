"""The one verdict."""

from typing import Literal

from biomark.evaluation.estimate import Interval

Verdict = Literal["signal", "inconclusive", "no evidence", "not assessed"]

WORTH_A_LARGER_STUDY = 0.1


def verdict(measure: Interval, chance: float, p_value: float | None = None) -> Verdict:
    if measure.low > chance or (p_value is not None and p_value < 0.05):
        return "signal"
    return "no evidence" if measure.value < chance + WORTH_A_LARGER_STUDY else "inconclusive"
