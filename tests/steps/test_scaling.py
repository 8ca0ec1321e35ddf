"""Scaling, and the rows that it is handed."""

import numpy as np
import pandas as pd
from support import dataset

from biomark.steps.normalise.scaling import Standardise
from biomark.study.dataset import make_samples
from biomark.study.values import Values

BATCH = np.arange(30) % 3
VALUES = np.random.default_rng(0).normal(size=(30, 4)) + 5 * BATCH[:, None]


def test_only_a_training_batch_is_centred():
    scaling = Standardise().fit(dataset(VALUES, np.arange(30) % 2, batch=BATCH))
    centred = VALUES - pd.DataFrame(VALUES).groupby(BATCH).transform("mean").to_numpy()
    np.testing.assert_allclose(scaling.z_scores(make_samples(Values(VALUES), BATCH)), centred / centred.std(axis=0))
    for unseen in (-1, 3):
        found = scaling.z_scores(make_samples(Values(VALUES), np.full(30, unseen)))
        np.testing.assert_allclose(found, (VALUES - VALUES.mean(axis=0)) / centred.std(axis=0))


def test_rows_keep_what_belongs_to_them_in_any_order():
    y, subject, rows = np.arange(30) % 2, np.arange(30) // 2, np.random.default_rng(0).permutation(30)[:20]
    taken = dataset(VALUES, y, batch=BATCH, subject=subject).take(rows)
    found = np.column_stack([taken.values.read(), taken.outcome.codes, taken.batch, taken.subject])
    np.testing.assert_array_equal(found, np.column_stack([VALUES, y, BATCH, subject])[rows])
