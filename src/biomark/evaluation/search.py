"""A search among candidates, and its bootstrap bias correction (BBC-CV, Tsamardinos et al. 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biomark import registry
from biomark.config.schema import Cutoff
from biomark.engine.checkpoints import Arrays
from biomark.evaluation.cross_validate import Mapper, in_turn
from biomark.evaluation.estimate import Estimate, Interval, bootstrap, gain, measure, summarise
from biomark.methods.arrays import mean_of_known
from biomark.methods.promethee import rank_classifiers
from biomark.outcomes.base import Measures
from biomark.steps.base import Procedure
from biomark.steps.calibrate.decision import shifted, threshold
from biomark.steps.normalise.scaling import Standardise
from biomark.steps.select.base import Ranked, Selector, best_probes
from biomark.steps.select.frft_entropy import entropy_weights, reordered_entropies
from biomark.study.dataset import Dataset

REORDERINGS = 10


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

    def procedure(self, first: Procedure = ()) -> Procedure:
        return *first, self.selector, Standardise(), registry.find(self.classifier)()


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


def _reorder_task(data: Dataset, item: tuple[float, int]) -> Arrays:
    return {"entropy": reordered_entropies(data, *item)}


def final_probes(selector: Selector, data: Dataset, mapper: Mapper = in_turn) -> tuple[Ranked, np.ndarray | None]:
    """A winner's probes on the whole cohort, and for the FRFT the share of sample orders that keep each.

    The order of the samples within a class is arbitrary, so the entropy is averaged over several.
    """
    if selector.order is None:
        return selector.fit(data), None
    items = [(selector.order, number) for number in range(REORDERINGS)]
    each = np.array([result["entropy"] for result in mapper("reorder", _reorder_task, data, items)])
    ranked = selector.keep(entropy_weights(each.mean(axis=0, dtype=float)), data.values.probes)
    return ranked, np.mean([np.isin(ranked.probes, best_probes(-own, selector.top)) for own in each], axis=0)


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
        self.counts = counts[:, usable].astype(int)
        self.left_out = (self.counts == 0).astype(np.float32)

    def winners(self, among: np.ndarray | None = None) -> np.ndarray:
        """PROMETHEE's picks, from all the candidates or from some."""
        among = np.arange(len(self.sizes)) if among is None else among
        criteria = np.array([self.drawn["sensitivity"][among], self.drawn["specificity"][among]])
        finalists, _, _ = rank_classifiers(
            criteria, self.drawn["auc"][among], self.classifiers[among], self.sizes[among]
        )
        return among[finalists[0]]

    def _left_out(self, picks: np.ndarray, data: Dataset) -> Measures:
        draws = {name: np.full(len(picks), np.nan) for name in self.drawn}
        for candidate in np.unique(picks):
            chosen = picks == candidate
            for name, values in measure(data, self.scores[:, [candidate]], self.left_out[:, chosen]).items():
                draws[name][chosen] = values[0]
        return draws

    def estimate(self, picks: np.ndarray, data: Dataset | None = None) -> Estimate:
        """The picks' corrected estimate. Other `data` judges the same picks within other batches."""
        data = data or self.data
        return {name: summarise(data, name, values) for name, values in self._left_out(picks, data).items()}

    def gain_over(self, picks: np.ndarray, rival: np.ndarray) -> Interval:
        """The picks' AUC less that of a model named beforehand, on the same left-out subjects."""
        gains = self._left_out(picks, self.data)["auc"] - measure(self.data, rival, self.left_out)["auc"][0]
        return gain(float(mean_of_known(gains)), gains)

    def at_cutoff(self, picks: np.ndarray, cutoff: Cutoff) -> Estimate:
        """The corrected estimate when each resample also sets the threshold."""
        draws, outcome = {name: np.full(len(picks), np.nan) for name in self.drawn}, self.data.outcome
        for at, candidate in enumerate(picks):
            scores, rows = self.scores[:, [candidate]], np.repeat(np.arange(len(self.data)), self.counts[:, at])
            limit = threshold(scores[:, 0, rows].reshape(-1, 2), np.tile(outcome.levels[rows], len(scores)), cutoff)
            for name, values in measure(self.data, shifted(scores, limit), self.left_out[:, [at]]).items():
                draws[name][at] = values.item()
        return {name: summarise(self.data, name, values) for name, values in draws.items()}
