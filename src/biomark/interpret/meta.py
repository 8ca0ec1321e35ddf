"""Each gene's effect in a unit that cohorts share, and those effects pooled."""

import numpy as np
import pandas as pd

from biomark.interpret.effects import FDR, Units, adjust, is_paired, with_interval
from biomark.methods.arrays import mean_of_known
from biomark.methods.cox import RiskSets
from biomark.methods.intervals import Z
from biomark.outcomes.classes import Classes
from biomark.outcomes.survival import Survival
from biomark.study.dataset import Dataset


def _regression(data: Dataset, contrast: np.ndarray, paired: bool) -> np.ndarray:
    """Rows of the coefficient, its unscaled variance, the residual variance and its degrees of freedom."""
    from biomark.methods.moderated import least_squares

    units = Units(data, paired)
    design = np.hstack([units.reduced(contrast), units.reduced(units.batches)])
    slope, unscaled, _, residual, df = np.hstack([least_squares(values, design, 1) for values, _ in units.blocks()])
    df = np.where((df > 1) & (residual > 1e-10), df, np.nan)
    return np.array([slope, unscaled, residual / df, df])


def _difference(data: Dataset, code: int) -> np.ndarray:
    """Hedges' g of a class against the first. Pairs sharpen it, but its unit stays the spread between people."""
    from biomark.methods.meta import hedges_g

    data = data.take(np.flatnonzero(np.isin(data.outcome.levels, [0, code]))).renumbered()
    if len(np.unique(data.outcome.levels)) < 2:
        return np.full((2, len(data.values.probes)), np.nan)
    contrast = (data.outcome.levels == code)[:, None] * 1.0
    difference, unscaled, variance, df = _regression(data, contrast, paired=False)
    if is_paired(data):
        difference, unscaled, within, _ = _regression(data, contrast, paired=True)
        unscaled *= within / variance
    g = hedges_g(difference, np.sqrt(variance), df)
    return np.array([g, unscaled + g**2 / (2 * (df + 2))])


def own_effects(data: Dataset) -> np.ndarray:
    """(contrasts, 2, probes): each effect and its variance.

    It is Hedges' g, a log hazard ratio for one standard deviation, or Fisher's z of a correlation.
    """
    outcome = data.outcome
    if isinstance(outcome, Classes):
        return np.array([_difference(data, code) for code in range(1, len(outcome.names))])
    if isinstance(outcome, Survival):
        units = Units(data, paired=False)
        sets = RiskSets(outcome.time[units.first], outcome.event[units.first], data.batch[units.first])
        found = []
        for values, usable in units.blocks():
            fit, sd = (
                sets.fit(np.where(usable, values, 0)),
                np.sqrt(mean_of_known((values - mean_of_known(values)) ** 2)),
            )
            found.append([fit.coefficients * sd, (fit.errors * sd) ** 2])
        return np.hstack(found)[None]
    slope, unscaled, variance, df = _regression(data, outcome.contrast(), paired=False)
    return np.array([[np.arcsinh(slope / np.sqrt(unscaled * variance * df)), 1 / (df - 1)]])


def pooled_effects(each: np.ndarray, classes: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each gene, from (cohorts, contrasts, 2, genes) effects, and which contrast it shows.

    With more than two classes that is the surest, whose p value allows for the choice.
    """
    from biomark.methods.meta import pool

    pools = [pool(each[:, at, 0], each[:, at, 1]) for at in range(each.shape[1])]
    surest = np.nan_to_num([own.p_value for own in pools], nan=2).argmin(axis=0)

    def shown(name: str) -> np.ndarray:
        return np.array([getattr(own, name) for own in pools])[surest, np.arange(len(surest))]

    table = with_interval(shown("effect"), Z * shown("error"))
    if len(classes) > 2:
        table["contrast"] = np.array([f"{name} against {classes[0]}" for name in classes[1:]], object)[surest]
        table[[f"effect_{name}" for name in classes[1:]]] = np.transpose([own.effect for own in pools])
    table["p_value"] = np.minimum(shown("p_value") * len(pools), 1)
    table["p_adjusted"] = adjust(table["p_value"].to_numpy())
    table["supported"] = (table["p_adjusted"] <= FDR) & (shown("cohorts") > 1)
    return table.assign(**{name: shown(name) for name in ("cohorts", "tau2", "i2", "q", "q_p_value")}), surest
