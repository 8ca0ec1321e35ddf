"""A search among candidates, and its bootstrap bias correction (BBC-CV, Tsamardinos et al. 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biomark import registry
from biomark.evaluation.estimate import Estimate, bootstrap, measure, summarise
from biomark.methods.promethee import TIE, rank_classifiers
from biomark.steps.base import Procedure
from biomark.steps.normalise.scaling import Standardise
from biomark.steps.select.base import Selector
from biomark.study.dataset import Dataset

COMPACT_MARGIN = 0.02


@dataclass(frozen=True)
class Candidate:
    method: str
    p: float | None
    """The FRFT order, under its stored name."""
    top: int
    classifier: str

    @property
    def selector(self) -> Selector:
        return registry.find(self.method)(self.top, self.p)

    @property
    def procedure(self) -> Procedure:
        return self.selector, Standardise(), registry.find(self.classifier)()


def list_candidates(
    methods: Sequence[str], orders: Sequence[float], top: int, sizes: Sequence[int], classifiers: Sequence[str]
) -> list[Candidate]:
    panels: list[tuple[str, float | None, int]] = []
    for method in methods:
        if registry.find(method).takes_order:
            panels += [(method, order, top) for order in orders]
        else:
            panels += [(method, None, size) for size in sorted({top, *(size for size in sizes if size < top)})]
    return [Candidate(*panel, classifier) for panel in panels for classifier in classifiers]


class Correction:
    """Repeats the choice on resampled subjects, and scores each pick on the subjects left out.

    `scores` is what `cross_validate` gave. A set of picks holds a candidate's index for each resample, and
    resample 0 is the cohort itself.
    """

    def __init__(self, candidates: Sequence[Candidate], data: Dataset, scores: np.ndarray) -> None:
        self.data, self.scores = data, scores
        names = [candidate.classifier for candidate in candidates]
        self.classifiers = np.array([names.index(name) for name in names])
        self.sizes = np.array([candidate.top for candidate in candidates])
        counts = bootstrap(data)
        measured = measure(data, scores, counts)
        usable = ~np.isnan(measured["auc"][0])
        self.drawn = {name: values[:, usable] for name, values in measured.items()}
        self.left_out = (counts[:, usable] == 0).astype(np.float32)

    def winners(self, among: np.ndarray | None = None) -> np.ndarray:
        """PROMETHEE's picks, from all the candidates or from some."""
        among = np.arange(len(self.sizes)) if among is None else among
        criteria = np.array([self.drawn["sensitivity"][among], self.drawn["specificity"][among]])
        finalists, _, _ = rank_classifiers(
            criteria, self.drawn["auc"][among], self.classifiers[among], self.sizes[among]
        )
        return among[finalists[0]]

    def compact(self, winners: np.ndarray) -> np.ndarray:
        """The smallest panel within the margin of each winner's AUC; among equals, the highest AUC."""
        auc = self.drawn["auc"].round(TIE)
        too_weak = auc < auc[winners, np.arange(len(winners))] - COMPACT_MARGIN - 10.0**-TIE
        return np.lexsort(np.broadcast_arrays(-auc, self.sizes[:, None], too_weak), axis=0)[0]

    def estimate(self, picks: np.ndarray, data: Dataset | None = None) -> Estimate:
        """The picks' corrected estimate. Other `data` judges the same picks within other batches."""
        data = data or self.data
        draws = {name: np.full(len(picks), np.nan) for name in self.drawn}
        for candidate in np.unique(picks):
            chosen = picks == candidate
            for name, values in measure(data, self.scores[:, [candidate]], self.left_out[:, chosen]).items():
                draws[name][chosen] = values[0]
        return {name: summarise(data, name, values) for name, values in draws.items()}
