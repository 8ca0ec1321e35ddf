"""The arithmetic of the weighted ridge and of the compact panel. `z` is (probes, samples) z-scores."""

import numpy as np

TOP = 2000
PENALTY = 1.0
PANEL_PENALTY = 1.5
VARIANCE_FLOOR = 0.5
"""The share of the median residual variance that is added to each probe's, so that tiny steady changes don't lead."""
BEYOND_DOUBT = 20.0
LARGEST_DIRECT_SOLVE = 400
DIFFUSE_TOP = 5000
DIFFUSE_PENALTY = 2.0


def t_squared(z: np.ndarray, variances: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """(contrasts, probes), for each subject. `contrasts` is (contrasts, samples), centred; `variances` is 0 for a
    probe that can't be chosen."""
    lengths = np.maximum(np.linalg.norm(contrasts, axis=1, keepdims=True), 1e-12) * np.sqrt(z.shape[1])
    explained = (contrasts / lengths).astype(np.float32) @ z.T
    usable = np.flatnonzero(variances)
    surveyed, least = usable[:: 1 + len(usable) // 1000], np.float32(1e-6 * variances.mean())
    usual = np.median(np.maximum(1 - explained[:, surveyed] ** 2, 0) * variances[surveyed], axis=1)
    for own, floor in zip(explained, VARIANCE_FLOOR * usual + least, strict=True):  # a row fits the cache
        own *= own
        own *= variances
        own /= variances + floor - own
    return explained


def probe_weights(t2: np.ndarray) -> np.ndarray:
    """Half the weight is shared as t squared, which suits a diffuse signal, and half as its cube, for a sparse one.

    Among probes that are beyond doubt none counts for more than their median, so that the model survives losing one.
    """
    certain = t2[t2 > BEYOND_DOUBT]
    cap = np.median(certain) if len(certain) else max(t2.max(), 1e-30)
    broad = np.minimum(t2.astype(float) / cap, 1) + 1e-30
    return broad / broad.sum() + broad**3 / (broad**3).sum()


def _solve_dual(rows: np.ndarray, ridge: np.ndarray, target: np.ndarray) -> np.ndarray:
    if len(target) <= LARGEST_DIRECT_SOLVE:
        return np.linalg.solve(rows.T @ rows + np.diag(ridge), target)
    from scipy.sparse.linalg import LinearOperator, cg

    def product(dual: np.ndarray) -> np.ndarray:
        return rows @ dual.astype(np.float32) @ rows + ridge * dual

    return cg(LinearOperator((len(target),) * 2, product, dtype=float), target, rtol=1e-4)[0]


def weighted_ridge(z: np.ndarray, weights: np.ndarray, target: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The coefficients of a centred `z`, which is overwritten. `counts` weights the samples, with a mean of 1."""
    # The kernel's diagonal gets a mean of 1, so that one penalty suits every size.
    scale = np.sqrt(weights / max(weights @ np.einsum("ij,ij->i", z, z) / len(counts), 1e-12))
    z *= scale.astype(np.float32)[:, None]
    dual = _solve_dual(z, PENALTY / counts, target - np.average(target, weights=counts))
    return scale * (z @ dual.astype(np.float32))


def diffuse_ridges(z: np.ndarray, t2: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(problems, probes) coefficients, with each probe weighted by the size of its t.

    The other arrays have a row for each problem. Conjugate gradients solve them all at once, by matrix products.
    """
    weights = np.sqrt(t2)
    if len(z) > DIFFUSE_TOP:
        weights[weights < np.partition(weights, -DIFFUSE_TOP)[:, -DIFFUSE_TOP, None]] = 0
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    penalties, residual = (DIFFUSE_PENALTY / counts).astype(np.float32), targets.astype(np.float32)
    coefficients, direction = np.zeros_like(weights), residual.copy()
    size = first = (residual**2).sum(axis=1, keepdims=True)
    while (size > 1e-7 * first).any():
        moved = direction @ z.T
        moved *= weights
        product = moved @ z + penalties * direction
        step = size / np.maximum((direction * product).sum(axis=1, keepdims=True), 1e-30)
        moved *= step
        coefficients += moved
        residual -= step * product
        last, size = size, (residual**2).sum(axis=1, keepdims=True)
        direction = residual + size / np.maximum(last, 1e-30) * direction
    return coefficients


def greedy_panel(gram: np.ndarray, cross: np.ndarray, near_copies: np.ndarray, size: int) -> list[int]:
    """Add the probe that most improves a regression, `size` times or until only near-copies are left.

    `gram` holds the penalised products of the probes, and `cross` is (probes, targets).
    """
    gram, cross, allowed, chosen = gram.copy(), cross.copy(), np.ones(len(gram), bool), list[int]()
    while len(chosen) < size and allowed.any():
        gains = (cross**2).sum(axis=1) / np.maximum(np.diag(gram), 1e-12)
        best = int(np.where(allowed, gains, -1).argmax())
        chosen.append(best)
        allowed &= ~near_copies[best]
        allowed[best] = False
        column = gram[best] / gram[best, best]
        cross -= np.outer(column, cross[best])
        gram -= np.outer(column, gram[best])
    return chosen
