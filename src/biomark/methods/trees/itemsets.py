"""Itemset-constrained clustering: which description of the patients best divides their expression."""

from dataclasses import dataclass

import numpy as np

from biomark.methods.trees.splits import Splitter, Target

MOST_ITEMS = 3
FEWEST_ON_A_SIDE = 2

Item = tuple[str, str]
"""A field, and the condition on it."""


@dataclass(frozen=True)
class Stub:
    sides: list[list[tuple[Item, ...]]]
    """The shortest descriptions of one side of the division, and if it has any, of the other."""
    size: int
    """The samples that lie on the first side."""
    variance: float
    """The share of the normalised variance that is left within the two clusters."""


def frequent_itemsets(items: dict[Item, np.ndarray]) -> dict[tuple[Item, ...], np.ndarray]:
    """Conjunctions over distinct fields with enough samples on both sides, shortest first."""
    names = list(items)
    level: dict[tuple[Item, ...], np.ndarray] = {(name,): covered for name, covered in items.items()}
    found: dict[tuple[Item, ...], np.ndarray] = {}
    for length in range(1, MOST_ITEMS + 1):
        level = {itemset: covered for itemset, covered in level.items() if covered.sum() >= FEWEST_ON_A_SIDE}
        found |= {itemset: covered for itemset, covered in level.items() if (~covered).sum() >= FEWEST_ON_A_SIDE}
        level = {
            (*itemset, name): covered & items[name]
            for itemset, covered in (level.items() if length < MOST_ITEMS else ())
            for name in names[names.index(itemset[-1]) + 1 :]
            if name[0] not in dict(itemset)
        }
    return found


def rank_stubs(items: dict[Item, np.ndarray], expression: np.ndarray) -> list[Stub]:
    """One stub for each way that an itemset divides the samples, tightest first. Complements share a stub."""
    divisions: dict[bytes, dict[bool, list[tuple[Item, ...]]]] = {}
    itemsets = frequent_itemsets(items)
    for itemset, covered in itemsets.items():
        same = divisions.setdefault((covered ^ covered[0]).tobytes(), {}).setdefault(bool(covered[0]), [])
        if not same or len(itemset) == len(same[0]):
            same.append(itemset)
    if not divisions:
        return []
    described = [list(sides.values()) for sides in divisions.values()]
    features = np.array([itemsets[sides[0][0]] for sides in described], float).T
    splitter = Splitter(features, [Target(gene) for gene in expression.T], "variance", FEWEST_ON_A_SIDE)
    variances = splitter.best(np.ones(len(features), bool))[0] / len(features)
    order = np.argsort(variances.round(9), kind="stable")
    return [Stub(described[at], int(features[:, at].sum()), float(variances[at])) for at in order]
