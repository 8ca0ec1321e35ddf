"""The one probe that stands for each gene."""

import numpy as np
import pandas as pd

from biomark.data.annotation import JOIN
from biomark.data.ids import unversioned
from biomark.methods.arrays import mean_of_known
from biomark.study.values import Values

LEAST_MEASURED = 0.2


def gene_keys(annotation: pd.DataFrame, by_id: bool = False) -> pd.Index:
    """Each probe's symbol in capitals, or where there are none, its id."""
    by_id = by_id or not annotation["symbol"].any()
    return pd.Index(map(unversioned, annotation.index.tolist()) if by_id else annotation["symbol"].tolist()).str.upper()


def brightest_probes(values: Values, keys: pd.Index) -> pd.Series:
    """For each gene, its measured probe with the highest mean. A probe of several genes stands for none."""
    means, usable = [], []
    for block, detected in values.blocks():
        above_least = (block > np.fmin.reduce(block) + 1e-10).sum(axis=0)
        means.append(mean_of_known(block) if np.isnan(block.sum()) else block.mean(axis=0))
        usable.append(np.minimum(detected, above_least) >= max(LEAST_MEASURED * len(values), 1) - 1e-9)
    table = pd.DataFrame({"gene": keys[values.probes], "mean": np.concatenate(means), "probe": values.probes})
    is_one = (table["gene"] != "") & ~table["gene"].str.contains(JOIN.strip(), regex=False)
    table = table[np.concatenate(usable) & is_one].sort_values("mean", ascending=False, kind="stable")
    return table.drop_duplicates("gene").set_index("gene")["probe"].sort_index()
