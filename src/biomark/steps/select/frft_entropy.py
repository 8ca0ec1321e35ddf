"""Selection by the entropy of FRFT amplitudes (Antovski et al. 2019)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biomark.steps.normalise.scaling import adjusted_blocks
from biomark.steps.select.base import Selector
from biomark.study.dataset import Dataset

# The operators' memory grows with the square of the sample count.
MAX_SAMPLES = 5000


def entropies(data: Dataset, orders: Sequence[float]) -> np.ndarray:
    """(orders, probes) float32 entropies across the rows as they stand; NaN for a probe that can't be chosen."""
    from biomark.methods.entropy import entropy_plan

    plan = entropy_plan(len(data), tuple(orders))
    return np.hstack([np.where(eligible, plan.entropy(values), np.nan) for values, eligible in adjusted_blocks(data)])


def entropy_weights(entropy: np.ndarray) -> np.ndarray:
    """The paper's equation 6 along the last axis."""
    weights = np.subtract(1, entropy, dtype=float)
    np.maximum(weights, 0, out=weights)
    weights /= np.maximum(weights.sum(axis=-1, keepdims=True, where=~np.isnan(entropy)), 1e-300)
    return weights


def reordered_entropies(data: Dataset, order: float, number: int) -> np.ndarray:
    """At one order, with the samples of each class in another seeded sequence."""
    seed = int(np.random.SeedSequence([data.seed, 2, number]).generate_state(1)[0])
    return entropies(replace(data, seed=seed).arranged(), [order])[0]


class FrftEntropy(Selector):
    """Keeps the probes whose amplitudes across the class-ordered samples are the least even."""

    label = "FRFT entropy"
    takes_order = True

    @staticmethod
    def rate(data: Dataset, orders: Sequence[float]) -> np.ndarray:
        return entropy_weights(entropies(data, orders))
