"""A run's folds, and the table that shows them."""

import numpy as np
import pandas as pd

from biomark.engine.stage import Run
from biomark.evaluation.splits import plan_folds
from biomark.remarks import Remarks
from biomark.study.study import Study


def make_folds(run: Run, study: Study) -> np.ndarray:
    if study.design.cohorts:
        return study.data.cohort[None]
    return plan_folds(study.data, run.config.cv.folds, run.config.cv.repeats)


def note_fewer_folds(run: Run, folds: np.ndarray, remarks: Remarks) -> None:
    if (used := folds.max() + 1) < run.config.cv.folds and not run.config.cohorts:
        remarks.note(
            f"Using {used} folds, not {run.config.cv.folds}: the smallest class or stratum has {used} subjects."
        )


def folds_table(study: Study, folds: np.ndarray) -> pd.DataFrame:
    """A row for each sample of each repeat."""
    design = study.design
    each = {"sample": design.ids, **design.target.observed(), "subject": design.subjects}
    each["batch"] = np.array(design.batches, object)[design.batch]
    if design.cohorts:
        each["cohort"] = np.array(design.cohorts, object)[study.data.cohort]
    tables = [pd.DataFrame({**each, "repeat": at, "fold": fold + 1}) for at, fold in enumerate(folds, 1)]
    return pd.concat(tables, ignore_index=True)
