"""Two or more classes, measured by AUC, sensitivity and specificity."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from biomark.methods.arrays import mean_of_known
from biomark.methods.intervals import newcombe, wilson
from biomark.outcomes.base import Measures, Outcome


def _pairs_won(cases: np.ndarray, controls: np.ndarray, case_w: np.ndarray, control_w: np.ndarray) -> np.ndarray:
    """(candidates, resamples): the weighted count of case-control pairs in the right order, ties as halves."""
    n_cases, n_controls = cases.shape[1], controls.shape[1]
    won = np.empty((len(cases), case_w.shape[1]))
    running = np.zeros((n_controls + 1, case_w.shape[1]), np.float32)
    for at, (high, low) in enumerate(zip(cases, controls, strict=True)):
        if n_cases * n_controls <= 40_000:  # a matrix product is the quicker way while the pairs are few
            below = ((np.sign(high[:, None] - low) + 1) / 2).astype(np.float32) @ control_w
        else:
            order = np.argsort(low)
            np.cumsum(control_w[order], axis=0, out=running[1:])
            below = (running[low[order].searchsorted(high)] + running[low[order].searchsorted(high, "right")]) / 2
        won[at] = np.einsum("ij,ij->j", case_w, below, dtype=np.float32 if n_cases * n_controls < 2**21 else float)
    return won


@dataclass(frozen=True)
class Classes(Outcome):
    """Class 0 is the control. A model's scores start with a column for each class.

    Samples are compared only within a batch, and batches are pooled with Mantel-Haenszel weights. So a score that
    knows nothing but the batch measures exactly 0.5.
    """

    codes: np.ndarray
    names: list[str]

    primary = "auc"

    @property
    def levels(self) -> np.ndarray:
        return self.codes

    @property
    def chance(self) -> float:
        return 0.5

    @property
    def labels(self) -> np.ndarray:
        return np.array(self.names, object)[self.codes]

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.names, np.bincount(self.codes, minlength=len(self.names)).tolist(), strict=True))

    @property
    def contrasted(self) -> list[int]:
        """The classes that are set against the rest: the case, or with more than two, each."""
        return [1] if len(self.names) == 2 else list(range(len(self.names)))

    def contrast(self) -> np.ndarray:
        return (self.codes[:, None] == self.contrasted).astype(float)

    def observed(self) -> dict[str, np.ndarray]:
        return {"label": self.labels}

    def balance(self) -> np.ndarray:
        return 1 / np.bincount(self.codes)[self.codes]

    def calls(self, scores: np.ndarray) -> np.ndarray:
        if len(self.names) == 2:
            return (scores[..., 1] > 0.5).astype(int)
        return scores[..., : len(self.names)].argmax(axis=-1)

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        """A calibrated model's scores end with a probability for each class."""
        return scores[:, len(self.names) :] if scores.shape[1] == 2 * len(self.names) else None

    def describe(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        """For two classes the case's figures, and for more the called class's and then each one's."""
        called = self.calls(scores)
        shown = np.ones_like(called) if len(self.names) == 2 else called
        columns = {"prediction": np.array(self.names, object)[called]}
        for kind, values in (("score", scores), ("probability", self.probabilities(scores))):
            if values is not None:
                columns[kind] = values[np.arange(len(values)), shown]
                if len(self.names) > 2:
                    columns |= {f"{kind}_{name}": values[:, code] for code, name in enumerate(self.names)}
        return columns

    def sides(self, code: int, batch: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows of a class and of the rest, in every batch that has both."""
        is_case = self.codes == code
        for shared in np.intersect1d(batch[is_case], batch[~is_case]):
            yield np.flatnonzero((batch == shared) & is_case), np.flatnonzero((batch == shared) & ~is_case)

    def comparable(self, batch: np.ndarray) -> bool:
        return all(list(self.sides(code, batch)) for code in self.contrasted)

    def measure(self, scores: np.ndarray, batch: np.ndarray, weights: np.ndarray) -> Measures:
        called, by_class = self.calls(scores), []
        for code in self.contrasted:
            sums, mass = np.zeros((3, len(scores), weights.shape[1])), np.zeros(weights.shape[1])
            for cases, controls in self.sides(code, batch):
                case_w, control_w = weights[cases], weights[controls]
                n1, n0 = case_w.sum(axis=0, dtype=float), control_w.sum(axis=0, dtype=float)
                n = np.maximum(n1 + n0, 1)
                sums[0] += _pairs_won(scores[:, cases, code], scores[:, controls, code], case_w, control_w) / n
                sums[1] += (called[:, cases] == code) @ case_w * (n0 / n)
                sums[2] += (called[:, controls] != code) @ control_w * (n1 / n)
                mass += n1 * n0 / n
            by_class.append(sums / np.where(mass > 0, mass, np.nan))
        auc, sensitivity, specificity = np.clip(mean_of_known(np.array(by_class)), 0, 1)
        balanced = (sensitivity + specificity) / 2 if len(self.names) == 2 else sensitivity
        return {"auc": auc, "balanced_accuracy": balanced, "sensitivity": sensitivity, "specificity": specificity}

    def _effective_sizes(self, subject: np.ndarray, batch: np.ndarray) -> np.ndarray:
        """The subjects behind a class and behind the rest, allowing for the batches; harmonic means over classes."""
        inverses = []
        for code in self.contrasted:
            if sides := list(self.sides(code, batch)):
                n = np.array([[len(np.unique(subject[rows])) for rows in side] for side in sides])
                mass = n.prod(axis=1) / n.sum(axis=1)
                inverses.append(((mass / mass.sum()) ** 2) @ (1 / n))
        return 1 / np.mean(inverses, axis=0)

    def score_interval(
        self, name: str, value: float, subject: np.ndarray, batch: np.ndarray, share: float
    ) -> tuple[float, float]:
        cases, controls = share * self._effective_sizes(subject, batch)
        sizes = {"sensitivity": cases, "specificity": controls, "balanced_accuracy": 4 / (1 / cases + 1 / controls)}
        if name == "auc":
            return newcombe(value, cases, controls)
        return wilson(value, sizes[name] if len(self.names) == 2 else cases * len(self.names))
