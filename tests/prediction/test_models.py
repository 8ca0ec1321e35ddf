import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import cli, run_study, shared, simulate, write_study

import biomark
from biomark import BiomarkError
from biomark.registry import CLASSIFIERS

NEW, NEW_SAMPLES = simulate(effect=2, seed=1)
SYMBOLS = pd.DataFrame({"symbol": [f"G{at}" for at in range(200)]}, NEW.index)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    SYMBOLS.to_csv(folder / "probes.csv")
    return run_study(
        folder,
        *simulate(effect=2),
        data={"annotation": "probes.csv"},
        selection={"methods": "moderated_t", "top": 10, "sizes": []},
    ).folder


def predict(folder, matrix, **options):
    matrix.to_csv("new.csv")
    return biomark.predict(folder, "new.csv", **options)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_sample_scores_the_same_alone_as_in_a_batch(classifier):
    folder = run_study("a", *simulate(effect=2), classifiers=[classifier]).folder
    batch = predict(folder, NEW)
    assert (batch["prediction"] == NEW_SAMPLES["class"].to_numpy()).mean() > 0.85
    for alone in (NEW[["s007"]][::-1], NEW[["s007"]].T):
        assert predict(folder, alone).iloc[0].tolist() == batch.iloc[7].tolist()
    assert "s00" not in (folder / "model.json").read_text()


def test_the_command(trained):
    NEW.rename(columns={"s000": "=cmd()"}).to_csv("new.csv")
    cli("predict", trained, "new.csv", "--out", "calls.tsv", "--compact")
    cli("predict", trained, "new.csv", "--out", "calls.tsv")
    calls = pd.read_csv("calls.tsv", sep="\t")
    assert list(calls) == ["sample", "prediction", "score", "probability"] and calls["sample"][0] == "'=cmd()"
    assert "something other than predictions" in cli("predict", trained, "new.csv", "--out", "new.csv", code=2).stderr


@pytest.mark.parametrize(
    ("matrix", "message"),
    [(NEW[5:], "lacks 5 of the model's 10"), (np.log2(NEW), "--scale log2"), (NEW * 500, "different scale")],
)
def test_no_silent_guess(trained, matrix, message):
    with pytest.raises(BiomarkError, match=message):
        predict(trained, matrix)


def test_a_stated_scale_is_converted(trained):
    np.testing.assert_allclose(
        predict(trained, np.log2(NEW), scale="log2")["score"], predict(trained, NEW)["score"], atol=1e-6
    )


@pytest.mark.parametrize("damage", ["number", "cut", "newer"])
def test_a_model_checks_itself(trained, damage):
    document = json.loads((trained / "model.json").read_text())
    document["steps"][-3]["mean"][0] += damage == "number"
    document["format"] += damage == "newer"
    Path("model.json").write_text(json.dumps(document)[: -9 if damage == "cut" else None])
    with pytest.raises(BiomarkError, match="newer" if damage == "newer" else "damaged"):
        predict(".", NEW)


def test_numbered_probes_are_matched_by_gene_when_their_symbols_clash():
    matrix, samples = simulate(effect=3)
    numbered = pd.Index(range(1, 201), name="probe")
    Path("a").mkdir()
    SYMBOLS.set_axis(numbered).to_csv("a/probes.csv")
    folder = run_study("a", matrix.set_axis(numbered), samples, data={"annotation": "probes.csv"}).folder
    SYMBOLS.set_axis(numbered[::-1]).to_csv("other.csv")
    same = predict(folder, NEW.set_axis(numbered))
    pd.testing.assert_frame_equal(predict(folder, NEW.set_axis(numbered[::-1]), annotation="other.csv"), same)


def test_validate_recognises_training_samples(trained):
    old, samples = simulate(effect=2)
    both = pd.concat([old.add_prefix("old"), NEW], axis=1), pd.concat([samples.add_prefix("old", axis=0), NEW_SAMPLES])
    summary = biomark.validate(trained, write_study("both", *both)).summary
    assert summary["samples"] == 40 and "Left out 40 samples that the model was trained on" in summary["warnings"][0]
    assert biomark.validate(trained, write_study("same", old, samples)).summary["verdict"] == "not assessed"


def test_validate_on_another_platform(trained):
    other = (np.log2(NEW) * 3 - 40).set_axis(SYMBOLS["symbol"].str.lower())
    config = write_study("other", other, NEW_SAMPLES)
    assert "--standardise" in cli("validate", trained, "--config", config, code=2).stderr
    cli("validate", trained, "--config", config, "--standardise", "--out", "v")
    auc = json.loads(Path("v/summary.json").read_text())["estimate"]["auc"]
    assert 0.8 < auc["low"] < auc["value"] and Path("v/report.html").exists()
    assert "holds a run" in cli("validate", trained, "--config", config, "--out", trained, code=2).stderr


@pytest.mark.parametrize(
    ("first", "second", "case", "control", "least"),
    [
        ("prostate_cohorts/yu", "prostate_cohorts/lapointe", "Primary", "Normal", 0.85),
        ("mammaprint_cohorts/train", "mammaprint_cohorts/validation", "Bad", "Good", 0.63),
    ],
)
def test_real_second_cohorts(first, second, case, control, least):
    def config(name):
        data = {
            "source": shared(f"data/sets/{name}/expression.tsv.gz"),
            "samples": shared(f"data/sets/{name}/samples.tsv"),
        }
        return {"data": data, "labels": {"column": "class", "case": case, "control": control}, "standardise": True}

    biomark.run(config(first), "out", "rank")
    assert biomark.validate("out", config(second)).summary["estimate"]["auc"]["value"] >= least


def panel_run():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    table = pd.DataFrame(
        {"K": rng.normal(4 + y / 3, 0.3), "CRP": rng.lognormal(y / 2, 0.8), "Na": rng.normal(140, 3, 60)}
    )
    table.round(3).assign(group=y).to_csv("panel.csv", index=False)
    biomark.run({"analysis": "panel", "data": {"source": "panel.csv"}, "labels": "group"}, "out", "rank")
    return table


def test_every_row_of_a_panel_is_scored_or_named(caplog):
    table = panel_run().astype(object)
    table.loc[0, ["K", "CRP"]] = "ND"
    table.to_csv("new.csv", index=False)
    calls = biomark.predict("out", "new.csv")
    assert calls["score"].isna().tolist() == [True] + [False] * 59 and "row 2, 'K': 'ND'" in caplog.text


@pytest.mark.parametrize(("name", "factor"), [("K", 1.5), ("CRP", 0.001), ("CRP", 1000), ("Na", 2.3)])
def test_an_analyte_in_another_unit_is_named(name, factor, caplog):
    table = panel_run()
    table.assign(**{name: table[name] * factor}).to_csv("all.csv", index=False)
    with pytest.raises(BiomarkError, match=f"'{name}'.*units"):
        biomark.predict("out", "all.csv")
    table.loc[7, name] *= factor
    table.to_csv("one.csv", index=False)
    biomark.predict("out", "one.csv")
    assert f"'{name}' is far outside the training range for 08" in caplog.text
