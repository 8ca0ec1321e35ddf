"""Is it only age, or batch? What each such field reaches alone, and whether the signature adds to it."""

from typing import Any

import numpy as np
import pandas as pd

from biomark.methods import roc
from biomark.methods.bias_correction import BiasCorrection
from biomark.methods.intervals import newcombe
from biomark.methods.performance import Truth, mean_of_known
from biomark.remarks import Remarks
from biomark.signature.study import Study
from biomark.study.fields import as_numbers, levels
from biomark.study.wording import interval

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


def audit(study: Study, correction: BiasCorrection, winners: np.ndarray, remarks: Remarks) -> list[dict[str, Any]]:
    design, rows = study.design, []
    fields = {name: design.samples[name] for name in study.covariates}
    if len(design.batches) > 1:
        fields["batch"] = pd.Series([f"batch {code}" for code in design.batch])
    for name, values in fields.items():
        numbers = as_numbers(values)
        codes = levels(values)[0] if numbers is None else _bands(numbers)
        known = codes >= 0
        y = design.y[known]
        if len(np.unique(y)) < 2:
            remarks.note(f"'{name}' is known for one class only, so it can't be audited.")
            continue
        if not known.all():
            remarks.note(f"The audit of '{name}' uses the {known.sum()} samples in which it could be read.")
        ordered = numbers is not None or codes.max() < 2
        alone = _alone((codes if numbers is None else numbers)[known], ordered, y, study.search.folds[0][known])
        # Samples that lack the field each get a stratum of their own, and so are compared with no one.
        strata = np.where(known, codes * len(design.batches) + design.batch, -1 - design.y)
        truth = Truth(design.y, design.subjects, strata)
        within = correction.estimate(winners, truth)["auc"] if truth.comparable() else None
        adds = within is not None and within["low"] > 0.5
        cases = int((y == y.max()).sum())
        confounded = alone >= CONFOUNDING_AUC and newcombe(alone, cases, len(y) - cases)[0] > 0.5
        rows.append({"field": name, "auc_alone": alone, "auc_within": within, "adds": adds, "confounded": confounded})
        if confounded:
            finding = (
                "No samples of different classes are alike in it, so the two can't be told apart."
                if within is None
                else f"Among samples alike in it, the signature's AUC is {interval(within)}: "
                + ("the signature adds to it." if adds else "the signature is not shown to add to it.")
            )
            remarks.warn(f"Class is confounded with {name}, which alone gives AUC {alone:.2f}. {finding}")
    return rows
