"""Binary logistic regression, with SPSS's statistics and its forward stepwise rule."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from biomark.methods.panel.components import z_scores
from biomark.methods.panel.discriminant import TOLERANCE

P_TO_ENTER, P_TO_REMOVE = 0.05, 0.10
# Log odds for one standard deviation. Past this, the classes are as good as separated.
LARGEST_EFFECT = 15.0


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


def _newton(
    design: np.ndarray, is_case: np.ndarray, start: np.ndarray, penalty: float = 0.0
) -> tuple[np.ndarray, np.ndarray] | None:
    """The coefficients and their information matrix, or None if they don't converge.

    A permutation test fits thousands of small models, for which a library's set-up costs more than the fit.
    """
    coefficients, penalties = start.copy(), np.append(0, np.full(len(start) - 1, penalty))
    for _ in range(30):
        probability = special.expit(design @ coefficients)
        if not penalty and np.abs(is_case - probability).max() < 0.49:
            break  # a plane separates the classes, so the likelihood has no maximum
        information = (design.T * (probability * (1 - probability))) @ design + np.diag(penalties)
        try:
            step = np.linalg.solve(information, (is_case - probability) @ design - penalties * coefficients)
        except np.linalg.LinAlgError:
            return None
        coefficients += step
        if np.abs(step).max() < 1e-8:
            return coefficients, information
        if not np.abs(coefficients[1:]).max(initial=0) < 10 * LARGEST_EFFECT:
            break
    return None


def maximum_likelihood(
    z: np.ndarray, is_case: np.ndarray, variables: list[int], start: np.ndarray | None = None
) -> Fit | None:
    """None when the classes are separated, or so nearly that the coefficients mean nothing."""
    design = _design(z, variables)
    found = _newton(design, is_case, np.zeros(design.shape[1]) if start is None else start)
    if found and np.abs(found[0][1:]).max(initial=0) < LARGEST_EFFECT:
        return Fit(variables, found[0], np.linalg.inv(found[1]), design @ found[0])
    return None if start is None else maximum_likelihood(z, is_case, variables)


def ridge(z: np.ndarray, is_case: np.ndarray, variables: list[int]) -> Fit:
    """A standard normal prior on each effect, narrowed when the variables are many."""
    own, basis = z[:, variables], None
    if len(variables) > len(z):  # the effects lie in the span of the subjects
        strengths, vectors = np.linalg.eigh(own @ own.T)
        kept = strengths > 1e-9 * strengths[-1]
        own, basis = vectors[:, kept] * np.sqrt(strengths[kept]), vectors[:, kept] / np.sqrt(strengths[kept])
    design = np.column_stack([np.ones(len(z)), own])
    found = _newton(design, is_case, np.zeros(design.shape[1]), max(1, len(variables) / 10))
    assert found is not None, "the penalty bounds the coefficients"
    intercept, effects = np.split(found[0], [1])
    effects = effects if basis is None else basis @ effects @ z[:, variables]
    return Fit(variables, np.append(intercept, effects), None, design @ found[0])


def fit_statistics(fit: Fit, is_case: np.ndarray) -> dict[str, float]:
    n, own = len(is_case), deviance(fit.log_odds, is_case)
    null = deviance(np.full(n, special.logit(is_case.mean())), is_case)
    cox_snell = 1 - np.exp((own - null) / n)
    return {
        "minus2ll": own,
        "minus2ll_null": null,
        "chi2": null - own,
        "df": len(fit.variables),
        "p": np.nan
        if fit.covariance is None
        else special.chdtrc(len(fit.variables), max(null - own, 0))
        if fit.variables
        else np.nan,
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
    return {
        "chi2": chi2,
        "df": max(len(n) - 2, 0),
        "p": special.chdtrc(len(n) - 2, chi2) if len(n) > 2 else np.nan,
    }, table.T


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
