"""Groupings of samples, each a code from 0 for every sample."""

import numpy as np

from biomark.methods.arrays import codes_of, membership


def group_sums(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(groups, columns) sums."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ rows


def pair_count(groups: np.ndarray) -> int:
    sizes = np.bincount(groups)
    return int(sizes @ (sizes - 1)) // 2


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A group for each combination."""
    return codes_of(first * (second.max() + 1) + second)


def pairs_of(groups: np.ndarray) -> np.ndarray:
    """(pairs, 2) rows that tie each later member of a group to its first."""
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    pairs = np.column_stack([first[codes], np.arange(len(groups))])
    return pairs[pairs[:, 0] != pairs[:, 1]]


def joined(groups: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The groups, once the two rows of every pair are in the same one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = groups.max() + 1
    links = coo_array((np.ones(len(pairs)), tuple(groups[pairs].T)), shape=(size, size))
    return connected_components(links, directed=False)[1][groups].astype(int)


def purity(groups: np.ndarray, y: np.ndarray) -> float:
    """The share of the groups of several samples that lie in one class."""
    repeated = np.bincount(groups) > 1
    return float((membership(groups, y).sum(axis=1) == 1)[repeated].mean()) if repeated.any() else 1.0


def is_tied_to_class(groups: np.ndarray, y: np.ndarray) -> bool:
    """Whether the groups keep to a class, or span the classes as in a paired design, more than by chance."""
    pairs, chance = pair_count(groups), pair_count(y) / (len(y) * (len(y) - 1) / 2)
    agreeing = pair_count(crossed(groups, y))
    return agreeing == pairs or abs(agreeing - pairs * chance) >= 2.5 * np.sqrt(pairs * chance * (1 - chance))


def is_like_subjects(groups: np.ndarray, y: np.ndarray, leeway: float = 1) -> bool:
    """Whether the groups are many and small, as people are. Tissues and subtypes are few and large.

    Groups that keep to a class get the benefit of the doubt, since splitting those is what gives a false signal.
    """
    sizes = np.bincount(groups)
    repeated = sizes[sizes > 1]
    if not len(repeated) or len(sizes) < 5:
        return False
    usual = repeated @ repeated / repeated.sum()
    if usual <= 3:
        return True
    if purity(groups, y) < 0.8:
        return usual <= 0.4 * len(repeated)
    return len(sizes) >= 6 and usual <= len(repeated) * (leeway if len(sizes) >= 8 else 1)
