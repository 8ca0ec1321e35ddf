from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import cli, platform_annotation, series_matrix, shared

import biomark

GENES = [f"G{at}" for at in range(300)]


def cohort(seed, n=30, share=0.5, effect=1.5, genes=300):
    """Log2 values with the cohort's own offsets and spreads, whose first ten genes follow the class."""
    rng, y = np.random.default_rng(seed), np.arange(n) < share * n
    z = rng.normal(size=(300, n)) + effect * y * (np.arange(300) < 10)[:, None]
    ids = pd.Index([f"s{at}" for at in range(n)], name="sample")
    values = pd.DataFrame(z * rng.uniform(0.3, 1, (300, 1)) + rng.normal(7, 1, (300, 1)), GENES, ids)
    samples = {"class": np.where(y, "case", "control"), "days": np.exp(5 - y + rng.normal(0, 0.3, n)), "died": 1}
    return values[:genes].rename_axis("probe"), pd.DataFrame(samples, ids).assign(age=rng.integers(40, 70, n))


def config(*cohorts, **settings):
    entries = [
        {"name": "abcdefg"[at], "data": {"source": values, "samples": samples}}
        for at, (values, samples) in enumerate(cohorts)
    ]
    return {"cohorts": entries, "labels": "class", "permutations": 39, **settings}


def run(*cohorts, out="out", until="rank", **settings):
    return biomark.run(config(*cohorts, **settings), out, until)


def said(result):
    return " ".join(result.summary["warnings"] + result.summary["notes"])


def test_each_cohort_is_left_out_and_one_that_fails_is_named():
    result = run(cohort(0), cohort(1, 50, 0.3), cohort(2), cohort(3, 60, effect=0), until="report")
    summary, calls = result.summary, result.table("predictions")
    aucs = {name: roc_auc_score(own["label"] == "case", own["score"]) for name, own in calls.groupby("cohort")}
    assert {each["name"]: each["estimate"]["auc"]["value"] for each in summary["cohorts"]} == pytest.approx(aucs)
    assert summary["estimate"]["auc"]["value"] == pytest.approx(np.mean(list(aucs.values())))
    assert summary["conclusion"].endswith("left out, but the signature does not transfer to d")
    assert summary["search"] is None and (calls.groupby("cohort")["fold"].nunique() == 1).all()


def test_a_cohorts_labels_change_none_of_its_scores():
    values, samples = cohort(2)
    shuffled = samples.assign(**{"class": np.roll(samples["class"], 7)})
    first, second = (run(cohort(0), cohort(1), (values, own)).table("predictions") for own in (samples, shuffled))
    same = np.isclose(first["score"], second["score"], atol=1e-6)
    assert same[first["cohort"] == "c"].all() and not same[first["cohort"] == "a"].any()


def test_case_mix_and_a_cohort_of_one_class_are_no_signal():
    result = run(*(cohort(seed, 40, share, effect=0) for seed, share in enumerate((0.2, 0.8, 0.75, 1))))
    assert result.summary["verdict"] != "signal" and "Left out the cohort d. All its samples are case" in said(result)
    assert not result.table("effects")["supported"].any()


def test_a_copy_under_new_ids_is_left_out():
    values, samples = cohort(0)
    noise = np.random.default_rng(9).normal(0, 0.15, values.shape)
    copy = (values * 1.1 + noise).add_prefix("x"), samples.rename(index="x{}".format)
    assert "Left out the cohort c, which repeats a" in said(run(cohort(0), cohort(1), copy))
    with pytest.raises(biomark.BiomarkError, match="Fewer than two.*repeats a"):
        run(cohort(0), copy)


def test_a_few_shared_samples_stay_in_one_cohort():
    (values, samples), (other, labels) = cohort(0, 50), cohort(1)
    values = (values - values.mean(axis=1).to_numpy()[:, None]) / values.std(axis=1).to_numpy()[:, None]
    values = values * other.std(axis=1).to_numpy()[:, None] + other.mean(axis=1).to_numpy()[:, None]
    values[["s0", "s1"]] = other[["s3", "s4"]].to_numpy()
    result = run((values, samples), (other, labels))
    assert "2 samples of a whose subjects are also in b: s0, s1" in said(result) and result.summary["samples"] == 78


def test_a_small_platform_does_not_shrink_the_study():
    result = run(cohort(0), cohort(1), cohort(2, genes=30))
    assert result.summary["probes"] == 300 and "c has only 30 of the study's 300 genes" in said(result)
    assert [each["costs"] for each in result.summary["cohorts"]] == [0, 0, 270]


