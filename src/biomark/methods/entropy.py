"""The entropy of each probe's FRFT amplitudes, for many orders at once.

The operator all but commutes with mirroring the samples about their centre. So the sum of two mirrored
rows sees only the even part of a signal, and their difference only the odd part, apart from a few
directions when the size is even. Working in those two subspaces, found numerically, halves the matrix
product at no loss.
"""

import threading
from functools import lru_cache

import numpy as np

from biomark.methods.entropy_kernel import ROWS, fused_entropy
from biomark.methods.frft import frft_matrix

_building: dict[int, threading.Lock] = {}


class _Half:
    """The sums, or the differences, of mirrored operator rows at each order."""

    def __init__(self, size: int) -> None:
        self.parts: list[np.ndarray] = []
        self.products = np.zeros((size, size))

    def add(self, rows: np.ndarray) -> None:
        stacked = np.stack([rows.real, rows.imag], axis=1).reshape(2 * len(rows), -1)
        self.products += stacked.T @ stacked
        self.parts.append(stacked.astype(np.float32))

    def reduce(self) -> tuple[np.ndarray, np.ndarray]:
        """A basis of all that the rows can see, and the rows in that basis, tiled for the kernel."""
        strengths, directions = np.linalg.eigh(self.products)
        basis = directions[:, strengths >= min(1e-13 * len(self.parts), strengths[-1])]
        tiles = np.empty((len(self.parts), -(-len(self.parts[0]) // (2 * ROWS)), basis.shape[1], 2 * ROWS), np.float32)
        for tile, part in zip(tiles, self.parts, strict=True):
            padded = np.pad(part @ basis, [(0, -len(part) % (2 * ROWS)), (0, 0)])
            tile[:] = padded.reshape(len(tile), 2 * ROWS, -1).swapaxes(1, 2)
        return np.ascontiguousarray(basis.T, np.float32), tiles


class EntropyPlan:
    """The float32 operators for one number of samples."""

    def __init__(self, size: int, orders: tuple[float, ...]) -> None:
        index = np.arange(size)
        mirror = (2 * (size // 2) - index) % size
        rows = index[index <= mirror]
        self.paired = rows != mirror[rows]
        sums, differences = _Half(size), _Half(size)
        for order in orders:
            operator = frft_matrix(size, order)
            # A row that is its own mirror image is split into its even and odd parts instead.
            partner = np.where(self.paired[:, None], operator[mirror[rows]], operator[rows][:, mirror])
            sums.add((operator[rows] + partner) / 2)
            differences.add((operator[rows] - partner) / 2)
        (self.even_basis, self.even), (self.odd_basis, self.odd) = sums.reduce(), differences.reduce()

    def entropy(self, log2: np.ndarray) -> np.ndarray:
        """(orders, probes) normalised entropies, from log2 values of shape (samples, probes)."""
        # Entropy ignores a probe's overall size, so each is scaled to a peak of 1, safe from overflow.
        linear = (log2 - log2.max(axis=0)).astype(np.float32)
        np.exp2(np.maximum(linear, -60, out=linear), out=linear)
        parts = self.even_basis @ linear, self.odd_basis @ linear
        return fused_entropy(self.even, self.odd, *parts, self.paired) / np.float32(np.log(len(log2)))


_plan = lru_cache(maxsize=4)(EntropyPlan)


def entropy_plan(size: int, orders: tuple[float, ...]) -> EntropyPlan:
    with _building.setdefault(size, threading.Lock()):
        return _plan(size, orders)
