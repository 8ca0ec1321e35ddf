"""The moderated t and F of Smyth (2004), as limma's `lmFit` and `eBayes` give them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special


@dataclass(frozen=True)
class ModeratedFit:
    """The last axis is the probe's. One that can't be tested has NaN."""

    coefficients: np.ndarray
    errors: np.ndarray
    """Both are (contrasts, probes)."""
    f: np.ndarray
    """The moderated F, which for one contrast is the square of t."""
    df_total: np.ndarray
    df_prior: float
    variance_prior: float | np.ndarray

    @property
    def p_value(self) -> np.ndarray:
        return special.fdtrc(len(self.coefficients), self.df_total, self.f)

    @property
    def margins(self) -> np.ndarray:
        """Half the width of each coefficient's 95% interval."""
        df, which = np.unique(self.df_total, return_inverse=True)
        return self.errors * special.stdtrit(df, 0.975)[which]


def _trigamma_inverse(value: float) -> float:
    """By Smyth's Newton iteration, which converges from this start."""
    x = 0.5 + 1 / value
    for _ in range(50):
        trigamma = special.polygamma(1, x)
        step = trigamma * (1 - trigamma / value) / special.polygamma(2, x)
        x += step
        if abs(step) < 1e-13 * x:
            break
    return x


def _natural_spline(x: np.ndarray) -> np.ndarray:
    """A basis with limma's degrees of freedom, and knots at the quantiles."""
    size = min(1 + sum(len(x) >= fewest for fewest in (3, 6, 30)), len(np.unique(x)))
    if size < 2:
        return np.ones((len(x), 1))
    *knots, last = np.unique(np.quantile(x, np.linspace(0, 1, size)))
    bends = [np.maximum(x - knot, 0) ** 3 / (last - knot) for knot in knots]
    return np.column_stack([np.ones(len(x)), x, *(bend - bends[-1] for bend in bends[:-1])])


def _prior(variances: np.ndarray, df: np.ndarray, means: np.ndarray | None) -> tuple[float, float | np.ndarray]:
    """The degrees of freedom and scale of the variances' prior, by the moments of their logarithms.

    With each probe's mean, the scale follows a curve through those.
    """
    if len(variances) < 2:
        return 0.0, 0.0
    floored = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    halves, which = np.unique(df / 2, return_inverse=True)
    logs = np.log(floored) - (special.digamma(halves) - np.log(halves))[which]
    centre, used = logs.mean(), 1
    if means is not None:
        curve = _natural_spline(means)
        centre, used = curve @ np.linalg.lstsq(curve, logs)[0], curve.shape[1]
    excess = ((logs - centre) ** 2).sum() / (len(logs) - used) - special.polygamma(1, halves)[which].mean()
    if excess <= 1e-9:
        return np.inf, floored.mean() if means is None else np.exp(centre)
    half = _trigamma_inverse(excess)
    return 2 * half, np.exp(centre + special.digamma(half) - np.log(half))


def _inverse(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pseudo-inverses of a stack of symmetric matrices, and their ranks."""
    strengths, vectors = np.linalg.eigh(products)
    kept = strengths > 1e-9
    return (vectors * (kept / np.where(kept, strengths, 1))[:, None]) @ vectors.swapaxes(1, 2), kept.sum(axis=1)


def least_squares(values: np.ndarray, design: np.ndarray, tested: int) -> np.ndarray:
    """Rows of coefficients, their unscaled variances, the sum that they explain, the residual sum and its df.

    Each probe is fitted on the samples in which it has a value. The first `tested` columns are the contrasts.
    """
    known = ~np.isnan(values)
    if known.all():
        products, counts = (design.T @ design)[None], np.array([len(values)])
    else:
        products = np.einsum("ng,ni,nj->gij", known, design, design, optimize=True)
        values, counts = np.where(known, values, 0), known.sum(axis=0)
    (inverse, rank), (_, nuisance_rank) = _inverse(products), _inverse(products[:, tested:, tested:])
    projections = (design.T @ values).T
    fitted = np.einsum("gij,gj->gi", inverse, projections)
    residual = np.einsum("ij,ij->j", values, values) - np.einsum("gi,gi->g", fitted, projections)
    coefficients, covariance = fitted[:, :tested], inverse[:, :tested, :tested]
    explained = np.einsum("gi,gij,gj->g", coefficients, _inverse(covariance)[0], coefficients)
    df = np.where(rank - nuisance_rank == tested, counts - rank, 0)
    return np.array(np.broadcast_arrays(*coefficients.T, *np.einsum("gii->ig", covariance), explained, residual, df))


def moderated_fit(
    blocks: Iterable[tuple[np.ndarray, np.ndarray]],
    contrast: np.ndarray,
    nuisance: np.ndarray,
    means: np.ndarray | None = None,
) -> ModeratedFit:
    """Fit `~ contrast + nuisance` to every probe. A block is (samples, probes) values, and which may be tested.

    A contrast with a column for each class is read as each against the first.
    Given the probes' `means`, it is limma-trend.
    """
    contrast = contrast[:, 1:] if contrast.shape[1] > 1 else contrast
    design, tested = np.hstack([contrast, nuisance]), contrast.shape[1]
    found = np.hstack([np.where(ok, least_squares(values, design, tested), np.nan) for values, ok in blocks])
    found[:, found[-1] < 1] = np.nan
    coefficients, unscaled, (explained, residual, df) = np.split(found, [tested, 2 * tested])
    variances, usable = np.maximum(residual, 0) / df, ~np.isnan(df)
    df_prior, prior = _prior(variances[usable], df[usable], None if means is None else means[usable])
    if means is not None:
        prior, known = np.full(len(df), np.nan), prior
        prior[usable] = known
    trust = df / (df + df_prior)
    posterior = np.maximum(trust * variances + (1 - trust) * prior, 1e-300)
    df_total = np.minimum(df + df_prior, df[usable].sum())
    errors = np.sqrt(unscaled * posterior)
    return ModeratedFit(coefficients, errors, np.maximum(explained, 0) / tested / posterior, df_total, df_prior, prior)
