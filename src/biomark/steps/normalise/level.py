"""Removing each sample's overall level, against reference probes that are frozen in the model."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from biomark.methods.arrays import mean_of_known, median_of_known
from biomark.steps.base import Fitted, Probes, Step
from biomark.study.dataset import Samples
from biomark.study.values import Values

FEWEST_PROBES = 100
"""With fewer, a sample's level may be its signal."""
SURVEYED = 2000
COMMON_LIMIT = 0.9
"""The quantile of the samples' detection limits that is imposed on all."""


def _raise_to_limit(limit: float, values: np.ndarray, level: np.ndarray, out: np.ndarray) -> None:
    np.subtract(values, level, out).clip(limit, np.inf, out=out)


def _blank_under_limit(limit: float, values: np.ndarray, level: np.ndarray, out: np.ndarray) -> None:
    out[np.subtract(values, level, out) < limit] = np.nan


@dataclass(frozen=True)
class Reference(Fitted):
    """Moving a sample moves its detection limit too, which would betray its level. So all get one limit."""

    probes: np.ndarray
    usual: np.ndarray
    floor: np.ndarray
    """Empty, or the value that stands for undetected."""
    limit: np.ndarray
    """Empty, or the common limit. Values under it are raised to it if there is a floor, and else are gaps."""
    linear: np.ndarray

    def levels(self, values: Values) -> np.ndarray:
        """In log2 units."""
        return self.levels_of(np.log2(values.read(self.probes)) if self.linear else values.read(self.probes))

    def levels_of(self, read: np.ndarray) -> np.ndarray:
        """From its own probes' log2 values, which are overwritten."""
        read[read <= self.floor.max(initial=-np.inf)] = np.nan
        return np.nan_to_num(median_of_known(read - self.usual))

    def apply(self, samples: Samples) -> Values:
        values, level = samples.values, self.levels(samples.values)
        if self.linear:
            return values.changed(np.divide, np.exp2(level))
        if len(self.floor):
            return values.changed(partial(_raise_to_limit, self.limit[0]), level)
        return values.changed(partial(_blank_under_limit, self.limit[0]) if len(self.limit) else np.subtract, level)

    def narrow(self, wanted: Probes) -> tuple[Self, Probes]:
        return self, None if wanted is None else np.append(wanted, self.probes).astype(int)


@dataclass(frozen=True)
class Level(Step):
    """A sample's level is its median distance from the training means of the brighter of some evenly spaced probes."""

    linear: bool = False
    equalise_gaps: bool = False
    """Treat gaps as values under a detection limit, and give all samples the same one."""

    fitted = Reference
    blind = True

    def fit(self, data: Samples) -> Reference:
        probes = data.values.survey(SURVEYED)
        read = np.log2(data.values.read(probes)) if self.linear else data.values.read(probes)
        usual = mean_of_known(read)
        measured = ~np.isnan(usual)
        probes, usual, read = probes[measured], usual[measured], read[:, measured]
        floored, gaps = (read <= data.values.floor).any(), np.isnan(read).any()
        # Dim probes are the first to go undetected, so they judge the level only where none does.
        bright = (
            usual >= np.median(usual) if floored or gaps or len(usual) > SURVEYED / 2 else np.ones(len(usual), bool)
        )
        floor, none = np.array([data.values.floor] if floored else []), np.array([])
        reference = Reference(probes[bright], usual[bright], floor, none, np.array(self.linear))
        if self.linear or not (floored or (gaps and self.equalise_gaps)):
            return reference
        lowest = np.fmin.reduce(read, axis=1) - reference.levels_of(read[:, bright])
        limit = np.nanquantile(lowest, [COMMON_LIMIT]) - 1e-9
        return Reference(probes[bright], usual[bright], floor, limit, np.array(False))
