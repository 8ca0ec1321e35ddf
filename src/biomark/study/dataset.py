"""Samples, and the labelled samples that steps are fitted on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biomark.methods.arrays import codes_of, correlations, mean_of_known, within_batch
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
    """The fields that a model may take as inputs."""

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
    """A number from each sample's own values, so that neither file order nor names matter. None keeps file order."""
    seed: int
    """For whatever a step draws at random."""

    def take(self, rows: np.ndarray) -> Self:
        order = None if self.order is None else self.order[rows]
        return replace(super().take(rows), outcome=self.outcome.take(rows), subject=self.subject[rows], order=order)

    def renumbered(self) -> Self:
        """With subject codes that leave no gaps, as folds and resamples need."""
        return replace(self, subject=codes_of(self.subject))

    def unlabelled(self) -> Samples:
        return Samples(self.values, self.batch, self.cohort, self.covariates)

    def arranged(self) -> Self:
        """The rows as steps get them: class by class, and within a class shuffled by the seed."""
        if self.order is None:
            return self
        rows = np.argsort(self.order, kind="stable")[np.random.default_rng(self.seed).permutation(len(self))]
        return self.take(rows[np.argsort(self.outcome.strata[rows], kind="stable")])


def _fingerprints(values: Values) -> np.ndarray:
    ramp = np.cos(np.arange(len(values.probes)))
    return np.array([np.nansum(row * ramp) for _, row in values.rows()])


def make_dataset(
    values: Values,
    outcome: Outcome,
    subject: np.ndarray | None = None,
    batch: np.ndarray | None = None,
    covariates: dict[str, np.ndarray] | None = None,
    seed: int = 0,
    cohort: np.ndarray | None = None,
) -> Dataset:
    """By default each sample is a subject of its own, and all are in one batch of one cohort."""
    zeros = np.zeros(len(values), int)
    subject = np.arange(len(values)) if subject is None else subject
    batch = zeros if batch is None else batch
    cohort = zeros if cohort is None else cohort
    return Dataset(values, batch, cohort, covariates or {}, outcome, subject, _fingerprints(values), seed)


def make_samples(
    values: Values, batch: np.ndarray | None = None, covariates: dict[str, np.ndarray] | None = None
) -> Samples:
    """New samples, by default from no batch that training saw."""
    unknown = np.full(len(values), -1)
    return Samples(values, unknown if batch is None else batch, unknown, covariates or {})


def outcome_z(values: np.ndarray, data: Dataset) -> np.ndarray:
    """(columns, contrasts) z statistics of association with the outcome, within batch."""
    centred = within_batch(np.nan_to_num(values - mean_of_known(values)), data.batch)
    return correlations(centred, within_batch(data.outcome.contrast(), data.batch)) * np.sqrt(len(data) - 1)
