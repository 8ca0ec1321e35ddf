"""The tables of the discriminant and logistic models fitted to all subjects."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy import special

from biomark.analyses.panel.descriptive import Tables
from biomark.errors import listing
from biomark.methods.intervals import Z
from biomark.methods.panel import logistic
from biomark.methods.panel.discriminant import box_m, significance, within_residuals
from biomark.methods.panel.models import Models
from biomark.remarks import Remarks

SCREEN = 0.5
MOST_CORRELATIONS = 5000


def _classification(is_case: np.ndarray, probability: np.ndarray, prefix: str = "") -> dict[str, float]:
    called = probability >= 0.5
    counts = np.bincount(2 * is_case + called, minlength=4).tolist()
    named = dict(zip(("tn", "fp", "fn", "tp"), counts, strict=True)) | {"correct": (called == is_case).mean()}
    return {prefix + name: value for name, value in named.items()}


def _prefixed(prefix: str, values: dict[str, float] | None) -> dict[str, float]:
    return {f"{prefix}_{name}": value for name, value in (values or {}).items()}


def correlation_screen(models: Models, names: list[str], remarks: Remarks) -> pd.DataFrame:
    residuals = within_residuals(models.z, models.is_case)
    residuals /= np.maximum(np.linalg.norm(residuals, axis=0), 1e-300)
    a, b = np.triu_indices(len(names), 1)
    r = (residuals.T @ residuals)[a, b]
    order = np.argsort(-np.abs(r), kind="stable")[:MOST_CORRELATIONS]
    table = pd.DataFrame({"first": np.array(names)[a[order]], "second": np.array(names)[b[order]], "r": r[order]})
    if strong := int((np.abs(r) >= SCREEN).sum()):
        pairs = listing((f"{x} and {y} ({value:.2f})" for x, y, value in table.head(min(strong, 3)).to_numpy()), 3)
        remarks.note(
            f"Pairs of variables with a within-group correlation of {SCREEN} or more: {strong:,}, led by {pairs}. "
            f"Their separate coefficients are unstable."
        )
    return table


def discriminant_tables(models: Models, names: list[str], remarks: Remarks) -> tuple[Tables, dict[str, np.ndarray]]:
    """The tables, and each subject's score and posteriors."""
    rows, coefficients, is_case = [], [], models.is_case
    subjects: dict[str, np.ndarray] = {}
    for model in ("discriminant", "discriminant_stepwise"):
        if not (found := models.discriminant(model)):
            continue
        columns, fit = found
        weights, intercept = fit.log_odds()
        posterior, left_out = special.expit(fit.X @ weights + intercept), fit.leave_one_out()
        subjects |= {
            model: fit.X @ fit.coefficients + fit.constant,
            f"{model}_posterior": posterior,
            f"{model}_loo_posterior": left_out,
        }
        box = box_m([fit.X[~is_case], fit.X[is_case]])
        if box and box["p"] < 0.001 and model == "discriminant":
            remarks.note(
                f"Box's M rejects equal covariances (p = {box['p']:.2g}), so prefer the logistic model to the "
                f"discriminant."
            )
        centres = {"constant": fit.constant, "centroid_control": fit.centroids[0], "centroid_case": fit.centroids[1]}
        tests = significance(fit.eigenvalue, *fit.X.shape) | _prefixed("box", box)
        rows.append(
            {
                "model": model,
                **tests,
                **centres,
                **_classification(is_case, posterior),
                **_classification(is_case, left_out, "loo_"),
            }
        )
        tolerance = 1 / np.diag(np.linalg.inv(fit.correlations))
        own = {
            "raw": fit.coefficients,
            "standardised": fit.standardised,
            "structure": fit.structure,
            "tolerance": tolerance,
        }
        coefficients.append(pd.DataFrame({"model": model, "variable": np.array(names)[columns], **own}))
    moves = enumerate(models.wilks.steps, 1)
    steps = [{"step": at, **asdict(step), "variable": names[step.variable]} for at, step in moves]
    if not steps:
        remarks.note("No variable entered the stepwise discriminant.")
    tables = {
        "discriminant_models": pd.DataFrame(rows or {"model": []}),
        "discriminant_coefficients": pd.concat(coefficients or [pd.DataFrame({"model": []})], ignore_index=True),
        "discriminant_steps": pd.DataFrame(steps or {"step": []}),
    }
    return tables, subjects


