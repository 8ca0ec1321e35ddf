"""Simulated cohorts with repeated subjects, batches and harmless structure, and the design that they are given."""

import numpy as np
import pandas as pd

from biomark import load_config
from biomark.study.design import make_design
from biomark.study.refine import refine, refine_expression


def shifts(rng, codes, probes):
    """A random profile for each group, given to its samples."""
    return rng.normal(size=(codes.max() + 1, probes))[codes]


def noise(rng, samples, probes, factors=0):
    latent = rng.normal(size=(samples, factors)) @ rng.normal(0, 0.4, (factors, probes))
    return 8 + rng.normal(size=(samples, probes)) + latent


def repeated(rng, subjects, probes, share, factors=0):
    """Values in which the subject accounts for a share of the variance that is not latent."""
    return noise(rng, len(subjects), probes, factors) + np.sqrt(share / (1 - share)) * shifts(rng, subjects, probes)


def design_of(values, y, columns=None, ids=None, **settings):
    """The refined design. Its rows are in the order given, unless `ids` sort otherwise."""
    ids = ids or [f"s{at:05}" for at in range(len(y))]
    table = pd.DataFrame({"class": np.where(y, "case", "control"), **(columns or {})}, ids).astype(str).astype(object)
    config = load_config({"data": {"source": "m.tsv"}, "labels": "class", **settings})
    design = make_design(config, table)
    refiner = refine if config.analysis == "panel" else refine_expression
    return refiner(config, design, values[table.index.get_indexer(design.ids)])


def together(codes):
    """Whether each pair of samples shares a code."""
    return (codes[:, None] == codes)[np.triu_indices(len(codes), 1)]


def same_groups(first, second):
    return np.array_equal(together(first), together(second))
