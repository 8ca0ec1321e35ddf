"""Finding arrays, and rows of a panel, that were entered twice."""

import numpy as np

from biomark.methods.arrays import mean_of_known
from biomark.methods.groups import pairs_of

PROBES_COMPARED = 4000
FEWEST_PROBES = 50
NEARNESS = (0.05, 0.002)
MOST_COPIES = 12
ODDS_AGAINST_CHANCE = 300


def duplicate_pairs(log2: np.ndarray) -> np.ndarray:
    """(pairs, 2) rows that lie far closer to each other than either does to its other near neighbours.

    With few probes, chance alone brings samples close, so only exact copies count.
    """
    values = log2[:, :: 1 + log2.shape[1] // PROBES_COMPARED]
    gaps = np.isnan(values)
    values = np.where(gaps, 0, values)
    values = np.where(gaps, 0, values - values.sum(axis=0) / np.maximum((~gaps).sum(axis=0), 1))
    many = values.shape[1] >= FEWEST_PROBES
    if many:  # a rescaled copy is still a copy
        values -= values.mean(axis=1, keepdims=True)
    products = values @ values.T
    distances = np.diag(products)[:, None] + np.diag(products) - 2 * products
    # Column 1 is the nearest other sample. A pair is judged against the next nearest, which keeps a small, tight
    # class from passing for copies. Several copies hide each other there, so a stricter test looks further out.
    nearest = np.sort(distances, axis=1)[:, [min(2, len(values) - 1), min(5, len(values) // 2)]]
    reach = (nearest * (NEARNESS if many else 1e-9)).max(axis=1)
    limit = np.minimum.outer(reach, reach)
    return np.argwhere(np.triu(distances < limit, 1))


def _nearest(points: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """(rows, most) neighbours and their distances, the nearest first. A row is its own nearest."""
    squares = (points**2).sum(axis=1)
    neighbours, distances = [], []
    for start in range(0, len(points), 256):
        block = squares - 2 * points[start : start + 256] @ points.T
        near = np.argpartition(block, most - 1, axis=1)[:, :most]
        apart = np.take_along_axis(block, near, axis=1) + squares[start : start + 256, None]
        neighbours.append(np.take_along_axis(near, apart.argsort(axis=1), axis=1))
        distances.append(np.sqrt(np.maximum(np.sort(apart, axis=1), 0)))
    return np.vstack(neighbours), np.vstack(distances)


def _precision(points: np.ndarray) -> float:
    """How far rounding may have moved a row. In a table of coarse scores, equal rows are no surprise."""
    steps = np.diff(np.sort(points, axis=0), axis=0)
    return float(np.linalg.norm(np.where(steps > 1e-12, steps, np.inf).min(axis=0))) / 2


def duplicate_rows(values: np.ndarray, y: np.ndarray, unnamed: bool) -> np.ndarray:
    """(pairs, 2) rows of a panel that are equal, or closer than chance would bring any two. NaN is a gap.

    In d dimensions, a neighbour lies r times nearer than the next with a chance of about r ** -d.
    """
    values = values[:, np.fmax.reduce(values) > np.fmin.reduce(values)]
    rows = np.flatnonzero(2 * (~np.isnan(values)).sum(axis=1) > values.shape[1])
    if len(rows) < 6:
        return np.empty((0, 2), int)
    # Skewed analytes crowd most rows together, so their tails are pulled in.
    centred = values - np.nanmedian(values, axis=0)
    z = np.arcsinh(centred / mean_of_known(np.abs(centred)))
    precision, y = _precision(z), y[rows]
    known = (~np.isnan(z[rows])).mean(axis=1)
    z = np.nan_to_num(z[rows] - mean_of_known(z))
    points, first, point_of = np.unique(z, axis=0, return_index=True, return_inverse=True)
    point_of = point_of.ravel()
    within = np.vstack([z[y == code] - z[y == code].mean(axis=0) for code in np.unique(y)])
    products = within.T @ within if within.shape[1] < len(within) else within @ within.T
    dimensions = np.trace(products) ** 2 / max((products**2).sum(), 1e-12) * known[first]
    usual = np.sqrt(2 * np.trace(products) / len(z))

    neighbours, distances = _nearest(points, min(MOST_COPIES + 1, len(points) // 2 + 1))
    distances = np.maximum(distances, precision)
    close = distances[:, :-1] < 0.5 * usual
    ratios = np.where(close, distances[:, 1:] / distances[:, :-1], 1)
    log_odds = np.where(ratios > 1.6, np.log(ratios) * np.maximum(dimensions, 1)[:, None], 0)
    # Where many rows have a companion and no field names the subjects, each needs less proof.
    log_odds[np.bincount(point_of) == 1, 0] = 0
    common = (log_odds.max(axis=1) > np.log(ODDS_AGAINST_CHANCE)).sum() >= max(6, len(points) / 7)
    gaps = log_odds > np.log(ODDS_AGAINST_CHANCE / 10 if common and unnamed else ODDS_AGAINST_CHANCE * len(points))
    inside = np.cumsum(gaps[:, ::-1], axis=1)[:, ::-1] > 0
    seen = {(int(at), int(neighbours[at, rank])) for at, rank in np.argwhere(inside)}
    near = np.array([pair for pair in sorted(seen) if pair[0] < pair[1] and pair[::-1] in seen], int).reshape(-1, 2)
    equal = pairs_of(point_of)
    equal = equal[inside[point_of[equal[:, 0]], 0]]
    return rows[np.vstack([equal, first[near]])]
