"""From counts to log-CPM, with the genes and the reference frozen in the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biomark.methods.arrays import mean_of_known
from biomark.methods.counts import PRIOR_COUNT, Tmm, expressed, log_cpm
from biomark.steps.base import Fitted, Probes, Step
from biomark.study.dataset import Dataset, Samples
from biomark.study.libraries import depth_follows, no_gene, smallest_group
from biomark.study.values import Values

MOST_GAUGES, FEWEST_GAUGES = 1000, 50
ASSAY_GAUGES = 8
SHALLOW = 0.05
"""The quantile of the training libraries that stands for the shallow ones."""
SURE_COUNT = 30
"""From here up, counting noise is small beside the differences between people."""


@dataclass(frozen=True)
class Libraries(Fitted):
    probes: np.ndarray
    gauges: np.ndarray
    """The genes that give a library's size."""
    profile: np.ndarray
    """Their average counts, which are no one sample's."""
    divisor: np.ndarray
    """Of the size that the gauges give, to make it that of a whole library."""
    usual_size: np.ndarray
    assay: np.ndarray
    unbiased: np.ndarray
    linear: np.ndarray

    def sizes(self, values: Values) -> np.ndarray:
        counts = values.read(self.gauges)
        if self.assay:
            return np.exp(mean_of_known(np.log((counts + 0.5) / self.profile), axis=1)) / self.divisor
        return Tmm(self.profile, float(self.divisor)).sizes(counts)

    def apply(self, samples: Samples) -> Values:
        counts, sizes = samples.values.read(self.probes), self.sizes(samples.values)
        values = log_cpm(counts, sizes, float(self.usual_size), bool(self.unbiased))
        return Values(np.exp2(values, out=values) if self.linear else values, self.probes)

    def narrow(self, wanted: Probes) -> tuple[Self, Probes]:
        probes = np.union1d(self.probes if wanted is None else wanted, self.gauges).astype(int)
        return replace(self, probes=probes), probes

    def by_hand(self) -> tuple[float, float]:
        """For an assay, a and b in log2(a x count / G + b), where G is the geometric mean of the gauges plus 0.5."""
        per_count = 1e6 / (self.usual_size + 2 * PRIOR_COUNT)
        size_at_one = np.exp(-np.log(self.profile).mean()) / self.divisor
        return float(per_count * self.usual_size / size_at_one), float(per_count * PRIOR_COUNT)


class _Training:
    """The expressed genes of some training samples, and those samples' sizes by TMM."""

    def __init__(self, data: Samples, by_depth: bool) -> None:
        rows = [row for _, row in data.values.rows()]
        libraries = data.values.libraries()
        group = smallest_group(data.outcome) if isinstance(data, Dataset) else max(len(data) // 4, 1)
        kept = expressed(rows, libraries, group)
        kept[data.values.controls] = False
        if not kept.any():
            raise no_gene()
        self.genes, self.counts = data.values.probes[kept], data.values.read(data.values.probes[kept])
        self.shares = 1 / libraries @ self.counts / len(libraries)
        if (gaps := np.isnan(self.shares)).any():
            self.shares[gaps] = mean_of_known(self.counts[:, gaps] / libraries[:, None])
        self.shallow_counts = self.shares * np.quantile(libraries, SHALLOW)
        # TMM passes over zeros, so in genes that have them it would read the depth.
        self.sure = self.shallow_counts >= min(SURE_COUNT, np.sort(self.shallow_counts)[-FEWEST_GAUGES:][0])
        columns = np.flatnonzero(self.sure | (not by_depth))
        self.columns = columns[:: 1 + len(columns) // (MOST_GAUGES + 1)]
        tmm, sizes = Tmm.learn(self.counts[:, self.columns], self.shares[self.columns] * libraries.mean())
        part = self.shares[self.columns].sum() / self.shares.sum()
        self.profile, self.divisor, self.sizes = tmm.reference, tmm.mean_factor * part, sizes / part

    def steadiest(self) -> tuple[np.ndarray, np.ndarray, float]:
        """The columns, profile and divisor of a few well-counted genes that vary the least."""
        columns = np.flatnonzero(self.sure & (self.shares >= np.median(self.shares)))
        logs = np.log(self.counts[:, columns] + 0.5)
        spread = np.nan_to_num((logs - np.log(self.sizes)[:, None]).std(axis=0), nan=np.inf)
        best = np.sort(np.argsort(spread, kind="stable")[:ASSAY_GAUGES])
        return columns[best], np.exp(mean_of_known(logs[:, best])), np.exp(-np.log(self.sizes).mean())


@dataclass(frozen=True)
class LogCpm(Step):
    """edgeR's filter and TMM, against the training samples' average profile."""

    keep: tuple[int, ...] = ()
    """Genes that pass whatever their counts."""
    by_depth: bool | None = None
    """Give values whose mean does not depend on depth, with the prior count of a shallow library. By default, only if
    depth follows the outcome among the training samples."""
    assay: bool = False
    """Take a library's size from a few reference genes."""
    linear: bool = False
    """Give CPM, for trees. Their splits could read a zero, so with `by_depth` only well-counted genes pass."""

    fitted = Libraries
    blind = True

    def fit(self, data: Samples) -> Libraries:
        return self.fit_together([self], data)[0]

    @classmethod
    def fit_together(cls, steps: Sequence[Self], data: Samples) -> list[Libraries]:
        needed = isinstance(data, Dataset) and depth_follows(data)
        steps = [replace(step, by_depth=needed) if step.by_depth is None else step for step in steps]
        trainings = {by_depth: _Training(data, bool(by_depth)) for by_depth in {step.by_depth for step in steps}}
        return [step._frozen(trainings[step.by_depth]) for step in steps]

    def _frozen(self, training: _Training) -> Libraries:
        genes = training.genes[training.sure] if self.linear and self.by_depth else training.genes
        columns, profile, divisor = (
            training.steadiest() if self.assay else (training.columns, training.profile, training.divisor)
        )
        return Libraries(
            probes=np.union1d(genes, self.keep).astype(int),
            gauges=training.genes[columns],
            profile=profile,
            divisor=np.array(divisor),
            usual_size=np.array(np.quantile(training.sizes, SHALLOW) if self.by_depth else training.sizes.mean()),
            assay=np.array(self.assay),
            unbiased=np.array(self.by_depth),
            linear=np.array(self.linear),
        )
