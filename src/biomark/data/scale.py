"""The scale of the values: what a file declares, what the values show, and converting."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from biomark.data.counts import LARGEST_LOG_COUNT, could_be_counts
from biomark.data.non_values import mask_non_values, odd_cells, sampled
from biomark.errors import BiomarkError, count
from biomark.methods.counts import cohort_sizes, log_cpm
from biomark.remarks import Remarks

LOG2_OF_BASE = {"log10": float(np.log2(10)), "ln": float(np.log2(np.e))}
LAST_CYCLE = 40
MEDIANS = {"log2": (-40, 40), "ln": (-28, 28), "log10": (-12, 12), "ct": (5, 45)}
"""Where the middle value of each scale can lie."""

_LOGS = {
    "log2": r"\blog(?:arithm\w*)?[ _(-]*(?:base[ -]?)?2(?![\d.])|\bbase[ -]?2 log",
    "log10": r"\blog(?:arithm\w*)?[ _(-]*(?:base[ -]?)?10(?!\d)|\bbase[ -]?10 log",
    "ln": r"\bln\b|\bnatural log|\blog ?(?:base )?e\b",
}
_UNDONE = r"\b(?:not?|non|un|anti|de|without|before|prior to)[ -]?(?:\w+ )?log|back[ -]?transf|exponentiat|linear scale"
_OTHER_USE = r"fold|\bfc\b|p[ -]?val|differential|cluster|heat ?map|plot"


def scale_of_method(texts: Iterable[str]) -> str | None:
    """The log scale that a description of the processing names, if it names just one and never undoes it."""
    text = ". ".join(texts).lower().replace("_", " ")
    sentences = ". ".join(part for part in re.split(r"[.;] ", text) if not re.search(_OTHER_USE, part))
    named = [scale for scale, pattern in _LOGS.items() if re.search(pattern, sentences)]
    if not named and re.search(r"\b(?:gc|f)?rma\b", text):
        named = ["log2"]
    return named[0] if len(named) == 1 and not re.search(_UNDONE, text) else None


def scale_of_label(label: str) -> str | None:
    """The scale that a short name for the values declares: `log10 ratio`, `Ct`, `normalized_count`."""
    text = label.lower().replace("_", " ").strip()
    if re.fullmatch(r"(?:(?:raw|mean|average|avg) )?c[tq](?: (?:values?|mean))?", text):
        return "ct"
    if re.search(r"log|transformed|\b(?:ln|(?:gc|f)?rma)\b", text):
        return scale_of_method([text])
    if re.search(r"\b(?:counts?|reads)\b", text) and not re.search(r"norm|scaled|per million", text):
        return "counts"
    return "linear" if re.search(r"\b(?:counts?|tpm|[fr]pkm|cpm|linear)\b", text) else None


def _ordinary(values: np.ndarray) -> np.ndarray:
    """A sorted sample of the values, without odd cells."""
    present = sampled(values)
    if not present.size:
        raise BiomarkError("Every expression value is missing. Check the source.")
    return present[~odd_cells(present, linear=False)]


def _is_linear(ordered: np.ndarray) -> bool:
    """GEO2R's rule, which also takes as linear any non-negative data that reaches past 100."""
    spare = min(2, len(ordered) // 10)  # so that no one cell decides
    kept = ordered[spare : len(ordered) - spare]
    low, quartile, top, high = (kept[int(share * (len(kept) - 1))] for share in (0, 0.25, 0.99, 1))
    return bool(top > 100 or (high - low > 50 and quartile > 0) or (low >= 0 and high > 100))


def detect_scale(values: np.ndarray) -> str:
    """`linear` if the values plainly are. Logs of any base, ratios and proportions look alike, and are `as_is`."""
    return "linear" if _is_linear(_ordinary(values)) else "as_is"


def _can_be(scale: str, ordered: np.ndarray) -> bool:
    if scale == "as_is":
        return True
    median, top = ordered[len(ordered) // 2], ordered[len(ordered) * 99 // 100]
    if scale == "linear":
        # Small values pass for linear by being whole, or by a long tail that logs would not have.
        return _is_linear(ordered) or bool((ordered == ordered.round()).all() or top > max(20, 3 * median))
    low, high = MEDIANS[scale]
    return not _is_linear(ordered) and bool(low <= median <= high)


def to_log2(values: np.ndarray, scale: str, floor: float) -> np.ndarray:
    """Convert in place. `as_is` values stay as they are. Counts are normalised by all of the cohort's genes."""
    if scale == "counts":
        sizes = cohort_sizes(values, max(len(values) // 4, 1))[1]
        return log_cpm(values, sizes, sizes.mean())
    if scale == "linear":
        return np.log2(np.maximum(values, floor, out=values), out=values)
    if scale == "ct":
        return np.subtract(LAST_CYCLE, values, out=values)
    if scale in LOG2_OF_BASE:
        return np.multiply(values, LOG2_OF_BASE[scale], out=values)
    return values


def to_linear(values: np.ndarray, scale: str, floor: float) -> np.ndarray:
    """Convert in place. `as_is` values are taken as log2."""
    if scale == "linear":
        return np.maximum(values, floor, out=values)
    return np.exp2(to_log2(values, scale, floor), out=values)


def check_counts(values: np.ndarray, remarks: Remarks) -> None:
    lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if not lowest >= 0 or (highest < LARGEST_LOG_COUNT and not could_be_counts(values)):
        raise BiomarkError(
            f"These values run from {lowest:g} to {highest:g}, so they are no raw counts. Give the counts "
            "themselves, or set data.scale to what these are, such as log2."
        )
    if not could_be_counts(values):
        remarks.warn("These values are taken as counts, but look normalised. For TPM or FPKM, set data.scale: linear.")


def choose_scale(values: np.ndarray, setting: str, declared: str | None, remarks: Remarks) -> str:
    """The config's scale, else the file's unless the values contradict it, else what the values show."""
    if (declared if setting == "auto" else setting) == "counts":
        check_counts(values, remarks)
        cause = "the values show; data.scale overrides this" if setting == "auto" else "data.scale says"
        remarks.note(f"The scale is counts, as {cause}.")
        return "counts"
    ordered, declared = _ordinary(values), "linear" if declared == "counts" else declared
    detected = "linear" if _is_linear(ordered) else "as_is"
    credible = declared if declared and _can_be(declared, ordered) else None
    if setting != "auto":
        remarks.note(f"The scale is {setting}, as data.scale says.")
        if credible and setting not in (credible, "as_is"):
            remarks.warn(f"data.scale is {setting}, but the file declares {credible}.")
        elif not _can_be(setting, ordered):
            remarks.warn(f"data.scale is {setting}, but values from {ordered[0]:g} to {ordered[-1]:g} don't look it.")
        return setting
    if credible:
        remarks.note(f"The scale is {credible}, as the file declares; data.scale overrides this.")
        return credible
    if declared:
        remarks.warn(f"The file declares {declared} values, but they run from {ordered[0]:g} to {ordered[-1]:g}.")
    if detected == "linear":
        remarks.note("The scale is linear, as the values show; data.scale overrides this.")
    else:
        remarks.note(
            "The values don't show their scale, so they are used as they are, and effects are in their units. "
            "For fold changes, set data.scale to log2, log10, ln, ct or linear.",
            "alone",
        )
    return detected


def settle_scale(
    values: np.ndarray,
    probes: Sequence[str],
    samples: Sequence[str],
    *,
    setting: str,
    declared: str | None,
    floor: float,
    remarks: Remarks,
) -> str:
    """The scale of (samples, probes) values. Cells that are no measurements become NaN, in place."""
    scale = choose_scale(values, setting, declared, remarks)
    mask_non_values(values, probes, samples, scale, remarks)
    if scale == "linear" and (low := np.count_nonzero(values < floor)):
        remarks.note(f"Raised {count(int(low), 'value')} ({low / values.size:.1%}) to the floor of {floor:g}.")
    if missing := np.count_nonzero(np.isnan(values)):
        remarks.note(f"Missing values ({missing:,}) are filled with the mean of the training samples.", "alone")
    return scale
