"""Numbers that are no measurements: codes such as -999, slips of the hand, and zeros that stand for a gap."""

from collections.abc import Sequence

import numpy as np

from biomark.errors import count, listing
from biomark.remarks import Remarks

SAMPLED_VALUES = 200_000
CODES = [
    sign * code for sign in (1, -1) for code in (99, 99.9, 99.99, 888, 999, 999.9, 999.99, 8888, 9999, 99999, 999999)
]
LARGEST_LOG = 50


def sampled(values: np.ndarray) -> np.ndarray:
    """The values that are present, or an even share of them, in order."""
    share = values[..., :: 1 + values.size // SAMPLED_VALUES]
    present = share[~np.isnan(share)]
    return np.sort(present if present.size else values[~np.isnan(values)])


def _bulk(ordered: np.ndarray) -> tuple[float, float]:
    """The range of all but the outermost hundredth, or the outermost two, at each end."""
    spare = max(len(ordered) // 100, min(2, len(ordered) // 5))
    return ordered[spare], ordered[-1 - spare]


def odd_cells(values: np.ndarray, linear: bool) -> np.ndarray:
    """Which cells lie apart from all the rest. `linear` values have long tails, so less is odd among them."""
    ordered = sampled(values)
    ordered = ordered[~np.isin(ordered, CODES)]
    if len(ordered) < 3:
        return np.zeros(values.shape, bool)
    low, high = _bulk(ordered)
    odd = (values < low) | (values > high)
    outer = values[odd]
    is_code = np.isin(outer, CODES)
    reach = max(high, -low)
    if linear or reach > LARGEST_LOG:
        is_slip = np.abs(outer) > 1e6 * max(reach, 1000)
    else:
        beyond = np.maximum(outer - high, low - outer)
        is_slip = ~is_code & (np.abs(outer) > LARGEST_LOG) & (beyond > 2 * (high - low))
        on_the_way = ~is_code & ~is_slip & (np.abs(outer) > LARGEST_LOG / 2) & (beyond > (high - low) / 2)
        if on_the_way.sum() > max(1, is_slip.sum() / 4):
            is_slip[:] = False  # the tail of small linear values
    real = np.concatenate([outer[~is_code & ~is_slip], [low, high]])
    # Among a few linear values, such as one new sample's, a high code can't be told from a high value.
    ceiling = np.inf if linear and len(ordered) < 100 else 2 * real.max()
    is_code &= (outer > max(ceiling, 0)) | (outer < min(2 * real.min(), 0))
    odd[odd] = is_code | is_slip
    return odd


def _zeros_are_gaps(values: np.ndarray, linear: bool) -> bool:
    """Whether no other value comes near zero. The fewer the values, the farther they must be to show it."""
    ordered = sampled(values)
    others = ordered[ordered != 0]
    if not others.size:
        return False
    near, far = (100, 10_000) if linear else (5, 15)
    return bool(others[min(2, len(others) // 50)] >= (near if len(others) >= 50 else far))


def _fill_lost_zeros(counts: np.ndarray, samples: Sequence[str], remarks: Remarks) -> None:
    """Joining files leaves gaps for the genes that had no reads. Such a sample's counts go down to 1, and never 0."""
    rows = [at for at, own in enumerate(counts) if np.isnan(own.sum()) and 0 < np.fmin.reduce(own) <= 1]
    for at in rows:
        np.nan_to_num(counts[at], copy=False)
    if rows:
        remarks.warn(f"Took the empty cells of {listing(samples[at] for at in rows)} as 0 reads, as they have no zero.")


def mask_non_values(
    values: np.ndarray, probes: Sequence[str], samples: Sequence[str], scale: str, remarks: Remarks
) -> None:
    """Make them NaN in (samples, probes) values, in place, and say so. Any count may be a true one."""
    if scale == "counts":
        _fill_lost_zeros(values, samples, remarks)
        return
    odd = odd_cells(values, scale == "linear")
    if total := int(np.count_nonzero(odd)):
        cells = [f"{values[row, at]:g} ({probes[at]} in {samples[row]})" for row, at in np.argwhere(odd)[:5]]
        rest = f" and {total - len(cells):,} more" if total > len(cells) else ""
        remarks.warn(f"Counted as missing {count(total, 'value')} far from all the others: {listing(cells)}{rest}.")
        values[odd] = np.nan
    zeros = values == 0
    if zeros.any() and _zeros_are_gaps(values, scale == "linear"):
        total = int(np.count_nonzero(zeros))
        remarks.warn(
            f"Counted {count(total, 'zero')} ({total / values.size:.1%}) as missing, as no other value is near zero."
        )
        values[zeros] = np.nan
