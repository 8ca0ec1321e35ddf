import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from support import sequenced, shared

import biomark
from biomark.methods import counts as edger
from biomark.methods.moderated import moderated_fit


def reference(name):
    return pd.read_csv(shared(f"reference/counts/{name}.tsv"), sep="\t", index_col=0)


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9)


def test_filter_factors_and_values_match_edger():
    counts, group = reference("counts").T.to_numpy(float), reference("samples")["status"].value_counts().min()
    for size, column in ((len(counts), "keep_no_group"), (group, "keep_by_group")):
        kept, sizes = edger.cohort_sizes(counts, size)
        assert kept.tolist() == reference("filter")[column].tolist()
    own, factors = counts[:, kept], reference("tmm")
    close(sizes / own.sum(axis=1), factors["norm_factor"])
    assert factors["is_reference"].iloc[edger.typical_sample(own)]
    tmm, _ = edger.Tmm.learn(own, own[edger.typical_sample(own)].copy())
    close(edger.log_cpm(own, sizes, sizes.mean()), reference("log_cpm").T)
    new = reference("new_counts").T.to_numpy(float)[:, kept]
    close(tmm.sizes(new) / new.sum(axis=1), reference("new_tmm")["norm_factor"])
    close(edger.log_cpm(new, tmm.sizes(new), sizes.mean()), reference("new_log_cpm").T)


def test_a_run_gives_limma_trend():
    data = {"source": shared("reference/counts/counts.tsv"), "samples": shared("reference/counts/samples.tsv")}
    result = biomark.run({"data": data, "labels": "status", "headline": "fixed", "groups": "none"}, "out", "rank")
    theirs = reference("limma_trend")
    ours = result.table("effects").set_index("probe").dropna(subset="effect").loc[theirs.index]
    close(ours[["log2_fold_change", "p_value", "p_adjusted"]], theirs[["logFC", "p", "p_adjusted"]])


def test_the_trend_follows_a_known_curve():
    rng, means = np.random.default_rng(0), np.linspace(0, 10, 4000)
    values, contrast = rng.normal(size=(20, 4000)) * np.exp(-means / 5), np.arange(20.0)[:, None] % 2
    fit = moderated_fit([(values, np.ones(4000, bool))], contrast, np.ones((20, 1)), means)
    np.testing.assert_allclose(fit.variance_prior, np.exp(-2 * means / 5), rtol=0.08)


@given(st.integers(0, 10_000))
def test_trimming_goes_by_average_ranks(seed):
    rng = np.random.default_rng(seed)
    sample, usual = rng.poisson(3, (2, 60)).astype(float)
    both = (sample > 0) & (usual > 0)
    x, r = sample[both] / sample.sum(), usual[both] / usual.sum()
    ratio, weight, kept = np.log2(x / r), 1 / ((1 - x) / sample[both] + (1 - r) / usual[both]), True
    for values, trim in ((ratio, 0.3), (np.log2(x) + np.log2(r), 0.05)):
        cut = int(len(values) * trim)
        kept = kept & (rankdata(values) >= cut + 1) & (rankdata(values) <= len(values) - cut)
    close(edger.tmm_factors(sample[None], usual), 2 ** np.average(ratio[kept], weights=weight[kept]))


@pytest.mark.parametrize("rate", [0.3, 1, 3, 10])
def test_the_corrected_mean_does_not_depend_on_depth(rate):
    depths = np.array([1.0, 5.0])
    counts = np.random.default_rng(0).poisson(rate * depths[:, None], (2, 400_000)).astype(float)
    plain, corrected = (np.ptp(edger.log_cpm(counts.copy(), depths, 1, flag).mean(axis=1)) for flag in (False, True))
    assert corrected < min(0.01, plain / 3)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    table, samples = sequenced.counts(fold=4)
    return biomark.run(sequenced.config(table, samples), tmp_path_factory.mktemp("counts")), table


@pytest.mark.parametrize("compact", [False, True])
def test_a_sample_scores_the_same_alone_and_deeper(trained, compact):
    new, _ = sequenced.counts(fold=4, seed=1)
    together = biomark.predict(trained[0].folder, new, compact=compact)
    assert together["prediction"].tolist() == ["control", "case"] * 20
    alone = biomark.predict(trained[0].folder, new.iloc[:, [3]].rename(index="{}.7".format), compact=compact)
    assert alone["score"].item() == together["score"][3]
    np.testing.assert_allclose(
        biomark.predict(trained[0].folder, 7 * new, compact=compact)["score"], together["score"], atol=0.01
    )


def test_a_series_with_gaps_for_zeros_scores_as_with_zeros(trained):
    new = sequenced.counts(fold=4, seed=1)[0].iloc[:, 3] // 10
    assert (new == 0).any()
    pd.testing.assert_frame_equal(*(biomark.predict(trained[0].folder, own) for own in (new, new.replace(0, np.nan))))


def test_sizes_count_only_the_genes_that_pass(trained):
    summary, passing = trained[0].summary, trained[0].table("effects")["p_value"].count()
    assert summary["winner"]["top"] == summary["tested"] == passing < summary["probes"]


