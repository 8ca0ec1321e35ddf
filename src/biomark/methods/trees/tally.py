"""The compiled pass over a sample that the probe filters need."""

import numpy as np

from biomark.methods.compiled import compiled


@compiled()
def add_sample(raw: np.ndarray, values: np.ndarray, moments: np.ndarray, peaks: np.ndarray) -> None:
    """Add to its class's (3, probes) count, sum and sum of squares, and to its run's raw peaks."""
    counts, sums, squares = moments[0], moments[1], moments[2]
    for probe in range(len(values)):
        known = values[probe] == values[probe]
        value = values[probe] if known else 0.0
        counts[probe] += known
        sums[probe] += value
        squares[probe] += value**2
        peaks[probe] = max(peaks[probe], raw[probe] if known else 0.0)
