"""One cohort as z-scores of genes, from its own values alone. No outcome is seen, so it may be one that is held out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biomark.data.annotation import JOIN
from biomark.data.ids import unversioned
from biomark.methods.arrays import mean_of_known
from biomark.steps.normalise.level import FEWEST_PROBES, Level
from biomark.steps.normalise.libraries import LogCpm
from biomark.steps.normalise.scaling import MOST_ABSENT, Scaling
from biomark.study.dataset import Samples
from biomark.study.values import Values


@dataclass(frozen=True)
class Genes:
    names: pd.Index
    """In capitals and sorted."""
    probes: np.ndarray
    """The probe that stands for each."""
    z: np.ndarray
    """(samples, genes), with NaN for gaps."""


def _brightest(values: Values, annotation: pd.DataFrame) -> pd.Series:
    """For each gene, its measured probe with the highest mean. A probe of several genes stands for none."""
    means, usable = [], []
    for block, detected in values.blocks():
        above_least = (block > np.fmin.reduce(block) + 1e-10).sum(axis=0)
        means.append(mean_of_known(block))
        usable.append(np.minimum(detected, above_least) >= max((1 - MOST_ABSENT) * len(values), 1) - 1e-9)
    own = annotation.iloc[values.probes]
    names = own["symbol"].tolist() if own["symbol"].any() else list(map(unversioned, own.index.tolist()))
    table = pd.DataFrame({"gene": pd.Index(names).str.upper(), "mean": np.concatenate(means), "probe": values.probes})
    table = table[
        np.concatenate(usable) & (table["gene"] != "") & ~table["gene"].str.contains(JOIN.strip(), regex=False)
    ]
    table = table.sort_values("mean", ascending=False, kind="stable").drop_duplicates("gene")
    return table.set_index("gene")["probe"].sort_index()


def standardised_genes(samples: Samples, annotation: pd.DataFrame, counts: bool) -> Genes:
    """`samples` has log2 values or counts, and `annotation` a row for each of its probes."""
    if counts:
        samples = replace(samples, values=LogCpm(by_depth=True).fit(samples).apply(samples))
    chosen = _brightest(samples.values, annotation)
    if not counts and len(samples.values.probes) >= FEWEST_PROBES:
        samples = replace(samples, values=Level().fit(samples).apply(samples))
    probes = chosen.to_numpy(int)
    z = Scaling.learn(samples, probes).z_scores(samples).astype(np.float32)
    z[np.isnan(samples.values.read(probes))] = np.nan
    return Genes(chosen.index, probes, z)
