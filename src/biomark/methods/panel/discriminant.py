"""Two-group discriminant analysis, with SPSS's statistics and its stepwise rule."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import special

TOLERANCE = 0.001
F_TO_ENTER, F_TO_REMOVE = 3.84, 2.71


def within_residuals(X: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    return X - np.where(is_case[:, None], X[is_case].mean(axis=0), X[~is_case].mean(axis=0))


def independent(residuals: np.ndarray) -> list[int]:
    """The columns, in order, that keep enough of their own variance given those kept before them."""
    products = residuals.T @ residuals
    own, kept = np.diag(products).copy(), []
    with suppress(np.linalg.LinAlgError):  # most often all do, which one factorisation shows
        if (np.diag(np.linalg.cholesky(products)) ** 2 > TOLERANCE * own).all() and (own > 1e-20).all():
            return list(range(len(own)))
    for at in range(len(own)):
        if products[at, at] > TOLERANCE * own[at] and own[at] > 1e-20:
            kept.append(at)
            products -= np.outer(products[at], products[at]) / products[at, at]
    return kept


def significance(eigenvalue: float, n: int, p: int) -> dict[str, float]:
    wilks = 1 / (1 + eigenvalue)
    chi2 = -(n - 1 - (p + 2) / 2) * np.log(wilks)
    return {
        "eigenvalue": eigenvalue,
        "canonical_r": np.sqrt(1 - wilks),
        "wilks": wilks,
        "chi2": chi2,
        "df": p,
        "p": special.chdtrc(p, max(chi2, 0)),
    }


def box_m(groups: list[np.ndarray]) -> dict[str, float] | None:
    """Box's test that the groups share one covariance; None if a group's is singular."""
    g, p = len(groups), groups[0].shape[1]
    if any(len(rows) <= p or len(independent(rows - rows.mean(axis=0))) < p for rows in groups):
        return None
    v = np.array([len(rows) - 1 for rows in groups])
    covariances = np.array([np.atleast_2d(np.cov(rows.T)) for rows in groups])
    m = v.sum() * np.linalg.slogdet(np.average(covariances, 0, v))[1] - v @ np.linalg.slogdet(covariances)[1]
    c1 = ((1 / v).sum() - 1 / v.sum()) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * (g - 1))
    c2 = ((1 / v**2).sum() - 1 / v.sum() ** 2) * (p - 1) * (p + 2) / (6 * (g - 1))
    df1 = (g - 1) * p * (p + 1) / 2
    df2 = (df1 + 2) / abs(c2 - c1**2)
    b = df2 / (1 - c1 + 2 / df2)
    f = m * (1 - c1 - df1 / df2) / df1 if c2 > c1**2 else df2 * m / (df1 * (b - m))
    return {"M": m, "F": f, "df1": df1, "df2": df2, "p": special.fdtrc(df1, df2, max(f, 0))}


class Discriminant:
    """The function that gives scores of unit within-group variance and a grand mean of 0, with cases higher."""

    def __init__(self, X: np.ndarray, is_case: np.ndarray, equal_priors: bool = True) -> None:
        self.X, self.is_case, n = X, is_case, len(X)
        self.residuals = within_residuals(X, is_case)
        self.sd = np.sqrt((self.residuals**2).sum(axis=0) / (n - 2))
        scaled = self.residuals / self.sd
        self.correlations = scaled.T @ scaled / (n - 2)
        means = np.array([X[~is_case].mean(axis=0), X[is_case].mean(axis=0)])
        gap = (means[1] - means[0]) / self.sd
        toward = np.linalg.solve(self.correlations, gap)
        self.distance = max(float(np.sqrt(gap @ toward)), 1e-12)
        self.standardised = toward / self.distance
        self.coefficients = self.standardised / self.sd
        self.constant = -X.mean(axis=0) @ self.coefficients
        self.structure = self.correlations @ self.standardised
        self.centroids = means @ self.coefficients + self.constant
        self.eigenvalue = self.distance**2 * is_case.sum() * (~is_case).sum() / (n * (n - 2))
        self.prior_log_odds = 0.0 if equal_priors else np.log(is_case.sum() / (~is_case).sum())
        self._means = means

    def log_odds(self) -> tuple[np.ndarray, float]:
        """The weights and intercept of the log posterior odds of being a case."""
        return self.distance * self.coefficients, self.distance * (
            self.constant - self.centroids.mean()
        ) + self.prior_log_odds

    def leave_one_out(self) -> np.ndarray:
        """Each subject's posterior without that subject, by a rank-one update rather than n refits."""
        n, own = len(self.X), self.is_case.astype(int)
        size = np.bincount(own)[own]
        inverse = np.linalg.inv(self.correlations) / (n - 2)
        near, far = self.residuals / self.sd, (self.X - self._means[1 - own]) / self.sd
        grow = size / (size - 1)
        nn, nf, ff = (((a @ inverse) * b).sum(axis=1) for a, b in ((near, near), (near, far), (far, far)))
        slack = np.maximum(1 - grow * nn, 1e-12)
        to_own, to_other = (n - 3) * grow**2 * nn / slack, (n - 3) * (ff + grow * nf**2 / slack)
        return special.expit(np.where(self.is_case, 1, -1) * (to_other - to_own) / 2 + self.prior_log_odds)


@dataclass(frozen=True)
class Move:
    action: str
    variable: int
    F: float
    wilks: float


@dataclass(frozen=True)
class Stepwise:
    selected: list[int]
    steps: list[Move]


def _partial(products: np.ndarray, chosen: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Given the chosen: each variable's residual sum of squares, the chosen ones' inverse diagonal, the slopes."""
    inverse = np.linalg.inv(products[np.ix_(chosen, chosen)])
    slopes = inverse @ products[chosen]
    return np.diag(products) - (products[chosen] * slopes).sum(axis=0), np.diag(inverse), slopes


def stepwise_wilks(X: np.ndarray, is_case: np.ndarray, most: int) -> Stepwise:
    residuals = within_residuals(X, is_case)
    scale = np.sqrt((residuals**2).sum(axis=0))
    usable = scale > 1e-10
    scale[~usable] = 1
    within, total = ((rows / scale).T @ (rows / scale) for rows in (residuals, X - X.mean(axis=0)))
    chosen: list[int] = []
    steps, wilks = [], 1.0
    for _ in range(2 * X.shape[1]):
        (w_left, w_inverse, slopes), (t_left, t_inverse, _) = (_partial(within, chosen), _partial(total, chosen))
        df = len(X) - 2 - len(chosen)
        loss = w_inverse / t_inverse
        if chosen and (df + 1) * (loss.min() - 1) < F_TO_REMOVE:
            action, variable, ratio = "remove", chosen.pop(int(loss.argmin())), loss.min()
            f = (df + 1) * (ratio - 1)
        else:
            inflation = w_inverse[:, None] + slopes**2 / np.maximum(w_left, 1e-12)
            allowed = usable & (w_left >= TOLERANCE) & (inflation <= 1 / TOLERANCE).all(axis=0)
            ratios = np.where(allowed, w_left / np.maximum(t_left, 1e-12), 1)
            action, variable, ratio = "enter", int(ratios.argmin()), ratios.min()
            f = df * (1 / ratio - 1)
            if f < F_TO_ENTER or len(chosen) >= most:
                break
            chosen.append(variable)
        wilks *= ratio
        steps.append(Move(action, variable, f, wilks))
    return Stepwise(sorted(chosen), steps)
