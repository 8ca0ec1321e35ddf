"""The one shape that every reader returns."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from biomark.remarks import Remarks


@dataclass
class Cohort:
    values: np.ndarray
    """(samples, probes), as read; NaN where missing."""
    probes: pd.Index
    samples: pd.DataFrame
    """Text metadata indexed by sample id; an empty string where missing."""
    annotation: pd.DataFrame | None = None
    """`symbol` and `cytoband`, indexed by probe id."""
    platform: str | None = None
    scale: str | None = None
    """The scale that the file declares, which its values may yet contradict."""
    remarks: Remarks = field(default_factory=Remarks)
