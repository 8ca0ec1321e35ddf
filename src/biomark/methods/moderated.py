"""The moderated t and F of Smyth (2004), as limma's `lmFit` and `eBayes` give them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special


@dataclass(frozen=True)
class ModeratedFit:
    """The last axis is the probe's. One that can't be tested has NaN for `f`."""

    coefficients: np.ndarray
    """(contrasts, probes)"""
    f: np.ndarray
    """The moderated F, which for one contrast is the square of t."""
    df_contrasts: int
    df_total: float
    df_prior: float
    variance_prior: float

    @property
    def p_value(self) -> np.ndarray:
        return special.fdtrc(self.df_contrasts, self.df_total, self.f)


def _prior(variances: np.ndarray, df: int) -> tuple[float, float]:
    """The degrees of freedom and scale of the variances' prior, by the moments of their logarithms."""
    from scipy.optimize import brentq

    if len(variances) < 2:
        return 0.0, 0.0
    floored = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    logs = np.log(floored) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2)
    if excess <= 1e-9:
        return np.inf, float(floored.mean())
    half = brentq(lambda x: special.polygamma(1, x) - excess, 1e-8, 1e10, xtol=1e-14, rtol=1e-14, maxiter=500)
    return 2 * half, float(np.exp(logs.mean() + special.digamma(half) - np.log(half)))


def moderated_fit(
    blocks: Iterable[tuple[np.ndarray, np.ndarray]], contrast: np.ndarray, batch: np.ndarray
) -> ModeratedFit:
    """Fit `~ contrast + batch` to every probe.

    Each block is (samples, probes) values, which are overwritten, and which of them can be tested.
    """
    members = (batch[:, None] == np.unique(batch)).astype(float)
    batches = members / np.sqrt(members.sum(axis=0))
    left, strengths, right = np.linalg.svd(contrast - batches @ (batches.T @ contrast), full_matrices=False)
    kept = strengths > 1e-9
    basis, to_coefficients = left[:, kept], right[kept].T / strengths[kept]
    df_contrasts = max(basis.shape[1], 1)
    df = max(len(batch) - batches.shape[1] - basis.shape[1], 1)

    projections, totals = [], []
    for values, testable in blocks:
        values -= batches @ (batches.T @ values)
        projections.append(basis.T @ values)
        totals.append(np.where(testable, np.einsum("ij,ij->j", values, values), np.nan))
    effects = np.hstack(projections)
    explained = (effects**2).sum(axis=0)
    variances = np.maximum(np.concatenate(totals) - explained, 0) / df
    usable = variances[~np.isnan(variances)]
    df_prior, prior = _prior(usable, df)
    trust = df / (df + df_prior)
    posterior = np.maximum(trust * variances + (1 - trust) * prior, 1e-300)
    df_total = min(df + df_prior, df * max(len(usable), 1))
    f = explained / df_contrasts / posterior
    return ModeratedFit(to_coefficients @ effects, f, df_contrasts, df_total, df_prior, prior)
