"""The probes that an array's maker put there as controls. They measure the processing, so they are never features."""

import numpy as np
import pandas as pd

from biomark.errors import count, listing
from biomark.remarks import Remarks

CONTROL_PROBE = "|".join(
    [
        r"AFFX[-_.].*",  # Affymetrix
        r"ERCC[-_.]\d{5}.*",  # spike-ins
        r"(GE_)?(Dark|Bright)Corner\d*|\([-+]\).*|E1A_r60_.*|ETG\d+_\d+|DCP_\d+_\d+|3xSLv1",  # Agilent
        r"(POS|NEG)_[A-H](\(.*\))?",  # NanoString
        r"(neg(ative)?|pos(itive)?)[-_ .]?(control|ctrl).*|spike[-_ .]?in.*",
    ]
)


def blank_controls(values: np.ndarray, probes: pd.Index, remarks: Remarks) -> None:
    """In place. With no values, they can't be chosen or tested."""
    is_control = np.asarray(probes.str.fullmatch(f"(?:{CONTROL_PROBE})", case=False), bool)
    if is_control.any() and not is_control.all():
        values[:, is_control] = np.nan
        controls = f"{count(int(is_control.sum()), 'control probe')}: {listing(probes[is_control], 3)}"
        remarks.note(f"Left out {controls}.", "excluded")
