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
