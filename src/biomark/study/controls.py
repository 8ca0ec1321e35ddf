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


def control_columns(probes: pd.Index, remarks: Remarks) -> np.ndarray:
    columns = np.flatnonzero(np.asarray(probes.str.fullmatch(f"(?:{CONTROL_PROBE})", case=False), bool))
    if 0 < len(columns) < len(probes):
        remarks.note(f"No model uses the {count(len(columns), 'control probe')}: {listing(probes[columns], 3)}.")
        return columns
    return columns[:0]
