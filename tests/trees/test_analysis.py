import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, shared

import biomark

simulate = runpy.run_path(str(ROOT / "data/huntington/build.py"))["simulate"]


def run(*overrides, until="rank", out="out", **simulation):
    if simulation or not Path("sim").exists():
        simulate(Path("sim"), **simulation)
    files = ["data.source=sim/expression.tsv.gz", "data.samples=sim/samples.tsv", "data.annotation=sim/probes.tsv.gz"]
    return biomark.run("huntington.yaml", out, until, overrides=[*files, *overrides])


def test_planted_factors_and_genes_are_recovered():
    result = run(seed=1, until="report")
    runs, summary = result.table("runs"), result.summary
    assert runs["pool"].tolist() == [1, 1, 2]
    assert runs["factor"][2] / runs["factor"][0] == pytest.approx(1.45 / ((7 + 10 * 1.04) / 17), rel=0.03)
    assert result.table("biomarkers")["symbol"].head(8).str.match("SIM(HD|STAGE)").all()
    assert "every S sample is in Run3" in " ".join(summary["warnings"])
    best = result.table("itemsets").iloc[0]
    assert best["about_class"] and "stage = S" in " ".join(result.table("itemsets")["itemset"].head(3))


def test_noise_is_chance_in_fold_but_not_as_published():
    scores = pd.concat(
        run("protocol=published", "trees.width=20", "permutations=0", seed=seed, effect=0, n_probes=8000).table(
            "scores"
        )
        for seed in range(8)
    )
    means = scores.query("model == 'single-target' and target == 'status'").groupby("protocol")["accuracy"].mean()
    assert means["in_fold"] < 0.56 and means["published"] > means["in_fold"] + 0.1
    assert not Path("out/model.json").exists()


def test_a_held_out_sample_changes_nothing_its_fold_learned():
    before = run().table("predictions").set_index("sample")["probes"]
    matrix = pd.read_csv("sim/expression.tsv.gz", sep="\t", index_col=0)
    matrix["sim01"] *= np.random.default_rng(0).lognormal(0, 2, len(matrix))
    matrix.to_csv("sim/expression.tsv.gz", sep="\t")
    after = run().table("predictions").set_index("sample")["probes"]
    assert after["sim01"].equals(before["sim01"]) and not after.equals(before)


def test_log_data_gives_the_same_filters():
    linear = run().table("filters")
    matrix = pd.read_csv("sim/expression.tsv.gz", sep="\t", index_col=0)
    np.log2(matrix.clip(lower=1) - 1e-9).to_csv("sim/expression.tsv.gz", sep="\t")
    pd.testing.assert_frame_equal(run().table("filters"), linear)


def test_when_nothing_passes():
    result = run("trees.p_value=1e-30", until="report")
    assert (
        "No probe passes the filter 'Student's t" in result.summary["warnings"][0]
        and result.summary["verdict"] == "no evidence"
    )
    assert not Path("out/model.json").exists()
    assert run("trees.background=1e9", until="report").summary["verdict"] == "not assessed"


def test_numeric_target_beam_and_one_run():
    result = run("targets=[status, age]", "trees.search=beam", "trees.width=30", "batch=none", until="report")
    assert result.table("scores")["rmse"].notna().tolist() == [False, True, False, True]
    assert "renormalisation is skipped" in " ".join(result.summary["notes"])


def test_runs_need_reference_genes():
    with pytest.raises(biomark.BiomarkError, match="trees.reference"):
        run("data.annotation=none")
    assert run("data.annotation=none", "trees.reference=[sim00001_at, sim00002_at]").table("runs")["pool"].max() == 2


def test_a_new_run_is_rescaled_by_its_own_reference_genes():
    run()
    simulate(Path("new"))
    (pd.read_csv("new/expression.tsv.gz", sep="\t", index_col=0) * 3).to_csv("brighter.tsv", sep="\t")
    calls = biomark.predict("out", "brighter.tsv")
    assert (calls["prediction"] == pd.read_csv("new/samples.tsv", sep="\t")["status"]).mean() > 0.85


def real(name, platform, **settings):
    folder = shared(f"data/sets/{name}")
    data = {
        "source": folder / "expression.tsv.gz",
        "samples": folder / "samples.tsv",
        "annotation": shared(f"data/annotation/{platform}_probes.tsv.gz"),
    }
    return biomark.run({"analysis": "trees", "data": data, **settings})


def test_real_huntington():
    result = real("borovecki_huntington", "GPL96", labels="class", targets=["class", "stage_inferred"])
    assert result.summary["verdict"] == "signal" and result.table("biomarkers")["symbol"].any()


def test_real_itemsets():
    labels = {"column": "lineage", "case": "T", "control": "B"}
    itemsets = real("all_chiaretti", "GPL8300", labels=labels, trees={"itemsets": ["sex", "age", "lineage"]}).table(
        "itemsets"
    )
    assert (
        itemsets.loc[0, ["itemset", "other_side"]].tolist() == ["lineage = B", "lineage = T"]
        and itemsets["about_class"][0]
    )
    assert itemsets["itemset"].str.contains("age > 40").any()


def test_an_accuracy_that_chance_could_give_is_no_signal():
    summaries = [run("trees.width=5", seed=seed, effect=0, n_probes=600).summary for seed in range(8)]
    lucky = [each for each in summaries if each["estimate"]["accuracy"]["value"] > each["ranking"][0]["baseline"]]
    assert any(each["verdict"] != "signal" for each in lucky)
    assert all((each["verdict"] == "signal") == (each["permutation"]["p"] <= 0.025) for each in lucky)


def test_permutations_stop_once_the_verdict_is_settled():
    signal, noise = (run("trees.width=5", seed=2, effect=effect, n_probes=500).summary for effect in (2, 0))
    assert (signal["verdict"], signal["permutation"]["stopped_early"], signal["permutation"]["run"]) == (
        "signal",
        True,
        79,
    )
    assert noise["verdict"] != "signal" and noise["permutation"]["run"] < 79
