"""Writes pure log-normal noise in the shape of GSE25507: 54,613 probes, 64 "controls" and then 82 "cases".

Usage: python noise.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

PROBES, CONTROLS, CASES = 54_613, 64, 82


def main(folder):
    rng = np.random.default_rng(0)
    log2 = rng.normal(rng.normal(7, 1.5, (PROBES, 1)), rng.uniform(0.2, 1.6, (PROBES, 1)), (PROBES, CONTROLS + CASES))
    samples = pd.Index([f"noise{at:03}" for at in range(CONTROLS + CASES)], name="sample")
    folder.mkdir(parents=True, exist_ok=True)
    groups = pd.DataFrame({"group": ["control"] * CONTROLS + ["autism"] * CASES}, samples)
    groups.to_csv(folder / "samples.tsv", sep="\t")
    probes = pd.Index([f"probe{at:05}" for at in range(PROBES)], name="probe")
    pd.DataFrame(2**log2, probes, samples).to_parquet(folder / "expression.tmp")
    (folder / "expression.tmp").replace(folder / "simulated_noise.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
