"""Which new samples resemble a sketched one more than strangers do."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, ndtri

from biomark.methods.arrays import codes_of
from biomark.methods.sketches import Sketches, bands_of, learn_cuts, ranks

FEWEST_FOR_ONE = 12
"""With fewer probes, strangers can have the same sketch, and only an overlap of many samples shows."""
FEWEST_FOR_VISITS = 100
FEWEST_FOR_OWN_CUTS = 8
RIDGE = 0.25
CLOSER = 0.7
FALSE_ALARM = 0.001
# In real cohorts, strangers pass SURE hardly ever and FAINT now and then, however many probes there are.
FAINT, SURE, COPY = 0.18, 0.38, 0.8
BLOCK = 512


@dataclass(frozen=True)
class Found:
    recognised: np.ndarray
    """For each new sample, whether it is a sketched sample or comes from the subject of one."""
    pervasive: bool
    """Whether the overlap is so wide or so faint that the other samples can't be cleared."""


def _likeness(rows: np.ndarray, subject: np.ndarray, old: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's highest likeness to another subject, and that row: (2, rows), among the first `old` and the rest.

    Likeness is the cosine of two rows after whitening by all the other rows, which takes out whatever several
    samples share, such as a class, a tissue or a batch. With H the hat matrix and B its block for the pair, their
    products in that metric are B (I - B)^-1, so one factorisation serves every pair.
    """
    rows = rows - rows.mean(axis=0)
    rows /= max(rows.std(), 1e-12)
    left, sizes, _ = np.linalg.svd(rows, full_matrices=False)
    root = left * sizes / np.sqrt(sizes**2 + RIDGE * max(rows.shape))
    own = (root**2).sum(axis=1)
    best, nearest = np.empty((2, len(rows))), np.empty((2, len(rows)), int)
    for start in range(0, len(rows), BLOCK):
        part = slice(start, start + BLOCK)
        shared, these = root[part] @ root.T, own[part, None]
        squares = (these * (1 - own) + shared**2) * (own * (1 - these) + shared**2)
        cosines = (shared / np.sqrt(np.maximum(squares, 1e-24))).round(9)
        cosines[subject[part, None] == subject] = -1
        for side, first in enumerate((0, old)):
            among = cosines[:, first:] if side else cosines[:, :old]
            best[side, part], nearest[side, part] = among.max(axis=1), first + among.argmax(axis=1)
    return best, nearest


def _by_chance(probes: int, chance: float) -> float:
    """The likeness that two strangers pass with this probability."""
    return float(np.tanh(-1.1 * ndtri(chance) / np.sqrt(max(probes - 3, 1))))


def _in_excess(best: np.ndarray, nearest: np.ndarray, old: int, probes: int) -> np.ndarray:
    """New rows in the closest pairs, if too many of those pairs span the two cohorts.

    Between independent cohorts, at most about half of the pairs of mutual nearest neighbours do.
    """
    rows, floor, level = np.arange(best.shape[1]), FAINT, FALSE_ALARM / 2
    if probes >= FEWEST_FOR_VISITS:
        floor = max(FAINT, _by_chance(probes, 0.1 / old))
    if probes >= 2 * FEWEST_FOR_VISITS:
        level = 0.01  # few strangers pass the floor, so passing it is evidence too
    else:  # cuts balance each cohort's bands, which pushes its own samples apart; give that back
        apart = np.array([(rows < old) / old, (rows >= old) / (len(rows) - old)])
        best = best + (1 - best**2) * np.minimum(2 * apart, 0.2)
    side = best.argmax(axis=0)
    partner, likeness = nearest[side, rows], best[side, rows]
    pairs = rows[(partner[partner] == rows) & (partner < rows) & (likeness > floor)]
    spans = (pairs >= old) & (partner[pairs] < old)
    order = np.lexsort((spans, -likeness[pairs]))
    pairs, spans = pairs[order], spans[order]
    chances = bdtrc(spans.cumsum() - 1, np.arange(1, len(pairs) + 1), 0.5)
    if not len(pairs) or chances.min() > level:
        return pairs[:0]
    last = (spans - 0.85).cumsum().argmax()  # where the run of spanning pairs gives out
    return pairs[spans & (np.arange(len(pairs)) <= last)] - old


def _compare(old: np.ndarray, new: np.ndarray, subject: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each new row's likeness to an old one where that alone is proof, else 0, and the rows found only together."""
    n, probes = old.shape
    best, nearest = _likeness(np.vstack([old, new]), subject, n)
    likeness, match = best[0, n:], nearest[0, n:]
    # A sketch that another training subject comes nearly as close to marks nobody.
    marked = 1 - likeness < CLOSER * (1 - best[0, match])
    sure = (likeness > max(SURE, _by_chance(probes, FALSE_ALARM / n / len(new)))) & marked
    together = _in_excess(best, nearest, n, probes)
    return np.where(sure & (probes >= FEWEST_FOR_ONE), likeness, 0), np.isin(np.arange(len(new)), together)


def _means(bands: np.ndarray, subject: np.ndarray) -> np.ndarray:
    sums = np.zeros((subject.max() + 1, bands.shape[1]))
    np.add.at(sums, subject, bands)
    return sums / np.bincount(subject)[:, None]


def usable(values: np.ndarray) -> np.ndarray:
    """The sketched probes that the new samples mostly have."""
    return np.isnan(values).mean(axis=0) <= 0.5


def recognise(sketches: Sketches, values: np.ndarray, subject: np.ndarray, batch: np.ndarray) -> Found:
    """`values` has a column for each sketched probe, NaN where it is absent."""
    shared, subject = usable(values), codes_of(subject)
    old, theirs = sketches.unpacked()
    old, cuts = old[:, shared], [np.array(sketches.cuts)[..., shared]]
    profiles = ranks(values[:, shared]) if sketches.ranked else values[:, shared]
    if len(values) >= FEWEST_FOR_OWN_CUTS:  # these see through a rescaling of each probe
        cuts.append(learn_cuts(profiles, batch, cuts[0].shape[1] + 1, sketches.ranked))
    everyone = np.append(theirs, theirs.max() + 1 + subject)
    likeness, together = np.zeros(len(values)), np.zeros(len(values), bool)
    for new in (bands_of(profiles, each) for each in cuts):
        findings = [_compare(old, new, everyone)]
        if everyone.max() + 1 < len(everyone):  # a subject's samples hide each other, unless they are taken as one
            alone, jointly = _compare(_means(old, theirs), _means(new, subject), np.unique(everyone))
            findings.append((alone[subject], jointly[subject]))
        for alone, jointly in findings:
            likeness, together = np.maximum(likeness, alone), together | jointly
    recognised = np.isin(subject, subject[(likeness > 0) | together])
    # Copies are found to the last one. Where many were found more faintly, others were probably missed.
    copies = np.isin(subject, subject[likeness > COPY])
    visits, faint, cleared = (recognised & ~copies).sum(), (together & (likeness == 0)).sum(), (~recognised).sum()
    too_few_probes = shared.sum() < FEWEST_FOR_VISITS and faint > together.sum() / 4
    return Found(recognised, bool(cleared and (visits > 1.5 * cleared or faint > cleared / 2 or too_few_probes)))
