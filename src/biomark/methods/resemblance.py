"""How much two samples resemble each other, beyond what they share with many others."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biomark.methods.arrays import mean_of_known
from biomark.methods.duplicates import FEWEST_PROBES
from biomark.methods.groups import group_sums

MOST_PROBES = 3000
SHRINKAGE = 0.5


def standardised(values: np.ndarray) -> np.ndarray:
    """Clipped z-scores of evenly spaced probes, with gaps at 0. Probes that mostly sit at a floor are left out."""
    values = values[:, :: 1 + values.shape[1] // (2 * MOST_PROBES)]
    detected = (values > np.fmin.reduce(values)).mean(axis=0)
    values = values[:, detected > (0.5 if (detected > 0.5).sum() >= 50 else 0)]
    values = values[:, :: 1 + values.shape[1] // MOST_PROBES]
    centred = values - mean_of_known(values)
    z = centred / np.sqrt(mean_of_known(centred**2))
    return np.clip(np.where(np.isnan(z), 0, z), -4, 4)


def indicators(factors: list[np.ndarray]) -> np.ndarray:
    return np.hstack([codes[:, None] == np.unique(codes) for codes in factors]).astype(float)


def without(columns: np.ndarray, known: np.ndarray) -> np.ndarray:
    """What remains of some columns once a basis is regressed out."""
    return columns - known @ (known.T @ columns)


def basis(columns: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the same space."""
    left, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return left[:, sizes > 1e-8 * sizes[0]]


def residuals(z: np.ndarray, factors: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """What some factors leave unexplained, and the basis that was taken out.

    Noisy arrays get less weight. Their share of a mean would otherwise make all the quiet ones alike.
    """
    columns, weights = indicators(factors), np.ones((len(z), 1))
    for _ in range(2 if z.shape[1] >= FEWEST_PROBES else 0):
        known = basis(columns * weights)
        freedom = 1 - (known**2).sum(axis=1)
        variances = (without(z * weights, known) ** 2).mean(axis=1) / np.maximum(freedom, 0.1)
        usual = max(np.median(variances), 1e-12)
        weights = weights / np.sqrt(np.clip(variances / usual, 0.25, None))[:, None]
    known = basis(columns * weights)
    return without(z * weights, known), known


@dataclass(frozen=True)
class Resemblance:
    """Shrunken partial correlations between samples, scaled so that those of strangers have a spread near 1.

    Each pair is judged given all other samples. So what many samples share (a tissue, a subtype, a latent factor)
    is thinned out among them, while what only a few share stands out. The product of two rows of `points` is their
    resemblance, which spares a long table a (samples, samples) array.
    """

    points: np.ndarray

    @classmethod
    def of(cls, z: np.ndarray, factors: list[np.ndarray]) -> Self:
        """After allowing for some factors, each a code for every sample."""
        rest, known = residuals(z, factors)
        wide = rest.shape[1] > len(rest)
        variances, axes = np.linalg.eigh(rest @ rest.T if wide else rest.T @ rest)
        used = variances > 1e-9 * variances.max(initial=1)
        if not used.any():
            return cls(np.zeros((len(z), 1)))
        variances, axes = variances[used], axes[:, used]
        scores = axes * np.sqrt(variances) if wide else rest @ axes
        whitened = scores / np.sqrt(variances + SHRINKAGE * np.median(variances))
        # Taking out a mean makes its samples slightly unlike. The second block gives that back.
        share = (whitened**2).sum() / max(len(z) - known.shape[1], 1)
        points = np.hstack([whitened, np.sqrt(share) * known])
        own = (points**2).sum(axis=1)
        points /= np.sqrt(np.maximum(own * (1 - own), 1e-12))[:, None]
        squares = ((points.T @ points) ** 2).sum() - ((points**2).sum(axis=1) ** 2).sum()
        return cls(points / max(squares / (len(z) * (len(z) - 1)), 1e-12) ** 0.25)

    def within(self, groups: np.ndarray) -> float:
        """The sum over the pairs that share a group."""
        return float((group_sums(self.points, groups) ** 2).sum() - (self.points**2).sum()) / 2
