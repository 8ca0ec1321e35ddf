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


class Units:
    """The rows of a test: each subject's mean in each class, or if `paired`, the differences within subjects."""

    def __init__(self, data: Dataset, paired: bool) -> None:
        self.unit, subject = _units(data)
        self.values, self.first = data.values, np.unique(self.unit, return_index=True)[1]
        self.batches = (data.batch[:, None] == np.unique(data.batch)).astype(float)
        self.members = (np.arange(len(subject))[:, None] == self.unit) * 1.0 if len(subject) < len(data) else None
        self.pairs = _within_subjects(subject) if paired else None

    def reduced(self, values: np.ndarray) -> np.ndarray:
        if self.members is not None:
            with np.errstate(invalid="ignore"):
                values = self.members @ np.nan_to_num(values) / (self.members @ ~np.isnan(values))
        else:
            values = values[self.first]
        if self.pairs is not None:
            values = np.where(np.abs(self.pairs) @ np.isnan(values) > 0, np.nan, self.pairs @ np.nan_to_num(values))
        return values

    def blocks(self) -> Blocks:
        """Runs of probes, controls too, and which of them can be tested."""
        everything = self.values.with_controls(np.array([], int))
        return ((self.reduced(values), eligible(values, detected)) for values, detected in everything.blocks())


def with_interval(effect: np.ndarray, margin: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"effect": effect, "low": effect - margin, "high": effect + margin})


def with_hazards(table: pd.DataFrame) -> pd.DataFrame:
    ratios = np.exp(table[["effect", "low", "high"]].clip(-700, 700))
    return table.join(ratios.set_axis(["hazard_ratio", "hazard_low", "hazard_high"], axis=1))


def _hazards(blocks: Blocks, outcome: Survival, batch: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    from scipy.special import ndtr

    sets = RiskSets(outcome.time, outcome.event, batch)
    fits = [sets.fit(np.where(usable, values, 0)) for values, usable in blocks]
    effect, error = np.hstack([[fit.coefficients, fit.errors] for fit in fits])
    return with_hazards(with_interval(effect, Z * error)), 2 * ndtr(-np.abs(effect / error))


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
    table = with_interval(fit.coefficients[largest], fit.margins[largest])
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
    units = Units(data, is_paired(data))
    if isinstance(outcome := data.outcome, Survival):
        table, p_value = _hazards(units.blocks(), outcome.take(units.first), data.batch[units.first])
    else:
        classes = outcome.names if isinstance(outcome, Classes) else []
        means = mean_of_known(data.values.read()) if trend else None
        contrast, batches = units.reduced(outcome.contrast()), units.reduced(units.batches)
        table, p_value = _moderated(units.blocks(), contrast, batches, classes, in_log2, means)
    adjusted = adjust(p_value)
    supported = adjusted <= FDR
    supported[data.values.controls] = False
    return table.assign(p_value=p_value, p_adjusted=adjusted, supported=supported)
