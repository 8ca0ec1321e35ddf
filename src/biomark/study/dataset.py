"""Samples, and the labelled samples that steps are fitted on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biomark.outcomes.base import Outcome
from biomark.study.values import Values


@dataclass(frozen=True)
class Samples:
    """All that a model may know of the samples that it scores. Arrays have an entry for each."""

    values: Values
    batch: np.ndarray
    """Codes from 0, or -1 for a batch that is not known."""
    cohort: np.ndarray
    covariates: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.batch)

    def take(self, rows: np.ndarray) -> Self:
        covariates = {name: column[rows] for name, column in self.covariates.items()}
        return replace(
            self, values=self.values.take(rows), batch=self.batch[rows], cohort=self.cohort[rows], covariates=covariates
        )


@dataclass(frozen=True)
class Dataset(Samples):
    outcome: Outcome
    subject: np.ndarray
    order: np.ndarray | None
    """Sorts the samples by their own values, so that neither file order nor names matter. None keeps file order."""
    seed: int
    """For whatever a step draws at random."""

    def take(self, rows: np.ndarray) -> Self:
        order = None if self.order is None else self.order[rows]
        return replace(super().take(rows), outcome=self.outcome.take(rows), subject=self.subject[rows], order=order)

    def unlabelled(self) -> Samples:
        return Samples(self.values, self.batch, self.cohort, self.covariates)

    def arranged(self) -> Self:
        """The rows as steps get them: class by class."""
        return self if self.order is None else self.take(np.lexsort((self.order, self.outcome.strata)))


def _order(values: Values) -> np.ndarray:
    ramp, keys = np.cos(np.arange(len(values.probes))), []
    for _, row in values.rows():
        gaps = np.isnan(row)
        filled = np.where(gaps, 0, row)
        keys.append(((filled * ramp).sum(), filled.sum() / max(len(row) - gaps.sum(), 1)))
    return np.argsort(np.lexsort(np.transpose(keys)))


def make_dataset(
    values: Values,
    outcome: Outcome,
    subject: np.ndarray | None = None,
    batch: np.ndarray | None = None,
    covariates: dict[str, np.ndarray] | None = None,
    seed: int = 0,
) -> Dataset:
    """One cohort. By default each sample is a subject of its own, and all are in one batch."""
    zeros = np.zeros(len(values), int)
    subject = np.arange(len(values)) if subject is None else subject
    batch = zeros if batch is None else batch
    return Dataset(values, batch, zeros, covariates or {}, outcome, subject, _order(values), seed)


def make_samples(values: Values, batch: np.ndarray | None = None) -> Samples:
    """New samples, by default from no batch that training saw."""
    unknown = np.full(len(values), -1)
    return Samples(values, unknown if batch is None else batch, unknown, {})
