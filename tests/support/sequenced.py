"""Simulated sequencing counts."""

import numpy as np
import pandas as pd


def counts(n=40, genes=400, fold=1.0, thinned=1.0, seed=0):
    """A (genes, samples) table whose first ten genes carry the fold change, and its samples. Odd ones are cases."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    means = np.exp(np.random.default_rng(genes).normal(3, 2, (genes, 1)))
    means[:10] = 200
    rates = means * rng.gamma(8, 1 / 8, (genes, n)) * rng.lognormal(0, 0.3, n) * np.where(y, thinned, 1)
    rates[:10] *= fold**y
    ids = pd.Index([f"S-{at:02}" for at in range(n)], name="sample")
    table = pd.DataFrame(rng.poisson(rates), pd.Index([f"ENSG{at:011}" for at in range(genes)], name="gene"), ids)
    return table, pd.DataFrame({"class": np.where(y, "case", "control")}, ids)


def config(table, samples, **settings):
    return {"data": {"source": table, "samples": samples}, "labels": "class", "headline": "fixed", **settings}
