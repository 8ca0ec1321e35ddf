"""Each probe's own effect, with every subject counted once and paired subjects compared with themselves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from biomark.methods.arrays import codes_of, mean_of_known
from biomark.methods.cox import RiskSets
from biomark.methods.intervals import Z
from biomark.outcomes.classes import Classes
from biomark.outcomes.survival import Survival
from biomark.steps.normalise.scaling import eligible
from biomark.study.dataset import Dataset

FDR = 0.05
FEWEST_PAIRS = 3

Blocks = Iterator[tuple[np.ndarray, np.ndarray]]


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
    unit = codes_of(data.subject * len(data) + (data.outcome.levels if data.outcome.categorical else 0))
    return unit, data.subject[np.unique(unit, return_index=True)[1]]


def is_paired(data: Dataset) -> bool:
    """Where only a few subjects are paired, ignoring that is cautious and keeps the others."""
    pairs = np.bincount(_units(data)[1]) > 1
    return bool(pairs.sum() >= FEWEST_PAIRS and pairs.mean() >= 0.5)


def _with_interval(effect: np.ndarray, margin: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"effect": effect, "low": effect - margin, "high": effect + margin})


def _hazards(blocks: Blocks, outcome: Survival, batch: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    from scipy.special import ndtr

    sets = RiskSets(outcome.time, outcome.event, batch)
    fits = [sets.fit(np.where(usable, values, 0)) for values, usable in blocks]
    effect, error = np.hstack([[fit.coefficients, fit.errors] for fit in fits])
    table = _with_interval(effect, Z * error)
    table[["hazard_ratio", "hazard_low", "hazard_high"]] = np.exp(table.clip(-700, 700))
    return table, 2 * ndtr(-np.abs(effect / error))


def _moderated(
    blocks: Blocks,
    contrast: np.ndarray,
    batches: np.ndarray,
    classes: list[str],
    in_log2: bool,
    means: np.ndarray | None,
) -> tuple[pd.DataFrame, np.ndarray]:
    from biomark.methods.moderated import moderated_fit

    fit = moderated_fit(blocks, contrast, batches, means)
    largest = np.nan_to_num(np.abs(fit.coefficients)).argmax(axis=0), np.arange(len(fit.f))
    table = _with_interval(fit.coefficients[largest], fit.margins[largest])
    if classes:
        table["log2_fold_change"] = table["effect"] if in_log2 else np.nan
    if len(classes) > 2:
        table["contrast"] = np.array([f"{name} against {classes[0]}" for name in classes[1:]], object)[largest[0]]
        table[[f"effect_{name}" for name in classes[1:]]] = fit.coefficients.T
    return table, fit.p_value


def effects(data: Dataset, in_log2: bool, trend: bool = False) -> pd.DataFrame:
    """A row for each probe. `effect` is a difference, a slope on the outcome, or a log hazard ratio.

    With more than two classes, it is the largest contrast with the first. With `trend`, it is limma-trend.
    """
    unit, subject = _units(data)
    members = (np.arange(len(subject))[:, None] == unit).astype(float) if len(subject) < len(data) else None
    pairs = _within_subjects(subject) if is_paired(data) else None

    def reduced(values: np.ndarray) -> np.ndarray:
        if members is not None:
            with np.errstate(invalid="ignore"):
                values = members @ np.nan_to_num(values) / (members @ ~np.isnan(values))
        else:
            values = values[np.argsort(unit)]
        if pairs is not None:
            values = np.where(np.abs(pairs) @ np.isnan(values) > 0, np.nan, pairs @ np.nan_to_num(values))
        return values

    everything = data.values.with_controls(np.array([], int))

    blocks = ((reduced(values), eligible(values, detected)) for values, detected in everything.blocks())
    if isinstance(outcome := data.outcome, Survival):
        first = np.unique(unit, return_index=True)[1]
        table, p_value = _hazards(blocks, outcome.take(first), data.batch[first])
    else:
        batches = (data.batch[:, None] == np.unique(data.batch)).astype(float)
        classes = outcome.names if isinstance(outcome, Classes) else []
        means = mean_of_known(data.values.read()) if trend else None
        table, p_value = _moderated(blocks, reduced(outcome.contrast()), reduced(batches), classes, in_log2, means)
    adjusted = adjust(p_value)
    supported = adjusted <= FDR
    supported[data.values.controls] = False
    return table.assign(p_value=p_value, p_adjusted=adjusted, supported=supported)
