import numpy as np
import pandas as pd
import pytest
from support import run_study, shared, simulate

import biomark
from biomark import BiomarkError


def table(n=80, p=4, effect=1.0, seed=0):
    y = np.arange(n) % 2
    values = np.random.default_rng(seed).normal(10, 1, (n, p)) + effect * y[:, None]
    return pd.DataFrame(values.round(3), columns=[f"v{at}" for at in range(p)]).assign(
        group=np.where(y, "case", "control")
    )


def run(frame, until="report", **settings):
    frame.to_csv("t.csv", index=False)
    return biomark.run({"analysis": "panel", "data": {"source": "t.csv"}, "labels": "group", **settings}, "out", until)


def said(result):
    return " ".join(result.summary["notes"] + result.summary["warnings"])


def test_ids_text_and_class_codes_are_left_out_and_named():
    frame = table().assign(Nr=range(101, 181), counter=range(80), ward=["east", "west"] * 40, coded=[0, 1] * 40)
    frame.loc[3, "v1"] = np.nan
    result = run(frame)
    assert result.summary["variables"] == ["v0", "v1", "v2", "v3"] and result.summary["samples"] == 80
    assert all(text in said(result) for text in ("Nr", "counter", "text column: ward", "coded", "1 incomplete row"))


def test_a_censored_value_names_its_cell():
    frame = table().astype(object)
    frame.loc[4, "v2"] = "<0.5"
    with pytest.raises(BiomarkError, match="row 6, column 'v2': '<0.5'"):
        run(frame)


def test_missingness_that_gives_away_the_class():
    frame = table().assign(score=lambda t: t["v0"].where(t["group"] == "case"))
    assert "give away the class" in said(run(frame))
    with pytest.raises(BiomarkError, match="Remove it from 'variables'"):
        run(frame, variables=["v1", "score"])


@pytest.mark.parametrize(
    ("frame", "explanation"),
    [
        (table(effect=12), "separate the classes"),
        (table().assign(total=lambda t: t["v0"] + t["v1"]), "collinear with earlier variables: total"),
        (table(30, 60), "60 variables and 30 subjects"),
        (table(p=1, effect=2), "fixed"),
        (table(6, 2, effect=3), "Using 3 folds"),
    ],
)
def test_awkward_tables_get_an_explanation_and_no_huge_coefficient(frame, explanation):
    result = run(frame)
    assert (
        explanation in said(result) + result.summary["details"][0] and result.summary["estimate"]["auc"]["value"] > 0.8
    )
    assert result.table("logistic_coefficients")["B_times_sd"].abs().max() < 15


def test_on_noise_only_the_fitted_figures_look_good():
    scores = pd.concat(
        run(table(60, 15, 0, seed), "rank", panel={"simulations": 20}).table("scores") for seed in range(10)
    )
    means = scores.groupby("marker")[["fitted_auc", "cv_auc"]].mean()
    assert (
        means.loc["PProb", "fitted_auc"] > 0.75
        and means.loc[["PProb", "PProb stepwise", "Disc1", "PC"], "cv_auc"].max() < 0.56
    )


def test_predict_gives_the_fitted_probabilities():
    result = run(table())
    new = table().drop(columns="group").iloc[:, ::-1]
    new.loc[0, "v0"] = np.nan
    new.to_excel("new.xlsx", index=False)
    calls = biomark.predict("out", "new.xlsx")
    np.testing.assert_allclose(calls["score"][1:], result.table("markers")["logistic"][1:])
    assert calls["prediction"][0] == "control"
    new.assign(v1=new["v1"] * 1000).to_csv("units.csv", index=False)
    with pytest.raises(BiomarkError, match="'v1'.*units"):
        biomark.predict("out", "units.csv")


def test_a_signatures_biomarkers_get_no_held_out_figure():
    signature = run_study("s", *simulate())
    result = biomark.run({"analysis": "panel", "data": {"source": signature.folder}, "labels": "class"}, "out")
    assert result.summary["variables"] == signature.table("biomarkers")["probe"].head(5).tolist()
    assert "estimate" not in result.summary and "cv_auc" not in result.table("scores")


