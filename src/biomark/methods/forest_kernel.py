"""The compiled growth of a random forest, built for few samples.

Each probe is sorted once. A node then visits its samples in order by setting their ranks in a bit set and
reading the bits back, so no node sorts anything.
"""

from typing import Any

import numpy as np
from numba import boolean

from biomark.methods.compiled import compiled, intrinsic


@intrinsic
def _lowest_bit(_: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, True))

    return word(word), build


@compiled()
def grow_forest(
    by_rank: np.ndarray, ordered: np.ndarray, y: np.ndarray, draws: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Grow a tree on each row of bootstrap counts. A node's right child follows its left."""
    n_probes, n = by_rank.shape
    n_classes, tries = y.max() + 1, max(1, int(np.sqrt(n_probes)))
    rank = np.empty((n_probes, n), np.uint32)
    for column in range(n_probes):
        for r in range(n):
            rank[column, by_rank[column, r]] = r
    room = len(draws) * 2 * n
    probe, left, threshold = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    shares, roots = np.empty((room, n_classes)), np.empty(len(draws), np.int64)
    first, last = np.empty(room, np.int64), np.empty(room, np.int64)
    members, bits = np.empty(n, np.uint32), np.zeros((n + 63) // 64, np.uint64)
    total, below = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)
    pool = np.arange(n_probes)
    np.random.seed(seed)
    node = made = 0
    for tree in range(len(draws)):
        weight, size = draws[tree], 0
        for sample in range(n):
            members[size] = sample
            size += weight[sample] > 0
        roots[tree], first[made], last[made] = made, 0, size
        made += 1
        while node < made:
            start, stop = first[node], last[node]
            for c in range(n_classes):
                total[c] = 0
            for at in range(start, stop):
                total[y[members[at]]] += weight[members[at]]
            mass = squares = 0
            for c in range(n_classes):
                mass += total[c]
                squares += total[c] * total[c]
            for c in range(n_classes):
                shares[node, c] = total[c] / mass
            best, best_probe, best_low, best_high = -1.0, -1, 0.0, 0.0
            tried = 0
            while squares < mass * mass and tried < n_probes and (tried < tries or best_probe < 0):
                pick = tried + int(np.random.random() * (n_probes - tried))
                pool[tried], pool[pick] = pool[pick], pool[tried]
                f = np.uint32(pool[tried])
                tried += 1
                for at in range(start, stop):
                    position = rank[f, members[np.uint32(at)]]
                    bits[position >> np.uint32(6)] |= np.uint64(1) << np.uint64(position & np.uint32(63))
                for c in range(n_classes):
                    below[c] = 0
                mass_below, squares_below, squares_above, previous = 0, 0, squares, np.inf
                for slot in range(len(bits)):
                    word, bits[slot] = bits[slot], 0
                    while word:
                        position = np.uint64(slot * 64) + _lowest_bit(word)
                        word &= word - np.uint64(1)
                        value, member = ordered[f, position], by_rank[f, position]
                        if value > previous:
                            # Gini impurity falls as this rises.
                            mass_above = mass - mass_below
                            purity = (squares_below * mass_above + squares_above * mass_below) / (
                                mass_below * mass_above
                            )
                            if purity > best:
                                best, best_probe, best_low, best_high = purity, int(pool[tried - 1]), previous, value
                        code, w = y[member], weight[member]
                        squares_below += w * (2 * below[code] + w)
                        squares_above -= w * (2 * (total[code] - below[code]) - w)
                        below[code] += w
                        mass_below += w
                        previous = value
            cut = (best_low + best_high) / 2
            probe[node], threshold[node], left[node] = best_probe, cut if cut < best_high else best_low, made
            if best_probe >= 0:
                middle = start
                for at in range(start, stop):
                    if ordered[best_probe, rank[best_probe, members[at]]] <= best_low:
                        members[at], members[middle] = members[middle], members[at]
                        middle += 1
                first[made], last[made], first[made + 1], last[made + 1] = start, middle, middle, stop
                made += 2
            node += 1
    return roots, probe[:made], threshold[:made], left[:made], shares[:made]
