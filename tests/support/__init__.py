"""Simulated cohorts, and ways to drive biomark."""

import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT / "tests" / "reference"
BIOMARK = [sys.executable, "-m", "biomark"]
SMALL_FIELD = {
    "selection": {"orders": [0.05, 0.5], "top": 20, "sizes": [5]},
    "classifiers": ["logistic", "naive_bayes"],
    "cv": {"folds": 5},
}


def shared(name):
    """A file of the real data that may lie beside the checkout."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip("the real data is not beside this checkout")
    return path


def cli(*arguments, code=0, **options):
    done = subprocess.run([*BIOMARK, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr and ".py:" not in done.stderr, done.stderr
    assert "\x1b" not in done.stdout + done.stderr
    return done


def simulate(controls=20, cases=20, probes=200, effect=0.0, seed=0):
    """A linear matrix (probes, samples) whose first ten probes carry the effect, and its sample table."""
    rng = np.random.default_rng(seed)
    y = np.repeat([0, 1], [controls, cases])
    shape = np.random.default_rng(probes)  # cohorts of one size share a platform
    log2 = rng.normal(shape.normal(8, 1.5, (probes, 1)), shape.uniform(0.3, 1.5, (probes, 1)), (probes, len(y)))
    log2[:10] += effect * y
    ids = [f"s{at:03}" for at in range(len(y))]
    matrix = pd.DataFrame(2**log2, pd.Index([f"p{at:05}" for at in range(probes)], name="probe"), ids).round(3)
    return matrix, pd.DataFrame({"class": np.where(y, "case", "control")}, pd.Index(ids, name="sample"))


def dataset(values, y, floor=-np.inf, **design):
    """A Dataset of (samples, probes) values and class codes."""
    from biomark.outcomes.classes import Classes
    from biomark.study.dataset import make_dataset
    from biomark.study.values import Values

    return make_dataset(Values(values, floor=floor), Classes(y, list(map(str, range(y.max() + 1)))), **design)


def write_study(folder, matrix, samples, small=True, data=None, **settings):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    matrix.to_csv(folder / "expression.tsv", sep="\t")
    samples.to_csv(folder / "samples.tsv", sep="\t")
    config = {
        "data": {"source": "expression.tsv", "samples": "samples.tsv", **(data or {})},
        "labels": {"column": "class", "case": "case", "control": "control"},
        **(SMALL_FIELD if small else {}),
        **settings,
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    return folder / "study.yaml"


def run_study(name, matrix, samples, until="rank", jobs=None, **settings):
    import biomark

    return biomark.run(write_study(name, matrix, samples, **settings), f"{name}/out", until, jobs=jobs)


def series_matrix(matrix, samples, platform="GPL9"):
    """The gzipped series matrix of a cohort."""

    def line(key, cells):
        return "\t".join([key, *(f'"{cell}"' for cell in cells)]) + "\n"

    head = '!Series_title\t"Simulated"\n' + line("!Sample_geo_accession", samples.index)
    head += line("!Sample_platform_id", [platform] * len(samples))
    for key, values in samples.items():
        head += (
            line("!Sample_title", values)
            if key == "title"
            else line("!Sample_characteristics_ch1", f"{key}: " + values.astype(str))
        )
    table = matrix.rename_axis("ID_REF").to_csv(sep="\t")
    return gzip.compress(f"{head}!series_matrix_table_begin\n{table}!series_matrix_table_end\n".encode(), 1)


def platform_annotation(probes, symbols=None):
    symbols = symbols or [f"GENE{at}" for at in range(len(probes))]
    rows = "".join(
        f"{probe}\t{symbol}\t{at % 22 + 1}q21\n" for at, (probe, symbol) in enumerate(zip(probes, symbols, strict=True))
    )
    text = f"^Annotation\n!platform_table_begin\nID\tGene symbol\tChromosome location\n{rows}!platform_table_end\n"
    return gzip.compress(text.encode(), 1)


def same_results(first, second, names=("predictions", "scores", "biomarkers", "ranking")):
    for name in names:
        tables = [pd.read_parquet(Path(folder) / f"{name}.parquet") for folder in (first, second)]
        pd.testing.assert_frame_equal(*tables, check_exact=True)
