"""The stage that sets single-target against multi-target trees, leaving out one subject at a time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biomark.analyses.common.significance import TEST, permute_procedure
from biomark.analyses.trees.study import compared_trees, filtered, load_study, preparation, record_fields, targets_of
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.estimate import estimates
from biomark.evaluation.splits import leave_one_out, plan_folds
from biomark.steps.base import Procedure
from biomark.study.study import Study

TEST_FOLDS = 10


def _tables(study: Study, which: dict[str, str], target: int, scores: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One tree's predictions of one target, and its row of scores."""
    outcome = targets_of(study).judging(target)
    truth, predicted = outcome.table[:, target], outcome.predictions(scores)[:, target]
    each = {
        "sample": study.design.ids,
        "label": outcome.spelled(target, truth).astype(str),
        "prediction": outcome.spelled(target, predicted).astype(str),
        "probes": scores[:, 2].astype(int),
    }
    (estimate,), _ = estimates(replace(study.data, outcome=outcome), scores[None, None])
    accuracy = estimate["accuracy"]
    rmse = np.nan if outcome.choices[target] else np.sqrt(np.mean((predicted - truth) ** 2))
    row = {"accuracy": accuracy.value, "low": accuracy.low, "high": accuracy.high, "baseline": outcome.chance}
    return pd.DataFrame(which | each), pd.DataFrame([which | row | {"rmse": rmse}])


@stage("evaluate", "predictions.parquet", "scores.parquet")
def scores(run: Run) -> Artifacts:
    study, trees = run.once(load_study), compared_trees(run)
    record_fields(run.config, study)  # a wrong name stops the run before the long work
    whole: list[Procedure] = [(*run.once(preparation), tree) for tree in trees]
    protocols = {"in_fold": (whole, study.data)}
    if run.config.protocol == "published":  # the filters have seen the held-out samples, as the paper's had
        protocols["published"] = [(tree,) for tree in trees], run.once(filtered)
    tables = []
    for protocol, (procedures, data) in protocols.items():
        (found,) = cross_validate(procedures, data, leave_one_out(data), run.map, f"leave one out, {protocol}")
        for tree, own in zip(trees, found, strict=True):
            model = "multi-target" if len(tree.targets) > 1 else "single-target"
            for target in tree.targets:
                which = {"protocol": protocol, "model": model, "target": targets_of(study).targets[target]}
                tables.append(_tables(study, which, target, own))
    predictions, rows = zip(*tables, strict=True)
    return {"predictions.parquet": pd.concat(predictions), "scores.parquet": pd.concat(rows)}


@stage("rank", TEST)
def permutations(run: Run) -> Artifacts:
    """In ten folds, since leaving out each subject for each permutation would cost the square of the cohort."""
    data, procedure = run.once(load_study).data, (*run.once(preparation), compared_trees(run)[0])
    return permute_procedure(run, procedure, data, plan_folds(data, TEST_FOLDS), together=10, slow=True)
