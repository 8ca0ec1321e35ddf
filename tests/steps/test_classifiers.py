import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, NuSVC

from biomark import registry
from biomark.steps.learn.forest import RandomForest


def scores(name, X, y, test):
    return registry.find(name)().learn(X, y, 0).scores(test)


def cohort(seed, n=130, probes=60, classes=2):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % classes
    return rng.normal(size=(n, probes)) + 0.8 * y[:, None] * (np.arange(probes) < 8), y


@pytest.mark.parametrize("classes", [2, 3])
def test_forest_agrees_with_scikit_learn_as_well_as_that_does_with_itself(classes):
    gaps, apart, own = [], [], []
    for seed in range(8):
        (X, y), (test, truth) = cohort(seed, classes=classes), cohort(100 + seed, 400, classes=classes)
        ours = RandomForest(balanced=False).learn(X, y, seed).scores(test)
        theirs, again = (RandomForestClassifier(random_state=s).fit(X, y).predict_proba(test) for s in (seed, 99))
        gaps.append(roc_auc_score(truth == 0, ours[:, 0]) - roc_auc_score(truth == 0, theirs[:, 0]))
        apart.append(np.std(ours - theirs))
        own.append(np.std(again - theirs))
    assert abs(np.mean(gaps)) < 0.015
    assert np.mean(apart) < 1.07 * np.mean(own)


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("linear_svm", SVC(kernel="linear", C=1 / 60)),
        ("nu_svm", NuSVC(gamma=1 / 60)),
        ("logistic", make_pipeline(FunctionTransformer(lambda X: X / np.sqrt(60)), LogisticRegression())),
        ("knn", KNeighborsClassifier()),
        ("naive_bayes", GaussianNB()),
    ],
)
def test_makes_scikit_learns_calls(name, peer):
    (X, y), (test, _) = cohort(0), cohort(1, 400)
    assert (scores(name, X, y, test).argmax(axis=1) == peer.fit(X, y).predict(test)).mean() > 0.985


@pytest.mark.parametrize("name", registry.CLASSIFIERS)
def test_a_small_class_is_not_swamped(name):
    rng = np.random.default_rng(0)
    y, truth = np.repeat([0, 1], [150, 12]), np.arange(600) % 2
    X, test = (rng.normal(size=(len(labels), 5)) + 1.3 * labels[:, None] for labels in (y, truth))
    assert balanced_accuracy_score(truth, scores(name, X, y, test).argmax(axis=1)) > 0.75


@pytest.mark.parametrize("name", registry.CLASSIFIERS)
def test_identical_samples_give_finite_scores(name):
    X = np.zeros((8, 3))
    assert np.isfinite(scores(name, X, np.arange(8) % 2, X)).all()
