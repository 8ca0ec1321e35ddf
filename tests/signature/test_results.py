import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom
from support import REFERENCE, ROOT, cli, run_study, shared, simulate

import biomark
from biomark.methods.frft import frft_matrix


def test_planted_probes_are_found():
    known = ["p00001", "p00002", "p00150", "absent"]
    result = run_study(
        "a",
        *simulate(30, 30, effect=2),
        selection={"methods": "moderated_t", "top": 10},
        known_genes=known,
        permutations=39,
    )
    summary, table = result.summary, result.table("biomarkers")
    assert summary["verdict"] == "signal" and (table["probe"] < "p00010").all() and (table["p_adjusted"] < 0.01).all()
    assert table["log2_fold_change"].mean() == pytest.approx(2, abs=0.3) and summary["stability"]["nogueira"] > 0.7
    assert summary["permutation"]["p"] == 1 / 40 and summary["compact"]["top"] == 10
    found = len({"p00001", "p00002"} & set(table["probe"]))
    assert summary["known_genes"]["p"] == pytest.approx(hypergeom.sf(found - 1, 200, 3, len(table)))


def test_permutations_stop_early_on_noise():
    test = run_study("a", *simulate(seed=3), permutations=500).summary["permutation"]
    assert test["stopped_early"] and test["run"] < 100 and test["p"] > 0.1


def test_a_small_separable_cohort_keeps_a_wide_interval():
    estimate = run_study("a", *simulate(5, 5, effect=12)).summary["estimate"]
    assert estimate["auc"]["value"] > 0.98 and all(each["low"] < 0.75 for each in estimate.values())


@pytest.mark.parametrize(("controls", "cases", "folds"), [(3, 3, 10), (60, 6, 10), (3, 4, 2)])
def test_every_classifier_copes_with_small_and_unbalanced_classes(controls, cases, folds):
    result = run_study("a", *simulate(controls, cases, effect=4), "report", small=False, cv={"folds": folds})
    assert result.summary["folds"] == min(controls, cases, folds) and result.table("scores")["auc"].notna().all()


def test_three_classes():
    matrix, samples = simulate(20, 40, effect=2)
    samples.iloc[40:, 0] = "third"
    matrix.iloc[10:20, 40:] *= 4
    result = run_study(
        "a", matrix, samples, "report", labels={"column": "class"}, classifiers=["nu_svm", "random_forest"]
    )
    assert (
        list(result.summary["classes"]) == ["control", "case", "third"]
        and result.summary["estimate"]["auc"]["value"] > 0.9
    )
    assert (
        biomark.predict(result.folder, "a/expression.tsv")["prediction"] == samples["class"].to_numpy()
    ).mean() > 0.9


def test_paired_design():
    matrix, samples = simulate(15, 15, effect=2)
    result = run_study("a", matrix, samples.assign(patient=np.arange(30) % 15), permutations=5)
    assert (result.table("folds").groupby("subject")["fold"].nunique() == 1).all() and result.summary["subjects"] == 15


def test_a_signature_that_only_reads_age_is_exposed():
    matrix, samples = simulate(60, 60)
    age = np.random.default_rng(0).normal(0, 1, 120) + 1.6 * (np.arange(120) >= 60)
    matrix.iloc[:20] *= 2 ** (1.5 * age)
    summary = run_study("a", matrix, samples.assign(Age=[f"{40 + 5 * each:.1f} yrs" for each in age])).summary
    assert summary["covariates"][0]["confounded"] and not summary["covariates"][0]["adds"]


def test_stored_amplitudes_are_those_of_the_samples_in_their_stored_order():
    expected = pd.read_csv(REFERENCE / "frft/expected.tsv", sep="\t").query("n == 146 and p == 0.25")
    matrix, samples = simulate(64, 82, 30)
    matrix.iloc[0] = expected["x"].to_numpy()
    result = run_study("a", matrix, samples, "transform", amplitudes=True, selection={"orders": [0.25, 1]})
    order = result.table("amplitudes").columns[2:]
    assert samples["class"][order].tolist() == ["control"] * 64 + ["case"] * 82 and order.tolist() != sorted(order)
    row = result.table("amplitudes").query("probe == 'p00000' and p == 0.25")[order]
    np.testing.assert_allclose(row.iloc[0], np.abs(frft_matrix(146, 0.25) @ matrix.iloc[0][order]), rtol=0, atol=1e-9)


def test_ranking_the_papers_table_3_gives_its_table_2():
    rows = {
        row[1]: row for row in map(str.split, cli("rank", "--scores", ROOT / "paper/table3.csv").stdout.splitlines())
    }
    found = [(rows[name][2], rows[name][0]) for name in ("linear_svm", "nu_svm", "knn", "random_forest", "naive_bayes")]
    assert found == [("0.15", "4"), ("0.05", "3"), ("0.05", "5"), ("0.1", "2"), ("0.05", "1")]


def test_the_published_protocol_finds_a_signature_in_noise_and_says_so():
    settings = {
        "protocol": "published",
        "selection": {"orders": [0.05, 1]},
        "classifiers": ["naive_bayes", "knn"],
        "cv": {},
    }
    result = run_study("a", *simulate(64, 82, 20_000), "report", **settings)
    summary, controls = result.summary, result.summary["controls"]
    assert (summary["winner"]["p"], summary["winner"]["classifier"]) == (0.05, "naive_bayes")
    assert min(controls[arm][name] for arm in ("published", "noise") for name in ("sensitivity", "specificity")) > 0.9
    assert abs(controls["shuffled"]["auc"] - 0.5) < 0.15 and not summary["survives_controls"]
    assert "estimate" not in summary and not (result.folder / "model.json").exists()
    assert "does not survive" in (result.folder / "report.html").read_text().split("<h2>")[1]


def test_real_series_set_up_by_init():
    summaries = {}
    for name in ("GSE28521", "GSE108395"):
        cli("init", shared(f"data/geo/{name}_series_matrix.txt.gz"))
        summaries[name] = biomark.run(f"{name}.yaml", until="rank", offline=True).summary
    assert summaries["GSE28521"]["subjects"] == 33 and summaries["GSE108395"]["verdict"] == "no evidence"


def test_the_real_age_confound_is_named():
    data = {
        "source": shared("data/gse25507/subset_150_genes/expression.tsv.gz"),
        "samples": shared("data/gse25507/samples.tsv"),
    }
    summary = biomark.run({"data": data, "labels": "group"}, until="rank").summary
    assert any("subject age, which alone gives AUC 0.79" in warning for warning in summary["warnings"])
    assert summary["headline"] == "search" and summary["verdict"] == "signal"
