"""Random-effects meta-analysis (DerSimonian and Laird 1986), of every gene at once."""

from dataclasses import dataclass

import numpy as np
from scipy import special


def hedges_g(difference: np.ndarray, sd: np.ndarray, df: np.ndarray) -> np.ndarray:
    """A difference in standard deviations, without the bias of small samples."""
    return difference / sd * np.exp(special.gammaln(df / 2) - special.gammaln((df - 1) / 2)) / np.sqrt(df / 2)


@dataclass(frozen=True)
class Pooled:
    effect: np.ndarray
    error: np.ndarray
    cohorts: np.ndarray
    tau2: np.ndarray
    """The variance of the true effect between cohorts."""
    q: np.ndarray

    @property
    def p_value(self) -> np.ndarray:
        return 2 * special.ndtr(-np.abs(self.effect / self.error))

    @property
    def i2(self) -> np.ndarray:
        """The percentage of the effects' variance that chance does not explain."""
        return np.where(
            self.cohorts > 1, 100 * np.maximum(1 - (self.cohorts - 1) / np.maximum(self.q, 1e-300), 0), np.nan
        )

    @property
    def q_p_value(self) -> np.ndarray:
        return np.where(self.cohorts > 1, special.chdtrc(self.cohorts - 1, self.q), np.nan)


def pool(effects: np.ndarray, variances: np.ndarray) -> Pooled:
    """Both are (cohorts, genes), with NaN where a cohort has no figure."""
    known = np.isfinite(effects) & np.isfinite(variances) & (variances > 0)
    effects, variances, cohorts = np.where(known, effects, 0), np.where(known, variances, np.inf), known.sum(axis=0)
    with np.errstate(all="ignore"):
        weights = 1 / variances
        total = weights.sum(axis=0)
        q = (weights * (effects - (weights * effects).sum(axis=0) / total) ** 2).sum(axis=0)
        tau2 = np.where(cohorts > 1, np.maximum(q - cohorts + 1, 0) / (total - (weights**2).sum(axis=0) / total), 0)
        weights = 1 / (variances + tau2)
        total = np.where(cohorts > 0, weights.sum(axis=0), np.nan)
    return Pooled((weights * effects).sum(axis=0) / total, total**-0.5, cohorts, np.where(cohorts > 1, tau2, np.nan), q)
