"""The ROC curve of one marker, with the statistics that SPSS prints and DeLong's test."""

import math
from dataclasses import dataclass

import numpy as np

from biomark.methods.intervals import Z

POINTS = 401


def _below_and_tied(values: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ordered = np.sort(others)
    below = ordered.searchsorted(values)
    return below.astype(float), (ordered.searchsorted(values, "right") - below).astype(float)


def _placements(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    below, tied = _below_and_tied(values, others)
    return (below + tied / 2) / len(others)


def auc(marker: np.ndarray, is_case: np.ndarray) -> float:
    return float(_placements(marker[is_case], marker[~is_case]).mean())


def direction(marker: np.ndarray, is_case: np.ndarray) -> int:
    """1 if cases lie higher, else -1."""
    return 1 if auc(marker, is_case) >= 0.5 else -1


def curve(marker: np.ndarray, is_case: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut-offs from the strictest down, with the sensitivity and specificity of each."""
    values = np.unique(marker)[::-1]
    cutoffs = np.concatenate([[values[0] + 1], (values[:-1] + values[1:]) / 2, [values[-1] - 1]])
    under = [np.sort(marker[side]).searchsorted(np.append(np.inf, values)) / side.sum() for side in (is_case, ~is_case)]
    return cutoffs, 1 - under[0], under[1]


def at_even_steps(marker: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    """The sensitivity at `POINTS` even steps of 1 - specificity, so that curves can be averaged."""
    _, sensitivity, specificity = curve(marker, is_case)
    return np.interp(np.linspace(0, 1, POINTS), 1 - specificity, sensitivity)


@dataclass(frozen=True)
class RocSummary:
    direction: str
    auc: float
    se: float
    low: float
    high: float
    p: float
    se_delong: float
    cutoff: float
    sensitivity: float
    specificity: float


def summarise(marker: np.ndarray, is_case: np.ndarray, sensitivity: float = 0.8) -> RocSummary:
    """The marker turned so that its AUC is at least 0.5, and its strictest cut-off that reaches `sensitivity`."""
    sign = direction(marker, is_case)
    cases, controls = sign * marker[is_case], sign * marker[~is_case]
    n1, n0, area = len(cases), len(controls), auc(sign * marker, is_case)
    variance = area * (1 - area)
    for values, others in ((-controls, -cases), (cases, controls)):  # Hanley and McNeil's Q1 and Q2
        beyond, tied = _below_and_tied(values, others)
        variance += (len(others) - 1) * ((beyond**2 + beyond * tied + tied**2 / 3).mean() / len(others) ** 2 - area**2)
    se = float(np.sqrt(max(variance, 0) / (n1 * n0)))
    p = math.erfc((area - 0.5) / np.sqrt((n1 + n0 + 1) / (6 * n1 * n0)))
    se_delong = float(np.sqrt(delong(sign * marker[:, None], is_case)[1][0, 0]))
    cutoffs, found, cleared = curve(sign * marker, is_case)
    at = np.argmax(found >= sensitivity - 1e-12)
    low, high = max(area - Z * se, 0), min(area + Z * se, 1)
    side = "higher" if sign > 0 else "lower"
    return RocSummary(side, area, se, low, high, p, se_delong, sign * cutoffs[at], found[at], cleared[at])


def delong(markers: np.ndarray, is_case: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The AUCs of the columns of `markers`, and their covariance (DeLong et al. 1988)."""
    of_cases = np.array([_placements(column[is_case], column[~is_case]) for column in markers.T])
    of_controls = np.array([_placements(column[~is_case], column[is_case]) for column in markers.T])
    covariance = np.cov(of_cases) / is_case.sum() + np.cov(of_controls) / (~is_case).sum()
    return of_cases.mean(axis=1), np.atleast_2d(covariance)
