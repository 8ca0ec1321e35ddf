"""Is it only age, or batch? What each such field reaches alone, and whether the signature adds to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biomark.evaluation.estimate import Interval
from biomark.methods import roc
from biomark.methods.arrays import mean_of_known
from biomark.methods.intervals import newcombe
from biomark.remarks import Remarks
from biomark.report.prose import paragraphs
from biomark.study.dataset import Dataset
from biomark.study.fields import as_numbers, levels
from biomark.study.study import Study

CONFOUNDING_AUC = 0.65
SAMPLES_IN_A_BAND = 16


def _class_shares(codes: np.ndarray, y: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """(samples, classes): how typical each sample's level is of each class, learned outside its fold."""
    shares = np.empty((len(y), y.max() + 1))
    for fold in np.unique(folds):
        counts = np.full((codes.max() + 1, y.max() + 1), 0.5)
        np.add.at(counts, (codes[folds != fold], y[folds != fold]), 1)
        counts /= counts.sum(axis=0)
        shares[folds == fold] = (counts / counts.sum(axis=1, keepdims=True))[codes[folds == fold]]
    return shares


def _alone(values: np.ndarray, ordered: bool, y: np.ndarray, folds: np.ndarray) -> float:
    """The field's own AUC. Numbers and two-level fields need only a direction; others are cross-validated."""
    shares = None if ordered else _class_shares(values, y, folds)
    areas = []
    for code in np.unique(y)[1 if len(np.unique(y)) == 2 else 0 :]:
        area = roc.auc(values if shares is None else shares[:, code], y == code)
        areas.append(max(area, 1 - area) if ordered else area)
    return float(mean_of_known(np.array(areas)))


def _bands(numbers: np.ndarray) -> np.ndarray:
    known = numbers[~np.isnan(numbers)]
    cuts = np.quantile(known, np.linspace(0, 1, int(np.clip(len(known) // SAMPLES_IN_A_BAND, 2, 10)) + 1)[1:-1])
    edges = np.unique(known) if len(np.unique(known)) <= len(cuts) + 1 else np.unique(cuts)
    return np.where(np.isnan(numbers), -1, edges.searchsorted(numbers))


@dataclass(frozen=True)
class Audited:
    field: str
    auc_alone: float
    auc_within: Interval | None
    """The model's, among samples alike in the field."""
    adds: bool
    confounded: bool


def audit(
    study: Study, names: list[str], folds: np.ndarray, judge: Callable[[Dataset], Interval] | None, remarks: Remarks
) -> list[Audited]:
    """`judge` gives the model's held-out AUC within the batches of a dataset, if the model has such a figure."""
    data, outcome, found = study.data, study.design.outcome, []
    columns = {name: study.design.samples[name].reset_index(drop=True) for name in names}
    if len(study.design.batches) > 1 and not study.design.cohorts:
        columns["batch as used" if "batch" in columns else "batch"] = pd.Series(
            [f"batch {code}" for code in data.batch]
        )
    for name, values in columns.items():
        numbers = as_numbers(values)
        codes = levels(values)[0] if numbers is None else _bands(numbers)
        known = codes >= 0
        y = outcome.codes[known]
        if len(np.unique(y)) < 2:
            remarks.note(f"'{name}' is known for one class only, so it can't be audited.")
            continue
        if not known.all():
            remarks.note(f"The audit of '{name}' uses the {known.sum()} samples in which it could be read.")
        ordered = numbers is not None or codes.max() < 2
        alone = _alone((codes if numbers is None else numbers)[known], ordered, y, folds[0][known])
        # Samples that lack the field get a stratum of their own class, and so are compared with no one.
        strata = np.where(known, codes * len(study.design.batches) + data.batch, -1 - outcome.codes)
        within = judge(replace(data, batch=strata)) if judge and outcome.comparable(strata) else None
        adds = within is not None and within.low > 0.5
        cases = int((y == y.max()).sum())
        confounded = bool(alone >= CONFOUNDING_AUC and newcombe(alone, cases, len(y) - cases)[0] > 0.5)
        found.append(Audited(name, alone, within, adds, confounded))
        if confounded:
            remarks.warn(paragraphs("interpret/confounded.txt", audited=found[-1], judged=judge is not None)[0])
    return found
