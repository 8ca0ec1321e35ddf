"""Coarse sketches of samples: enough to know one again, and too little to give back its values."""

from base64 import b64decode, b64encode
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from biomark.methods.arrays import mean_of_known

MOST_PROBES = 1024
FEWEST_TO_RANK = 40
SMALLEST_GROUP = 5
DOMINANT, WIDE_GAP = 0.1, 0.5


@dataclass(frozen=True)
class Sketches:
    probes: list[str]
    symbols: list[str]
    ranked: bool
    """Whether values are first ranked within their sample, which no rescaling of a sample can change."""
    cuts: list[list[list[float]]]
    """(groups, cuts, probes) bounds of the bands. Each group of like samples has its own."""
    subjects: list[list[str]]
    """Each subject's samples, as the packed band of each probe. They are sorted, so their order says nothing."""

    def unpacked(self) -> tuple[np.ndarray, np.ndarray]:
        """(samples, probes) bands, and a code for each sample's subject."""
        packed = np.array([np.frombuffer(b64decode(text), np.uint8) for own in self.subjects for text in own])
        depth = len(self.cuts[0]).bit_length()
        bits = np.unpackbits(packed, axis=1, count=depth * len(self.probes))
        subject = np.repeat(np.arange(len(self.subjects)), [len(own) for own in self.subjects])
        return bits.reshape(len(packed), -1, depth) @ (1 << np.arange(depth)), subject


def spread(probes: int) -> np.ndarray:
    """The positions of the probes to sketch."""
    return np.linspace(0, probes - 1, min(probes, MOST_PROBES)).round().astype(int)


def ranks(values: np.ndarray) -> np.ndarray:
    """Each value's place within its sample, in thousandths. Ties share theirs."""
    places = np.full(values.shape, np.nan)
    for row, own in zip(values, places, strict=True):
        known = ~np.isnan(row)
        _, codes, sizes = np.unique(row[known], return_inverse=True, return_counts=True)
        own[known] = (sizes.cumsum() - sizes / 2)[codes] * 1000 / max(len(codes), 1)
    return places


def _split(profiles: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Part these rows for as long as one axis holds much of their variance, and has a wide gap."""
    if len(rows) < 2 * SMALLEST_GROUP:
        return [rows]
    centred = np.nan_to_num(profiles[rows] - mean_of_known(profiles[rows]))
    squares = (centred**2).sum(axis=1)
    axis = centred @ centred[squares.argmax()]
    for _ in range(8):
        axis = centred @ (axis @ centred) / max(np.linalg.norm(axis), 1e-12)
    order = axis.argsort()
    gaps = np.diff(axis[order])[SMALLEST_GROUP - 1 : len(rows) - SMALLEST_GROUP]
    if np.linalg.norm(axis) <= (DOMINANT + 2 / len(rows)) * squares.sum() or gaps.max() < WIDE_GAP * axis.std():
        return [rows]
    return [own for half in np.split(rows[order], [SMALLEST_GROUP + gaps.argmax()]) for own in _split(profiles, half)]


def _cuts(profiles: np.ndarray, bands: int) -> np.ndarray:
    """Quantiles, each a mean of several values so that it is no sample's own."""
    ordered, known = np.sort(profiles, axis=0), (~np.isnan(profiles)).sum(axis=0)
    place = np.arange(len(ordered))[:, None] + 0.5
    near = (np.abs(place - known * cut / bands) <= np.maximum(known / 20, 2) for cut in range(1, bands))
    return np.array([mean_of_known(np.where(own, ordered, np.nan)) for own in near])


def learn_cuts(profiles: np.ndarray, batch: np.ndarray, bands: int, ranked: bool) -> np.ndarray:
    """Batches and tissues get their own cuts, or a sketch would show little but the batch or the tissue."""
    if not ranked:
        return np.nan_to_num(_cuts(profiles, bands))[None]
    batch = np.where(np.bincount(batch)[batch] < SMALLEST_GROUP, np.bincount(batch).argmax(), batch)
    groups = [rows for code in np.unique(batch) for rows in _split(profiles, np.flatnonzero(batch == code))]
    return np.nan_to_num([_cuts(profiles[rows], bands) for rows in groups], nan=500).round()


def bands_of(profiles: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Each value's band, by the cuts of the group that its sample is nearest to. A gap gets a middle band."""
    middle = cuts.shape[1] // 2
    group = np.argmin([np.nansum((profiles - own[middle]) ** 2, axis=1) for own in cuts], axis=0)
    bands = np.sum([profiles > cuts[group, at] for at in range(cuts.shape[1])], axis=0)
    # With two bands, samples with the same gaps would look alike if those all got the same band.
    filling = middle or np.random.default_rng(len(profiles)).integers(2, size=bands.shape)
    return np.where(np.isnan(profiles), filling, bands)


def sketch(
    values: np.ndarray, subject: np.ndarray, batch: np.ndarray, probes: list[str], symbols: list[str], one_unit: bool
) -> Sketches:
    """The fewer the probes, the more bits each needs."""
    depth = 1 if len(probes) >= 256 else 2 if len(probes) >= 12 else 3
    ranked = one_unit and len(probes) >= FEWEST_TO_RANK
    profiles = ranks(values) if ranked else values
    cuts = learn_cuts(profiles, batch, 2**depth, ranked)
    if not ranked:
        cuts = np.vectorize(lambda cut: float(f"{cut:.5g}"))(cuts)
    bits = bands_of(profiles, cuts).astype(np.uint8)[..., None] >> np.arange(depth, dtype=np.uint8) & 1
    texts = defaultdict(list)
    for code, row in zip(subject.tolist(), np.packbits(bits.reshape(len(bits), -1), axis=1), strict=True):
        texts[code].append(b64encode(row.tobytes()).decode())
    subjects = sorted(sorted(own) for own in texts.values())
    return Sketches(probes, symbols, ranked, (cuts.astype(int) if ranked else cuts).tolist(), subjects)
