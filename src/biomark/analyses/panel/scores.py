"""The stages that score every marker on subjects that had no part in fitting it."""

from dataclasses import astuple
from itertools import combinations

import numpy as np
import pandas as pd

from biomark.analyses.common.folds import folds_table
from biomark.analyses.common.significance import TEST, permute_procedure
from biomark.analyses.panel.study import is_preselected, load_folds, load_study
from biomark.engine.stage import Artifacts, Run, stage
from biomark.errors import BiomarkError
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.estimate import OUT_OF_FOLD, Estimate, estimates, measure, summarise
from biomark.steps.base import Procedure
from biomark.steps.learn.markers import EachAnalyte, Marker
from biomark.steps.normalise.scaling import Standardise
from biomark.study.study import Study

MARKERS = {
    "logistic": "PProb",
    "logistic_stepwise": "PProb stepwise",
    "discriminant": "Disc1",
    "discriminant_stepwise": "Disc1 stepwise",
    "pc": "PC",
    "zsum": "ZSum",
}
HELD_OUT = "parts/held_out.json"
QUICK_VALUES = 3000


def told_apart(analytes: list[str]) -> list[str]:
    """An analyte that is named like one of biomark's own rows says that it is an analyte."""
    own = {name.lower() for name in (*MARKERS.values(), "(Intercept)")}
    return [f"{name} (analyte)" if name.lower() in own else name for name in analytes]


def procedure(run: Run, marker: str) -> Procedure:
    return Standardise(), Marker(marker, run.config.panel.removal, run.config.panel.priors)


@stage("evaluate", "predictions.parquet")
def predictions(run: Run) -> Artifacts:
    study, folds = run.once(load_study), run.once(load_folds)
    n, p = len(study.data), len(study.probes)
    if run.config.panel.model == "discriminant" and p > n - np.bincount(folds[0]).max() - 3:
        raise BiomarkError(
            f"All-inclusive discriminant analysis can't fit {p} variables to {n} subjects. Choose another panel.model."
        )
    table = folds_table(study, folds)[["repeat", "fold", "sample", "label"]]
    if is_preselected(run):
        return {"predictions.parquet": table[:0]}
    markers = cross_validate([procedure(run, marker) for marker in MARKERS], study.data, folds, run.map)
    analytes = cross_validate([(Standardise(), EachAnalyte())], study.data, folds, run.map, "analytes")
    columns = np.hstack([markers[..., 1].swapaxes(1, 2).reshape(-1, len(MARKERS)), analytes.reshape(-1, p)])
    names = [*MARKERS, *(f"analyte {name}" for name in study.probes)]
    return {"predictions.parquet": table.join(pd.DataFrame(columns, columns=names))}


def marker_scores(study: Study, held_out: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """Columns of `predictions.parquet`, back as `cross_validate` gave them."""
    case = held_out[columns].to_numpy().reshape(-1, len(study.data), len(columns)).swapaxes(1, 2)
    return np.stack([1 - case, case], axis=-1)


@stage("rank", TEST)
def permutations(run: Run) -> Artifacts:
    study, model = run.once(load_study), run.config.panel.model
    if is_preselected(run):
        return {TEST: [None]}
    slow = len(study.data) * len(study.probes) > QUICK_VALUES or model.endswith("stepwise")
    return permute_procedure(run, procedure(run, model), study.data, run.once(load_folds), together=20, slow=slow)


@stage("rank", "scores.parquet", "comparisons.parquet", HELD_OUT)
def scores(run: Run) -> Artifacts:
    """The fitted AUCs beside the cross-validated ones, and paired differences between the combined markers."""
    study, held_out = run.once(load_study), run.table("predictions.parquet")
    table = run.table("roc.parquet")[["marker", "kind", "auc"]].rename(columns={"auc": "fitted_auc"})
    keys = [key for key, label in MARKERS.items() if label in table["marker"].tolist()[len(study.probes) :]]

    found: dict[str, Estimate] = {}
    differences = []
    if not is_preselected(run):
        combined, draws = estimates(study.data, marker_scores(study, held_out, keys))
        found, aucs = dict(zip(keys, combined, strict=True)), [estimate["auc"] for estimate in combined]
        singles = measure(study.data, marker_scores(study, held_out, [f"analyte {name}" for name in study.probes]))
        alone = [summarise(study.data, "auc", auc, auc[0], OUT_OF_FOLD) for auc in singles["auc"]]
        table = table.join(pd.DataFrame(map(astuple, alone + aucs), columns=["cv_auc", "low", "high"]))
        for a, b in combinations(range(len(keys)), 2):
            low, high = np.nanquantile(draws[a] - draws[b], [0.025, 0.975])
            differences.append((MARKERS[keys[a]], MARKERS[keys[b]], aucs[a].value - aucs[b].value, low, high))
    comparisons = pd.DataFrame(differences, columns=["first", "second", "difference", "low", "high"])
    return {"scores.parquet": table, "comparisons.parquet": comparisons, HELD_OUT: found}
