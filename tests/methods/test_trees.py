import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import REFERENCE, dataset, shared

from biomark import PredictiveClusteringTree
from biomark.methods.trees.itemsets import rank_stubs
from biomark.methods.trees.nodes import renamed
from biomark.methods.trees.renormalisation import RIBOSOMAL, renormalise
from biomark.steps.select.filters import Filters

EXPECTED = json.loads((REFERENCE / "trees/expected.json").read_text())
HEURISTICS = {"VarianceReduction": "variance", "Gain": "gain", "ReducedError": "error"}


def cases(kind):
    return [
        pytest.param(name, case, id=f"{name}-{at}") for name in EXPECTED for at, case in enumerate(EXPECTED[name][kind])
    ]


def fit(path, **settings):
    table = pd.read_csv(path)
    return PredictiveClusteringTree(**settings).fit(table.iloc[:, :-2], table.iloc[:, -2:])


def assert_same(ours, theirs):
    if "prediction" in theirs:
        assert (ours["prediction"], ours["n"]) == (pytest.approx(theirs["prediction"], abs=1e-5), theirs["n"])
        return
    assert (ours["attribute"], ours["threshold"]) == (theirs["attribute"], pytest.approx(theirs["threshold"]))
    assert_same(ours["yes"], theirs["yes"])
    assert_same(ours["no"], theirs["no"])


@pytest.mark.parametrize(("name", "case"), cases("greedy"))
def test_greedy_trees_equal_clus(name, case):
    tree = fit(
        REFERENCE / "trees" / name,
        heuristic=HEURISTICS[case["heuristic"]],
        min_leaf=case["min_leaf"],
        f_test=case["ftest"],
    )
    assert_same(renamed(tree.tree_, tree.feature_names_in_), case["tree"])


@pytest.mark.parametrize(("name", "case"), cases("beam"))
def test_beams_match_clus(name, case):
    settings = {"width": case["width"], "max_nodes": case["max_size_nodes"], "size_penalty": case["size_penalty"]}
    tree = fit(REFERENCE / "trees" / name, search="beam", heuristic=HEURISTICS[case["heuristic"]], **settings)
    ours, theirs = (np.unique(np.round(scores, 7))[::-1][:3] for scores in (tree.beam_scores_, case["scores"]))
    assert tree.beam_scores_[0] == pytest.approx(case["best_score"], abs=1e-8)
    assert ours[: len(theirs)] == pytest.approx(theirs, abs=2e-7)


def test_wide_beam_finds_the_best_score_of_clus():
    tree = fit(shared("reference/trees/hd100x5000.csv.gz"), search="beam", width=200)
    assert tree.beam_scores_[0] == pytest.approx(-0.38442101, abs=1e-8)


def test_mixed_targets():
    X = np.arange(12.0)[:, None]
    y = pd.DataFrame({"kind": ["a"] * 6 + ["b"] * 6, "size": [1.0] * 6 + [5.0] * 6})
    assert PredictiveClusteringTree().fit(X, y).predict([[0], [11]]).tolist() == [["a", 1.0], ["b", 5.0]]


def test_ribosomal_symbols():
    symbols = ["RPL13A", "RPS4Y1", "RPLP0", "RPSA", "RPS6", "RPS6KA1", "MRPL12", "RPL23AP7", "RPS2P5", "RPS19BP1"]
    assert list(filter(RIBOSOMAL.fullmatch, symbols)) == symbols[:5]


def test_renormalisation_by_hand():
    runs, base = np.repeat([0, 1, 2], 2), np.array([100.0, 200, 400, 800])
    reference = base * np.array([1, 1.1, 2])[runs, None]
    reference[runs == 2, 3] *= 10
    fitted = renormalise(reference, runs, 3, 0.2)
    assert fitted.deviation[0, 1] == fitted.deviation[1, 0] == pytest.approx(1 - 1 / 1.1)
    assert (fitted.pools.tolist(), fitted.stable.tolist()) == ([0, 0, 1], [True, True, True, False])
    assert fitted.factors == pytest.approx([210, 210, 400])


def test_filters_match_scipy():
    rng = np.random.default_rng(0)
    raw, y, runs, rows = rng.lognormal(4, 1, (21, 3000)), np.arange(21) % 2, np.arange(21) % 3, np.arange(20)
    factors = np.array([1, 1.5, 2])[runs]
    data = dataset(raw, y, batch=runs)
    data = replace(data, values=data.values.changed(np.divide, factors)).take(rows)
    passes, _, _ = Filters(background=100, p_value=0.05, fold_down=0.6, fold_up=1.8).test(data)
    case, control = ((raw / factors[:, None])[rows][y[rows] == code] for code in (1, 0))
    above = np.all([raw[rows][runs[rows] == run].max(axis=0) > 100 for run in range(3)], axis=0)
    tested, ratio = above & (stats.ttest_ind(case, control).pvalue < 0.05), case.mean(axis=0) / control.mean(axis=0)
    np.testing.assert_array_equal(passes, [above, tested, tested & ((ratio < 0.6) | (ratio > 1.8))])


def test_stubs_rank_by_within_variance_and_complements_tie():
    old, male = np.arange(20) < 8, np.arange(20) % 2 == 0
    expression = np.random.default_rng(0).normal(size=(20, 6)) + 3 * old[:, None]
    items = {("age", "> 40"): old, ("age", "<= 40"): ~old, ("sex", "= M"): male, ("sex", "= F"): ~male}
    best, z = rank_stubs(items, expression)[0], stats.zscore(expression)
    assert best.sides == [[(("age", "> 40"),)], [(("age", "<= 40"),)]]
    assert best.variance == pytest.approx(0.4 * z[old].var(axis=0).mean() + 0.6 * z[~old].var(axis=0).mean())
