from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from support import dataset

from biomark.evaluation.estimate import bootstrap
from biomark.evaluation.splits import plan_folds, splits_of
from biomark.methods.arrays import membership
from biomark.methods.duplicates import duplicate_pairs


def design(y, **given):
    return dataset(np.zeros((len(y), 1)), y, **given)


@given(st.integers(0, 9999), st.integers(2, 4), st.integers(2, 10))
def test_subjects_stay_together_and_no_fold_lacks_a_class(seed, classes, asked):
    rng = np.random.default_rng(seed)
    y, subjects = rng.permutation(30) % classes, np.unique(rng.integers(14, size=30), return_inverse=True)[1]
    assume(membership(subjects, y).sum(axis=0).min() >= 3)
    data = design(y, subject=subjects, batch=rng.integers(2, size=30), seed=seed)
    (folds,) = plan_folds(data, asked)
    assert (pd.Series(folds).groupby(subjects).nunique() == 1).all()
    assert all(len(set(y[folds != fold])) == classes for fold in set(folds))
    assert (pd.DataFrame(bootstrap(data)[:, :6]).groupby(subjects).nunique() == 1).all(axis=None)


def test_folds_are_stratified():
    y = np.repeat([0, 1], [64, 82])
    counts = pd.crosstab(plan_folds(design(y), 10)[0], y)
    assert (counts.max() - counts.min()).tolist() == [1, 1]


def test_folds_share_out_each_batch_and_differ_between_repeats():
    y, batch = np.arange(100) % 2, np.arange(100) // 20
    first, second = plan_folds(design(y, batch=batch), 10, repeats=2)
    assert (pd.crosstab([y, batch], first) == 1).all(axis=None) and (first != second).mean() > 0.5


def test_each_fold_draws_its_own_random_numbers():
    data = design(np.arange(40) % 2)
    folds = plan_folds(data, 5, repeats=2)
    assert len({split.training(data, folds).seed for split in splits_of(folds)}) == 10


@given(st.integers(0, 999))
def test_permutation_keeps_subjects_batches_and_pairs(seed):
    rng, subjects = np.random.default_rng(seed), np.arange(48) // 2
    y, batch = np.where(subjects < 16, subjects % 3 == 0, np.arange(48) % 2), subjects % 2
    permuted = y[next(design(y).outcome.permutations(subjects, batch, rng))]
    assert pd.crosstab(batch, permuted).equals(pd.crosstab(batch, y))
    assert pd.Series(permuted).groupby(subjects).nunique().tolist() == [1] * 16 + [2] * 8


@pytest.mark.parametrize(
    ("y", "subjects", "distinct"),
    [([0, 0, 1, 1, 1], range(5), 10), ([0, 0, 0, 1, 1, 1], range(6), 20), ([0, 1] * 4, [0, 0, 1, 1, 2, 2, 3, 3], 16)],
)
def test_arrangements_are_counted_and_drawn_evenly(y, subjects, distinct):
    y, subjects = np.array(y), np.array(subjects)
    outcome = design(y).outcome
    drawn = Counter(
        y[rows].tobytes() for rows in islice(outcome.permutations(subjects, 0 * y, np.random.default_rng(0)), 4000)
    )
    mirrored = 2 if 2 * y.sum() == len(y) else 1
    assert len(drawn) == distinct == round(mirrored * np.exp(outcome.log_arrangements(subjects, 0 * y)))
    assert stats.chisquare(list(drawn.values())).pvalue > 0.001


def test_duplicates_are_found_but_clusters_are_not():
    rng = np.random.default_rng(0)
    log2 = rng.normal(size=(30, 400)) + 10 * rng.normal(size=(2, 400))[np.arange(30) % 2]
    log2[7] = log2[3] + 0.5 + rng.normal(0, 0.05, 400)
    assert duplicate_pairs(log2).tolist() == [[3, 7]]
