"""Several simulated cohorts, each with its own offsets and case mix.

Usage: python cohorts.py noise TRIALS, or python cohorts.py write FOLDER COHORTS SAMPLES GENES
`write` makes a folder that `biomark run --config FOLDER/config.yaml` and baselines/cohorts.R both take.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from studies import LABELS, sample_table

import biomark


def cohort(rng, samples, loadings, effect):
    is_case = np.arange(samples) < rng.uniform(0.2, 0.8) * samples
    genes = loadings.shape[1]
    values = rng.normal(size=(samples, genes)) + rng.normal(size=(samples, len(loadings))) @ loadings
    values[:, :50] += effect * is_case[:, None]
    values = values * rng.uniform(0.2, 0.8, genes) + rng.normal(8, 1.5, genes)
    table = sample_table(is_case).rename_axis("sample")
    return pd.DataFrame(values.T, pd.Index([f"G{at}" for at in range(genes)], name="probe"), table.index), table


def noise(trials):
    verdicts, aucs, dropped = [], [], 0
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        loadings, entries = rng.normal(0, 0.4, (5, 500)), []
        for at in range(2 + seed % 4):
            values, table = cohort(rng, rng.integers(20, 60), loadings, 0)
            entries.append({"name": f"c{at}", "data": {"source": values, "samples": table}})
        with tempfile.TemporaryDirectory() as folder:
            summary = biomark.run({"cohorts": entries, "labels": LABELS}, folder, "rank", jobs=1).summary
        verdicts.append(summary["verdict"])
        aucs.append(summary["estimate"]["auc"]["value"])
        dropped += any("Left out" in text for text in summary["warnings"])
    print(f"Signal in {verdicts.count('signal')} of {trials}; mean AUC {np.mean(aucs):.3f}; false overlaps {dropped}")


def write(folder, cohorts, samples, genes):
    rng, entries = np.random.default_rng(0), []
    loadings = rng.normal(0, 0.4, (5, genes))
    for at in range(cohorts):
        (folder / f"c{at}").mkdir(parents=True, exist_ok=True)
        files = {"source": f"c{at}/expression.tsv", "samples": f"c{at}/samples.tsv"}
        for table, name in zip(cohort(rng, samples, loadings, 0.3), files.values(), strict=True):
            table.to_csv(folder / name, sep="\t", float_format="%.3f")
        entries.append({"name": f"c{at}", "data": files})
    (folder / "config.yaml").write_text(yaml.safe_dump({"cohorts": entries, "labels": LABELS}))


if __name__ == "__main__":
    if sys.argv[1] == "noise":
        noise(int(sys.argv[2]))
    else:
        write(Path(sys.argv[2]), *map(int, sys.argv[3:]))
