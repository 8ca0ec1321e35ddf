"""Putting runs on one scale by their reference genes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biomark.methods.arrays import mean_of_known
from biomark.methods.trees.renormalisation import Renormalisation, geometric_mean, renormalise
from biomark.steps.base import Fitted, Probes, Step
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values


@dataclass(frozen=True)
class RunFactors(Fitted):
    probes: np.ndarray
    """The stable reference probes; none if the runs agreed."""
    usual: np.ndarray
    """Their renormalised training means."""
    factors: np.ndarray
    """What each run is divided by. 0 marks a run that training did not see, as the last entry always does."""

    def divisors(self, samples: Samples) -> np.ndarray:
        """A sample from an unknown run is scaled by its own reference genes."""
        if not len(self.probes):
            return np.ones(len(samples))
        known = self.factors[np.minimum(samples.batch, len(self.factors) - 1)]
        return np.where(known > 0, known, geometric_mean(samples.values.read(self.probes) / self.usual))

    def apply(self, samples: Samples) -> Values:
        return samples.values.changed(np.divide, self.divisors(samples)) if len(self.probes) else samples.values

    def narrow(self, wanted: Probes) -> tuple[Self, Probes]:
        return self, None if wanted is None else np.append(wanted, self.probes).astype(int)


@dataclass(frozen=True)
class Renormalise(Step):
    """For linear values, with the run as the batch."""

    reference: tuple[int, ...]
    pool_below: float

    fitted = RunFactors
    blind = True

    def compare(self, data: Dataset) -> Renormalisation:
        reference = data.values.read(np.array(self.reference, int))
        return renormalise(reference, data.batch, data.batch.max() + 1, self.pool_below)

    def fit(self, data: Dataset) -> RunFactors:
        found = self.compare(data)
        probes = np.array(self.reference, int)[found.stable & (found.pools.max() > 0)]
        factors = np.where(found.pools >= 0, found.factors, 0)
        usual = mean_of_known(data.values.read(probes) / factors[data.batch, None])
        return RunFactors(probes, usual, np.append(factors, 0))
