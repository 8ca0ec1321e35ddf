"""The arithmetic of the weighted ridge and of the compact panel. `z` is (probes, samples) z-scores."""

from collections.abc import Callable

import numpy as np

TOP = 2000
PENALTY = 1.0
CLEAR_PENALTY, CLEAR_PROBES = 0.4, 100
"""The penalty stands for the noise beside the signal, so it is less where this many probes are beyond doubt."""
PANEL_PENALTY = 1.5
VARIANCE_FLOOR = 0.5
"""The share of the median residual variance that is added to each probe's, so that tiny steady changes don't lead."""
BEYOND_DOUBT = 20.0
LARGEST_DIRECT_SOLVE = 400
SETTLED, ROUGHLY_SETTLED = 1e-4, 5e-3
"""The share of its first residual at which an iterative solution stops: of one model, and of many permuted ones."""
DIFFUSE_TOP = 5000
DIFFUSE_PENALTY = 2.0


def _correlations(z: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    lengths = np.maximum(np.linalg.norm(contrasts, axis=1, keepdims=True), 1e-12) * np.sqrt(z.shape[1])
    return (contrasts / lengths).astype(np.float32) @ z.T


def t_squared(z: np.ndarray, variances: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """(contrasts, probes), for each subject. `contrasts` is (contrasts, samples), centred; `variances` is 0 for a
    probe that can't be chosen."""
    return _moderated(_correlations(z, contrasts), variances)


def t_values(z: np.ndarray, variances: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """The roots of those, with their signs."""
    correlations = _correlations(z, contrasts)
    return np.copysign(np.sqrt(_moderated(correlations.copy(), variances)), correlations)


def _moderated(explained: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """From correlations to squares of t, in place."""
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


def penalty_for(t2: np.ndarray) -> float:
    return CLEAR_PENALTY if np.count_nonzero(t2 > BEYOND_DOUBT) >= CLEAR_PROBES else PENALTY


def diffuse_weights(t2: np.ndarray) -> np.ndarray:
    """Where signal is spread thin, each probe counts as the size of its t."""
    return np.sqrt(t2) + 1e-30


def _centred(kernel: np.ndarray, shares: np.ndarray) -> np.ndarray:
    middle = kernel @ shares
    return kernel - middle - middle[:, None] + middle @ shares


def weighted_ridge(
    z: np.ndarray, weights: np.ndarray, target: np.ndarray, counts: np.ndarray, penalty: float
) -> np.ndarray:
    """The coefficients of `z`, which is overwritten. `counts` weights the samples, with a mean of 1."""
    if len(target) > LARGEST_DIRECT_SOLVE:
        return weighted_ridges(z, weights[None].astype(np.float32), target[None], counts[None], np.array([penalty]))[0]
    shares, scale = counts / len(counts), np.sqrt(weights)
    z *= scale.astype(np.float32)[:, None]
    kernel = _centred(z.T @ z, shares)
    # The kernel's diagonal counts as 1 on average, so that one penalty suits every size.
    kernel[np.diag_indices_from(kernel)] += penalty / counts * max(np.trace(kernel) / len(counts), 1e-12)
    return scale * (z @ np.linalg.solve(kernel, target - target @ shares).astype(np.float32))


def _preconditioner(z: np.ndarray, ridges: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Any choice of probes has much the same kernel, so one inverse roughly solves every problem."""
    if len(ridges) * 50 < z.shape[1]:
        return lambda residual: residual / ridges
    some = z[:: 1 + len(z) // TOP]
    kernel = some.T @ some / len(some) + ridges.mean() * np.eye(z.shape[1], dtype=np.float32)
    inverse = np.linalg.inv(kernel)
    return lambda residual: residual @ inverse


def weighted_ridges(
    z: np.ndarray, weights: np.ndarray, targets: np.ndarray, counts: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """The same for many problems, a row each. Conjugate gradients solve them all at once, by matrix products."""
    shares = (counts / counts.shape[1]).astype(np.float32)
    diagonal = (weights * (1 + (shares @ z.T) ** 2)).sum(axis=1)
    weights = weights / diagonal[:, None]
    ridges = (penalties[:, None] / counts).astype(np.float32)
    residual = (targets - (targets * shares).sum(axis=1, keepdims=True)).astype(np.float32)
    ease = _preconditioner(z, ridges)
    duals, direction = np.zeros_like(residual), ease(residual)
    size = first = (residual * direction).sum(axis=1, keepdims=True)
    while (size > (SETTLED if len(targets) == 1 else ROUGHLY_SETTLED) ** 2 * first).any():
        moved = (direction - shares * direction.sum(axis=1, keepdims=True)) @ z.T
        moved *= weights
        product = moved @ z
        product += ridges * direction - (product * shares).sum(axis=1, keepdims=True)
        step = size / np.maximum((direction * product).sum(axis=1, keepdims=True), 1e-30)
        duals += step * direction
        residual -= step * product
        eased = ease(residual)
        last, size = size, (residual * eased).sum(axis=1, keepdims=True)
        direction = eased + size / np.maximum(last, 1e-30) * direction
    return (duals - shares * duals.sum(axis=1, keepdims=True)) @ z.T * weights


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
