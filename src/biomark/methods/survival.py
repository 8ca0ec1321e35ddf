"""Curves and rank statistics of times to an event. At a tied time, events come before censoring."""

from dataclasses import dataclass

import numpy as np

from biomark.methods.intervals import Z

PAIRED_ROWS = 512


def _tally(time: np.ndarray, *weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The distinct times, each sample's place among them, and each weight's sum at each."""
    times, place = np.unique(time, return_inverse=True)
    return times, place, [np.bincount(place, own, len(times)) for own in weights]


def _still_there(leaving: np.ndarray) -> np.ndarray:
    return leaving[::-1].cumsum()[::-1]


def cumulative_hazard(time: np.ndarray, event: np.ndarray, risk: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Breslow's estimate at some times, for a relative risk of 1. With equal risks it is Nelson and Aalen's."""
    times, _, (events, risks) = _tally(time, event, risk)
    return np.append(0, (events / _still_there(risks)).cumsum())[times.searchsorted(at, "right")]


@dataclass(frozen=True)
class Curve:
    time: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    survival: np.ndarray
    low: np.ndarray
    high: np.ndarray


def kaplan_meier(time: np.ndarray, event: np.ndarray) -> Curve:
    """With Greenwood's 95% intervals, formed on the log scale."""
    times, _, (events, leaving) = _tally(time, event, np.ones(len(time)))
    at_risk = _still_there(leaving)
    survival = np.cumprod(1 - events / at_risk)
    reach = np.exp(Z * np.sqrt(np.cumsum(events / at_risk / np.where(survival > 0, at_risk - events, np.nan))))
    at_risk, events, censored = np.array([at_risk, events, leaving - events], int)
    return Curve(times, at_risk, events, censored, survival, survival / reach, np.minimum(survival * reach, 1))


def log_rank(time: np.ndarray, event: np.ndarray, marked: np.ndarray, stratum: np.ndarray) -> float:
    """The chi-squared of the marked samples against the others."""
    excess, variance = 0.0, 0.0
    for rows in (stratum == code for code in np.unique(stratum)):
        _, _, (events, leaving, own) = _tally(time[rows], event[rows], np.ones(rows.sum()), marked[rows])
        at_risk = _still_there(leaving)
        share = _still_there(own) / at_risk
        excess += (event & marked)[rows].sum() - events @ share
        variance += events @ (share * (1 - share) * (at_risk - events) / np.maximum(at_risk - 1, 1))
    return excess**2 / variance if variance else 0.0


def uno_weights(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """One over the squared chance of being uncensored until just before each sample's time (Uno et al. 2011)."""
    _, place, (events, leaving) = _tally(time, event, np.ones(len(time)))
    kept = np.cumprod(1 - (leaving - events) / np.maximum(_still_there(leaving) - events, 1))
    return np.append(1, kept)[place] ** -2.0


def concordance(
    time: np.ndarray, event: np.ndarray, scores: np.ndarray, stratum: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """(2, models, resamples): Harrell's and Uno's C, over the pairs that share a stratum.

    `scores` is (models, samples) and rises with risk, and `weights` is (samples, resamples).
    """
    kinds = np.array([np.ones(len(time)), uno_weights(time, event)])
    won, pairs = np.zeros((2, len(scores), weights.shape[1])), np.zeros((2, 1, weights.shape[1]))
    for code in np.unique(stratum):
        rows = np.flatnonzero(stratum == code)
        events = rows[event[rows]]
        for first in (events[start : start + PAIRED_ROWS] for start in range(0, len(events), PAIRED_ROWS)):
            sooner = time[first, None] - time[rows]
            comparable = ((sooner < 0) | ((sooner == 0) & ~event[rows])).astype(np.float32)
            pairs[:, 0] += kinds[:, first] @ (weights[first] * (comparable @ weights[rows]))
            for at, own in enumerate(scores):
                right = (np.sign(own[first, None] - own[rows]).astype(np.float32) + 1) / 2 * comparable
                won[:, at] += kinds[:, first] @ (weights[first] * (right @ weights[rows]))
    return won / np.where(pairs > 0, pairs, np.nan)
