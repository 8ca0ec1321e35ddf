"""Survival, numbers and clinical fields, from the sample table to predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator
from support import cli, same_results, series_matrix, shared, write_study

import biomark
from biomark import BiomarkError, FixedRegressor, FixedSurvival
from biomark.inspection.suggestion import suggest_config

SURVIVAL = {"outcome": {"time": "months", "event": "status"}}
KINDS = {"survival": SURVIVAL, "continuous": {"outcome": "dose"}, "classes": {"labels": "class"}}


def cohort(seed=0, n=120, genes=1.0, age=0.0):
    """Each outcome follows a programme of 30 probes, and the age."""
    rng = np.random.default_rng(seed)
    programme, years = rng.normal(size=(2, n))
    log2 = rng.normal(8, 1, (n, 150))
    log2[:, :30] += programme[:, None] * np.resize([1, -1], 30)
    risk = genes * programme + age * years
    life, followed = rng.exponential(40 / np.exp(risk)), rng.uniform(20, 120, n)
    columns = {
        "months": np.minimum(life, followed).round(),
        "status": (life <= followed) * 1,
        "dose": (50 + 10 * risk + 4 * rng.normal(size=n)).round(1),
        "class": np.where(risk + 0.5 * rng.normal(size=n) > 0, "case", "control"),
        "age": (60 + 10 * years).round(),
        "grade": rng.choice(["I", "II", "III"], n),
    }
    ids = pd.Index([f"c{seed}s{at:03}" for at in range(n)], name="sample")
    return pd.DataFrame(log2.T, pd.Index([f"p{at}" for at in range(150)], name="probe"), ids).round(3), pd.DataFrame(
        columns, ids
    )


def config(name, matrix, samples, **settings):
    return write_study(name, matrix, samples, small=False, data={"scale": "log2"}, **{"labels": None} | settings)


def ranked(name, matrix, samples, **settings):
    return biomark.run(config(name, matrix, samples, **{"permutations": 0} | settings), f"{name}/out", "rank")


def test_survival_from_the_command_line():
    settings = {"outcome": SURVIVAL["outcome"] | {"times": [12, 48]}}
    said = cli("run", "--config", config("a", *cohort(n=200), **settings), "--out", "out").stdout
    assert "Signal: the outcome" in said and "Harrell's C" in said and "hazard ratio" in said and "search" not in said
    assert "At risk" in Path("out/figures/kaplan_meier.svg").read_text()
    result, (matrix, samples) = biomark.Result(Path("out")), cohort(1, 1500)
    events = result.table("folds").groupby("fold")["event"].sum()
    assert np.ptp(events) <= 1 and result.summary["risk_groups"]["hazard_ratio"]["low"] > 1
    config("b", matrix, samples, **settings)
    biomark.predict("out", "a/expression.tsv", "new.tsv")
    assert "1,500 samples" in cli("predict", "out", "b/expression.tsv", "--out", "new.tsv").stdout
    new = pd.read_csv("new.tsv", sep="\t", index_col=0)
    assert list(new) == ["score", "group", "survival_at_12", "survival_at_48"]
    assert new["score"].corr(new["survival_at_12"], "spearman") == pytest.approx(-1)
    # Nobody is censored before 20 months, so the share who reach 12 is plain.
    np.testing.assert_allclose(
        new.groupby("group")["survival_at_12"].mean(), (samples["months"] > 12).groupby(new["group"]).mean(), atol=0.08
    )
    checked = biomark.validate("out", "b/study.yaml").summary
    assert checked["verdict"] == "signal" and checked["estimate"]["concordance"]["value"] > 0.68


def test_a_number_is_predicted_in_its_own_unit_and_its_panel_by_hand():
    matrix, samples = cohort()
    samples["dose"] = [f"{each} mg" for each in samples["dose"]]
    result = biomark.run(config("a", matrix, samples, outcome="dose"), "out")
    held = result.table("predictions")
    assert result.summary["estimate"]["r2"]["value"] == pytest.approx(r2_score(held["observed"], held["prediction"]))
    assert result.summary["verdict"] == "signal" and " mg (" in result.summary["explanation"]
    matrix, samples = cohort(1)
    config("b", matrix, samples, outcome="dose")
    for compact in (False, True):
        new = biomark.predict("out", "b/expression.tsv", "new.csv", compact=compact)
        assert r2_score(samples["dose"], new["prediction"]) > 0.65
    panel, formula = result.table("compact").set_index("probe"), result.summary["compact"]["formula"]
    np.testing.assert_allclose(
        panel["weight"] @ matrix.loc[panel.index] + formula["intercepts"]["score"], new["prediction"]
    )
    found = biomark.validate("out", "b/study.yaml", compact=True).summary["estimate"]["r2"]["value"]
    assert found == pytest.approx(r2_score(samples["dose"], new["prediction"]))
    with pytest.raises(BiomarkError, match="another kind of outcome"):
        biomark.validate("out", config("c", matrix, samples, **SURVIVAL))


@pytest.mark.parametrize(
    ("event", "other"),
    [
        ("dead", "alive"),
        ("1:DECEASED", "0:LIVING"),
        ("Yes", "no"),
        ("TRUE", "FALSE"),
        ("relapse", "no relapse"),
        ("1.0", "0.0"),
    ],
)
def test_events_and_times_as_people_write_them(event, other):
    matrix, samples = cohort(n=50)
    clean = ranked("a", matrix, samples, **SURVIVAL)
    samples["months"] = [f"{each:g} month{'s' * (each != 1)}" for each in samples["months"]]
    spelt = ranked("b", matrix, samples.assign(status=np.where(samples["status"], event, other))[::-1], **SURVIVAL)
    same_results(clean.folder, spelt.folder, ("predictions", "effects"))


def with_cell(samples, column, text):
    return samples.astype(str).assign(**{column: lambda table: table[column].mask(table.index == table.index[7], text)})


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda s: s.assign(status=s["status"] + 1), SURVIVAL, "unclear which value"),
        (lambda s: s.assign(censored=s["status"]), {"outcome": {"time": "months", "event": "censored"}}, "unclear"),
        (lambda s: with_cell(s, "status", "lost"), SURVIVAL, "unclear.*lost"),
        (lambda s: s.assign(status=np.arange(50) < 4), SURVIVAL, "Too few events"),
        (lambda s: s.assign(patient=np.arange(50) // 6), SURVIVAL, "Too few events"),
        (lambda s: with_cell(s, "months", "-3"), SURVIVAL, "c0s007 has a time below 0"),
        (lambda s: with_cell(s, "months", "2 years"), SURVIVAL, "'2 years' for c0s007"),
        (lambda s: with_cell(s, "dose", "high"), {"outcome": "dose"}, "'high' for c0s007"),
        (lambda s: s, {"outcome": "grade"}, "must hold numbers"),
        (lambda s: s, {"outcome": "status"}, "use 'labels'"),
        (lambda s: s, {"outcome": {"time": "months"}}, "give time and event"),
        (lambda s: s, {"outcome": SURVIVAL["outcome"] | {"times": 1000}}, "past the last time"),
        (lambda s: s, SURVIVAL | {"labels": "class"}, "in place of"),
        (lambda s: s, SURVIVAL | {"classifiers": "knn"}, "needs classes"),
        (lambda s: s, SURVIVAL | {"prevalence": 0.1}, "needs classes"),
        (lambda s: s, SURVIVAL | {"clinical": "status"}, "restates"),
        (lambda s: s.assign(days=s["months"] * 30), SURVIVAL | {"clinical": "days"}, "restates"),
        (lambda s: s.assign(cause=np.where(s["status"], s["grade"], "")), SURVIVAL | {"clinical": "cause"}, "restates"),
        (lambda s: s.assign(log=np.log(s["dose"])), {"outcome": "dose", "clinical": "log"}, "restates"),
        (lambda s: s.assign(ill=s["class"] == "case"), {"labels": "class", "clinical": "ill"}, "restates"),
        (lambda s: s.assign(name=s.index), {"labels": "class", "clinical": "name"}, "categories that repeat"),
        (lambda s: with_cell(s, "age", "old"), SURVIVAL | {"clinical": "age"}, "'old' for c0s007"),
    ],
)
def test_refusals(change, settings, message):
    matrix, samples = cohort(n=50)
    with pytest.raises(BiomarkError, match=message):
        ranked("a", matrix, change(samples), **settings)


def test_a_named_event_missing_outcomes_and_no_censoring():
    matrix, samples = cohort(n=50)
    coded = with_cell(samples.assign(status=samples["status"] + 1), "months", "[Not Available]")
    summary = ranked("a", matrix, coded, outcome={"time": "months", "event": {"column": "status", "value": 2}}).summary
    assert summary["samples"] == 49 and summary["classes"]["event"] == samples["status"].drop("c0s007").sum()
    assert ranked("b", matrix, samples.assign(status=1), **SURVIVAL).summary["folds"] == 10


def test_many_small_batches_leave_pairs_to_compare():
    matrix, samples = cohort(genes=1.5)
    summary = ranked("a", matrix, samples.assign(batch=np.arange(120) // 4), permutations=39, **SURVIVAL).summary
    assert summary["verdict"] == "signal" and summary["estimate"]["concordance"]["value"] > 0.7


def test_the_outcome_among_the_probes_is_refused():
    matrix, samples = cohort(n=50)
    matrix.loc["p99"] = samples["dose"] / 1
    with pytest.raises(BiomarkError, match="p99.*outcome itself"):
        ranked("a", matrix, samples, outcome="dose")


@pytest.mark.parametrize("kind", KINDS)
def test_genes_add_to_a_field_only_when_they_know_more(kind):
    def primary(estimate):
        return next(iter(estimate.values()))["value"]

    settings = KINDS[kind] | {"clinical": ["age", "grade"]}
    added = ranked("a", *cohort(genes=0, age=1.5), **settings).summary["clinical"]
    assert not added["adds"] and primary(added["both"]) > primary(added["clinical"]) - 0.02 > 0.7
    added = ranked("b", *cohort(n=240, genes=1.2, age=1), **settings).summary["clinical"]
    assert added["adds"] and primary(added["both"]) > primary(added["genes"]) + 0.02


def test_new_samples_bring_their_fields():
    folder = ranked("a", *cohort(genes=0, age=2), labels="class", clinical=["age", "grade"]).folder
    matrix, samples = cohort(1, genes=0, age=2)
    config("b", matrix, with_cell(samples, "age", "").rename(columns=str.upper), labels="class")
    new = biomark.predict(folder, "b/expression.tsv", samples="b/samples.tsv")
    assert roc_auc_score(samples["class"] == "case", new["probability"]) > 0.9
    assert biomark.validate(folder, "b/study.yaml").summary["verdict"] == "signal"
    with pytest.raises(BiomarkError, match="lack: age"):
        biomark.predict(folder, "b/expression.tsv")
    assert len(biomark.predict(folder, "b/expression.tsv", compact=True)) == 120
    with_cell(samples, "grade", "3").to_csv("other.csv")
    with pytest.raises(BiomarkError, match="'grade' has 3"):
        biomark.predict(folder, "b/expression.tsv", samples="other.csv")


def test_three_classes_take_fields_too():
    matrix, samples = cohort(genes=1, age=1)
    samples["class"] = pd.qcut(samples["dose"], 3, ["a", "b", "c"])
    added = ranked("a", matrix, samples, labels="class", clinical="age").summary["clinical"]
    assert added["both"]["auc"]["value"] > max(added[name]["auc"]["value"] for name in ("clinical", "genes"))


def test_a_held_out_samples_fields_change_no_other_score_of_its_fold():
    (matrix, samples), scores = cohort(n=60), []
    for name, table in (("a", samples), ("b", with_cell(with_cell(samples, "age", "140"), "grade", "IV"))):
        result = ranked(name, matrix, table, outcome="dose", clinical=["age", "grade"])
        scores.append(np.load(result.folder / "parts/clinical_scores.npy")[0, :, :, 0])
    folds = result.table("folds")["fold"].to_numpy()
    changed = (scores[0] != scores[1]).any(axis=0)
    assert changed.tolist() == [fold != folds[7] or row == 7 for row, fold in enumerate(folds)]


@pytest.mark.parametrize(
    ("kind", "measure", "lowest", "highest"), [("survival", "concordance", 0.45, 0.55), ("continuous", "r2", -0.4, 0)]
)
def test_noise_whose_outcome_follows_a_batch_is_chance(kind, measure, lowest, highest):
    """benchmarks/outcomes.py does this at length."""
    found = []
    for seed in range(10):
        matrix, samples = cohort(seed, 60, genes=0, age=1.5)
        batch = (samples["age"] > 60) * 1
        matrix += np.random.default_rng(seed).normal(size=(150, 1)) * batch.to_numpy()
        found.append(ranked(f"n{seed}", matrix, samples.assign(batch=batch), permutations=39, **KINDS[kind]).summary)
    assert lowest < np.mean([summary["estimate"][measure]["value"] for summary in found]) < highest
    assert sum(summary["verdict"] == "signal" for summary in found) <= 1


def test_init_pairs_times_with_events_in_geo_characteristics():
    matrix, samples = cohort(n=50)
    fields = {
        "age at diagnosis": samples["age"],
        "rfs event": samples["status"].to_numpy()[::-1],
        "os status": np.where(samples["status"], "1:DECEASED", "0:LIVING"),
        "os months": samples["months"],
        "er status": np.resize(["positive", "negative"], 50),
    }
    Path("GSE1_series_matrix.txt.gz").write_bytes(series_matrix(matrix, pd.DataFrame(fields, samples.index)))
    seen = biomark.inspect("GSE1_series_matrix.txt.gz", offline=True)
    assert seen.facts["Survival"] == "time 'os months' with event 'os status'"
    Path("c.yaml").write_text(suggest_config(seen, Path.cwd()))
    assert biomark.run("c.yaml", until="rank", offline=True).summary["classes"]["event"] == samples["status"].sum()


def test_estimators_give_what_a_run_gives():
    matrix, samples = cohort()
    X, y = matrix.T.to_numpy(), np.rec.fromarrays([samples["status"] == 1, samples["months"]])
    new = biomark.predict(ranked("a", matrix, samples, **SURVIVAL).folder, "a/expression.tsv")
    model = FixedSurvival().fit(X, y)
    np.testing.assert_allclose(
        np.column_stack([model.predict(X), model.predict_survival(X)]), new.select_dtypes("number"), atol=1e-4
    )
    assert cross_val_score(FixedSurvival(size=5, folds=3), X, y, cv=2).mean() > 0.65
    assert cross_val_score(FixedRegressor(folds=3), X, samples["dose"], cv=2).mean() > 0.6


@pytest.mark.filterwarnings("ignore")
def test_the_regressor_follows_scikit_learns_rules():
    assert {check["status"] for check in check_estimator(FixedRegressor(folds=2))} <= {"passed", "skipped"}


def test_real_cohorts():
    def data(name):
        return {
            "source": shared(f"data/outcomes/{name}/expression.tsv.gz"),
            "samples": shared(f"data/outcomes/{name}/samples.tsv"),
        }

    settings = {"outcome": {"time": "time", "event": "event"}, "permutations": 0}
    fields = ["age", "diameter", "posnodes", "grade", "vascular_invasion", "esr1"]
    added = biomark.run({"data": data("nki_breast"), "clinical": fields, **settings}, "nki", "rank").summary["clinical"]
    assert added["both"]["concordance"]["value"] > added["clinical"]["concordance"]["value"] > 0.7
    lenz = data("lenz_dlbcl")
    samples = pd.read_csv(lenz["samples"], sep="\t")
    samples.assign(half=np.arange(len(samples)) % 2).to_csv("halves.csv", index=False)
    first, second = ({"data": lenz | {"samples": "halves.csv", "where": {"half": half}}, **settings} for half in (0, 1))
    checked = biomark.validate(biomark.run(first, "lenz", "rank").folder, second).summary
    assert (
        checked["verdict"] == "signal"
        and checked["samples"] == 207
        and checked["estimate"]["concordance"]["value"] > 0.62
    )
