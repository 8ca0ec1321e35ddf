"""The stage that scores the published protocol and its two controls.

Every amplitude mixes all the samples, so nothing here is held out. That is the point of the controls.
"""

import warnings
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from biomark.analyses.published.classifiers import AsPublished
from biomark.analyses.signature.scores import candidate_table
from biomark.analyses.signature.selection import stored_selection
from biomark.analyses.signature.study import load_candidates, load_folds, load_panels, load_study
from biomark.engine.checkpoints import Arrays
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.estimate import measure
from biomark.evaluation.splits import WHOLE
from biomark.outcomes.classes import Classes
from biomark.steps.model import Known, fit_all
from biomark.steps.normalise.scaling import Scaling, adjusted_blocks
from biomark.steps.select.base import Ranked
from biomark.study.dataset import Dataset
from biomark.study.values import Values

ARMS = {"published": "In file order", "shuffled": "Samples shuffled", "noise": "Matched noise"}
MEASURES = ["sensitivity", "specificity", "accuracy", "auc"]


def _order_task(data: Dataset, item: tuple[float, np.ndarray, list[str], np.ndarray]) -> Arrays:
    """(classifiers, measures) means over the folds, on one order's amplitudes."""
    from biomark.methods.frft import amplitudes

    order, probes, classifiers, folds = item
    scaling = Scaling.learn(data, probes)
    linear = np.exp2(scaling.z_scores(data) * scaling.sd + scaling.mean)
    data = replace(data, values=Values(amplitudes(linear, order)))
    scores = cross_validate([(AsPublished(name, data.seed),) for name in classifiers], data, folds)
    right, measured = cast(Classes, data.outcome).calls(scores) == data.outcome.levels, []
    for repeat, codes in enumerate(folds):
        in_fold = (codes[:, None] == np.unique(codes)).astype(np.float32)
        own = measure(data, scores[[repeat]], in_fold) | {"accuracy": right[repeat] @ (in_fold / in_fold.sum(0, float))}
        measured.append([own[name].mean(axis=1) for name in MEASURES])
    return {"scores": np.mean(measured, axis=0).T}


def _noise(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Independent log-normal values with each probe's own mean and spread, under the real labels."""
    blocks = [rng.normal(values.mean(axis=0), values.std(axis=0), values.shape) for values, _ in adjusted_blocks(data)]
    return replace(data, values=Values(np.maximum(np.hstack(blocks), data.values.floor), floor=data.values.floor))


def _score(run: Run, arm: str, data: Dataset, folds: np.ndarray, known: Known | None = None) -> pd.DataFrame:
    from sklearn.exceptions import ConvergenceWarning

    panels, candidates = run.once(load_panels), run.once(load_candidates)
    names = list(dict.fromkeys(candidate.classifier for candidate in candidates))
    chosen = [cast(Ranked, model.steps[0]) for model in fit_all([(panel.selector,) for panel in panels], data, known)]
    items = [(panel.p, ranked.probes, names, folds) for panel, ranked in zip(panels, chosen, strict=True)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # unscaled amplitudes defeat the default linear SVM
        scores = np.vstack([result["scores"] for result in run.map(f"evaluate {arm}", _order_task, data, items)])
    return candidate_table(candidates).join(pd.DataFrame(scores, columns=MEASURES))


@stage("evaluate", "scores.parquet", "controls.parquet")
def controls(run: Run) -> Artifacts:
    data, folds = run.once(load_study).data, run.once(load_folds)
    order = np.random.default_rng([data.seed, 3, 0]).permutation(len(data))
    shuffled = _score(run, "shuffled", replace(data.take(order), subject=data.subject), folds[:, order])
    noise = _score(run, "noise", _noise(data, np.random.default_rng([data.seed, 3, 1])), folds)
    return {
        "scores.parquet": _score(run, "published", data, folds, run.once(stored_selection)[WHOLE]),
        "controls.parquet": pd.concat([shuffled.assign(control="shuffled"), noise.assign(control="noise")]),
    }


def stored_arms(run: Run) -> dict[str, pd.DataFrame]:
    others = run.table("controls.parquet").groupby("control", sort=False)
    return {"published": run.table("scores.parquet")} | {arm: table.reset_index(drop=True) for arm, table in others}
