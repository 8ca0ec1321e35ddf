"""One cohort as z-scores of genes, from its own values alone. No outcome is seen, so it may be one that is held out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biomark.steps.normalise.level import FEWEST_PROBES, Level
from biomark.steps.normalise.libraries import LogCpm
from biomark.steps.normalise.scaling import Scaling
from biomark.study.dataset import Samples
from biomark.study.genes import brightest_probes, gene_keys


@dataclass(frozen=True)
class Genes:
    names: pd.Index
    """In capitals and sorted."""
    probes: np.ndarray
    """The probe that stands for each."""
    z: np.ndarray
    """(samples, genes), with NaN for gaps."""


def standardised_genes(samples: Samples, annotation: pd.DataFrame, counts: bool) -> Genes:
    """`samples` has log2 values or counts, and `annotation` a row for each of its probes."""
    if counts:
        samples = replace(samples, values=LogCpm(by_depth=True).fit(samples).apply(samples))
    chosen = brightest_probes(samples.values, gene_keys(annotation))
    if not counts and len(samples.values.probes) >= FEWEST_PROBES:
        samples = replace(samples, values=Level().fit(samples).apply(samples))
    probes = chosen.to_numpy(int)
    z = Scaling.learn(samples, probes).z_scores(samples).astype(np.float32)
    z[np.isnan(samples.values.read(probes))] = np.nan
    return Genes(chosen.index, probes, z)
