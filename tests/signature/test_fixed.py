"""The fixed model, its compact panel and its decisions."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from support import cli, dataset, run_study, shared, simulate, write_study

import biomark
from biomark.methods import ridge
from biomark.steps.learn.ridge import WeightedRidge
from biomark.steps.model import fit_each
from biomark.steps.model_file import open_model


def fixed(name, matrix, samples, until="rank", **settings):
    return run_study(name, matrix, samples, until, small=False, **{"headline": "fixed", **settings})


def unseen(folder, effect, size=600, **options):
    matrix, samples = simulate(size, size, effect=effect, seed=99)
    matrix.to_parquet("new.parquet")
    return biomark.predict(folder, "new.parquet", **options), (samples["class"] == "case").to_numpy(), matrix


@pytest.mark.parametrize("n", [60, 450])
def test_the_ridge_equals_scikit_learns_on_weighted_probes(n):
    rng, y = np.random.default_rng(0), (np.arange(n) % 3 == 0).astype(int)
    X = rng.normal(size=(n, 80)) * rng.uniform(0.5, 2, 80) + y[:, None] * (np.arange(80) < 6)
    model, z = WeightedRidge().fit(dataset(X, y)), (X - X.mean(axis=0)) / X.std(axis=0)
    explained = np.corrcoef(y, X.T)[0, 1:] ** 2 * X.var(axis=0)
    residual = X.var(axis=0) - explained
    weights, counts = (
        ridge.probe_weights(n * explained / (residual + np.median(residual) / 2)),
        (n / 2 / np.bincount(y))[y],
    )
    scaled = (z - np.average(z, axis=0, weights=counts)) * np.sqrt(weights)
    scaled /= np.sqrt((scaled**2).sum(axis=1).mean())
    expected = Ridge(alpha=1).fit(scaled, 4 * y - 2, counts).predict(scaled)
    np.testing.assert_allclose(model.margins(dataset(X, y)).ravel(), expected, atol=2e-3)


def test_batched_permutations_equal_fits_made_one_by_one():
    rng, y = np.random.default_rng(0), np.arange(36) % 3
    data = dataset(rng.normal(size=(36, 2500)), y, batch=np.arange(36) // 18)
    outcomes = [data.outcome.take(rng.permutation(36)) for _ in range(30)]
    for outcome, model in zip(outcomes, fit_each([(WeightedRidge(),)], data, outcomes), strict=True):
        alone = WeightedRidge().fit(dataset(data.values.read(), outcome.codes, batch=data.batch))
        np.testing.assert_allclose(model.scores(data), alone.apply(data).read(), atol=5e-4)


def test_a_default_run_has_one_headline_and_the_search_beside_it():
    result = run_study("a", *simulate(30, 30, effect=1.5), "report", small=False, selection={"orders": [0.5]})
    summary, table = result.summary, result.table("biomarkers")
    assert (summary["headline"], summary["verdict"], summary["permutation"]["p"]) == ("fixed", "signal", 0.005)
    assert summary["estimate"] == summary["fixed"]["estimate"] != summary["search"]["estimate"]
    assert (table.query("supported")["probe"] < "p00010").mean() > 0.8 and "not convincingly" in summary["details"][0]
    assert len(result.table("search_biomarkers")) == summary["search"]["winner"]["top"]
    own = result.table("predictions").query("method == 'weighted_ridge'")
    assert roc_auc_score(own["label"] == "case", own["score"]) == pytest.approx(summary["estimate"]["auc"]["value"])


def test_the_search_takes_the_headline_where_classes_differ_in_spread():
    matrix, samples = simulate(50, 50)
    centre = np.log2(matrix).mean(axis=1).to_numpy()[:, None]
    matrix.iloc[:, 50:] = 2 ** (centre + 1.6 * (np.log2(matrix.iloc[:, 50:]) - centre))
    summary = run_study("a", matrix, samples, small=False, selection={"orders": [0]}).summary
    assert (summary["headline"], summary["verdict"]) == ("search", "signal") and summary["search"]["gain"]["low"] > 0
    assert summary["winner"] == summary["search"]["winner"] and "convincingly better" in summary["details"][0]


def test_naming_classifiers_gives_the_search_the_headline_and_fixed_skips_it():
    summary = run_study("a", *simulate(effect=2)).summary
    assert summary["headline"] == "search" and summary["permutation"] is summary["fixed"]["permutation"] is None
    result = run_study("a", *simulate(effect=2), "report", headline="fixed")
    assert result.summary["search"] is None and not (result.folder / "entropy.parquet").exists()


@pytest.mark.parametrize(("each", "verdict"), [(4, "inconclusive"), (6, "signal")])
def test_a_cohort_too_small_for_any_permutation_is_told_so(each, verdict):
    summary = fixed("a", *simulate(each, each, effect=8)).summary
    assert summary["verdict"] == verdict and ("too small" in summary["explanation"]) == (each == 4)


def test_many_small_batches_leave_the_test_its_power():
    matrix, samples = simulate(20, 20, effect=2.5)
    assert fixed("a", matrix, samples.assign(batch=np.arange(40) % 10)).summary["permutation"]["p"] == 0.005


def test_no_supported_probe_is_said_before_the_list():
    shown = cli("rank", "--config", write_study(".", *simulate(), small=False, headline="fixed")).stdout
    assert shown.index("None of the 200 listed probes is supported") < shown.index("Top probes (not supported")


def test_control_probes_are_never_features():
    matrix, samples = simulate(effect=4)
    controls = ["AFFX-BioB-5_at", "ERCC-00002", "DarkCorner", "(+)E1A_r60_1", "NEG_A", "AFFX-HUMRGE/M10098_3_at"]
    result = run_study("a", matrix.set_axis([*controls, *matrix.index[6:]]), samples, headline="auto")
    used = [result.table(name)["probe"] for name in ("biomarkers", "search_biomarkers", "compact", "selection")]
    assert not pd.concat(used).isin(controls).any() and not set(controls) & set(
        open_model(result.folder / "model.json").inputs.probes
    )
    assert not result.table("effects").set_index("probe")["supported"][controls].any()
    assert len(result.table("effects")) == 200 and result.summary["verdict"] == "signal"


@pytest.mark.parametrize("settings", [{}, {"cutoff": {"specificity": 0.9}}, {"variables": ["P00001", "p00002"]}])
def test_the_panel_can_be_applied_by_hand_to_its_probes_alone(settings):
    result = fixed("a", *simulate(30, 30, effect=1.5), **settings)
    panel, formula = result.table("compact"), result.summary["compact"]["formula"]
    matrix = simulate(effect=1.5, seed=5)[0].loc[panel["probe"]]
    matrix.to_csv("assay.csv")
    calls = biomark.predict(result.folder, "assay.csv", compact=True)
    by_hand = panel["weight"].to_numpy() @ np.log2(matrix) + formula["intercepts"]["case"]
    np.testing.assert_allclose(logit(calls["score"]), by_hand, atol=1e-6)
    assert len(panel) == len(settings.get("variables", range(10))) and panel["direction"][0] == "up"


def test_the_panel_has_no_near_copies():
    matrix, samples = simulate(40, 40, effect=2)
    matrix.iloc[20:50] = matrix.iloc[0].to_numpy() * 2 ** np.random.default_rng(0).normal(0, 0.05, (30, 80))
    result = fixed("a", matrix, samples)
    assert result.table("compact")["probe"].isin(matrix.index[[0, *range(20, 50)]]).sum() == 1
    assert [each["size"] for each in result.summary["compact"]["sizes"]] == [2, 3, 5, 10, 20, 50]


def test_a_named_panel_takes_genes_and_names_a_stranger():
    matrix, samples = simulate(effect=2)
    pd.DataFrame({"symbol": ["ABL1", "ABL1", "YES1", *["X"] * 197]}, matrix.index).to_csv("probes.csv")
    result = fixed(".", matrix, samples, "report", data={"annotation": "probes.csv"}, variables=["abl1", "p00150"])
    assert set(result.table("biomarkers")["probe"]) == {"p00000", "p00001", "p00150"}
    assert result.summary["verdict"] == "signal" and result.summary["winner"]["top"] == 3
    with pytest.raises(biomark.BiomarkError, match="no probe has .* ABL2"):
        fixed(".", matrix, samples, variables=["ABL2"])


@pytest.mark.parametrize("headline", ["fixed", "search"])
@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_a_cutoff_holds_in_new_samples(headline, measure):
    result = run_study("a", *simulate(150, 150, effect=0.35), headline=headline, cutoff={measure: 0.9}, permutations=0)
    calls, is_case, _ = unseen(result.folder, 0.35)
    right = (calls["prediction"] == "case") == is_case
    new = {"sensitivity": right[is_case].mean(), "specificity": right[~is_case].mean()}
    assert new[measure] == pytest.approx(0.9, abs=0.07)
    for name, value in new.items():
        assert result.summary["estimate"][name]["low"] < value < result.summary["estimate"][name]["high"]


def test_probabilities_are_calibrated_and_follow_the_prevalence():
    cohort = simulate(150, 150, effect=0.5)
    calls, is_case, _ = unseen(fixed("a", *cohort, permutations=0).folder, 0.5)
    line = LogisticRegression(C=1e9).fit(logit(calls[["probability"]]), is_case)
    assert 0.75 < line.coef_.item() < 1.3 and abs(line.intercept_.item()) < 0.3
    rare = fixed("b", *cohort, permutations=0, prevalence=0.02)
    np.testing.assert_allclose(
        unseen(rare.folder, 0.5)[0]["probability"], expit(logit(calls["probability"]) + logit(0.02))
    )
    found, cleared, ppv = (rare.summary["estimate"][name]["value"] for name in ("sensitivity", "specificity", "ppv"))
    assert ppv == pytest.approx(0.02 * found / (0.02 * found + 0.98 * (1 - cleared)))
    validated = biomark.validate("a/out", write_study("c", *simulate(600, 600, effect=0.5, seed=99))).summary
    assert validated["calibration"]["slope"] == pytest.approx(line.coef_.item(), abs=0.02)


def test_three_unbalanced_classes_each_keep_their_markers():
    matrix, samples = simulate(50, 34)
    samples.iloc[74:, 0] = "third"
    matrix.iloc[:8, 50:74] *= 2.5
    matrix.iloc[10:60, 74:] /= 30
    result = fixed("a", matrix, samples, "report", labels={"column": "class"})
    assert result.summary["estimate"]["sensitivity"]["value"] > 0.85 and result.summary["verdict"] == "signal"
    lowered = result.table("effects").set_index("probe").loc["p00020"]
    assert lowered["effect"] < -3 and lowered["contrast"] == "third against control"
    calls = biomark.predict(result.folder, "a/expression.tsv", compact=True)
    np.testing.assert_allclose(calls.filter(like="probability_").sum(axis=1), 1)


def test_true_probes_are_stable_between_halves_and_noise_is_not():
    found = [
        fixed("a", *simulate(30, 30, 1000, effect), selection={"top": 10}).summary["stability"] for effect in (3, 0)
    ]
    assert found[0]["nogueira"] > 0.8 and abs(found[1]["nogueira"]) < 0.1


@pytest.mark.parametrize("seed", range(5))
def test_abl1_leads_for_bcr_abl(seed):
    data = {
        key: shared(f"data/sets/all_chiaretti/{name}")
        for key, name in {"source": "expression.tsv.gz", "samples": "samples.tsv"}.items()
    }
    data |= {"annotation": shared("data/annotation/GPL8300_probes.tsv.gz"), "where": {"lineage": "B"}}
    config = {"data": data, "labels": {"column": "mol.biol", "case": "BCR/ABL", "control": "NEG"}, "cv": {"seed": seed}}
    assert biomark.run(config | {"permutations": 0}, until="rank").table("biomarkers")["symbol"][0] == "ABL1"