def test_counts_join_arrays_and_the_model_serves_a_further_cohort():
    values, samples = cohort(1)
    counts = pd.DataFrame(np.random.default_rng(0).poisson(2**values), values.index, values.columns)
    settings = config(cohort(0), (counts, samples), cohort(2))
    settings["cohorts"][1]["data"]["scale"] = "counts"
    result, further = biomark.run(settings, "out", "rank"), cohort(5, 40)
    assert [each["scale"] for each in result.summary["cohorts"]] == ["as_is", "counts", "as_is"]
    for compact in (False, True):
        calls = biomark.predict("out", 2 ** further[0], compact=compact)
        assert roc_auc_score(further[1]["class"] == "case", calls["score"]) > 0.95
    for (source, table), verdict in ((further, "signal"), (cohort(2), "not assessed")):
        validated = biomark.validate("out", {"data": {"source": source, "samples": table}, "labels": "class"})
        assert validated.summary["verdict"] == verdict
    with pytest.raises(biomark.BiomarkError, match="at least 10 samples"):
        biomark.predict("out", further[0].iloc[:, :3])


@pytest.mark.parametrize(
    ("settings", "measure", "least"),
    [
        ({"labels": None, "outcome": {"time": "days", "event": "died"}, "clinical": "age"}, "concordance", 0.65),
        ({"labels": None, "outcome": "days"}, "r2", 0.3),
        (
            {"headline": "search", "permutations": 0, "selection": {"orders": 0.5}, "classifiers": "logistic"},
            "auc",
            0.9,
        ),
        ({"cutoff": {"sensitivity": 0.9}, "variables": ["g1", "g2", "g3"]}, "auc", 0.9),
    ],
)
def test_other_questions(settings, measure, least):
    cohorts = [cohort(seed, 40) for seed in range(3)]
    cohorts[1][1]["days"] += 500
    result = run(*cohorts, until="report", **settings)
    assert result.summary["verdict"] == "signal" and result.summary["estimate"][measure]["value"] > least
    assert set(result.table("effects").query("supported")["probe"]) >= set(GENES[:10])
    assert len(biomark.predict("out", cohort(5)[0], samples=cohort(5)[1])) == 30


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda own: own["cohorts"][1].update(name="A"), "same name"),
        (lambda own: own["cohorts"].pop(), "at least two"),
        (lambda own: own["cohorts"][1].update(outcome="days"), "same kind"),
        (lambda own: own["cohorts"][1].pop("data"), r"entry 2\).data' is missing"),
        (lambda own: own["cohorts"][1]["data"].update(samples=cohort(1)[1].replace("case", "ill")), "Only one cohort"),
        (
            lambda own: own["cohorts"][1].update(labels={"column": "class", "case": "il", "control": "control"}),
            "b: lab",
        ),
        (lambda own: own["cohorts"][1]["data"].update(source=cohort(1)[0].rename(index="{}_at".format)), "_AT"),
    ],
)
def test_mistakes_are_named(change, cause):
    change(settings := config(cohort(0), cohort(1)))
    with pytest.raises(biomark.BiomarkError, match=cause):
        biomark.run(settings, "out")


@pytest.mark.parametrize("recoded", [lambda age: 12 * age, lambda age: np.where(age > 55, "old", "young")])
def test_a_clinical_field_must_be_coded_alike(recoded):
    values, samples = cohort(1)
    with pytest.raises(biomark.BiomarkError, match="'age' has .* same words or unit"):
        run(cohort(0), (values, samples.assign(age=recoded(samples["age"]))), clinical="age")


def test_swapped_roles_are_refused_and_swapped_labels_are_named():
    settings = config(cohort(0), cohort(1), labels={"column": "class", "case": "case", "control": "control"})
    settings["cohorts"][1]["labels"] = {"column": "class", "case": "CONTROL", "control": "Case"}
    with pytest.raises(biomark.BiomarkError, match="The case of b is the control of a"):
        biomark.run(settings, "out")
    result = run(cohort(0), cohort(1), cohort(2), cohort(3), cohort(4, effect=-1.5))
    assert "runs backwards in e." in result.summary["details"][0]


