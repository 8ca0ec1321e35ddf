"""Whether expression follows a grouping of the samples, beyond what their class explains."""

import numpy as np

from biomark.methods.groups import crossed, group_sums
from biomark.methods.resemblance import basis, indicators, without

ANY_SHIFT = 0.001
SHIFT_LIKE_CLASS = 0.01
CLASS_DIFFERENCE = 0.02
MOST_ROWS = 300


def _dimensions(rest: np.ndarray, freedom: int) -> float:
    """How many independent probes these residuals are worth (Srivastava 2005)."""
    rows = rest[:: 1 + len(rest) // MOST_ROWS]
    freedom = min(freedom, len(rows))
    products = rows @ rows.T
    total = np.trace(products)
    excess = ((products**2).sum() - total**2 / freedom) * freedom**2 / ((freedom - 1) * (freedom + 2))
    return float(np.clip(total**2 / max(excess, 1e-12), 1, rest.shape[1]))


def _any_shift(rest: np.ndarray, levels: np.ndarray, freedom: int) -> float:
    """The p value of an F test pooled over the probes, with Box's correction for their dependence."""
    from scipy.special import fdtrc

    used, left = levels.shape[1], without(rest, levels)
    ratio = (((levels.T @ rest) ** 2).sum() / used) / max((left**2).sum() / freedom, 1e-12)
    dimensions = _dimensions(left, freedom)
    return float(fdtrc(used * dimensions, freedom * dimensions, ratio))


def _new_columns(columns: np.ndarray, known: np.ndarray) -> np.ndarray:
    rest = without(columns, known)
    return basis(rest) if np.abs(rest).max() > 1e-8 else rest[:, :0]


def _units(subjects: np.ndarray, batch: np.ndarray, *tables: np.ndarray) -> list[np.ndarray]:
    """A subject's samples in one batch are one piece of evidence."""
    units = crossed(subjects, batch)
    return [group_sums(table, units) / np.bincount(units)[:, None] for table in tables]


def _leanings(rest: np.ndarray, differences: np.ndarray) -> np.ndarray:
    """Each residual's score along the class differences, with latent factors damped as a classifier would."""
    wide = rest.shape[1] > len(rest)
    products = rest @ rest.T if wide else rest.T @ rest
    products[np.diag_indices_from(products)] += 2 * np.trace(products) / len(products) + 1e-9
    return np.linalg.solve(products, rest @ differences) if wide else rest @ np.linalg.solve(products, differences)


def shift_evidence(z: np.ndarray, y: np.ndarray, subjects: np.ndarray, batch: np.ndarray, known: np.ndarray) -> float:
    """Under 1 if expression follows `batch`, given the class and the batches already `known`. Smaller is surer.

    One test looks for any shift. A keener one looks for the shift that would pass for a signal: batches that are
    rich in a class lean towards that class, even among the samples of one class.
    """
    from scipy.special import stdtr

    z, classes, others, levels = _units(subjects, batch, z, indicators([y]), indicators([known]), indicators([batch]))
    explained = basis(np.hstack([classes, others]))
    new = _new_columns(levels, explained)
    freedom = len(z) - explained.shape[1] - new.shape[1]
    if not new.shape[1] or freedom < 3:
        return np.inf
    rest = without(z, explained)
    evidence = _any_shift(rest, new, freedom) / ANY_SHIFT
    contrasts = without(classes, basis(others))
    shares = without(levels @ (levels.T @ contrasts / levels.sum(axis=0)[:, None]), explained)
    leanings = _leanings(rest, z.T @ contrasts)
    if min(np.linalg.norm(shares), np.linalg.norm(leanings)) < 1e-8:
        return evidence
    r = (shares * leanings).sum() / np.linalg.norm(shares) / np.linalg.norm(leanings)
    freedom = len(z) - explained.shape[1] - 1
    t = r * np.sqrt(freedom / max(1 - r**2, 1e-12))
    return min(evidence, float(stdtr(freedom, -t)) / SHIFT_LIKE_CLASS)


def classes_differ(z: np.ndarray, y: np.ndarray, subjects: np.ndarray) -> bool:
    """Whether they differ a little in many probes, or much in one."""
    from scipy.special import fdtrc

    z, classes = _units(subjects, y, z, indicators([y]))
    mean = basis(np.ones((len(z), 1)))
    rest, new = without(z, mean), _new_columns(classes, mean)
    used, freedom = new.shape[1], len(z) - new.shape[1] - 1
    ratios = (
        ((new.T @ rest) ** 2).sum(axis=0) / used / np.maximum((without(rest, new) ** 2).sum(axis=0) / freedom, 1e-12)
    )
    return min(_any_shift(rest, new, freedom), fdtrc(used, freedom, ratios.max()) * z.shape[1]) < CLASS_DIFFERENCE
