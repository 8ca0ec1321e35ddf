"""The one verdict."""

from typing import Literal

from biomark.evaluation.estimate import Interval
from biomark.evaluation.permutation import LEVEL, Permutations

Verdict = Literal["signal", "inconclusive", "no evidence", "not assessed"]

WORTH_A_LARGER_STUDY = 0.1


def verdict(measure: Interval, chance: float, test: Permutations | None = None, by_interval: bool = False) -> Verdict:
    """The test decides. The interval does where there is no test that could, and beside it if `by_interval`."""
    passes_test = test is not None and test.p <= LEVEL and measure.value > chance
    interval_counts = by_interval or test is None or not test.decisive
    if passes_test or (interval_counts and measure.low > chance):
        return "signal"
    return "no evidence" if measure.value < chance + WORTH_A_LARGER_STUDY else "inconclusive"