@pytest.mark.parametrize(
    ("name", "labels", "remark", "least"),
    [
        ("howsmon2017_autism_metabolites", {"column": "Group", "case": "ASD", "control": "NEU"}, "Vineland ABC", 0.95),
        ("hewitson2021_autism_proteins", {"column": "Group", "case": "ASD", "control": "TD"}, "1,317 variables", 0.7),
        ("pima_diabetes", {"column": "diabetes"}, "369 incomplete rows", 0.8),
    ],
)
def test_real_panels(name, labels, remark, least):
    result = biomark.run({"analysis": "panel", "data": {"source": shared(f"data/panels/{name}.csv")}, "labels": labels})
    assert remark in said(result) and result.summary["estimate"]["auc"]["value"] > least


def test_a_panel_from_a_signature_run_has_only_that_runs_samples():
    matrix, samples = simulate()
    signature = run_study(
        "s", matrix, samples.assign(tissue=["blood", "brain"] * 20), data={"where": {"tissue": "blood"}}
    )
    result = biomark.run({"analysis": "panel", "data": {"source": signature.folder}, "labels": "class"}, "out", "rank")
    assert result.table("markers")["sample"].tolist() == samples.index[::2].tolist()


BOOKKEEPING = {
    "Alter (Jahre)": lambda y, rng: rng.integers(20, 40, len(y)) + 20 * y,
    "age_at_draw": lambda y, rng: (rng.uniform(20, 40, len(y)) + 20 * y).round(1),
    "M/F": lambda y, rng: np.where(rng.random(len(y)) < 0.2, 1 - y, y) + 1,
    "tube": lambda y, rng: 100 * y + np.arange(len(y)),
    "barcode value": lambda y, rng: 7000 + np.cumsum(rng.integers(1, 9, len(y))),
    "tray": lambda y, rng: np.arange(len(y)) // 12,
    "drawn": lambda y, rng: 20210101 + 100 * (rng.integers(0, 4, len(y)) + 3 * y) + rng.integers(0, 27, len(y)),
    "received": lambda y, rng: 44200 + rng.integers(0, 90, len(y)) + 70 * y,
}


@pytest.mark.parametrize("name", BOOKKEEPING)
def test_bookkeeping_is_no_analyte_unless_it_is_named(name):
    rng, frame = np.random.default_rng(1), table(effect=0).sort_values("group", ascending=False, ignore_index=True)
    frame[name] = BOOKKEEPING[name]((frame["group"] == "case").to_numpy(int), rng)
    frame["platelets"], frame["AGE"] = rng.integers(150, 400, 80), rng.lognormal(size=80).round(3)
    summary = run(frame, "rank", batch="none").summary
    assert summary["variables"] == ["v0", "v1", "v2", "v3", "platelets", "AGE"] and summary["verdict"] != "signal"
    assert [row["confounded"] for row in summary["covariates"] if row["field"] == name] == [True]
    assert run(frame, "rank", variables=["v0", name], batch="none").summary["verdict"] == "signal"


def test_a_batch_is_centred_and_judged_within():
    frame = table(160, effect=0)
    frame["run"] = np.where((frame["group"] == "case") ^ (np.arange(160) % 10 < 2), "late", "early")
    frame.iloc[:, :4] += 2 * (frame["run"] == "late").to_numpy()[:, None]
    assert [run(frame, "rank", batch=batch).summary["verdict"] == "signal" for batch in ("run", "none")] == [
        False,
        True,
    ]


def test_incomplete_rows_are_imputed_for_the_held_out_figures_only():
    frame = table()
    frame.loc[::3, "v1"] = np.nan
    result = run(frame)
    assert (result.summary["samples"], len(result.table("markers"))) == (80, 53) and "27 incomplete rows" in said(
        result
    )
    assert result.table("predictions")["logistic"].notna().all() and result.summary["permutation"]["p"] == 0.005
