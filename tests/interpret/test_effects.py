import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import REFERENCE, dataset, run_study, shared

import biomark
from biomark.interpret.effects import adjust, effects


def of(values, y, **design):
    data = dataset(values, np.asarray(y), **design)
    return effects(data, True)


def test_a_runs_effects_match_limma():
    def read(name):
        return pd.read_csv(REFERENCE / f"limma/{name}.tsv", sep="\t", index_col=0)

    samples, expected = read("samples"), read("limma_group_batch")
    samples["class"] = np.where(samples["group"] == "control", "control", "case")
    result = run_study("a", read("expression"), samples, headline="fixed", permutations=0, batch="batch", groups="none")
    ours = result.table("effects").set_index("probe").loc[expected.index]
    np.testing.assert_allclose(ours[["effect", "p_value"]], expected[["logFC", "p"]], rtol=1e-6)
    np.testing.assert_allclose(ours["p_adjusted"], stats.false_discovery_control(expected["p"]), rtol=1e-6)


def test_one_probe_with_gaps_gives_students_t_and_its_interval():
    values, y = np.random.default_rng(0).normal(size=30), np.arange(30) % 2
    values[[0, 1, 3, 5]] = np.nan
    expected, row = stats.ttest_ind(values[y == 1], values[y == 0], nan_policy="omit"), of(values[:, None], y).iloc[0]
    assert (row["p_value"], row["low"], row["high"]) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )


def test_pairs_give_the_paired_t():
    rng = np.random.default_rng(0)
    control = rng.normal(0, 5, 12)
    case = control + rng.normal(1, 1, 12)
    row = of(np.append(case, control)[:, None], [1] * 12 + [0] * 12, subject=np.arange(24) % 12).iloc[0]
    assert (row["effect"], row["p_value"]) == pytest.approx(
        ((case - control).mean(), stats.ttest_rel(case, control).pvalue)
    )


def test_a_subject_counts_once_even_across_batches():
    rng, y, rows = np.random.default_rng(0), np.arange(20) % 2, np.repeat(np.arange(20), 2)
    values = rng.normal(size=(20, 50))
    twice = of(values[rows] + 3 * (np.arange(40) % 2)[:, None], y[rows], subject=rows, batch=np.arange(40) % 2)
    pd.testing.assert_frame_equal(twice, of(values, y))


def test_adjustment_passes_over_untested_probes():
    p = np.random.default_rng(0).random(50) ** 3
    np.testing.assert_allclose(adjust(np.append(np.nan, p)), [np.nan, *stats.false_discovery_control(p)])


def test_real_repeated_donors_are_not_pseudo_replicates():
    config = {"data": {"source": shared("data/geo/GSE28521_series_matrix.txt.gz")}, "labels": "disease status"}
    result = biomark.run(config | {"headline": "fixed", "permutations": 0}, until="rank", offline=True)
    folds, values = result.table("folds").set_index("sample"), result.table("expression").set_index("probe")
    donors = (
        values.loc[result.table("biomarkers").query("supported")["probe"]]
        .T.groupby([folds["label"], folds["subject"]])
        .mean()
    )
    assert result.summary["subjects"] == 33
    assert (stats.ttest_ind(donors.loc["autism"], donors.loc["controls"], nan_policy="omit").pvalue < 0.005).all()
