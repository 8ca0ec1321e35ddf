"""The whole search as a scikit-learn classifier."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any, Self

from threadpoolctl import threadpool_limits

from biomark.engine.formats import plain
from biomark.engine.pool import Pool
from biomark.estimators.base import Signature
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.search import Correction, final_probes, list_candidates
from biomark.evaluation.splits import plan_folds
from biomark.evaluation.verdict import verdict
from biomark.registry import CLASSIFIERS, PANEL_SIZES, PAPER_ORDERS, SELECTORS
from biomark.steps.model import fit, prepared


class SignatureSearch(Signature):
    """Cross-validates every selector with every classifier, picks one by PROMETHEE, and refits it.

    The parameters are the config's `selection`, `classifiers` and `cv`. `n_jobs=None` uses the cores allowed.

    Attributes
    ----------
    winner_ : Candidate
        Its method, p, top and classifier.
    probes_ : ndarray of shape (top,)
        The chosen columns, best first.
    estimate_ : dict
        The bias-corrected auc, balanced_accuracy, sensitivity and specificity, each with value, low and high.
    verdict_ : str
    """

    def __init__(
        self,
        methods: Sequence[str] = tuple(SELECTORS),
        orders: Sequence[float] = PAPER_ORDERS,
        top: int = 300,
        sizes: Sequence[int] = PANEL_SIZES,
        classifiers: Sequence[str] = tuple(CLASSIFIERS),
        folds: int = 10,
        repeats: int = 1,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.methods = methods
        self.orders = orders
        self.top = top
        self.sizes = sizes
        self.classifiers = classifiers
        self.folds = folds
        self.repeats = repeats
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, batch: Any = None) -> Self:
        data = self._training(X, y, groups, batch)
        top, folds = min(self.top, self.n_features_in_), plan_folds(data, self.folds, self.repeats)
        first = self._first_steps()
        candidates = list_candidates(self.methods, self.orders, top, self.sizes, self.classifiers)
        procedures = [candidate.procedure(first) for candidate in candidates]
        with threadpool_limits(1), closing(Pool(self.n_jobs if self.n_jobs != -1 else None)) as pool:
            correction = Correction(candidates, data, cross_validate(procedures, data, folds, pool.titled_map))
            picks = correction.winners()
            self.winner_, estimate = candidates[picks[0]], correction.estimate(picks)
            selector = self.winner_.selector
            ranked = final_probes(selector, prepared(first, data))[0]
            self.model_, self.probes_ = fit(self.winner_.procedure(first), data, {selector: ranked}), ranked.probes
        self.estimate_, self.verdict_ = plain(estimate), verdict(estimate["auc"], data.outcome.chance)
        return self
