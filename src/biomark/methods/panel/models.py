"""Every model of a panel, fitted to one set of subjects when it is first asked for."""

from functools import cached_property

import numpy as np

from biomark.methods import roc
from biomark.methods.panel import logistic
from biomark.methods.panel.components import principal_components, z_scores
from biomark.methods.panel.discriminant import Discriminant, Stepwise, independent, stepwise_wilks, within_residuals

SUBJECTS_FOR_EACH_STEP = 5


class Models:
    def __init__(self, X: np.ndarray, is_case: np.ndarray, removal: str, priors: str) -> None:
        self.X, self.is_case, self.removal, self.priors = X, is_case, removal, priors
        self.z, self.mean, self.sd = z_scores(X)
        self.too_wide = X.shape[1] > len(X) - 3
        self.most_steps = max(len(X) // SUBJECTS_FOR_EACH_STEP, 1)

    @cached_property
    def wilks(self) -> Stepwise:
        return stepwise_wilks(self.z, self.is_case, self.most_steps)

    @cached_property
    def forward(self) -> logistic.Forward:
        return logistic.forward_stepwise(self.X, self.is_case, self.removal, self.most_steps)

    @cached_property
    def full(self) -> logistic.Fit:
        if self.too_wide:
            return logistic.ridge(self.z, self.is_case, list(range(self.X.shape[1])))
        columns = independent(self.z) or [0]
        return logistic.maximum_likelihood(self.z, self.is_case, columns) or logistic.ridge(
            self.z, self.is_case, columns
        )

    def logistic(self, name: str) -> logistic.Fit:
        return self.full if name == "logistic" else self.forward.fit

    def discriminant(self, name: str) -> tuple[list[int], Discriminant] | None:
        """Its columns and function, if it has any."""
        if name == "discriminant":
            columns = [] if self.too_wide else independent(within_residuals(self.z, self.is_case))
        else:
            columns = self.wilks.selected
        return (columns, Discriminant(self.X[:, columns], self.is_case, self.priors == "equal")) if columns else None

    def line(self, name: str) -> tuple[np.ndarray, float]:
        """A marker's weights on the raw analytes, and its intercept. The four models give log odds."""
        weights, intercept = np.zeros(len(self.sd)), 0.0
        if name.startswith("logistic"):
            fit = self.logistic(name)
            weights[fit.variables] = fit.coefficients[1:] / self.sd[fit.variables]
            return weights, fit.coefficients[0] - self.mean @ weights
        if name.startswith("discriminant"):
            if found := self.discriminant(name):
                weights[found[0]], intercept = found[1].log_odds()
            return weights, intercept
        vector = np.ones(len(self.sd))
        if name == "pc" and len((components := principal_components(self.X, self.is_case, 3)).auc):
            vector = components.vectors[:, components.separating]
        scores = self.z @ vector
        weights = roc.direction(scores, self.is_case) * vector / self.sd / (scores.std() or 1)
        return weights, -self.mean @ weights
