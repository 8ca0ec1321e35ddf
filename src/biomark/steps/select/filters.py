"""The three probe filters of Slavkov et al. (2006)."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biomark.steps.base import Fitted, Probes, Step
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values


@dataclass(frozen=True)
class Passed(Fitted):
    probes: np.ndarray
    means: np.ndarray
    """What fills a gap."""

    def apply(self, samples: Samples) -> Values:
        values = samples.values.read(self.probes)
        return Values(np.where(np.isnan(values), self.means, values), self.probes)

    def narrow(self, wanted: Probes) -> tuple[Self, Probes]:
        kept = np.isin(self.probes, self.probes if wanted is None else wanted)
        return replace(self, probes=self.probes[kept], means=self.means[kept]), self.probes[kept]


@dataclass(frozen=True)
class Filters(Step):
    """For linear values of two classes, with the run as the batch."""

    background: float
    p_value: float
    fold_down: float
    fold_up: float

    fitted = Passed

    def test(self, data: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The probes left after each filter as (3, probes) masks, and each probe's case/control ratio and mean."""
        from scipy.special import stdtrit

        from biomark.methods.trees.tally import add_sample

        width = len(data.values.probes)
        moments, peaks = np.zeros((2, 3, width)), np.zeros((data.batch.max() + 1, width))
        for (raw, values), code, run in zip(data.values.rows(), data.outcome.strata, data.batch, strict=True):
            add_sample(raw, values, moments[code], peaks[run])
        counts, sums, squares = moments.swapaxes(0, 1)
        with np.errstate(all="ignore"):
            means, df = sums / counts, (counts.sum(axis=0) - 2).astype(int)
            pooled = np.maximum((squares - sums * means).sum(axis=0), 1e-12 * squares.sum(axis=0)) / df
            t = (means[1] - means[0]) / np.sqrt(pooled * (1 / counts).sum(axis=0))
            ratio, mean = means[1] / means[0], sums.sum(axis=0) / counts.sum(axis=0)
        critical = stdtrit(np.arange(len(data) + 1), 1 - self.p_value / 2)[np.maximum(df, 0)]
        bright = (peaks[np.unique(data.batch)] > self.background).all(axis=0)
        bright[data.values.controls] = False
        significant = bright & (np.abs(t) > critical)
        changed = significant & ((ratio < self.fold_down) | (ratio > self.fold_up))
        return np.array([bright, significant, changed]), ratio, mean

    def fit(self, data: Dataset) -> Passed:
        passes, _, mean = self.test(data)
        return Passed(data.values.probes[passes[-1]], mean[passes[-1]])
