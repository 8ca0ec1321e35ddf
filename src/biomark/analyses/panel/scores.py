"""The stages that score every marker on subjects that had no part in fitting it."""

from itertools import combinations

import numpy as np
import pandas as pd

from biomark.analyses.common.folds import folds_table
from biomark.analyses.panel.study import is_preselected, load_folds, load_study
from biomark.engine.stage import Artifacts, Run, stage
from biomark.errors import BiomarkError
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.estimate import Estimate, estimates, measure
from biomark.methods.panel.logistic import quietly
from biomark.steps.base import Procedure
from biomark.steps.learn.markers import EachAnalyte, Marker

MARKERS = {
    "logistic": "PProb",
    "logistic_stepwise": "PProb stepwise",
    "discriminant": "Disc1",
    "discriminant_stepwise": "Disc1 stepwise",
    "pc": "PC",
    "zsum": "ZSum",
}
HELD_OUT = "parts/held_out.json"


def procedure(run: Run, marker: str) -> Procedure:
    return (Marker(marker, run.config.panel.removal, run.config.panel.priors),)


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
    with quietly():
        markers = cross_validate([procedure(run, marker) for marker in MARKERS], study.data, folds, run.map)
    analytes = cross_validate([(EachAnalyte(),)], study.data, folds, run.map, "analytes")
    columns = np.hstack([markers[..., 1].swapaxes(1, 2).reshape(-1, len(MARKERS)), analytes.reshape(-1, p)])
    names = [*MARKERS, *(f"analyte {name}" for name in study.probes)]
    return {"predictions.parquet": table.join(pd.DataFrame(columns, columns=names))}


@stage("rank", "scores.parquet", "comparisons.parquet", HELD_OUT)
def scores(run: Run) -> Artifacts:
    """The fitted AUCs beside the cross-validated ones, and paired differences between the combined markers."""
    study, held_out = run.once(load_study), run.table("predictions.parquet")
    table = run.table("roc.parquet")[["marker", "kind", "auc"]].rename(columns={"auc": "fitted_auc"})
    keys = [key for key, label in MARKERS.items() if label in table["marker"].tolist()[len(study.probes) :]]

    def read(columns: list[str]) -> np.ndarray:
        case = held_out[columns].to_numpy().reshape(-1, len(study.data), len(columns)).swapaxes(1, 2)
        return np.stack([1 - case, case], axis=-1)

    found: dict[str, Estimate] = {}
    differences = []
    if not is_preselected(run):
        combined, draws = estimates(study.data, read(keys))
        found, aucs = dict(zip(keys, combined, strict=True)), [estimate["auc"] for estimate in combined]
        singles = measure(study.data, read([f"analyte {name}" for name in study.probes]))["auc"][:, 0]
        rows = [*([auc, np.nan, np.nan] for auc in singles), *([auc.value, auc.low, auc.high] for auc in aucs)]
        table = table.join(pd.DataFrame(rows, columns=["cv_auc", "low", "high"]))
        for a, b in combinations(range(len(keys)), 2):
            low, high = np.nanquantile(draws[a] - draws[b], [0.025, 0.975])
            differences.append((MARKERS[keys[a]], MARKERS[keys[b]], aucs[a].value - aucs[b].value, low, high))
    comparisons = pd.DataFrame(differences, columns=["first", "second", "difference", "low", "high"])
    return {"scores.parquet": table, "comparisons.parquet": comparisons, HELD_OUT: found}
