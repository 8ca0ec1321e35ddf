"""The steps and outcomes that a config or a stored model can name.

Entries are import paths, so that a config is checked without loading a numerical library. Stored models hold these
names, so a name never changes.
"""

from pkgutil import resolve_name
from typing import Any

SELECTORS = {
    "frft_entropy": "biomark.steps.select.frft_entropy:FrftEntropy",
    "moderated_t": "biomark.steps.select.moderated_t:ModeratedT",
}

CLASSIFIERS = {
    "linear_svm": "biomark.steps.learn.linear:LinearSvm",
    "nu_svm": "biomark.steps.learn.nu_svm:NuSvm",
    "knn": "biomark.steps.learn.knn:NearestNeighbours",
    "random_forest": "biomark.steps.learn.forest:RandomForest",
    "naive_bayes": "biomark.steps.learn.naive_bayes:NaiveBayes",
    "logistic": "biomark.steps.learn.linear:RidgeLogistic",
}

OTHER_STEPS = {
    "level": "biomark.steps.normalise.level:Level",
    "log_cpm": "biomark.steps.normalise.libraries:LogCpm",
    "weighted_ridge": "biomark.steps.learn.ridge:WeightedRidge",
    "named_panel": "biomark.steps.learn.ridge:NamedPanel",
    "calibrate": "biomark.steps.calibrate.decision:Calibrate",
    "prognosis": "biomark.steps.calibrate.prognosis:Prognosis",
    "clinical": "biomark.steps.learn.clinical:Clinical",
    "standardise": "biomark.steps.normalise.scaling:Standardise",
    "renormalise": "biomark.steps.normalise.runs:Renormalise",
    "filters": "biomark.steps.select.filters:Filters",
    "tree": "biomark.steps.learn.tree:Tree",
    "marker": "biomark.steps.learn.markers:Marker",
}

OUTCOMES = {
    "classes": "biomark.outcomes.classes:Classes",
    "targets": "biomark.outcomes.targets:Targets",
    "survival": "biomark.outcomes.survival:Survival",
    "continuous": "biomark.outcomes.continuous:Continuous",
}

PAPER_ORDERS = tuple(round(0.05 * step, 2) for step in range(21))
PAPER_CLASSIFIERS = ("linear_svm", "nu_svm", "knn", "random_forest", "naive_bayes")
PANEL_SIZES = (5, 10, 20, 50, 100, 300)


def _entries() -> dict[str, str]:
    return SELECTORS | CLASSIFIERS | OTHER_STEPS | OUTCOMES


def find(name: str) -> Any:
    return resolve_name(_entries()[name])


def name_of(instance: object) -> str:
    names = {path: name for name, path in _entries().items()}
    return names[f"{type(instance).__module__}:{type(instance).__name__}"]
