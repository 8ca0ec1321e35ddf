"""The evaluate and rank stages of the paper's protocol as printed, always beside its two controls.

Every amplitude mixes all the samples, so nothing here is held out. That is the point of the controls.
"""

import threading
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC, NuSVC

from biomark.engine.checkpoints import Arrays
from biomark.engine.stage import Artifacts, Run
from biomark.methods import roc
from biomark.methods.classifiers.forest import RandomForest
from biomark.methods.frft import amplitudes
from biomark.methods.training import Expression
from biomark.signature.biomarkers import known_overlap, ranked_probes
from biomark.signature.evaluation import candidate_table
from biomark.signature.ranking import describe, ranked_artifacts
from biomark.signature.score_table import rank_scores
from biomark.signature.search import WHOLE, Search
from biomark.signature.selection import stored_selection
from biomark.signature.study import load_study
from biomark.study.fetch import stored_remarks
from biomark.study.summary import summary

ARMS = {"published": "As published", "shuffled": "Same samples, shuffled", "noise": "Matched noise"}
MEASURES = ["sensitivity", "specificity", "accuracy", "auc"]
SURVIVAL_MARGIN = 0.1

_liblinear = threading.Lock()  # its dual solver draws from one random generator for the whole process


def _fit(name: str, X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    """scikit-learn's defaults, changed only where they would fail."""
    if name == "linear_svm":
        with _liblinear:
            return LinearSVC(random_state=seed).fit(X, y)
    models = {
        "nu_svm": NuSVC(nu=min(0.5, 1.9 * np.bincount(y).min() / len(y))),
        "knn": KNeighborsClassifier(min(5, len(y))),
        "random_forest": RandomForest(balanced=False, random_state=seed),
        "naive_bayes": GaussianNB(),
    }
    return models[name].fit(X, y)


def order_task(search: Search, item: tuple[int, np.ndarray]) -> Arrays:
    """(classifiers, measures) means over the folds, on one order's amplitudes."""
    ranker, probes = search.rankers[item[0]], item[1][item[1] >= 0]
    z, scaling = search.training(WHOLE).standardise(probes)
    features, y = amplitudes(np.exp2(z * scaling.sd + scaling.mean), ranker[1] or 0), search.truth.y
    names = [candidate.classifier for candidate in search.candidates if candidate.ranker == ranker]
    measured = np.empty((len(search.splits), len(names), len(MEASURES)))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for fold, split in enumerate(search.splits):
            held = search.held_out(split)
            for at, name in enumerate(names):
                model = _fit(name, features[~held], y[~held], search.seed)
                by_margin = hasattr(model, "decision_function")
                score = (
                    model.decision_function(features[held])
                    if by_margin
                    else model.predict_proba(features[held])[:, 1] - 0.5
                )
                is_case = y[held] == 1
                right = (score > 0) == is_case
                measured[fold, at] = (
                    right[is_case].mean(),
                    right[~is_case].mean(),
                    right.mean(),
                    roc.auc(score, is_case),
                )
    return {"scores": measured.mean(axis=0)}


def _shuffled(search: Search, rng: np.random.Generator) -> Search:
    order = rng.permutation(len(search.truth.y))
    expression = Expression(search.expression.log2[order], search.expression.floor)
    return replace(
        search,
        expression=expression,
        truth=replace(search.truth, y=search.truth.y[order]),
        folds=search.folds[:, order],
    )


def _noise(search: Search, rng: np.random.Generator) -> Search:
    """Independent log-normal values with each probe's own mean and spread, under the real labels."""
    log2 = np.empty_like(search.expression.log2)
    for columns, values, _ in search.training(WHOLE).blocks():
        log2[:, columns] = np.maximum(
            rng.normal(values.mean(axis=0), values.std(axis=0), values.shape), search.expression.floor
        )
    return replace(search, expression=Expression(log2, search.expression.floor))


def _score(run: Run, arm: str, search: Search, probes: np.ndarray) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # unscaled amplitudes defeat the default linear SVM
        results = list(run.map(f"evaluate {arm}", order_task, search, list(enumerate(probes))))
    measured = pd.DataFrame(np.vstack([result["scores"] for result in results]), columns=MEASURES)
    return pd.concat([candidate_table(search), measured], axis=1)


def evaluate(run: Run) -> Artifacts:
    search = run.once(load_study).search
    scores = _score(run, "published", search, run.once(stored_selection)[WHOLE]["probes"])
    controls = []
    for number, (arm, make) in enumerate({"shuffled": _shuffled, "noise": _noise}.items()):
        control = make(search, np.random.default_rng([search.seed, 3, number]))
        controls.append(_score(run, arm, control, control.select(WHOLE)["probes"]).assign(control=arm))
    return {"scores.parquet": scores, "controls.parquet": pd.concat(controls, ignore_index=True)}


def stored_arms(run: Run) -> dict[str, pd.DataFrame]:
    controls = run.table("controls.parquet")
    tables = {arm: controls[controls["control"] == arm].drop(columns="control") for arm in list(ARMS)[1:]}
    return {"published": run.table("scores.parquet")} | {arm: t.reset_index(drop=True) for arm, t in tables.items()}


def rank(run: Run) -> Artifacts:
    study, arms = run.once(load_study), stored_arms(run)
    remarks = stored_remarks(run) + study.design.remarks
    ranking = rank_scores(arms["published"])[0]
    best = ranking.iloc[0]
    at = next(
        i for i, c in enumerate(study.search.candidates) if (c.p, c.classifier) == (best["p"], best["classifier"])
    )
    winner = study.search.candidates[at]
    balanced = {arm: (table["sensitivity"] + table["specificity"]) / 2 for arm, table in arms.items()}
    own, shuffled, noise = balanced["published"][at], balanced["shuffled"][at], balanced["noise"].max()
    survives = bool(own - shuffled <= SURVIVAL_MARGIN <= own - noise)
    biomarkers = ranked_probes(run, winner)[1]
    remarks.warn(
        "The published protocol transforms and selects on all samples at once, so none of its figures is a held-out "
        "estimate, and it exports no model. Use 'protocol: in_fold' for both."
    )
    results = summary(
        "signature",
        study.design,
        remarks,
        "inconclusive" if survives else "no evidence",
        f"As published, the best result has sensitivity {best['sensitivity']:.2f} and specificity "
        f"{best['specificity']:.2f}, a balanced accuracy of {own:.2f}. With the same samples in shuffled order it "
        f"is {shuffled:.2f}, where 0.5 is chance. On pure noise in the same label order the protocol reaches "
        f"{noise:.2f}.",
        headline=f"The published result {'survives' if survives else 'does not survive'} its controls",
        details=[f"Winner as published: {describe(winner)}."],
        protocol="published",
        probes=len(study.probes),
        scale=study.scale,
        folds=study.search.folds.max() + 1,
        winner=winner._asdict(),
        survives_controls=survives,
        controls={arm: table.loc[at, MEASURES].to_dict() for arm, table in arms.items()},
        known_genes=known_overlap(run, study, biomarkers, remarks),
    )
    return ranked_artifacts(results, ranking, biomarkers)
