"""Binary logistic regression, with SPSS's statistics and its forward stepwise rule."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from statsmodels.discrete.discrete_model import Logit

from biomark.methods.panel.components import z_scores
from biomark.methods.panel.discriminant import TOLERANCE

P_TO_ENTER, P_TO_REMOVE = 0.05, 0.10
# Log odds for one standard deviation. Past this, the classes are as good as separated.
LARGEST_EFFECT = 15.0


@contextmanager
def quietly() -> Iterator[None]:
    """statsmodels warns of the separation that biomark detects and explains itself."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="statsmodels")
        yield


def deviance(log_odds: np.ndarray, is_case: np.ndarray) -> float:
    return float(-2 * special.log_expit(np.where(is_case, log_odds, -log_odds)).sum())


def _design(z: np.ndarray, variables: list[int]) -> np.ndarray:
    return np.column_stack([np.ones(len(z)), z[:, variables]])


@dataclass(frozen=True)
class Fit:
    """A model of z-scores. The intercept comes first."""

    variables: list[int]
    coefficients: np.ndarray
    covariance: np.ndarray | None
    """None for a penalised fit, which has no honest standard errors."""
    log_odds: np.ndarray

    def in_units(self, mean: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and their standard errors in the variables' own units."""
        change = np.diag(np.append(1, 1 / sd[self.variables]))
        change[0, 1:] = -mean[self.variables] / sd[self.variables]
        variances = (
            np.full(len(change), np.nan) if self.covariance is None else np.diag(change @ self.covariance @ change.T)
        )
        return change @ self.coefficients, np.sqrt(variances)


def maximum_likelihood(
    z: np.ndarray, is_case: np.ndarray, variables: list[int], start: np.ndarray | None = None
) -> Fit | None:
    """None when the classes are separated, or so nearly that the coefficients mean nothing."""
    design = _design(z, variables)
    try:
        with np.errstate(all="ignore"):
            model = Logit(is_case.astype(float), design, check_rank=False, hasconst=True)
            result = model.fit(start, maxiter=30, disp=False, tol=1e-7, warn_convergence=False, callback=lambda _: None)
    except np.linalg.LinAlgError:
        return None
    sound = result.mle_retvals["converged"] and np.abs(result.params[1:]).max(initial=0) < LARGEST_EFFECT
    if sound and result.normalized_cov_params is not None:
        return Fit(variables, result.params, result.normalized_cov_params, design @ result.params)
    return None if start is None else maximum_likelihood(z, is_case, variables)


def ridge(z: np.ndarray, is_case: np.ndarray, variables: list[int]) -> Fit:
    """A standard normal prior on each effect, narrowed when the variables are many."""
    weights = np.full(len(z), min(1, 10 / len(variables)))
    model = LogisticRegression(max_iter=1000, tol=1e-8).fit(z[:, variables], is_case, weights)
    coefficients = np.append(model.intercept_, model.coef_)
    return Fit(variables, coefficients, None, _design(z, variables) @ coefficients)


def fit_statistics(fit: Fit, is_case: np.ndarray) -> dict[str, float]:
    n, own = len(is_case), deviance(fit.log_odds, is_case)
    null = deviance(np.full(n, special.logit(is_case.mean())), is_case)
    cox_snell = 1 - np.exp((own - null) / n)
    return {
        "minus2ll": own,
        "minus2ll_null": null,
        "chi2": null - own,
        "df": len(fit.variables),
        "p": np.nan if fit.covariance is None else stats.chi2.sf(null - own, len(fit.variables)),
        "cox_snell": cox_snell,
        "nagelkerke": cox_snell / (1 - np.exp(-null / n)),
    }


def hosmer_lemeshow(probability: np.ndarray, is_case: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    """The test, and each group's size and its observed and expected cases. Tied subjects are never split."""
    _, block, sizes = np.unique(probability.round(13), return_inverse=True, return_counts=True)
    target = int(len(probability) / 10 + 0.5)
    groups, current, held = [], 0, 0
    for size in sizes.tolist():
        if held and current < 9 and not (held < target and held + size // 2 <= target):
            current, held = current + 1, 0
        groups.append(current)
        held += size
    group = np.minimum(np.array(groups), current - (current > 0 and held < target / 2))[block]
    table = n, observed, expected = np.array([np.bincount(group, weights) for weights in (None, is_case, probability)])
    chi2 = ((observed - expected) ** 2 / np.maximum(expected * (1 - expected / n), 1e-12)).sum()
    return {"chi2": chi2, "df": max(len(n) - 2, 0), "p": stats.chi2.sf(chi2, len(n) - 2)}, table.T


def score_tests(z: np.ndarray, is_case: np.ndarray, fit: Fit) -> np.ndarray:
    """Each variable's score statistic for entering; 0 for one that the model already spans."""
    probability = special.expit(fit.log_odds)
    weighted = z * (probability * (1 - probability))[:, None]
    own, shared = np.einsum("ij,ij->j", weighted, z), _design(z, fit.variables).T @ weighted
    information = own - (shared * (fit.covariance @ shared)).sum(axis=0)
    return np.where(
        information > TOLERANCE * own, ((is_case - probability) @ z) ** 2 / np.maximum(information, 1e-12), 0
    )


def _removal_tests(z: np.ndarray, is_case: np.ndarray, fit: Fit, test: str) -> np.ndarray:
    assert fit.covariance is not None
    b, variances = fit.coefficients[1:], np.diag(fit.covariance)[1:]
    if test == "wald":
        return b**2 / variances
    if test == "conditional":
        without = fit.log_odds - ((_design(z, fit.variables) @ fit.covariance[:, 1:]) * (b / variances)).T
    else:
        fits = [maximum_likelihood(z, is_case, [v for v in fit.variables if v != out]) or fit for out in fit.variables]
        without = np.array([each.log_odds for each in fits])
    return np.array([deviance(row, is_case) for row in without]) - deviance(fit.log_odds, is_case)


@dataclass(frozen=True)
class Move:
    action: str
    variable: int
    statistic: float
    fit: Fit


@dataclass(frozen=True)
class Forward:
    fit: Fit
    steps: list[Move]
    separating: int | None
    """The variable whose entry would have separated the classes, which ended the search."""


def forward_stepwise(X: np.ndarray, is_case: np.ndarray, removal: str, most: int) -> Forward:
    z = z_scores(X)[0]
    fit = maximum_likelihood(z, is_case, [])
    assert fit is not None
    steps: list[Move] = []
    seen = {frozenset[int]()}
    while len(fit.variables) < most:
        scores = score_tests(z, is_case, fit)
        best = int(scores.argmax())
        if special.chdtrc(1, scores[best]) >= P_TO_ENTER:
            break
        grown = maximum_likelihood(z, is_case, [*fit.variables, best], np.append(fit.coefficients, 0))
        if grown is None:
            return Forward(fit if fit.variables else ridge(z, is_case, [best]), steps, best)
        fit = grown
        steps.append(Move("enter", best, scores[best], fit))
        while fit.variables:
            tests = _removal_tests(z, is_case, fit, removal)
            if special.chdtrc(1, max(tests.min(), 0)) <= P_TO_REMOVE:
                break
            worst = fit.variables[int(tests.argmin())]
            rest = [variable for variable in fit.variables if variable != worst]
            if (smaller := maximum_likelihood(z, is_case, rest)) is None:
                break
            fit = smaller
            steps.append(Move("remove", worst, tests.min(), fit))
        if frozenset(fit.variables) in seen:
            break
        seen.add(frozenset(fit.variables))
    return Forward(fit, steps, None)
