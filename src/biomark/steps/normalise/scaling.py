"""Filling gaps, centring batches and standardising, all blind to the outcome."""

from collections.abc import Iterator
from dataclasses import dataclass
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


def adjusted_blocks(data: Samples) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Runs of probes with gaps filled and batches centred, and which of them may be chosen."""
    batched = np.ptp(data.batch) > 0
    for values, detected in data.values.blocks():
        if batched or (detected.min() < len(values) and np.isnan(values).any()):
            _adjust(values, data.batch)
        present = len(values) - detected <= MOST_ABSENT * len(values) + 1e-9
        yield values, present & (np.ptp(values, axis=0) > 1e-10)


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

    def z_scores(self, samples: Samples) -> np.ndarray:
        offsets = self.offsets[np.minimum(samples.batch, len(self.offsets) - 1)]
        z = (samples.values.read(self.probes) - offsets - self.mean) / self.sd
        return np.where(np.isnan(z), 0, z)

    def apply(self, samples: Samples) -> Values:
        return Values(self.z_scores(samples), self.probes)

    def narrow(self, wanted: Probes) -> tuple[Self, Probes]:
        return self, self.probes


@dataclass(frozen=True)
class Standardise(Step):
    fitted = Scaling

    def fit(self, data: Dataset) -> Scaling:
        return Scaling.learn(data, data.values.probes)
