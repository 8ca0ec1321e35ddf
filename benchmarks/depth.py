"""Real counts under random labels, with one class thinned to a fifth of its depth.

Usage: python depth.py COUNTS TRIALS [SETTING=VALUE]...
COUNTS is a folder with counts.tsv.gz. Every fifth trial is repeated with twenty genes planted fourfold.
"""

import sys

import numpy as np
import pandas as pd
from studies import analysed, sample_table

MOST_SAMPLES = 60


def trial(counts, seed, planted, settings):
    """Whether the verdict is a signal, the estimate, and how many of the supported genes were planted, or not."""
    rng = np.random.default_rng(seed)
    values = counts[rng.permutation(len(counts))[:MOST_SAMPLES]]
    is_case = np.arange(len(values)) % 2 == 1
    genes = rng.choice(np.flatnonzero(np.median(values, axis=0) >= 20), 20 * planted, replace=False)
    values[np.ix_(is_case, genes)] *= 4
    values[is_case] = rng.binomial(values[is_case], 0.2)
    with analysed(values, sample_table(is_case), **settings) as result:
        summary, supported = result.summary, set()
        if summary["analysis"] == "signature":
            supported = set(result.table("effects").query("supported")["probe"])
    true = len(supported & {f"g{at}" for at in genes})
    return (
        summary["verdict"] == "signal",
        next(iter(summary["estimate"].values()))["value"],
        true,
        len(supported) - true,
    )


if __name__ == "__main__":
    folder, trials, *changes = sys.argv[1:]
    settings = dict(change.split("=") for change in changes)
    samples = pd.read_csv(f"{folder}/samples.tsv", sep="\t", index_col=0)
    ids = samples.drop_duplicates("patient").index if "patient" in samples else samples.index
    counts = pd.read_csv(f"{folder}/counts.tsv.gz", sep="\t", index_col=0)[ids].T.to_numpy()
    counts = counts[:, counts.sum(axis=0) > 100]
    for planted, seeds in ((False, range(int(trials))), (True, range(0, int(trials), 5))):
        signal, estimate, true, false = np.array([trial(counts, seed, planted, settings) for seed in seeds]).T
        print(
            f"{'Planted' if planted else 'Noise'}: signal in {signal.sum():.0f} of {len(seeds)}; mean estimate "
            f"{estimate.mean():.3f}; supported genes {true.mean():.1f} planted and {false.mean():.1f} other",
            flush=True,
        )
