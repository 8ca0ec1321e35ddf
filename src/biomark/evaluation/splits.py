"""Folds that keep a subject's samples together. Folds are (repeats, samples) codes from 0."""

from dataclasses import dataclass, replace

import numpy as np

from biomark.errors import BiomarkError
from biomark.methods.arrays import codes_of, membership
from biomark.study.dataset import Dataset, Samples


def _deal(data: Dataset, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Subjects are dealt out like cards, sorted by stratum and then by batch."""
    strata = membership(data.subject, data.outcome.strata)
    folds = min(folds, strata.sum(axis=0).min())
    kind, site = codes_of(strata), codes_of(membership(data.subject, data.batch))
    for attempt in range(200):
        shuffled = rng.permutation(len(kind))
        # Subjects that span classes can defeat the deal, and then the sorting is given up.
        order = np.lexsort([shuffled, site, kind] if attempt < 20 else [shuffled])
        fold = (np.argsort(order) % folds)[data.subject]
        if (membership(data.outcome.strata, fold).sum(axis=1) > 1).all():
            return fold
    raise BiomarkError("No split by subject leaves every class in every training set. Leave out the smallest class.")


def plan_folds(data: Dataset, folds: int, repeats: int = 1, rng: np.random.Generator | None = None) -> np.ndarray:
    """Stratified folds: fewer than asked for if a class has fewer subjects."""
    rng = rng or np.random.default_rng(data.seed)
    return np.array([_deal(data, folds, rng) for _ in range(repeats)])


def leave_one_out(data: Dataset) -> np.ndarray:
    return data.subject[None]


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: int

    def training(self, data: Dataset, folds: np.ndarray) -> Dataset:
        if self == WHOLE:
            return data
        seed = int(np.random.SeedSequence([data.seed, self.repeat, self.fold]).generate_state(1)[0])
        return replace(data.take(np.flatnonzero(folds[self.repeat] != self.fold)), seed=seed)

    def held_out(self, data: Dataset, folds: np.ndarray) -> Samples:
        return data.unlabelled().take(np.flatnonzero(folds[self.repeat] == self.fold))


WHOLE = Split(0, -1)
"""The split that holds nothing out."""


def splits_of(folds: np.ndarray) -> list[Split]:
    return [Split(repeat, fold) for repeat, codes in enumerate(folds) for fold in range(codes.max() + 1)]