def _logistic_row(fit: logistic.Fit, is_case: np.ndarray) -> dict[str, float]:
    probability = special.expit(fit.log_odds)
    calibration = _prefixed("hosmer_lemeshow", logistic.hosmer_lemeshow(probability, is_case)[0])
    return logistic.fit_statistics(fit, is_case) | calibration | _classification(is_case, probability)


def _coefficients(models: Models, model: str, names: list[str]) -> pd.DataFrame:
    fit = models.logistic(model)
    b, se = fit.in_units(models.mean, models.sd)
    with np.errstate(over="ignore"):
        odds = {"odds_ratio": np.exp(b), "low": np.exp(b - Z * se), "high": np.exp(b + Z * se)}
    table = {"B": b, "se": se, "wald": (b / se) ** 2, "p": special.chdtrc(1, (b / se) ** 2), **odds}
    table["B_times_sd"] = np.append(np.nan, fit.coefficients[1:])
    return pd.DataFrame({"model": model, "variable": ["(Intercept)", *(names[at] for at in fit.variables)], **table})


def _explain(models: Models, names: list[str], remarks: Remarks) -> None:
    full, (n, p) = models.full, models.X.shape
    ridge = (
        "The all-inclusive logistic model is ridge-penalised instead: it predicts, but has no p values or intervals."
    )
    if models.too_wide:
        remarks.warn(
            f"With {p:,} variables and {n} subjects, any labels could be fitted perfectly. {ridge} There is no "
            "all-inclusive discriminant. Trust only the cross-validated figures."
        )
    elif full.covariance is None:
        remarks.warn(
            f"The variables separate the classes completely, or nearly, so ordinary coefficients would be huge and "
            f"meaningless. {ridge}"
        )
    if dropped := [name for at, name in enumerate(names) if at not in full.variables]:
        remarks.warn(f"Left out of the all-inclusive models, as collinear with earlier variables: {listing(dropped)}.")
    if models.forward.separating is not None:
        remarks.note(
            f"Stepwise logistic regression stopped at {names[models.forward.separating]}, which separates the classes."
        )
    elif not models.forward.steps:
        remarks.note("No variable entered the stepwise logistic model.")


def logistic_tables(models: Models, names: list[str], remarks: Remarks) -> tuple[Tables, dict[str, np.ndarray]]:
    """The tables, and each subject's probability."""
    _explain(models, names, remarks)
    fits = {model: models.logistic(model) for model in ("logistic", "logistic_stepwise")}
    is_case, steps, before = models.is_case, [], 0.0
    for at, step in enumerate(models.forward.steps, 1):
        row = _logistic_row(step.fit, is_case)
        moved = {"step": at, "action": step.action, "variable": names[step.variable], "statistic": step.statistic}
        steps.append(moved | {"step_chi2": row["chi2"] - before} | row)
        before = row["chi2"]
    subjects = {model: special.expit(fit.log_odds) for model, fit in fits.items()}
    groups = [
        pd.DataFrame(logistic.hosmer_lemeshow(probability, is_case)[1], columns=["n", "observed", "expected"]).assign(
            model=model
        )
        for model, probability in subjects.items()
    ]
    rows = [
        {"model": model, "penalised": fit.covariance is None, **_logistic_row(fit, is_case)}
        for model, fit in fits.items()
    ]
    tables = {
        "logistic_models": pd.DataFrame(rows),
        "logistic_coefficients": pd.concat(
            [_coefficients(models, model, names) for model in subjects], ignore_index=True
        ),
        "logistic_steps": pd.DataFrame(steps or {"step": []}),
        "hosmer_lemeshow": pd.concat(groups, ignore_index=True),
    }
    return tables, subjects
