"""A run's stored tables against R and PSPP, and the paper's own figures."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from support import REFERENCE

import biomark
from biomark.methods import roc
from biomark.methods.panel.components import parallel_analysis
from biomark.methods.panel.discriminant import box_m, significance

COUNTS = ["tn", "fp", "fn", "tp"]


def close(ours, theirs):
    np.testing.assert_allclose(
        np.asarray(ours, float), list(theirs.values()) if isinstance(theirs, dict) else theirs, rtol=1e-6, atol=1e-12
    )


def run(name, folder, **panel):
    config = {
        "analysis": "panel",
        "data": {"source": REFERENCE / "panel" / name / "data.csv"},
        "labels": "group",
        "panel": panel,
        "variables": json.loads((REFERENCE / "panel" / name / "expected.json").read_text())["variables"],
        "permutations": 0,
    }
    return biomark.run(config, folder, "rank")


@pytest.fixture(scope="module", params=["pima", "biopsy", "cars_removal"])
def case(request, tmp_path_factory):
    expected = json.loads((REFERENCE / "panel" / request.param / "expected.json").read_text())
    return run(request.param, tmp_path_factory.mktemp("panel")), expected, request.param


def test_t_tests_and_correlations(case):
    result, expected, _ = case
    theirs = pd.DataFrame(expected["univariate"]).T
    close(result.table("variables")[theirs.columns], theirs)
    within = pd.DataFrame(expected["pooled_within_correlation"], expected["variables"], expected["variables"])
    pairs = result.table("correlations")
    close(pairs["r"], [within.loc[a, b] for a, b in zip(pairs["first"], pairs["second"], strict=True)])


def test_components(case):
    result, pca = case[0], case[1]["pca"]
    components, loadings = result.table("components"), result.table("loadings")
    close(components["eigenvalue"], pca["eigenvalues"])
    close(components["auc"], pca["auc_per_component"])
    close(loadings.filter(like="vector_"), pca["eigenvectors"])
    close(loadings.filter(like="loading_"), pca["loadings"])
    close(loadings["kmo"], pca["kmo_per_variable"])
    close(result.table("tests").iloc[0], [pca["kmo"], *pca["bartlett"].values()])
    close(result.table("markers")["pc1"], pca["pc1_scores"])
    for name in ("mean", "p50", "p95"):
        np.testing.assert_allclose(components[f"random_{name}"], pca["parallel"][name], atol=0.03)
    assert components["retained"].sum() == pca["parallel"]["retained"]


@pytest.mark.parametrize("model", ["discriminant", "discriminant_stepwise"])
def test_discriminant(case, model):
    result, expected, _ = case
    theirs = expected["da_all"] if model == "discriminant" else expected["da_stepwise"]["model"]
    row, markers = result.table("discriminant_models").set_index("model").loc[model], result.table("markers")
    coefficients = result.table("discriminant_coefficients").query("model == @model").set_index("variable")
    for name in ("eigenvalue", "canonical_r", "wilks", "chi2", "df", "p", "constant"):
        close(row[name], theirs[name])
    for name in ("M", "F", "df1", "df2", "p"):
        close(row[f"box_{name}"], theirs["box_m"][name])
    for ours, name in (("raw", "raw_coef"), ("standardised", "std_coef"), ("structure", "structure")):
        close(coefficients.loc[list(theirs[name]), ours], theirs[name])
    close(row[["centroid_control", "centroid_case"]], theirs["centroids"])
    close(row[COUNTS], theirs["resubstitution"])
    close(row[[f"loo_{name}" for name in COUNTS]], theirs["loo"])
    for suffix, name in (("", "scores"), ("_posterior", "posterior_case"), ("_loo_posterior", "loo_posterior_case")):
        close(markers[model + suffix], theirs[name])


def test_discriminant_steps(case):
    ours, theirs = case[0].table("discriminant_steps"), pd.DataFrame(case[1]["da_stepwise"]["steps"])
    assert ours[["action", "variable"]].to_numpy().tolist() == theirs[["action", "variable"]].to_numpy().tolist()
    close(ours[["F", "wilks"]], theirs[["F", "wilks"]])


def check_logistic(row, theirs):
    for name in ("minus2ll", "minus2ll_null", "chi2", "df", "p", "cox_snell", "nagelkerke"):
        close(row[name], theirs[name])
    for name in ("chi2", "df", "p"):
        close(row[f"hosmer_lemeshow_{name}"], theirs["hosmer_lemeshow"][name])
    close(row[COUNTS], theirs["classification"])


def check_coefficients(result, model, theirs):
    table = result.table("logistic_coefficients").query("model == @model").set_index("variable")
    for ours, name in (("B", "coef"), ("se", "se"), ("wald", "wald"), ("p", "wald_p")):
        close(table.loc[list(theirs[name]), ours], theirs[name])


def test_logistic(case):
    result, theirs = case[0], case[1]["logistic_all"]
    check_logistic(result.table("logistic_models").iloc[0], theirs)
    check_coefficients(result, "logistic", theirs)
    close(result.table("markers")["logistic"], theirs["prob"])
    groups = result.table("hosmer_lemeshow").query("model == 'logistic'")
    for name in ("n", "observed", "expected"):
        close(groups[name], theirs["hosmer_lemeshow"][name])


@pytest.mark.parametrize("removal", ["conditional", "lr", "wald"])
def test_logistic_steps_and_size_priors(case, removal):
    result = run(case[2], "out", removal=removal, priors="sizes", simulations=20)
    theirs = case[1]["logistic_stepwise"][removal]["steps"]
    for (_, row), step in zip(result.table("logistic_steps").iterrows(), theirs, strict=True):
        assert (row["action"], row["variable"]) == (step["action"], step["variable"])
        close(row["statistic"], step["statistic"])
        check_logistic(row, step["model"])
    check_coefficients(result, "logistic_stepwise", theirs[-1]["model"])
    close(
        result.table("discriminant_models").iloc[0][[f"loo_{name}" for name in COUNTS]],
        case[1]["da_all"]["loo_size_priors"],
    )


def test_roc(case):
    table = case[0].table("roc").set_index("marker")
    for name, theirs in case[1]["roc"].items():
        if name == "PC1" and case[0].summary["component"] != 1:
            data = case[0].table("markers")
            row = pd.Series(vars(roc.summarise(data["pc1"].to_numpy(), (data["label"] == "case").to_numpy())))
        else:
            row = table.loc[name.replace("PC1", "PC")]
        assert row["direction"] == theirs["direction"]
        close(
            row[["auc", "se", "p", "se_delong", "low", "high"]],
            [*(theirs[k] for k in ("auc", "se", "p", "se_delong")), *theirs["ci95"]],
        )
        close(row[["cutoff", "sensitivity", "specificity"]], theirs["at_sensitivity_80"])


def test_upgma(case):
    if case[2] != "biopsy":  # its tied distances make the tree depend on row order
        close(case[0].table("clustering")["height"], case[1]["upgma"]["heights"])
    assert len(case[0].table("clustering")) == case[1]["n"] - 1


def test_delong_matches_the_jackknife():
    rng, is_case = np.random.default_rng(0), np.arange(40) < 18
    markers = rng.normal(size=(40, 2)) + rng.normal(size=(40, 1)) + is_case[:, None]
    left_out = np.array([[roc.auc(np.delete(m, at), np.delete(is_case, at)) for m in markers.T] for at in range(40)])
    jackknife = sum(np.cov(left_out[side].T) * (side.sum() - 1) ** 2 / side.sum() for side in (is_case, ~is_case))
    close(roc.delong(markers, is_case)[1], jackknife)


def test_published_spss_figures():
    X, y = load_iris(return_X_y=True)
    box = box_m([X[y == code] for code in range(3)])
    assert [box[name] for name in ("M", "F", "df1", "df2")] == pytest.approx([146.663, 7.045, 20, 77566.751], abs=1e-3)
    ratings = np.repeat([1, 2, 3, 4, 5] * 2, [33, 6, 6, 11, 2, 3, 2, 2, 11, 33]).astype(float)
    summary = roc.summarise(ratings, np.arange(109) >= 58)
    assert (summary.auc, summary.se) == pytest.approx((0.893, 0.032), abs=5e-4)


def test_the_papers_discriminants():
    five, four = significance(0.904, 80, 5), significance(0.837, 80, 4)
    assert (five["canonical_r"], four["canonical_r"]) == pytest.approx((0.689, 0.675), abs=5e-4)
    assert (five["p"], four["p"]) == pytest.approx((2.66e-9, 2.24e-9), rel=0.02)
    assert (1 - five["wilks"], 1 - four["wilks"]) == pytest.approx((0.475, 0.456), abs=5e-4)
    assert 74 * (four["wilks"] / five["wilks"] - 1) == pytest.approx(2.70, abs=0.005)


def test_the_papers_parallel_analysis():
    for shuffle in (False, True):
        rng = np.random.default_rng(0)
        random = parallel_analysis(rng.normal(size=(80, 5)), 2000, shuffle, rng)
        assert [random[name][0] for name in ("mean", "p50", "p95")] == pytest.approx([1.323, 1.314, 1.483], abs=0.02)


def test_a_panel_built_to_the_papers_figures():
    """Simulated so that K alone explains 26.8%, Na has p = 0.0038, and the five have eigenvalue 0.904."""
    y = np.arange(80) >= 40
    noise = np.random.default_rng(0).normal(size=(80, 5))
    noise -= np.where(y[:, None], noise[y].mean(axis=0), noise[~y].mean(axis=0))
    k, na = 0.268 / 0.732, stats.f.isf(0.0038, 1, 78) / 78
    X = np.linalg.qr(noise)[0] + y[:, None] * np.sqrt(np.array([k, na, *[(0.904 - k - na) / 3] * 3]) / 20)
    pd.DataFrame(X + 5, columns=["K", "Na", "LDH", "GST", "MRC1"]).assign(group=np.where(y, "ASD", "control")).to_csv(
        "t.csv", index=False
    )
    result = biomark.run({"analysis": "panel", "data": {"source": "t.csv"}, "labels": "group"}, "out", "rank")
    tests, model = result.table("variables"), result.table("discriminant_models").iloc[0]
    assert (tests["F"][0], tests["p"][0], tests["wilks"][1]) == pytest.approx((28.56, 8.76e-7, 0.8976), rel=2e-3)
    assert (model["chi2"], model["p"]) == pytest.approx((48.619, 2.655e-9), rel=1e-3)
    assert (model["centroid_case"] - model["centroid_control"]) ** 2 == pytest.approx(3.526, abs=1e-3)
    assert model["correct"] == (model["tn"] + model["tp"]) / 80
