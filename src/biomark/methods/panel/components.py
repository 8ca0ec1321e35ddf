"""Principal components of the correlation matrix, with the tests of whether they are worth taking."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from biomark.methods import roc


def z_scores(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The z-scores, with the means and standard deviations behind them."""
    mean, sd = X.mean(axis=0), X.std(axis=0, ddof=1)
    sd[np.ptp(X, axis=0) == 0] = 1
    return (X - mean) / sd, mean, sd


@dataclass(frozen=True)
class Components:
    eigenvalues: np.ndarray
    vectors: np.ndarray
    """(variables, components), each signed so that cases score higher."""
    scores: np.ndarray
    auc: np.ndarray

    @property
    def separating(self) -> int:
        """Whichever of the first three tells the classes apart best."""
        return int(self.auc[:3].argmax())


def principal_components(X: np.ndarray, is_case: np.ndarray, most: int | None = None) -> Components:
    z = z_scores(X)[0] / np.sqrt(len(X) - 1)
    wide = z.shape[1] >= len(z)
    eigenvalues, vectors = np.linalg.eigh(z @ z.T if wide else z.T @ z)
    kept = np.flatnonzero(eigenvalues > 1e-12 * eigenvalues[-1])[::-1][:most]
    eigenvalues, vectors = eigenvalues[kept], vectors[:, kept]
    if wide:
        vectors = z.T @ vectors / np.sqrt(eigenvalues)
    scores = z @ vectors * np.sqrt(len(X) - 1)
    areas = np.array([roc.auc(column, is_case) for column in scores.T])
    signs = np.where(scores[is_case].mean(axis=0) >= 0, 1, -1)
    return Components(eigenvalues, vectors * signs, scores * signs, np.maximum(areas, 1 - areas))


def kmo(correlations: np.ndarray) -> tuple[float, np.ndarray]:
    """The Kaiser-Meyer-Olkin measure, overall and for each variable."""
    inverse = np.linalg.inv(correlations)
    plain = (correlations**2).sum(axis=0) - 1
    partial = (inverse**2 / np.outer(np.diag(inverse), np.diag(inverse))).sum(axis=0) - 1
    return plain.sum() / (plain + partial).sum(), plain / (plain + partial)


def bartlett(eigenvalues: np.ndarray, n: int) -> dict[str, float]:
    p = len(eigenvalues)
    chi2, df = -(n - 1 - (2 * p + 5) / 6) * np.log(eigenvalues).sum(), p * (p - 1) // 2
    return {"chi2": chi2, "df": df, "p": special.chdtrc(df, max(chi2, 0))}


def parallel_analysis(
    X: np.ndarray, simulations: int, shuffle: bool, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """The mean, median and 95th percentile of each eigenvalue of random tables shaped like `X`."""
    n, p = X.shape
    own, spectra = z_scores(X)[0], []
    for _ in range(simulations):
        if shuffle or p >= n:
            z = rng.permuted(own, axis=0) if shuffle else z_scores(rng.standard_normal(X.shape))[0]
            correlations = (z @ z.T if p >= n else z.T @ z) / (n - 1)
        else:
            # Bartlett's decomposition gives a normal table's cross-products at a cost that does not grow with n.
            root = np.tril(rng.standard_normal((p, p)), -1) + np.diag(np.sqrt(rng.chisquare(n - 1 - np.arange(p))))
            root /= np.linalg.norm(root, axis=1, keepdims=True)
            correlations = root @ root.T
        spectra.append(np.linalg.eigvalsh(correlations)[::-1])
    ordered = np.sort(spectra, axis=0)
    percentiles = {f"p{share}": ordered[round(share * simulations / 100) - 1] for share in (50, 95)}
    return {"mean": ordered.mean(axis=0), **percentiles}
