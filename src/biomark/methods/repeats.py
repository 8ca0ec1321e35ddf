"""Finding the samples of one subject from expression alone.

Any real cohort has a few pairs of strangers who are much alike, so one close pair proves nothing. Repeats show as a
pattern of the cohort: many small groups that stand apart from the rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from biomark.methods.arrays import codes_of
from biomark.methods.groups import is_like_subjects, is_tied_to_class
from biomark.methods.resemblance import basis, indicators, residuals, without

FACTORS_REMOVED = (0, 1, 2, 3, 4, 5, 6, 8, 12)
CLEAR_CONTRAST = 3.8
"""Real cohorts of unrelated people reach about 3."""
ISOLATION = 3
FEW_SAMPLES = 100
LARGEST_GROUP = 12
PLAIN_SPREAD = 1.2


def _views(z: np.ndarray, factors: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Correlations between samples, with more and more of the leading latent factors taken out.

    They are in units of the spread that independent probes would give.
    """
    rest, known = residuals(z, factors)
    products, freedom = rest @ rest.T, np.eye(len(z)) - known @ known.T
    variances, axes = np.linalg.eigh(products)
    most = min((len(z) - known.shape[1]) // 4, z.shape[1] // 10)
    for removed in (number for number in FACTORS_REMOVED if number <= most):
        top = axes[:, len(z) - removed :]
        left = products - (top * variances[len(z) - removed :]) @ top.T
        # Taking anything out correlates even strangers, by an amount that the design alone decides.
        yield (_correlations(left) - _correlations(freedom - top @ top.T)) * np.sqrt(z.shape[1])


def _correlations(products: np.ndarray) -> np.ndarray:
    own = np.diag(products)
    lengths = np.sqrt(np.where(own > 1e-8, own, np.inf))
    return products / np.outer(lengths, lengths)


@dataclass(frozen=True)
class Cut:
    """The clusters that explain most of the resemblance between samples."""

    groups: np.ndarray
    spread: float
    """Of the resemblance that the clusters leave unexplained."""
    contrast: float
    """How far pairs in a cluster lie above the others, in spreads."""
    explained: float
    """The share of the variance in resemblance."""
    skew: float
    """The z-score of the excess of alike pairs over unlike ones, outside the isolated groups."""
    isolated: np.ndarray
    """The groups whose members are several times closer to each other than to anyone else."""

    @property
    def is_plain(self) -> bool:
        """Whether strangers differ by mere noise, so that even a faint excess means repeats."""
        return self.spread <= PLAIN_SPREAD

    @property
    def shows_repeats(self) -> bool:
        faint = self.is_plain and self.skew >= max(3.5, len(self.groups) / 25)
        return (self.contrast >= CLEAR_CONTRAST or faint) and (np.bincount(self.groups) > 1).sum() >= 6

    @property
    def shows_a_few(self) -> bool:
        """Whether more groups are isolated than strangers would account for."""
        needed = 1 if self.is_plain else np.clip(len(self.groups) / 25, 3, 8)
        return (np.bincount(self.isolated) > 1).sum() >= needed


def _isolated(alike: np.ndarray, tree: np.ndarray, heights: np.ndarray, lowest: float) -> np.ndarray:
    groups, members = np.arange(len(alike)), [[row] for row in range(len(alike))]
    for (first, second), height in zip(tree[:, :2].astype(int), heights, strict=True):
        if height < lowest:
            break
        rows = members[first] + members[second]
        members.append(rows)
        if len(rows) <= min(LARGEST_GROUP, len(alike) // 4):
            outside = np.delete(alike[rows], rows, axis=1).max(axis=1).mean()
            if height >= ISOLATION * outside:
                groups[rows] = min(rows)
    return codes_of(groups)


def _cut(alike: np.ndarray) -> Cut:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    pairs = squareform(alike, checks=False)
    pairs = pairs - pairs.mean()
    tree = linkage(pairs.max() - pairs, "average")
    heights = pairs.max() - tree[:, 2]
    sizes = np.append(np.ones(len(alike)), tree[:, 3])
    added = sizes[tree[:, :2].astype(int)].prod(axis=1)
    inside, totals = np.cumsum(added)[:-1], np.cumsum(added * heights)[:-1]
    gaps = totals / (inside * (1 - inside / len(pairs)))
    best = np.argmax(gaps * totals)
    squares = max(pairs @ pairs, 1e-9)
    spread = np.sqrt(max(squares - gaps[best] * totals[best], 1e-9) / len(pairs))
    isolated = _isolated(alike, tree, heights, 5 * max(spread, 1))
    others = pairs[squareform(isolated[:, None] != isolated, checks=False)]
    others = others - others.mean()
    skew = (others * others) @ others / max(others @ others, 1e-9) ** 1.5 * len(others) / np.sqrt(6)
    groups = fcluster(tree, tree[best, 2], "distance") - 1
    return Cut(groups, spread, gaps[best] / spread, gaps[best] * totals[best] / squares, skew, isolated)


def _second_look(z: np.ndarray, factors: list[np.ndarray], groups: np.ndarray) -> list[Cut]:
    """With few subjects, the leading factors are the subjects themselves. So take out what varies within them.

    That flatters any grouping, and so only a cut of far more than the usual contrast counts.
    """
    if len(z) > FEW_SAMPLES:
        return []
    rest = without(z, basis(indicators([groups])))
    variances, axes = np.linalg.eigh(rest @ rest.T)
    variances, axes = variances[groups.max() + 1 :], axes[:, groups.max() + 1 :]
    leading = variances > 2 * np.median(variances)
    if not leading.any():
        return []
    cut = _cut(next(_views(without(z.T, basis(rest.T @ axes[:, leading])).T, factors)))
    return [cut] if cut.contrast >= 1.5 * CLEAR_CONTRAST else []


def _could_be_people(groups: np.ndarray, y: np.ndarray) -> bool:
    """Groups that say nothing of the class can't leak, and are likelier to be small subtypes."""
    return is_like_subjects(groups, y, leeway=1.25) and is_tied_to_class(groups, y)


def repeated_samples(z: np.ndarray, y: np.ndarray, factors: list[np.ndarray]) -> np.ndarray:
    """A group for each sample, after allowing for some factors, of which the class `y` is one."""
    cuts = [_cut(alike) for alike in _views(z, factors)]
    cuts += _second_look(z, factors, max(cuts, key=lambda cut: cut.contrast).groups)
    # Once the repeats themselves are taken out as factors, what remains of them passes for faint ones.
    sharpest = max(cut.contrast for cut in cuts)
    cuts = [cut for cut in cuts if cut.contrast >= sharpest / 2]
    whole = [cut for cut in cuts if cut.shows_repeats and _could_be_people(cut.groups, y)]
    if whole:
        return codes_of(max(whole, key=lambda cut: cut.explained).groups)
    some = [cut.isolated for cut in cuts if cut.shows_a_few and _could_be_people(cut.isolated, y)]
    # A factor that is partly taken out can leave a close pair behind, but only in one view.
    return min(some, key=np.max) if len(some) > 1 else np.arange(len(z))
