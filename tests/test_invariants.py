"""What must hold for every procedure and step, including those that are added later.

Real runs are watched from inside the one cross-validation, so that work done outside the folds is caught too.
"""

import numpy as np
import pandas as pd
import pytest
from support import studies

import biomark
from biomark import registry
from biomark.engine.formats import plain
from biomark.evaluation import cross_validate
from biomark.evaluation.splits import Split
from biomark.outcomes.base import Outcome
from biomark.steps.model import Model
from biomark.study.dataset import Dataset

EVERYTHING = {
    "signature": {"classifiers": list(registry.CLASSIFIERS), "headline": "auto"},
    "named": {"variables": ["G3", "p027"]},
    "survival": studies.NO_CLASSES | {"outcome": {"time": "months", "event": "died"}, "clinical": ["age", "ward"]},
    "continuous": studies.NO_CLASSES | {"outcome": "months"},
    "counts": {"headline": "auto"},
    "trees": {},
    "panel": {},
}


class Watcher:
    """Collects each fold's held-out rows, and what was learned without them."""

    def __init__(self, monkeypatch):
        self.folds, self.steps, self.permuted = [], set(), []
        training, score_all, permute = Split.training, cross_validate.score_all, Outcome.permutations

        def watch_training(split, data, folds):
            self.held, self.outcome = folds[split.repeat] == split.fold, data.outcome
            return training(split, data, folds)

        def watch_scoring(models, samples):
            assert not isinstance(samples, Dataset), "held-out samples carry no outcome"
            self.steps |= {type(step) for model in models for step in model.procedure}
            self.folds.append((self.held, [plain(model.steps) for model in models]))
            return score_all(models, samples)

        def watch_permuting(*arguments):
            for rows in permute(*arguments):
                self.permuted.append(arguments[0].take(rows))
                yield rows

        monkeypatch.setattr(Split, "training", watch_training)
        monkeypatch.setattr(cross_validate, "score_all", watch_scoring)
        monkeypatch.setattr(Outcome, "permutations", watch_permuting)


def watch(analysis, matrix, samples, folder, until="evaluate", **settings):
    if analysis == "counts":
        matrix = (matrix / 4).round()
    config = (
        studies.write(analysis if analysis in studies.ANALYSES else "signature", matrix, samples, folder)
        | EVERYTHING[analysis]
        | settings
    )
    if analysis == "counts":
        config["data"]["scale"] = "counts"
    with pytest.MonkeyPatch.context() as patch:
        watcher = Watcher(patch)
        watcher.result = biomark.run(config, f"{folder}/out", until, jobs=1)
    return watcher


@pytest.mark.parametrize("analysis", EVERYTHING)
@pytest.mark.parametrize("row", [3, 20])
def test_a_held_out_sample_changes_nothing_that_its_fold_learned(analysis, row):
    matrix, samples = studies.cohort()
    matrix.iloc[:, row] = matrix.iloc[:, row].fillna(100)
    before = watch(analysis, matrix, samples, "a")
    matrix.iloc[:, row] *= 2 ** np.random.default_rng(row).normal(1, 2, len(matrix))
    after = watch(analysis, matrix, samples, "b")
    position = before.result.table("predictions")["sample"].drop_duplicates().tolist().index(samples.index[row])
    pairs = [(held[position], old == new) for (held, old), (_, new) in zip(before.folds, after.folds, strict=True)]
    assert all(same for held, same in pairs if held) and any(held for held, _ in pairs)
    assert not all(same for held, same in pairs if not held)


@pytest.mark.parametrize("analysis", EVERYTHING)
def test_a_held_out_outcome_changes_nothing_that_its_fold_learned(analysis, monkeypatch):
    """The folds are stratified by outcome, so it is changed once they are planned."""
    before, score_split = watch(analysis, *studies.cohort(), "a"), cross_validate.score_fold

    def with_other_outcomes(data, item):
        folds, split = item.folds, item.split
        rows = np.where(folds[split.repeat] == split.fold, 0, np.arange(len(data)))
        return score_split(Dataset(**vars(data) | {"outcome": data.outcome.take(rows)}), item)

    monkeypatch.setattr(cross_validate, "score_fold", with_other_outcomes)
    after = watch(analysis, *studies.cohort(), "b")
    assert [learned for _, learned in before.folds] == [learned for _, learned in after.folds]


@pytest.mark.parametrize("analysis", EVERYTHING)
def test_no_subject_is_ever_split(analysis):
    matrix, samples = studies.cohort()
    watcher = watch(analysis, matrix.fillna(100), samples, "a", "rank", permutations=3)
    patients, batch = samples["patient"].to_numpy(), samples["batch"].to_numpy()
    assert len(watcher.folds) > 2 and len(watcher.permuted) >= 3
    for held, _ in watcher.folds:
        assert not set(patients[held]) & set(patients[~held])
    for outcome in watcher.permuted:
        assert (pd.Series(outcome.levels).groupby(patients).nunique() == 1).all()
        assert pd.crosstab(outcome.strata, batch).equals(pd.crosstab(watcher.outcome.strata, batch))


def test_every_registered_step_is_watched():
    watched = set().union(*(watch(name, *studies.cohort(), name, "evaluate").steps for name in EVERYTHING))
    watched |= set(map(registry.find, ("calibrate", "prognosis")))  # fitted on out-of-fold scores, they score no fold
    names = [*registry.SELECTORS, *registry.CLASSIFIERS, *registry.OTHER_STEPS]
    assert {registry.find(name) for name in names} <= watched


@pytest.mark.parametrize("analysis", studies.ANALYSES)
def test_predict_gives_what_the_fitted_steps_give(analysis, monkeypatch):
    matrix, samples = studies.cohort()
    config, models = studies.write(analysis, matrix, samples), []
    narrowed = Model.narrowed
    monkeypatch.setattr(Model, "narrowed", lambda model: models.append(model) or narrowed(model))
    watcher = Watcher(monkeypatch)
    training = Split.training
    monkeypatch.setattr(Split, "training", lambda *given: setattr(watcher, "data", given[1]) or training(*given))
    folder = biomark.run(config, "out", "rank", jobs=1).folder
    data = config["data"]
    calls = biomark.predict(folder, data["source"], samples=data.get("samples"), batch="batch").dropna(subset="score")
    np.testing.assert_allclose(calls["score"], models[0].scores(watcher.data.unlabelled())[:, 1], atol=1e-9)
