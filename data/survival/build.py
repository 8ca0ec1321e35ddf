"""Simulates a cohort of 200 patients whose survival depends on their age, their grade and some genes.

Usage: python build.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

PATIENTS, PROBES, PLANTED = 200, 600, 60


def simulate(folder, seed=0):
    """The first PLANTED probes follow a hidden programme, which raises the hazard and leans on the grade."""
    rng = np.random.default_rng(seed)
    age, programme = rng.normal(62, 10, PATIENTS).round(), rng.normal(size=PATIENTS)
    grade = np.digitize(0.4 * programme + rng.normal(size=PATIENTS), [-0.5, 0.6])
    log2 = rng.normal(size=(PATIENTS, PROBES))
    log2[:, :PLANTED] += programme[:, None] * rng.uniform(0.3, 0.8, PLANTED) * rng.choice([-1, 1], PLANTED)
    log2 = rng.normal(8, 1.5, PROBES) + log2 * rng.uniform(0.3, 0.9, PROBES)
    lifetime = rng.exponential(90 / np.exp(1.1 * programme + 0.04 * (age - 62) + 0.4 * (grade - 1)))
    followed = rng.uniform(24, 120, PATIENTS)

    ids = pd.Index([f"sim{at + 1:03}" for at in range(PATIENTS)], name="sample")
    samples = {
        "months": np.minimum(lifetime, followed).round(1),
        "status": np.where(lifetime <= followed, "dead", "alive"),
        "age": age.astype(int),
        "grade": np.array(["low", "middle", "high"])[grade],
    }
    names = [f"SIMRISK{at + 1}" if at < PLANTED else f"SIM{at + 1}" for at in range(PROBES)]
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(samples, ids).to_csv(folder / "samples.tsv", sep="\t")
    matrix = pd.DataFrame(log2.T.round(2), pd.Index(names, name="probe"), ids)
    matrix.to_csv(folder / "expression.tsv.gz", sep="\t", compression={"method": "gzip", "mtime": 0})


if __name__ == "__main__":
    simulate(Path(sys.argv[1]))
