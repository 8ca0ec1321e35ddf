import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import recall_score, roc_auc_score
from statsmodels.stats.proportion import proportion_confint
from support import ROOT, dataset

from biomark.evaluation.estimate import Interval, estimates, measure
from biomark.evaluation.permutation import Permutations
from biomark.evaluation.search import Candidate, Correction
from biomark.evaluation.verdict import verdict
from biomark.methods.intervals import newcombe, wilson
from biomark.methods.promethee import net_flows, rank_classifiers


def plain(y, **design):
    return dataset(np.zeros((len(y), 1)), y, **design)


def two_columns(score):
    return np.stack([1 - score, score], axis=-1)


@given(st.integers(0, 999), st.sampled_from([12, 60, 600]))
def test_weighted_measures_match_scikit_learn(seed, n):
    rng = np.random.default_rng(seed)
    y, score, weights = np.arange(n) % 2, rng.random(n).round(1), rng.integers(1, 4, n).astype(np.float32)
    measured = measure(plain(y), two_columns(score)[None, None], weights[:, None])
    assert measured["auc"].item() == pytest.approx(roc_auc_score(y, score, sample_weight=weights))
    assert measured["sensitivity"].item() == pytest.approx(recall_score(y, score > 0.5, sample_weight=weights))


def test_three_classes_are_macro_averaged():
    y, scores = np.arange(50) % 3, np.random.default_rng(0).dirichlet([1, 1, 1], 50)
    measured = measure(plain(y), scores[None, None])
    assert measured["auc"].item() == pytest.approx(roc_auc_score(y, scores, multi_class="ovr"))
    assert measured["balanced_accuracy"].item() == pytest.approx(
        recall_score(y, scores.argmax(axis=1), average="macro")
    )


def test_a_score_that_reads_only_the_batch_measures_chance():
    batch, y = np.repeat([0, 1], 20), np.repeat([0, 1, 0, 1], [17, 3, 3, 17])
    measured = measure(plain(y, batch=batch), two_columns(batch * 1.0)[None, None])
    assert [measured["auc"].item(), measured["balanced_accuracy"].item()] == pytest.approx([0.5, 0.5])


def test_more_samples_of_the_same_subjects_narrow_no_interval():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    # A few cases far down the ranking make the bootstrap's interval the wider one.
    score = np.where(y, np.where(np.arange(60) < 16, 0.0, 1.0), rng.uniform(0.1, 0.4, 60))
    rows = np.repeat(np.arange(60), 5)
    (single,), draws = estimates(plain(y), two_columns(score)[None, None], share=1)
    (repeated,), _ = estimates(plain(y[rows], subject=rows), two_columns(score[rows])[None, None], share=1)
    assert single["auc"].high == pytest.approx(np.quantile(draws, 0.975))
    for name, interval in single.items():
        assert vars(repeated[name]) == pytest.approx(vars(interval))


def test_repeats_are_averaged():
    y, scores = np.arange(30) % 2, np.random.default_rng(0).random((3, 1, 30))
    expected = np.mean([roc_auc_score(y, own[0]) for own in scores])
    assert measure(plain(y), two_columns(scores))["auc"].item() == pytest.approx(expected)


def test_out_of_fold_scores_count_as_a_third_of_the_subjects():
    y = np.arange(60) % 2
    (found,), _ = estimates(plain(y), two_columns(y * 1.0)[None, None])
    assert found["sensitivity"].low == pytest.approx(proportion_confint(10, 10, method="wilson")[0])


def test_score_intervals():
    assert wilson(0.8, 25) == pytest.approx(proportion_confint(20, 25, method="wilson"))
    low, high = newcombe(1.0, 6, 6)
    assert 0.6 < low < 0.8 and high == 1


@pytest.mark.parametrize(
    ("value", "low", "p", "asked", "expected"),
    [
        (0.7, 0.51, None, 0, "signal"),
        (0.7, 0.4, None, 0, "inconclusive"),
        (0.7, 0.4, 0.025, 199, "signal"),
        (0.7, 0.55, 0.03, 199, "inconclusive"),
        (0.7, 0.55, 0.05, 19, "signal"),
        (0.5, 0.3, 0.01, 199, "no evidence"),
        (0.59, 0.4, 0.3, 199, "no evidence"),
    ],
)
def test_verdict(value, low, p, asked, expected):
    test = p and Permutations(p, asked, False, value, [], 0, decisive=asked >= 39)
    assert verdict(Interval(value, low, 1), 0.5, test) == expected


def test_correction_removes_the_winners_luck():
    rng, raw, corrected = np.random.default_rng(0), [], []
    for seed in range(12):
        candidates = [Candidate("moderated_t", None, 1, str(at % 3)) for at in range(60)]
        correction = Correction(candidates, plain(np.arange(100) % 2, seed=seed), two_columns(rng.random((1, 60, 100))))
        winners = correction.winners()
        raw.append(correction.drawn["balanced_accuracy"][winners[0], 0])
        corrected.append(correction.estimate(winners)["balanced_accuracy"].value)
    assert np.mean(raw) > 0.58 and abs(np.mean(corrected) - 0.5) < 0.025


def test_net_flows_match_the_papers_table():
    for _, rows in pd.read_csv(ROOT / "paper/table3.csv").groupby("classifier"):
        flows = net_flows(rows[["sensitivity", "specificity"]].to_numpy().T)
        np.testing.assert_allclose(flows, rows["expected_net_flow"], atol=1e-9)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=2, max_size=8))
def test_closed_form_equals_pairwise_sums(pairs):
    criteria = np.array(pairs, float).T
    differences = criteria[:, :, None] - criteria[:, None, :]
    preference = (np.maximum(differences, 0) / np.maximum(differences.max(axis=(1, 2), keepdims=True), 1)).mean(axis=0)
    np.testing.assert_allclose(
        net_flows(criteria), (preference - preference.T).sum(axis=1) / (len(pairs) - 1), atol=1e-12
    )


def test_ties_go_to_auc_then_fewer_probes_then_order():
    auc, probes = np.array([[0.8], [0.9], [0.9], [0.9]]), np.array([1, 50, 5, 5])
    assert rank_classifiers(np.ones((2, 4, 1)), auc, np.arange(4), probes)[0].ravel().tolist() == [2, 3, 1, 0]
