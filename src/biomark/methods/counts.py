"""Sequencing counts to log-CPM, as edgeR has it (Robinson and Oshlack 2010). Arrays are (samples, genes)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

FEWEST_READS, FEWEST_IN_ALL = 10, 15
PRIOR_COUNT = 2
ROWS_AT_ONCE = 16


def library_sizes(samples: Iterable[np.ndarray]) -> np.ndarray:
    """At least 1. A sample at a time, since a copy of the whole matrix would cost more than the sums."""
    return np.maximum([total if (total := row.sum()) == total else np.nansum(row) for row in samples], 1)


def expressed(samples: Sequence[np.ndarray], libraries: np.ndarray, group: int) -> np.ndarray:
    """The genes that `filterByExpr` keeps. `group` is the size of the smallest class."""
    needed = group if group <= 10 else 10 + 0.7 * (group - 10)
    seen, limits = np.zeros(len(samples[0]), np.int16), FEWEST_READS * libraries / np.median(libraries)
    for row, limit in zip(samples, limits, strict=True):
        seen += row >= limit
    kept = seen >= needed - 1e-9
    if np.sort(limits)[: int(needed)].sum() < FEWEST_IN_ALL:  # else the total follows
        kept &= np.nansum(samples, axis=0) >= FEWEST_IN_ALL
    return kept


def _untrimmed(values: np.ndarray, known: np.ndarray, trim: float) -> np.ndarray:
    """Which values of each row lie within its trimmed ends. Ties stay or go together, by their average rank.

    Each row has `known` finite values, and the rest are infinite.
    """
    bounds = []
    for row, size in zip(np.sort(values, axis=1), known.tolist(), strict=True):
        cut = int(size * trim)
        edges = row[[cut, size - 1 - cut]]
        low, high = (row.searchsorted(edges) + row.searchsorted(edges, "right") + 1) / 2
        bounds.append(np.where([low >= cut + 1, high <= size - cut], edges, np.nextafter(edges, [np.inf, -np.inf])))
    lowest, highest = np.array(bounds).T[..., None]
    return (values >= lowest) & (values <= highest) & (values < np.inf)


def tmm_factors(counts: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Each sample's trimmed mean ratio to the reference. Genes that either lacks take no part."""
    factors, total = [], reference.sum()
    for rows in np.split(counts, np.arange(ROWS_AT_ONCE, len(counts), ROWS_AT_ONCE)):
        libraries, seen = library_sizes(rows)[:, None], (rows > 0) & (reference > 0)
        with np.errstate(all="ignore"):
            shares, usual = np.where(seen, rows / libraries, np.inf), np.where(reference > 0, reference / total, 1)
            ratios, levels = np.log2(shares / usual), np.log2(shares) + np.log2(usual)
            precision = 1 / ((1 - shares) / rows + (1 - usual) / reference)
            kept = _untrimmed(ratios, seen.sum(axis=1), 0.3) & _untrimmed(levels, seen.sum(axis=1), 0.05)
            mean = np.where(kept, ratios * precision, 0).sum(axis=1) / np.where(kept, precision, 0).sum(axis=1)
        factors.append(np.exp2(np.nan_to_num(mean)))
    return np.concatenate(factors)


def typical_sample(counts: np.ndarray) -> int:
    """The one whose upper quartile is nearest the mean, or where those are 0, the one that sees the most."""
    counts = np.nan_to_num(counts)
    quartiles = np.quantile(counts, 0.75, axis=1) / np.maximum(counts.sum(axis=1), 1)
    if not np.median(quartiles):
        return int(np.sqrt(counts).sum(axis=1).argmax())
    return int(np.abs(quartiles - quartiles.mean()).argmin())


@dataclass(frozen=True)
class Tmm:
    """What is frozen of the training samples, so that any sample can be normalised alone."""

    reference: np.ndarray
    mean_factor: float

    @classmethod
    def learn(cls, counts: np.ndarray, reference: np.ndarray) -> tuple[Self, np.ndarray]:
        """With the training samples' own sizes."""
        factors = tmm_factors(counts, reference)
        mean = float(np.exp(np.log(factors).mean()))
        return cls(reference, mean), library_sizes(counts) * factors / mean

    def sizes(self, counts: np.ndarray) -> np.ndarray:
        """Effective library sizes."""
        return library_sizes(counts) * tmm_factors(counts, self.reference) / self.mean_factor


def _lost_to_noise(scaled: np.ndarray, padded: np.ndarray, scale: float) -> np.ndarray:
    """The first two terms of the series that makes log2(padded) unbiased, for a Poisson count times `scale`."""
    share, noise = scaled / padded, scale / padded
    return share * noise * (1 / 2 + noise * (2 / 3 - 3 / 4 * share)) / np.log(2)


def log_cpm(counts: np.ndarray, sizes: np.ndarray, usual_size: float, unbiased: bool = False) -> np.ndarray:
    """In place, with a prior count that is `PRIOR_COUNT` in a library of the usual size.

    Counting noise lowers the mean of a logarithm, and more so in a shallow library. `unbiased` gives that back.
    """
    for row, scale in zip(counts, usual_size / sizes, strict=True):  # a row fits the cache
        row *= scale
        padded = row + PRIOR_COUNT
        lost = _lost_to_noise(row, padded, min(scale, 2)) if unbiased else 0
        row[:] = np.log2(padded) + (lost + np.log2(1e6 / (usual_size + 2 * PRIOR_COUNT)))
    return counts


def cohort_sizes(counts: np.ndarray, group: int) -> tuple[np.ndarray, np.ndarray]:
    """Which genes a whole cohort expresses, and its effective library sizes by `calcNormFactors` on those."""
    kept = expressed(list(counts), library_sizes(counts), group)
    own = counts.compress(kept, axis=1) if kept.any() else counts
    return kept, Tmm.learn(own, np.nan_to_num(own[typical_sample(own)]))[1]
