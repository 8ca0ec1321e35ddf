"""Filling gaps, centring batches and standardising, all blind to the outcome."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biomark.steps.base import Fitted, Probes, Step
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values

MOST_ABSENT = 0.8


def _adjust(values: np.ndarray, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In place, move each batch to the common mean and fill gaps with it. Returns that and the batches' offsets."""
    members = (np.arange(batch.max() + 1)[:, None] == batch).astype(float)
    gaps = np.isnan(values)
    values[gaps] = 0
    sums, counts = members @ values, members @ ~gaps
    mean = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    offsets = np.where(counts > 0, sums / np.maximum(counts, 1) - mean, 0)
    if np.ptp(batch):
        values -= offsets[batch]
    np.copyto(values, mean, where=gaps)
    return mean, offsets


def _often_detected(detected: np.ndarray, samples: int) -> np.ndarray:
    return samples - detected <= MOST_ABSENT * samples + 1e-9


def eligible(values: np.ndarray, detected: np.ndarray) -> np.ndarray:
    """Which probes may be chosen: those that vary, and are detected in enough samples."""
    varies = np.fmax.reduce(values, axis=0) - np.fmin.reduce(values, axis=0) > 1e-10
    return varies & _often_detected(detected, len(values))


def _needs_adjusting(values: np.ndarray, batch: np.ndarray) -> bool:
    return bool(np.ptp(batch) or np.isnan(values.min()))


def adjusted_blocks(data: Samples) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Runs of probes with gaps filled and batches centred, and which of them may be chosen."""
    for values, detected in data.values.blocks():
        if _needs_adjusting(values, data.batch):
            _adjust(values, data.batch)
        yield values, eligible(values, detected)


@dataclass(frozen=True)
class Scaling(Fitted):
    probes: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    offsets: np.ndarray
    """(batches + 1, probes). The last row is zero, for a batch that training did not see."""

    @classmethod
    def learn(cls, data: Samples, probes: np.ndarray) -> Self:
        values = data.values.read(probes)
        mean, offsets = _adjust(values, data.batch)
        sd = values.std(axis=0)
        return cls(probes, mean, np.where(sd < 1e-12, 1, sd), np.vstack([offsets, np.zeros(len(probes))]))

    @classmethod
    def learn_all(cls, data: Samples) -> tuple[Self, np.ndarray]:
        """For every probe, with their (probes, samples) float32 z-scores: all 0 for one that can't be chosen."""
        width, start = len(data.values.probes), 0
        mean, sd, offsets = np.empty(width), np.empty(width), np.zeros((data.batch.max() + 2, width))
        z = np.empty((width, len(data)), np.float32)
        for values, detected in data.values.blocks():
            own = slice(start, start + len(detected))
            if _needs_adjusting(values, data.batch):
                _, offsets[:-1, own] = _adjust(values, data.batch)
            mean[own] = values.mean(axis=0)
            values -= mean[own]
            spread = np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
            sd[own] = np.where(spread < 1e-12, 1, spread)
            factors = ((spread > 1e-11) & _often_detected(detected, len(values))) / sd[own]
            z[own], start = (values.astype(np.float32) * factors.astype(np.float32)).T, own.stop
        return cls(data.values.probes, mean, sd, offsets), z

    def of(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The fields for some of its probes."""
        return self.probes[columns], self.mean[columns], self.sd[columns], self.offsets.take(columns, axis=1)

    def z_scores(self, samples: Samples) -> np.ndarray:
        offsets = self.offsets[np.minimum(samples.batch, len(self.offsets) - 1)]
        z = (samples.values.read(self.probes) - offsets - self.mean) / self.sd
        return np.where(np.isnan(z), 0, z)

    def apply(self, samples: Samples) -> Values:
        return Values(self.z_scores(samples), self.probes)

    def narrow(self, wanted: Probes) -> tuple[Self, Probes]:
        if wanted is None:
            return self, self.probes
        probes, mean, sd, offsets = self.of(np.flatnonzero(np.isin(self.probes, wanted)))
        return replace(self, probes=probes, mean=mean, sd=sd, offsets=offsets), probes


@dataclass(frozen=True)
class Standardise(Step):
    fitted = Scaling
    blind = True

    def fit(self, data: Dataset) -> Scaling:
        return Scaling.learn(data, data.values.probes)
