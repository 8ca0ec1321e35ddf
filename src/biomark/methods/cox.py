"""Cox regression on one variable at a time, for many variables at once, with Efron's handling of ties."""

from dataclasses import dataclass

import numpy as np

from biomark.methods.arrays import mean_of_known

MOST_STEPS = 25


@dataclass(frozen=True)
class CoxFit:
    """Each has an entry for each variable: NaN where it does not vary among those at risk."""

    coefficients: np.ndarray
    errors: np.ndarray
    score_chi2: np.ndarray


class RiskSets:
    """Sorted by stratum and falling time, with events last among ties, every risk set is a run of rows."""

    def __init__(self, time: np.ndarray, event: np.ndarray, stratum: np.ndarray) -> None:
        self.order = np.lexsort([event, -time, stratum])
        time, event, stratum = time[self.order], event[self.order], stratum[self.order]
        self.events = np.flatnonzero(event)
        opens = np.append(True, (np.diff(time[self.events]) != 0) | (np.diff(stratum[self.events]) != 0))
        tie = opens.cumsum() - 1
        sizes, self.tie_start = np.bincount(tie)[tie], self.events[opens][tie]
        self.start, self.end = stratum.searchsorted(stratum[self.events]), self.tie_start + sizes
        self.gone = ((self.events - self.tie_start) / sizes)[:, None]

    def _sums(self, values: np.ndarray) -> np.ndarray:
        running = np.zeros((len(values) + 1, values.shape[1]))
        np.cumsum(values, axis=0, out=running[1:])
        return (1 - self.gone) * running[self.end] + self.gone * running[self.tie_start] - running[self.start]

    def _derivatives(self, x: np.ndarray, known: np.ndarray, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        risk, counted = np.exp(x * beta) * known, known[self.events]
        total = np.maximum(self._sums(risk), 1e-300)
        mean = self._sums(risk * x) / total
        variance = self._sums(risk * x * x) / total - mean**2
        return (x[self.events] - mean).sum(axis=0, where=counted), variance.sum(axis=0, where=counted)

    def fit(self, values: np.ndarray) -> CoxFit:
        """`values` is (samples, variables). A sample counts only for the variables that it has."""
        x, known = values[self.order] - mean_of_known(values), ~np.isnan(values[self.order])
        reach = np.maximum(np.abs(np.where(known, x, 0)).max(axis=0), 1e-300)
        x = np.where(known, x / reach, 0)
        beta, active = np.zeros(x.shape[1]), np.ones(x.shape[1], bool)
        score, information = self._derivatives(x, known, beta)
        usable = (information > 1e-12) & (reach > 1e-10)
        chi2, active = score**2 / np.where(usable, information, np.nan), usable
        for done in range(MOST_STEPS):  # steps shorten, so that one which overshoots can't go on doing so
            step = np.where(active, score / np.maximum(information, 1e-12), 0)
            if not (active := np.abs(step) > 1e-8).any():
                break
            beta += np.clip(step, -3 * 0.85**done, 3 * 0.85**done)
            score[active], information[active] = self._derivatives(x[:, active], known[:, active], beta[active])
        errors = 1 / np.sqrt(np.where(usable, np.maximum(information, 1e-12), np.nan))
        return CoxFit(np.where(usable, beta / reach, np.nan), errors / reach, chi2)
