import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import run_study, simulate

import biomark
from biomark import FixedSignature, FrftEntropySelector, ModeratedTSelector, PredictiveClusteringTree, SignatureSearch

SEARCH = {"orders": (0.5,), "top": 5, "sizes": (), "classifiers": ("logistic",), "folds": 3}


@parametrize_with_checks(
    [
        FixedSignature(folds=3),
        FrftEntropySelector(top=2),
        ModeratedTSelector(top=2),
        SignatureSearch(**SEARCH),
        PredictiveClusteringTree(),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "steps", [(ModeratedTSelector(10), StandardScaler(), LogisticRegression()), (SignatureSearch(**SEARCH),)]
)
def test_in_a_pipeline(steps):
    matrix, samples = simulate(effect=2)
    assert cross_val_score(make_pipeline(FunctionTransformer(np.log2), *steps), matrix.T, samples["class"]).mean() > 0.9


def test_the_fixed_estimator_and_the_pipeline_agree():
    matrix, samples = simulate(effect=1.5)
    result, log2 = run_study("a", np.log2(matrix), samples, small=False, headline="fixed"), np.log2(matrix.T)
    for size, compact in ((None, False), (10, True)):
        fixed = FixedSignature(size).fit(log2, samples["class"] == "case")
        expected = (result.summary["compact"] if compact else result.summary)["estimate"]["auc"]
        assert fixed.estimate_["auc"] == pytest.approx(expected)
        calls = biomark.predict(result.folder, "a/expression.tsv", compact=compact)
        np.testing.assert_allclose(fixed.predict_proba(log2)[:, 1], calls["probability"], atol=1e-4)


def test_the_estimator_and_the_pipeline_agree():
    matrix, samples = simulate(effect=0.8)
    summary = run_study("a", np.log2(matrix), samples).summary
    search = SignatureSearch(orders=(0.05, 0.5), top=20, sizes=(5,), classifiers=("logistic", "naive_bayes"), folds=5)
    search.fit(np.log2(matrix.T), samples["class"] == "case")
    assert vars(search.winner_) == summary["winner"]
    assert search.estimate_["auc"] == pytest.approx(summary["estimate"]["auc"])
