"""`validate` knows training material again, lets strangers pass, and applies the batches that it knows."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, run_study, shared, simulate, studies, write_study

import biomark
from biomark import BiomarkError

OLD, SAMPLES = simulate(probes=400, effect=2)
NEW = simulate(probes=400, effect=2, seed=1)[0]
QUICK = {"selection": {"methods": "moderated_t", "top": 10, "sizes": [5]}, "classifiers": ["naive_bayes"]}


def alone(folder, to="alone"):
    Path(to).mkdir()
    for path in Path(folder).glob("*model.json"):
        shutil.copy(path, to)
    return Path(to)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    return alone(run_study(folder, OLD, SAMPLES, **QUICK).folder, folder / "alone")


def validate(model, matrix, samples=SAMPLES, compact=False, **settings):
    config = write_study("new", matrix.add_prefix("n"), samples.add_prefix("n", axis=0), **settings)
    return biomark.validate(model, config, compact=compact, offline=True).summary


def said(summary):
    return " ".join(summary["warnings"] + summary["notes"])


def visit(matrix, seed=5):
    noise = np.random.default_rng(seed).normal(size=matrix.shape) * np.log2(matrix).std(axis=1).to_numpy()[:, None]
    return matrix * 2 ** (0.6 * noise)


DISGUISES = {
    "rounded": (OLD.round(), {}),
    "compact": (OLD, {"compact": True}),
    "each sample rescaled": (OLD * np.linspace(0.6, 1.6, 40), {}),
    "logarithms": (np.log10(OLD).round(2), {"data": {"scale": "log10"}}),
    "z-scores": (np.log(OLD).apply(lambda row: (row - row.mean()) / row.std(), axis=1), {"standardise": True}),
    "shuffled, half absent": (pd.concat([OLD[:10], OLD[10::2]]).sample(frac=1, random_state=0), {}),
    "another visit": (visit(OLD), {}),
}


@pytest.mark.parametrize("name", DISGUISES)
def test_the_training_cohort_is_not_assessed(model, name):
    matrix, settings = DISGUISES[name]
    summary = validate(model, matrix, **settings)
    assert summary["verdict"] == "not assessed" and "It has 40 samples" in said(summary)


@pytest.mark.parametrize("hidden", [OLD.round(), visit(OLD)], ids=["copy", "visit"])
def test_one_hidden_sample_is_left_out_and_named(model, hidden):
    summary = validate(model, NEW.assign(s007=hidden["s003"]))
    assert (summary["verdict"], summary["samples"]) == ("signal", 39) and "subjects: ns007." in said(summary)


def test_a_recognised_sample_takes_its_subject_with_it(model):
    summary = validate(model, NEW.assign(s007=OLD["s003"]), SAMPLES.assign(patient=np.arange(40) // 2))
    assert summary["samples"] == 38 and "ns006, ns007." in said(summary)


def test_strangers_with_the_same_ids_pass_without_a_warning(model):
    summary = biomark.validate(model, write_study("new", NEW, SAMPLES)).summary
    assert (summary["verdict"], summary["samples"], summary["warnings"]) == ("signal", 40, [])


def test_the_sketches_depend_on_neither_ids_nor_order(model):
    names = dict(zip(OLD, (f"x{at}" for at in np.random.default_rng(0).permutation(40)), strict=True))
    other = run_study("b", OLD.rename(columns=names).iloc[:, ::-1], SAMPLES.rename(names), **QUICK).folder
    first, second = (json.loads((folder / "model.json").read_text())["sketches"] for folder in (model, other))
    assert first == second and {len(text) for (text,) in first["subjects"]} == {68}  # 400 bits


def test_too_few_shared_probes_are_reported(model):
    assert "had only 10 probes to go by" in " ".join(validate(model, NEW[:10])["warnings"])


def test_damaged_sketches_are_refused(model):
    document = json.loads((model / "model.json").read_text())
    document["sketches"]["subjects"][0] = ["AAAA"]
    Path("model.json").write_text(json.dumps(document))
    with pytest.raises(BiomarkError, match="damaged"):
        validate(".", NEW)


@pytest.mark.parametrize("analysis", studies.ANALYSES)
def test_every_analysis_knows_its_samples_from_the_model_alone(analysis):
    matrix, samples = studies.cohort()
    model = alone(biomark.run(studies.write(analysis, matrix, samples, "a"), "out", "rank").folder)
    renamed = studies.write(analysis, matrix.add_prefix("n").round(1), samples.add_prefix("n", axis=0), "b")
    assert biomark.validate(model, renamed).summary["verdict"] == "not assessed"
    strangers = studies.write(analysis, *studies.cohort(seed=1), "c") | {"standardise": True}
    assert "trained on" not in said(biomark.validate(model, strangers).summary)


def test_one_row_of_a_short_panel_is_found_through_the_run_folder():
    def panel(seed):
        rng, y = np.random.default_rng(seed), np.arange(60) % 2
        return pd.DataFrame(rng.normal(10 + y[:, None], 1, (60, 4)), columns=list("ABCD")).assign(group=y)

    config = {"analysis": "panel", "labels": "group"}
    panel(0).round(4).to_csv("old.csv", index=False)
    pd.concat([panel(1), panel(0)[7:8]]).round(2).to_csv("new.csv", index=False)
    biomark.run(config | {"data": {"source": "old.csv"}}, "out", "rank")
    config["data"] = {"source": "new.csv"}
    assert "subjects: 61." in said(biomark.validate("out", config).summary)
    assert "could miss a few training samples" in said(biomark.validate(alone("out"), config).summary)


@pytest.mark.parametrize("analysis", studies.ANALYSES)
def test_a_model_of_format_1_needs_its_run_folder(analysis):
    frozen = ROOT / "tests/formats/1" / analysis
    assert biomark.validate(frozen / "run", frozen / "config.yaml", "a").summary["verdict"] == "not assessed"
    warnings = biomark.validate(alone(frozen / "run"), frozen / "config.yaml", "b").summary["warnings"]
    assert "could not be looked for" in " ".join(warnings)


BATCH = np.arange(40) % 2
OFFSETS = 2 ** (np.random.default_rng(3).normal(0, 2, (400, 1)) * (2 * BATCH - 1))
IN_BATCHES = SAMPLES.assign(batch=np.array(["A", "B"])[BATCH])


@pytest.fixture(scope="module")
def batched(tmp_path_factory):
    return run_study(tmp_path_factory.mktemp("batched"), OLD * OFFSETS, IN_BATCHES, **QUICK).folder


def test_known_batches_are_applied_as_predict_does(batched):
    samples = IN_BATCHES.assign(tube="lot_" + IN_BATCHES["batch"]).rename(columns={"batch": "which"})
    config = write_study("new", NEW * OFFSETS, samples, batch={"column": "tube", "pattern": "_(.)"})
    result = biomark.validate(batched, config)
    calls = biomark.predict(batched, "new/expression.tsv", samples="new/samples.tsv", batch="which")
    assert result.table("predictions")["score"].tolist() == calls["score"].tolist()
    assert result.summary["estimate"]["auc"]["value"] > 0.95


def test_batches_that_only_share_a_name_are_not_centred(batched):
    result = biomark.validate(batched, write_study("new", NEW, IN_BATCHES))
    calls = biomark.predict(batched, "new/expression.tsv")
    assert result.table("predictions")["score"].tolist() == calls["score"].tolist()
    assert "Treated as new" in said(result.summary)


def test_batch_offsets_do_not_hide_a_training_sample(batched):
    summary = validate(batched, NEW.assign(s007=OLD["s003"]) * OFFSETS, IN_BATCHES)
    assert summary["samples"] == 39 and "subjects: ns007." in said(summary)


@pytest.mark.parametrize("scale", [1, 3])
def test_a_tree_takes_a_runs_factor_only_if_the_reference_genes_agree(scale):
    matrix, samples = studies.cohort()
    biomark.run(studies.write("trees", matrix, samples, "a"), "out", "rank")
    summary = biomark.validate("out", studies.write("trees", matrix * scale, samples, "b")).summary
    assert ("Treated as new" in said(summary)) == (scale != 1)


@pytest.mark.parametrize(
    ("name", "verdict"), [("training", "not assessed"), ("second-visit", "not assessed"), ("batches", "signal")]
)
def test_the_shared_cases(name, verdict):
    case = shared(f"cases/validate-{name}")
    model = alone(biomark.run(case / "train/c.yaml", "out", "rank", offline=True).folder)
    summary = biomark.validate(model, case / "new/c.yaml", "checked", offline=True).summary
    assert (summary["verdict"], summary["samples"]) == (verdict, 40)
    assert verdict != "signal" or summary["estimate"]["auc"]["value"] > 0.95
