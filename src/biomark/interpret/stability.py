"""How well a choice of probes is repeated in other subjects.

Folds share most of their samples, so even noise is stable across them. Halves of the subjects share none.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from biomark.engine.checkpoints import Arrays
from biomark.evaluation.cross_validate import Mapper
from biomark.evaluation.splits import Split, plan_folds, splits_of
from biomark.outcomes.base import Outcome
from biomark.steps.base import Procedure
from biomark.steps.model import prepared
from biomark.steps.select.base import Ranked
from biomark.study.dataset import Dataset

HALVINGS = 5
LEADING = 20
"""The index is of the head of the list, since a long one is mostly chance."""

Chooser = Callable[[Dataset, Sequence[Outcome]], Sequence[Ranked]]
"""The leading probes of the same rows, for each of some outcomes."""


@dataclass(frozen=True)
class Stability:
    nogueira: float | None
    """1 for the same probes in both halves, and 0 for no more in common than with shuffled labels."""
    overlap: float
    overlap_shuffled: float


def _half(data: Dataset, item: tuple[Procedure, Chooser, bool, np.ndarray, Split]) -> Arrays:
    first, choose, indexed, halves, split = item
    half = prepared(first, split.training(data, halves).renumbered())
    # With pairs kept, shuffling a few subjects can leave the labels as they were, so all samples are shuffled.
    other = half.outcome.take(np.random.default_rng(half.seed).permutation(len(half)))
    lists = choose(half, [half.outcome, other] if indexed else [half.outcome])
    return {kind: ranked.probes for kind, ranked in zip(("true", "shuffled"), lists, strict=False)}


def stability(
    first: Procedure, choose: Chooser, data: Dataset, mapper: Mapper, indexed: bool = True
) -> tuple[Stability | None, np.ndarray]:
    """If `indexed`, the index of Nogueira et al. (2018), and in any case each probe's share of the halves."""
    halves = plan_folds(data, 2, HALVINGS, np.random.default_rng([data.seed, 4]))
    chosen = list(
        mapper("halves", _half, data, [(first, choose, indexed, halves, split) for split in splits_of(halves)])
    )
    counts = np.bincount(np.concatenate([each["true"] for each in chosen]), minlength=len(data.values.probes))
    if not indexed:
        return None, counts / len(chosen)

    def overlap(kind: str) -> float:
        pairs = zip(chosen[::2], chosen[1::2], strict=True)
        return float(np.mean([np.isin(a[kind][:LEADING], b[kind][:LEADING]).mean() for a, b in pairs]))

    true, shuffled = overlap("true"), overlap("shuffled")
    index = (true - shuffled) / (1 - shuffled) if shuffled < 0.95 else None
    return Stability(index, true, shuffled), counts / len(chosen)
