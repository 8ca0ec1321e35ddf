"""Trains with the defaults on one half of each real cohort, and scores the other half.

Usage: python halves.py SHARED [HEADLINE]

SHARED holds `reference/halves.tsv` and `data/sets`, which are not bundled.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from studies import analysed, sample_table, save_matrix

import biomark


def score_half(matrix, is_case, training, headline):
    """The AUCs of the headline and of the compact panel, the probabilities, and whether the search led."""
    values = matrix.to_numpy().T
    with analysed(values[training], sample_table(is_case[training]), matrix.index, headline=headline) as result:
        unseen = save_matrix(
            result.folder.parent / "new.parquet", values[~training], matrix.columns[~training], matrix.index
        )
        full, compact = (biomark.predict(result.folder, unseen, compact=each) for each in (False, True))
        aucs = [roc_auc_score(is_case[~training], calls["score"]) for calls in (full, compact)]
        return [*aucs, result.summary["headline"] == "search"], full["probability"].to_numpy()


def main(shared, headline="auto"):
    halves = pd.read_csv(Path(shared, "reference/halves.tsv"), sep="\t", dtype={"sample": str})
    means, probabilities, truths = [], [], []
    print("| Cohort | Headline AUC | Ten probes | Search leads |\n|---|--:|--:|--:|")
    for name, rows in halves.groupby("set", sort=False):
        path = Path(shared, "data/sets", name, "expression.tsv.gz")
        matrix = pd.read_csv(path, sep="\t", index_col=0, dtype={0: str}, keep_default_na=False, na_values=["", "NA"])
        is_case, found = rows["case"].to_numpy() == 1, []
        for training in (split == side for split in rows.filter(like="split").to_numpy().T for side in (1, 0)):
            figures, probability = score_half(matrix[rows["sample"]], is_case, training, headline)
            found.append(figures)
            probabilities.append(probability)
            truths.append(is_case[~training])
        means.append(np.mean(found, axis=0))
        print("| {} | {:.3f} | {:.3f} | {:.0%} |".format(name, *means[-1]), flush=True)
    print("| Mean | {:.3f} | {:.3f} | {:.0%} |".format(*np.mean(means, axis=0)))
    pooled = np.concatenate(probabilities)
    slope = LogisticRegression(C=1e9).fit(np.log(pooled / (1 - pooled))[:, None], np.concatenate(truths)).coef_.item()
    print(f"\nPooled calibration slope: {slope:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
