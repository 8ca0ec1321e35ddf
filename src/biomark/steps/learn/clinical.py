"""Clinical fields as a model's inputs, alone or beside the genes' score."""

from dataclasses import dataclass, replace

import numpy as np

from biomark.methods.arrays import codes_of, mean_of_known
from biomark.steps.base import Step
from biomark.steps.learn.ridge import Linear, NamedPanel, Problem, WeightedRidge
from biomark.steps.normalise.scaling import Scaling
from biomark.study.dataset import Dataset, Samples
from biomark.study.values import Values

INNER_FOLDS = 5


def _columns(samples: Samples, fields: np.ndarray, choices: np.ndarray) -> Samples:
    """The samples with their fields as values: a number, or whether a choice was made. NaN marks a gap."""
    columns = []
    for name, choice in zip(fields, choices, strict=True):
        cells = samples.covariates[name]
        columns.append(np.where(np.isin(cells, choices[fields == name]), cells == choice, np.nan) if choice else cells)
    return replace(samples, values=Values(np.array(columns, float).reshape(len(fields), len(samples)).T))


@dataclass(frozen=True)
class WithFields(Linear):
    fields: np.ndarray
    choices: np.ndarray
    """For each column, the field and the choice that it marks; an empty choice stands for the field's number."""
    usual: np.ndarray
    """(batches + 1, columns): the means, which also fill gaps."""
    field_weights: np.ndarray

    def margins(self, samples: Samples) -> np.ndarray:
        columns = _columns(samples, self.fields, self.choices).values.read()
        departures = columns - self.usual[np.minimum(samples.batch, len(self.usual) - 1)]
        return super().margins(samples) + np.nan_to_num(departures) @ self.field_weights.T


def _unseen_scores(genes: WeightedRidge | NamedPanel, data: Dataset) -> np.ndarray:
    """Each training sample's margins from a model that did not see its subject. Its own would look far too good."""
    subject = codes_of(data.subject)
    stratum = data.outcome.strata[np.unique(subject, return_index=True)[1]]
    fold = (np.argsort(np.argsort(stratum, kind="stable")) % INNER_FOLDS)[subject]
    margins = np.empty(data.outcome.contrast().shape)
    for code in np.unique(fold):
        model = genes.fit(data.take(np.flatnonzero(fold != code)))
        margins[fold == code] = model.margins(data.unlabelled().take(np.flatnonzero(fold == code)))
    return margins - mean_of_known(margins)


def _regress(z: np.ndarray, target: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """With a light penalty, as if each column had added one sample that shows no effect."""
    weighted = z.T * counts
    return np.linalg.solve(weighted @ z + max(z.shape[1], 1) * np.eye(z.shape[1]), weighted @ target)


@dataclass(frozen=True)
class Clinical(Step):
    """A regression on some fields and on the genes' score, as one more column (Tibshirani and Efron 2002).

    `data.covariates` holds each field as numbers with NaN for gaps, or as text that is empty there.
    """

    fields: tuple[str, ...]
    genes: WeightedRidge | NamedPanel | None = None

    fitted = WithFields
    label = "clinical"

    def _coding(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        pairs = []
        for name in self.fields:
            cells = data.covariates[name]
            pairs += [(name, choice) for choice in ([""] if cells.dtype == float else sorted(set(cells) - {""}))]
        fields, choices = np.array(pairs, str).reshape(-1, 2).T
        return fields, choices

    def fit(self, data: Dataset) -> WithFields:
        problem, (fields, choices) = Problem(data, data.outcome), self._coding(data)
        coded = _columns(data, fields, choices)
        scaling = Scaling.learn(coded, np.arange(len(fields)))
        z = scaling.z_scores(coded)
        middle = problem.centre(z.T)
        targets = problem.targets - problem.centre(problem.targets.T)
        weights = _regress(z - middle, targets, problem.counts).T
        genes, trust = (self.genes or NamedPanel(())).fit(data), np.zeros(len(weights))
        for at, score in enumerate(_unseen_scores(self.genes, data).T if self.genes else ()):
            spread = max(score.std(), 1e-300)
            both = np.column_stack([z, score / spread])
            *own, slope = _regress(both - problem.centre(both.T), targets[:, at], problem.counts)
            if slope > 0:  # genes that point the wrong way in unseen samples are left out
                weights[at], trust[at] = own, slope / spread
        genes = replace(
            genes, weights=trust[:, None] * genes.weights, intercepts=trust * genes.intercepts - weights @ middle
        )
        usual = scaling.mean + scaling.offsets
        return WithFields(
            **vars(genes), fields=fields, choices=choices, usual=usual, field_weights=weights / scaling.sd
        )