def test_validation_says_that_swapped_roles_invert_it(trained):
    swapped = {"column": "class", "case": "control", "control": "case"}
    result = biomark.validate(trained[0].folder, sequenced.config(*sequenced.counts(fold=4, seed=1), labels=swapped))
    assert result.summary["estimate"]["auc"]["value"] < 0.05 and "is inverted" in " ".join(result.summary["warnings"])


def test_a_model_holds_no_samples_counts(trained):
    model = json.loads((trained[0].folder / "model.json").read_text())
    profile, gauges = (np.array(model["steps"][0][key]) for key in ("profile", "gauges"))
    ratios = trained[1].to_numpy()[gauges] / profile[:, None]
    assert (ratios.std(axis=0) / ratios.mean(axis=0)).min() > 0.2


def test_the_panel_works_by_hand_from_its_own_genes(trained):
    panel, formula = trained[0].table("compact").set_index("probe"), trained[0].summary["compact"]["formula"]
    assay = sequenced.counts(fold=4, seed=2)[0].loc[panel.index]
    (a, b), level = formula["from_counts"], np.exp(np.log(assay.loc[formula["reference_genes"]] + 0.5).mean())
    margins = panel["weight"] @ np.log2(a * assay / level + b) + formula["intercepts"]["case"]
    close(biomark.predict(trained[0].folder, assay, compact=True)["score"], 1 / (1 + np.exp(-margins)))
    with pytest.raises(biomark.BiomarkError, match="lacks"):
        biomark.predict(trained[0].folder, assay.drop(formula["reference_genes"]), compact=True)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table / table.sum() * 1e6,
        lambda table: np.log2(table + 1.5),
        lambda table: np.log2(table // 40 + 1),
    ],
)
def test_a_model_of_counts_refuses_other_values(trained, change):
    new = change(sequenced.counts(fold=4, seed=1)[0])
    with pytest.raises(biomark.BiomarkError, match="raw counts"):
        biomark.predict(trained[0].folder, new)
    assert biomark.predict(trained[0].folder, new, standardise=True)["prediction"].tolist() == ["control", "case"] * 20


def test_validation_knows_the_training_samples(trained):
    fresh = biomark.validate(trained[0].folder, sequenced.config(*sequenced.counts(fold=4, seed=3)))
    again = biomark.validate(trained[0].folder, sequenced.config(*sequenced.counts(fold=4)))
    assert (fresh.summary["verdict"], again.summary["verdict"]) == ("signal", "not assessed")


def test_a_failed_library_is_named_and_left_out(trained):
    table, samples = sequenced.counts(fold=4)
    table["S-05"], table["S-06"] = 0, table["S-06"] // 1000
    summary = biomark.run(sequenced.config(table, samples), "out", "rank").summary
    assert summary["samples"] == 38 and "S-05 (0), S-06" in " ".join(summary["warnings"])
    assert biomark.predict(trained[0].folder, table)["score"].isna().tolist() == [at in (5, 6) for at in range(40)]


@pytest.mark.parametrize(
    "analysis", [{}, {"headline": "search", "selection": {"orders": [0.5]}}, {"analysis": "trees"}]
)
@pytest.mark.parametrize(("fold", "found"), [(1, False), (4, True)])
def test_depth_is_no_signal_and_hides_none(analysis, fold, found):
    config = sequenced.config(*sequenced.counts(genes=1500, fold=fold, thinned=0.2)) | analysis
    if "analysis" in config:
        del config["headline"]
    result = biomark.run(config, "out", "rank")
    assert (result.summary["verdict"] == "signal") == found and "depth follows" in " ".join(result.summary["warnings"])
    if not analysis:
        supported = result.table("effects").query("supported").index
        assert len(set(supported) ^ set(range(10 * found))) <= 2


@pytest.mark.parametrize(
    "settings",
    [{"outcome": "dose"}, {"outcome": {"time": "dose", "event": "died"}}, {"variables": ["ENSG00000000001.4"]}],
)
def test_other_outcomes_and_a_named_panel(settings):
    table, samples = sequenced.counts(n=60, fold=4)
    samples = samples.assign(dose=20 - 10 * (samples["class"] == "case") + np.arange(60) % 7, died=1)
    result = biomark.run(sequenced.config(table, samples, labels=None if "outcome" in settings else "class") | settings)
    assert result.summary["verdict"] == "signal" and biomark.predict(result.folder, table).notna().all(axis=None)


def real(name, column, **settings):
    data = {"source": shared(f"data/counts/{name}/counts.tsv.gz"), "samples": shared(f"data/counts/{name}/samples.tsv")}
    return biomark.run({"data": data, "labels": column, "headline": "fixed", **settings}, name, "rank").summary


def test_platelets():
    summary = real("platelets", "status", batch="none", permutations=0)
    assert summary["estimate"]["auc"]["value"] >= 0.97 and summary["subjects"] == 285
    said = " ".join(real("platelets", "status", permutations=0)["warnings"])
    assert "No healthy sample is in batches Batch01, Batch05, Batch06" in said


def test_nivolumab_and_cervical():
    summary = real("nivolumab", "response")
    assert (summary["subjects"], summary["verdict"]) == (61, "no evidence")
    assert real("cervical", "status")["paired"]
