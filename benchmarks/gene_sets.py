"""How often any gene set is called when a real cohort's labels are shuffled.

Usage: python gene_sets.py CONFIG GMT TRIALS
The labels are shuffled between subjects, and each trial's test draws its own permutations.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import biomark
from biomark.analyses.signature.study import described_data
from biomark.engine.pool import Pool
from biomark.engine.stage import Run
from biomark.interpret.gene_sets import measured_sets, set_tests
from biomark.study.fetch import stored_annotation

if __name__ == "__main__":
    config, called = biomark.load_config(sys.argv[1]), []
    with tempfile.TemporaryDirectory() as folder:
        biomark.run(config, folder, "fetch", offline=True)
        run = Run(config, Pool(1), offline=True)
        run.places = {str(path.relative_to(folder)): path for path in Path(folder).rglob("*.*")}
        data = described_data(run)
        sets = measured_sets([Path(sys.argv[2])], data.values, stored_annotation(run))
    shuffles = data.outcome.permutations(data.subject, data.batch, np.random.default_rng(1))
    for seed in range(int(sys.argv[3])):
        called.append(
            set_tests(replace(data, outcome=data.outcome.take(next(shuffles)), seed=seed), sets)["supported"].any()
        )
    print(f"Any set called in {sum(called)} of {len(called)}")
