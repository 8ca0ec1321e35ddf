"""How well survival and continuous outcomes are predicted.

Usage: python outcomes.py real FOLDER      public cohorts, each with expression.tsv.gz and samples.tsv in a subfolder
       python outcomes.py speed FOLDER     two of them, side by side with glmnet
       python outcomes.py noise COHORTS    simulated noise, alone and beside a strong clinical field
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml
from calibration import cohort
from run import BIOMARK, HERE, row
from studies import analysed

import biomark

SURVIVAL, NUMBER = {"outcome": {"time": "time", "event": "event"}}, {"outcome": {"column": "time"}}
COHORTS = dict.fromkeys(("nki_breast", "lenz_dlbcl", "beer_lung", "gse7390_breast"), SURVIVAL)
COHORTS["riboflavin"] = {"outcome": {"column": "log_rate"}, "groups": "none"}
SIZES = (40, 60, 100, 200)


def config(folder, name):
    files = {"source": "expression.tsv.gz", "samples": "samples.tsv"}
    return {"data": {key: str(Path(folder, name, file).resolve()) for key, file in files.items()}, **COHORTS[name]}


def primary(estimate):
    return next(iter(estimate.values()))


def real(folder):
    print("| Cohort | Model | Ten probes |\n|---|--:|--:|")
    for name in COHORTS:
        rows = []
        for seed in range(3):
            with tempfile.TemporaryDirectory() as out:
                summary = biomark.run(config(folder, name) | {"cv": {"seed": seed}}, out, "rank").summary
            rows.append([primary(each["estimate"])["value"] for each in (summary, summary["compact"])])
        print("| {} | {:.3f} | {:.3f} |".format(name, *np.mean(rows, axis=0)), flush=True)


def speed(folder):
    for name in ("nki_breast", "lenz_dlbcl"):
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "config.yaml").write_text(yaml.safe_dump(config(folder, name)))
            baseline = ["Rscript", str(HERE / "baselines/cox.R"), str(Path(folder, name).resolve())]
            command = [*BIOMARK, "run", "--config", "config.yaml", "--out", "out"]
            row(name, Path(scratch), command, baseline=baseline, repeats=1)


def noise(cohorts):
    """Every other cohort's outcome follows a clinical field, which the model is then given."""
    print("| Outcome | Mean C or R2 | Signal | Covers chance | Gain shown |\n|---|--:|--:|--:|--:|")
    kinds = {"Survival, 20% censored": 0.2, "Survival, 65% censored": 0.65, "Continuous": 0}
    for name, censored in kinds.items():
        rows, gains, chance = [], [], 0.5 if censored else 0
        for seed in range(int(cohorts)):
            rng, size = np.random.default_rng([seed, *name.encode()]), SIZES[seed // 2 % len(SIZES)]
            (values, samples), field = cohort(rng, size), rng.normal(size=size)
            time = rng.exponential(np.exp(-field * (seed % 2)))
            ratio = time / rng.exponential(size=size)
            limit = np.quantile(ratio, 1 - censored)
            seen = np.minimum(time, time / ratio * limit) if censored else np.log(time)
            samples = samples.assign(time=seen, event=(ratio <= limit) * 1, field=field)
            settings = (SURVIVAL if censored else NUMBER) | {"clinical": ["field"] if seed % 2 else []}
            with analysed(values, samples, labels=None, **settings) as run:
                found, summary = primary(run.summary["estimate"]), run.summary
            rows.append([found["value"], summary["verdict"] == "signal", found["low"] <= chance <= found["high"]])
            gains += [summary["clinical"]["adds"]] if seed % 2 else []
        print(
            "| {} | {:.3f} | {:.1%} | {:.1%} | {:.1%} |".format(name, *np.mean(rows, axis=0), np.mean(gains)),
            flush=True,
        )


if __name__ == "__main__":
    {"real": real, "speed": speed, "noise": noise}[sys.argv[1]](sys.argv[2])