@pytest.mark.parametrize(("first", "columns"), [("days", ["survival_at_70"]), ("time", [])])
def test_times_are_converted_or_give_no_chances(first, columns):
    cohorts, headings = [cohort(seed) for seed in range(3)], {first: 1, "os_weeks": 7, "os_days": 1}
    settings = config(*cohorts, labels=None, permutations=0)
    for entry, (_, samples), (heading, days) in zip(settings["cohorts"], cohorts, headings.items(), strict=True):
        samples[heading] = samples["days"] / days
        entry["outcome"] = {"time": heading, "event": "died", "times": [10] if days == 7 else []}
    biomark.run(settings, "out", "rank")
    assert biomark.predict("out", cohort(5)[0]).filter(like="survival").columns.tolist() == columns


def test_a_number_is_said_to_be_predicted_only_about_its_mean():
    result, (values, samples) = run(cohort(0), cohort(1), labels=None, outcome="days"), cohort(5)
    validated = biomark.validate("out", {"data": {"source": values, "samples": samples}, "outcome": "days"})
    assert all("departures from" in each.summary["explanation"] for each in (result, validated))
    assert "centre on the training mean" in said(validated)


def test_two_accessions_from_init_to_report_and_a_third_added(geo):
    for number in (1, 2, 3):
        values, samples = cohort(number)
        values = pd.concat([values, values[:20] * 0 + np.random.default_rng(0).normal(2, 0.3, (20, 30))])
        probes = [f"{number}_{at}" for at in range(320)]
        series = series_matrix(values.set_axis(probes), samples[["class"]], f"GPL{number}")
        geo.files[f"/series/GSEnnn/GSE{number}/matrix/GSE{number}_series_matrix.txt.gz"] = series
        table = platform_annotation(probes, values.index.tolist())
        geo.files[f"/platforms/GPLnnn/GPL{number}/annot/GPL{number}.annot.gz"] = table
    cli("init", "GSE1", "GSE2")
    assert "Signal" in cli("run", "--config", "cohorts.yaml").stdout
    first = Path("results/cohorts/cohorts/gse1/expression.parquet")
    written = first.stat().st_mtime_ns
    with open("cohorts.yaml", "a") as file:
        file.write("  - {name: third, data: {source: GSE3}, labels: class}\n")
    result = biomark.run("cohorts.yaml")
    assert len(result.summary["cohorts"]) == 3 and first.stat().st_mtime_ns == written
    assert set(result.table("biomarkers")["probe"][:10]) == set(GENES[:10])


def test_effects_match_metafor():
    def reference(name):
        return pd.read_csv(shared(f"reference/meta/{name}.tsv"), sep="\t", index_col=0)

    values, samples = reference("input_expression"), reference("input_samples")
    entries = [
        {"name": name, "data": {"source": values[own.index], "samples": own}} for name, own in samples.groupby("cohort")
    ]
    result = biomark.run({"cohorts": entries, "labels": "class", "permutations": 0, "groups": "none"}, "out", "rank")
    each, theirs = (
        result.table("cohort_effects").set_index(["probe", "cohort"]),
        reference("hedges_g").rename(index=str.upper),
    )
    theirs = theirs.set_index("cohort", append=True)
    np.testing.assert_allclose(each.loc[theirs.index, ["effect", "variance"]], theirs[["g", "variance"]], atol=1e-6)
    theirs = reference("dersimonian_laird").rename(index=str.upper)
    ours = result.table("effects").set_index("probe").loc[theirs.index]
    np.testing.assert_allclose(
        ours[["effect", "low", "high", "p_value", "tau2", "q", "q_p_value", "i2"]],
        theirs[["estimate", "lower95", "upper95", "p", "tau2", "Q", "Q_p", "I2"]],
        atol=1e-6,
    )


@pytest.mark.parametrize(
    ("name", "least", "failing"), [("bladder", 0.93, []), ("prostate", 0.79, ["nanni", "wallace"])]
)
def test_real_cohorts(name, least, failing):
    entries = [
        {"name": own.name, "data": {"source": own / "expression.tsv.gz", "samples": own / "samples.tsv"}}
        for own in sorted(shared(f"data/cohorts/{name}").iterdir())
    ]
    summary = biomark.run({"cohorts": entries, "labels": "class", "permutations": 39}, "out", "rank").summary
    assert summary["estimate"]["auc"]["value"] >= least and all(name in summary["conclusion"] for name in failing)
    assert [each["name"] for each in summary["cohorts"] if each["transfer"] == "fails"] == failing
