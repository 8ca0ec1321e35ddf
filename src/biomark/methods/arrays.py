"""Small array operations that several methods need."""

import numpy as np


def mean_of_known(values: np.ndarray, axis: int = 0) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis)


def codes_of(values: np.ndarray) -> np.ndarray:
    """Codes from 0 for the distinct values, or for the distinct rows of a table, in sort order."""
    return np.unique(values, axis=0 if values.ndim > 1 else None, return_inverse=True)[1].ravel()


def membership(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Whether each code of `rows` occurs together with each code of `columns`."""
    table = np.zeros((rows.max() + 1, columns.max() + 1), bool)
    table[rows, columns] = True
    return table


def softmax(margins: np.ndarray) -> np.ndarray:
    """Shares along the last axis. A single margin is the log odds of the second of two classes."""
    if margins.shape[-1] == 1:
        margins = np.concatenate([np.zeros_like(margins), margins], axis=-1)
    odds = np.exp(margins - margins.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def median_of_known(values: np.ndarray) -> np.ndarray:
    """Of each row. NumPy's own takes them one at a time, and warns of an empty one."""
    ordered, known = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1, keepdims=True)
    return np.take_along_axis(ordered, np.hstack([(known - 1) // 2, known // 2]), axis=1).mean(axis=1)


def within_batch(values: np.ndarray, batch: np.ndarray) -> np.ndarray:
    """(samples, columns) values less the means of their batches."""
    members = (np.unique(batch)[:, None] == batch).astype(values.dtype)
    return values - members.T @ (members @ values / members.sum(axis=1, keepdims=True))


def correlations(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between the columns of `a` and those of `b`, which are centred. 0 for a constant column."""
    return a.T @ b / np.maximum(np.outer(np.linalg.norm(a, axis=0), np.linalg.norm(b, axis=0)), 1e-12)
