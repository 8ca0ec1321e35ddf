"""The values of some samples. It is all that a step sees of the matrix, and gives out no other row."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Literal, Self

import numpy as np

from biomark.methods.counts import library_sizes

BLOCK = 576
"""No power of two, at which the rows of a block would compete for the same cache lines."""

Unit = Literal["log2", "linear", "analyte"]
Operation = Callable[[np.ndarray, np.ndarray, np.ndarray], object]
"""Called as a NumPy ufunc is: with the values, a column of numbers, and the values again to write to."""


class Values:
    """Nothing is copied until it is read, so a fold costs no second matrix.

    `probes` numbers the columns, in rising order. A fitted step names its probes by these numbers, so it applies
    to any matrix that has them.
    """

    def __init__(self, matrix: np.ndarray, probes: np.ndarray | None = None, floor: float = -np.inf) -> None:
        self._matrix, self._rows = np.ascontiguousarray(matrix), np.arange(len(matrix))
        self._changes: list[tuple[Operation, np.ndarray]] = []
        self.probes = np.arange(matrix.shape[1]) if probes is None else probes
        self._totals = np.full(len(matrix), np.nan)
        self.floor = floor
        """A value at or under this was not detected."""
        self.controls = np.array([], int)
        """The columns of control probes, which count as never detected."""

    def __len__(self) -> int:
        return len(self._rows)

    def take(self, rows: np.ndarray) -> Self:
        taken = copy(self)
        taken._rows = self._rows[rows]
        taken._changes = [(operation, by[rows]) for operation, by in self._changes]
        return taken

    def changed(self, operation: Operation, by: np.ndarray) -> Self:
        """These values after `operation(values, by)`, where `by` has a number for each sample."""
        result = copy(self)
        result._changes = [*self._changes, (operation, by[:, None])]
        return result

    def with_controls(self, columns: np.ndarray) -> Self:
        result = copy(self)
        result.controls = columns
        return result

    def survey(self, most: int) -> np.ndarray:
        """Up to `most` evenly spaced probes, none of them a control."""
        probes = np.delete(self.probes, self.controls)
        return probes[:: 1 + len(probes) // most]

    def libraries(self) -> np.ndarray:
        """Each sample's reads, if these are counts. Every view of the matrix shares the work."""
        new = self._rows[np.isnan(self._totals[self._rows])]
        self._totals[new] = library_sizes(self._matrix[row] for row in new)
        return self._totals[self._rows]

    def as_read(self) -> Self:
        """These values without the changes."""
        result = copy(self)
        result._changes = []
        return result

    def _finish(self, raw: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        raw = raw.astype(float, copy=False)
        for operation, by in self._changes:
            operation(raw, by[rows], raw)
        return raw

    def read(self, probes: np.ndarray | None = None) -> np.ndarray:
        """A new (samples, probes) array."""
        if probes is None:
            return self._finish(self._matrix[self._rows])
        width = len(self.probes)
        columns = probes if width and self.probes[-1] == width - 1 else self.probes.searchsorted(probes)
        if len(self) == len(self._matrix):
            return self._finish(self._matrix.take(columns, axis=1)[self._rows])
        if len(columns) > 500:
            found = np.empty((len(self), len(columns)), self._matrix.dtype)
            for row, own in zip(self._rows.tolist(), found, strict=True):
                self._matrix[row].take(columns, out=own, mode="clip")
            return self._finish(found)
        return self._finish(self._matrix.take(self._rows[:, None] * width + columns.astype(int)))

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Cache-sized runs of probes: a new array of their values, and how many of each were detected."""
        for start in range(0, len(self.probes), BLOCK):
            raw = self._matrix[self._rows, start : start + BLOCK]
            detected = (raw > self.floor).sum(axis=0, dtype=np.int32)
            detected[self.controls[self.controls // BLOCK == start // BLOCK] - start] = 0
            yield self._finish(raw), detected

    def rows(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each sample's values as they were read, and as they are now. They must not be written to."""
        for at, row in enumerate(self._rows):
            raw = self._matrix[row]
            yield raw, self._finish(raw[None].copy(), slice(at, at + 1))[0] if self._changes else raw
