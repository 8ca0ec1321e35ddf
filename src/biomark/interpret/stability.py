"""How much a selection changes from one training set to the next."""

from collections.abc import Sequence

import numpy as np


def selection_frequency(selections: Sequence[np.ndarray], n_probes: int) -> np.ndarray:
    return np.bincount(np.concatenate(selections), minlength=n_probes) / len(selections)


def nogueira(selections: Sequence[np.ndarray], n_probes: int) -> float:
    """The index of Nogueira et al. (2018): 1 for identical selections, 0 for random ones.

    It is NaN when every probe is always chosen.
    """
    frequency, m = selection_frequency(selections, n_probes), len(selections)
    share = frequency.mean()
    if share in (0, 1):
        return float("nan")
    return float(1 - m / (m - 1) * (frequency * (1 - frequency)).mean() / (share * (1 - share)))
