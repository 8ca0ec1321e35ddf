"""The permutation test, against counts that can be made by hand."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import dataset

from biomark.evaluation.cross_validate import cross_validate, in_turn
from biomark.evaluation.permutation import permutation_test, primary_measure
from biomark.evaluation.splits import plan_folds
from biomark.steps.learn.ridge import WeightedRidge

RIDGE = [(WeightedRidge(None),)]


def cohort(size, effect, **design):
    y = np.arange(size) % 2
    return dataset(np.random.default_rng(size).normal(size=(size, 20)) + effect * y[:, None], y, **design)


def permuted(data, most=199, together=200, **options):
    return permutation_test(RIDGE, data, plan_folds(data, 5), most, in_turn, together=together, **options)


def test_a_perfect_model_beats_every_permutation_but_counts_itself():
    test = permuted(cohort(60, 3), 99)
    assert (test.observed, test.p, test.run) == (1, 0.01, 99) and np.mean(test.auc) == pytest.approx(0.5, abs=0.04)


def test_the_observed_figure_is_the_cross_validated_one():
    data = cohort(60, 0.3)
    scores = cross_validate(RIDGE, data, plan_folds(data, 5))[0, 0, :, 1]
    assert permuted(data, 9).observed == pytest.approx(roc_auc_score(data.outcome.codes, scores))


def test_ties_count_against_the_model():
    assert permuted(cohort(60, 3), 39, statistic=lambda data, scores: 0.7).p == 1


def test_p_is_never_below_what_the_design_allows():
    draws = iter([1.0, *[0.0] * 199])
    assert permuted(cohort(6, 3), statistic=lambda data, scores: next(draws)).p == pytest.approx(1 / 10)


@pytest.mark.parametrize(("as_good", "run"), [(2, 199), (40, 19)])
def test_it_stops_only_when_a_signal_is_out_of_reach(as_good, run):
    draws = iter([0.8, *[0.9] * as_good, *[0.5] * 199])
    assert permuted(cohort(60, 0), together=20, statistic=lambda data, scores: next(draws)).run == run


def test_each_permutation_is_judged_by_its_own_labels_within_fold_and_batch():
    data, seen = cohort(120, 0, batch=np.arange(120) // 60), []
    permuted(data, 5, statistic=lambda own, scores: seen.append(own.outcome.codes) or primary_measure(own, scores))
    counts = [pd.crosstab([plan_folds(data, 5)[0], data.batch], codes) for codes in seen]
    assert len({codes.tobytes() for codes in seen}) == 6 and all(own.equals(counts[0]) for own in counts)
