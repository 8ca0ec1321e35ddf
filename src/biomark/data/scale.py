"""Linear or log: telling which, and converting."""

import numpy as np

from biomark.errors import BiomarkError, count
from biomark.remarks import Remarks

SAMPLED_VALUES = 500_000


def detect_scale(values: np.ndarray) -> str:
    """GEO2R's rule, which also takes as linear any non-negative data that reaches past 100."""
    sampled = values[:, :: 1 + values.size // SAMPLED_VALUES]
    present = sampled[~np.isnan(sampled)]
    if not present.size:
        raise BiomarkError("Every expression value is missing. Check the source.")
    low, quartile, top, high = np.quantile(present, [0, 0.25, 0.99, 1])
    return "linear" if top > 100 or (high - low > 50 and quartile > 0) or (low >= 0 and high > 100) else "log2"


def to_log2(values: np.ndarray, scale: str, floor: float) -> np.ndarray:
    """Convert in place."""
    return np.log2(np.maximum(values, floor, out=values), out=values) if scale == "linear" else values


def to_linear(values: np.ndarray, scale: str, floor: float) -> np.ndarray:
    """Convert in place."""
    return np.maximum(values, floor, out=values) if scale == "linear" else np.exp2(values, out=values)


def settle_scale(setting: str, floor: float, values: np.ndarray, remarks: Remarks) -> str:
    detected = detect_scale(values)
    scale = detected if setting == "auto" else setting
    how = "detected; data.scale overrides this" if setting == "auto" else "set by data.scale"
    note = f"Values are on a {scale} scale ({how})."
    if scale == "linear" and (low := int((values < floor).sum())):
        note += f" Raised {count(low, 'value')} ({low / values.size:.1%}) to the floor of {floor:g}."
    remarks.note(note)
    if scale != detected:
        remarks.warn(f"data.scale is {scale}, but the values look {detected}.")
    if missing := int(np.isnan(values).sum()):
        remarks.note(f"Missing values ({missing:,}) are filled with the mean of the training samples.")
    return scale
