"""Run folders as a release wrote them, from simulated data. They must open in every later release."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT

import biomark

FROZEN = ROOT / "tests/formats"
MODELS = sorted([*FROZEN.glob("*/*/*/model.json"), *FROZEN.glob("2/*/*/compact_model.json")])
STUDIES = sorted(FROZEN.glob("*/*/config.yaml"))


def name(path):
    return path.relative_to(FROZEN).as_posix()


@pytest.mark.parametrize("model", MODELS, ids=name)
def test_a_stored_model_predicts_the_same(model):
    folder, study, compact = model.parent, model.parents[1], model.name != "model.json"
    source = next(path for each in ("input.tsv", "matrix.csv", "panel.csv") if (path := study / each).exists())
    samples, annotation = (path if (path := study / each).exists() else None for each in ("samples.csv", "probes.csv"))
    calls = biomark.predict(folder, source, compact=compact, samples=samples, annotation=annotation)
    stored = folder.with_suffix(".compact.tsv" if compact else ".expected.tsv")
    expected = pd.read_csv(stored, sep="\t", dtype={"sample": str})
    # A model of several cohorts standardises in float32.
    tolerance = 1e-5 if study.name == "cohorts" else 0
    pd.testing.assert_frame_equal(calls, expected, check_dtype=False, rtol=1e-9, atol=1e-8 + tolerance)


@pytest.mark.parametrize("config", STUDIES, ids=name)
def test_a_stored_folder_opens_and_can_be_run_again(config):
    shutil.copytree(config.parent, "copy")
    stored = biomark.Result(Path("copy/run"))
    before = stored.summary
    assert before["format"] == int(config.parents[1].name)
    assert all(stored.table(path.stem) is not None for path in stored.folder.glob("*.parquet"))
    after = biomark.run("copy/config.yaml", stored.folder, "rank").summary
    assert (after["analysis"], after["verdict"]) == (before["analysis"], before["verdict"])
    assert not list(stored.folder.glob("*.edited*"))
