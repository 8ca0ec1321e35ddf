"""Putting runs on one scale by their reference genes (Slavkov et al. 2006)."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from biomark.errors import BiomarkError
from biomark.methods.arrays import mean_of_known

# Cytoplasmic ribosomal proteins: not the RPS6K kinases, the mitochondrial MRPs, or pseudogenes such as RPL23AP7.
RIBOSOMAL = re.compile(r"RP([LS]\d+(A|AL|L|X|Y[12]?)?|LP[012]|SA)", re.IGNORECASE)


def geometric_mean(values: np.ndarray) -> np.ndarray:
    return np.exp(mean_of_known(np.log(values), axis=-1))


@dataclass(frozen=True)
class Renormalisation:
    """Arrays have an entry for each run; a run with no training sample has pool -1."""

    deviation: np.ndarray
    """(runs, runs): the mean distance from 1 of the earlier run's reference means over the later's."""
    pools: np.ndarray
    factors: np.ndarray
    stable: np.ndarray
    """Which reference genes were kept."""


def renormalise(reference: np.ndarray, runs: np.ndarray, n_runs: int, pool_below: float) -> Renormalisation:
    """`reference` holds linear values, (samples, reference genes). Without any, all runs are pooled."""
    present = np.unique(runs).tolist()
    means = {run: mean_of_known(reference[runs == run]) for run in present}
    stable = ~np.isnan(np.sum(list(means.values()), axis=0))
    deviation = np.zeros((n_runs, n_runs))
    if not len(stable):
        return Renormalisation(deviation, np.zeros(n_runs, int), np.ones(n_runs), stable)
    if len(present) > 1 and not stable.any():
        raise BiomarkError("No reference gene has a value in every run. List others under trees.reference.")
    for earlier, later in combinations(present, 2):
        deviation[earlier, later] = deviation[later, earlier] = np.abs(1 - means[earlier] / means[later])[stable].mean()

    pools = np.full(n_runs, -1)
    for run in present:
        agreeing = (pool for pool in range(pools.max() + 1) if (deviation[run, pools == pool] < pool_below).all())
        pools[run] = next(agreeing, pools.max() + 1)
    if pools.max() == 0:
        return Renormalisation(deviation, pools, np.ones(n_runs), stable)

    pooled = np.array([mean_of_known(reference[pools[runs] == pool][:, stable]) for pool in range(pools.max() + 1)])
    ratios = np.array([first / second for first, second in combinations(pooled, 2)])
    spread = ratios.std(axis=1, ddof=min(1, stable.sum() - 1), keepdims=True)
    failures = (np.abs(ratios - ratios.mean(axis=1, keepdims=True)) > spread + 1e-12).sum(axis=0)
    kept = failures == failures.min()  # those that pass for every pair, or with very many pools, for the most
    stable[stable] = kept
    return Renormalisation(deviation, pools, geometric_mean(pooled[:, kept])[pools], stable)
