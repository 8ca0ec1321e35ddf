import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from support import ROOT, cli, series_matrix, simulate, write_study

import biomark
from biomark.cli import cli as group


@pytest.mark.parametrize("name", group.commands)
def test_help_has_an_example(name):
    assert f"  biomark {name}" in CliRunner().invoke(group, [name, "--help"]).output


def test_help_and_an_unchanged_rerun_load_no_numerical_library():
    biomark.run(write_study(".", *simulate()))
    for arguments in (["--help"], ["run", "--config", "study.yaml"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "biomark", *arguments], capture_output=True, text=True
        )
        assert done.returncode == 0 and "numpy" not in done.stderr


def test_each_stage_is_a_command():
    config = write_study(".", *simulate(effect=2))
    stages = {
        "fetch": "expression",
        "transform": "entropy",
        "select": "selection",
        "evaluate": "scores",
        "rank": "biomarkers",
    }
    for stage, table in stages.items():
        assert not Path(f"results/study/{table}.parquet").exists()
        assert cli(stage, "--config", config).stderr.count("done in") == 1
        assert len(pd.read_parquet(f"results/study/{table}.parquet"))
    assert "Top biomarkers" in cli("report", "--config", config).stdout
    summary = json.loads(Path("results/study/summary.json").read_text())
    assert (summary["format"], summary["samples"], summary["probes"]) == (2, 40, 200)
    assert list(summary["winner"]) == ["method", "p", "top", "classifier"]


def test_inspect_and_init_see_the_design():
    matrix, samples = simulate(12, 12)
    samples["title"] = [f"{'CA'[at // 12]}_BR{1000 + at // 2}_batch{at % 2}" for at in range(24)]
    Path("GSE5_series_matrix.txt.gz").write_bytes(series_matrix(matrix, samples))
    shown = cli("inspect", "GSE5_series_matrix.txt.gz").stdout
    assert all(
        fact in shown for fact in ("200 probes x 24 samples", "GPL9", "linear", "class: case (12), control (12)")
    )
    assert cli("init", "GSE5_series_matrix.txt.gz").stdout == Path("GSE5.yaml").read_text()
    summary = biomark.run("GSE5.yaml", until="rank", offline=True).summary
    assert summary["subjects"] == 12 and "batch0 (12)" in " ".join(summary["notes"])
    assert "exists already" in cli("init", "GSE5_series_matrix.txt.gz", code=2).stderr


def test_init_recognises_a_panel():
    cli("init", ROOT / "data/pima/pima.csv")
    assert biomark.load_config("pima.yaml").analysis == "panel"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --config absent.yaml", "autism.yaml"),
        ("run --config study.yaml --set cv.fold=3", "Did you mean"),
        ("run --config study.yaml --set labels.column=group", "The columns are: class"),
        ("run --config study.yaml --out study.yaml", "is a file"),
        ("run --config study.yaml --out study.yaml/inside", "Not a directory"),
        ("predict . expression.tsv --out x.tsv", "no folder with a model.json"),
        ("rank", "--config or --scores"),
        ("rank --scores samples.tsv", "classifier"),
    ],
)
def test_mistakes_exit_2(arguments, message):
    write_study(".", *simulate())
    assert message in cli(*arguments.split(), code=2).stderr
