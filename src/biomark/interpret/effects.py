"""Each probe's own effect, with every subject counted once and paired subjects compared with themselves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from biomark.methods.arrays import codes_of
from biomark.outcomes.classes import Classes
from biomark.steps.normalise.scaling import eligible
from biomark.study.dataset import Dataset

FDR = 0.05
FEWEST_PAIRS = 3


def adjust(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjustment, over the values that are not NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return adjusted


def _within_subjects(subject: np.ndarray) -> np.ndarray:
    """Orthonormal (Helmert) contrasts among the units of each subject that has several."""
    contrasts = []
    for code in np.flatnonzero(np.bincount(subject) > 1):
        own = np.flatnonzero(subject == code)
        for at in range(1, len(own)):
            contrast = np.zeros(len(subject))
            contrast[own[:at]], contrast[own[at]] = -1, at
            contrasts.append(contrast / np.linalg.norm(contrast))
    return np.array(contrasts)


def _units(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's unit, which is a subject in one class, and each unit's subject."""
    unit = codes_of(data.subject * len(data) + data.outcome.levels)
    return unit, data.subject[np.unique(unit, return_index=True)[1]]


def is_paired(data: Dataset) -> bool:
    """Where only a few subjects are paired, ignoring that is cautious and keeps the others."""
    pairs = np.bincount(_units(data)[1]) > 1
    return bool(pairs.sum() >= FEWEST_PAIRS and pairs.mean() >= 0.5)


def effects(data: Dataset, outcome: Classes, in_log2: bool) -> pd.DataFrame:
    """A row for each probe. With more than two classes, `effect` is the largest contrast with the first."""
    from biomark.methods.moderated import moderated_fit

    unit, subject = _units(data)
    members = (np.arange(len(subject))[:, None] == unit).astype(float) if len(subject) < len(data) else None
    pairs = _within_subjects(subject) if is_paired(data) else None

    def reduced(values: np.ndarray) -> np.ndarray:
        if members is not None:
            with np.errstate(invalid="ignore"):
                values = members @ np.nan_to_num(values) / (members @ ~np.isnan(values))
        elif pairs is not None:
            values = values[np.argsort(unit)]
        if pairs is not None:
            values = np.where(np.abs(pairs) @ np.isnan(values) > 0, np.nan, pairs @ np.nan_to_num(values))
        return values

    everything = data.values.with_controls(np.array([], int))

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return ((reduced(values), eligible(values, detected)) for values, detected in everything.blocks())

    batches = (data.batch[:, None] == np.unique(data.batch)).astype(float)
    fit = moderated_fit(blocks(), reduced(outcome.contrast()), reduced(batches))
    largest = np.nan_to_num(np.abs(fit.coefficients)).argmax(axis=0), np.arange(len(fit.f))
    effect, margin, p_value = fit.coefficients[largest], fit.margins[largest], fit.p_value
    table = pd.DataFrame({"effect": effect, "low": effect - margin, "high": effect + margin})
    table["log2_fold_change"] = effect if in_log2 else np.nan
    if len(outcome.names) > 2:
        contrasts = [f"{name} against {outcome.names[0]}" for name in outcome.names[1:]]
        table["contrast"] = np.array(contrasts, object)[largest[0]]
        table[[f"effect_{name}" for name in outcome.names[1:]]] = fit.coefficients.T
    adjusted = adjust(p_value)
    supported = adjusted <= FDR
    supported[data.values.controls] = False
    return table.assign(p_value=p_value, p_adjusted=adjusted, supported=supported)
