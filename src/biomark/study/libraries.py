"""A cohort's sequencing libraries: which of them failed, and their values for tables and figures."""

import numpy as np
import pandas as pd

from biomark.errors import BiomarkError, listing
from biomark.methods.counts import cohort_sizes, library_sizes, log_cpm
from biomark.outcomes.base import Outcome
from biomark.remarks import Remarks
from biomark.study.dataset import Dataset, outcome_z
from biomark.study.values import Values

FAILED, WEAK = 0.01, 0.05
"""Shares of the median library."""


def no_gene() -> BiomarkError:
    return BiomarkError(
        "No gene has 10 reads in enough samples to be analysed. If these values are no raw counts, set data.scale."
    )


def smallest_group(outcome: Outcome) -> int:
    return int(np.unique(outcome.strata, return_counts=True)[1].min())


def failed_libraries(counts: np.ndarray, ids: pd.Index, remarks: Remarks) -> np.ndarray:
    """Which samples have next to no reads. Those and the merely weak ones are named."""
    reads = library_sizes(counts)
    usual = np.median(reads[reads > 1]) if reads.max() > 1 else 1

    def named(rows: np.ndarray) -> str:
        return listing(f"{name} ({size * (size > 1):,.0f})" for name, size in zip(ids[rows], reads[rows], strict=True))

    failed, median = reads < FAILED * usual, f"the median's {usual:,.0f} reads"
    if failed.any():
        remarks.warn(f"Left out failed libraries, with under {FAILED:.0%} of {median}: {named(failed)}.", "excluded")
    if (weak := (reads < WEAK * usual) & ~failed).any():
        remarks.warn(f"These libraries may have failed, with under {WEAK:.0%} of {median}: {named(weak)}. They stay.")
    return failed


def cohort_log_cpm(counts: np.ndarray, outcome: Outcome) -> Values:
    """The expressed genes, normalised on all the samples as edgeR would. No model is fitted on these."""
    kept, sizes = cohort_sizes(counts, smallest_group(outcome))
    if not kept.any():
        raise no_gene()
    return Values(log_cpm(counts.compress(kept, axis=1), sizes, sizes.mean()), np.flatnonzero(kept))


def depth_follows(counts: Dataset) -> bool:
    """Allowing for depth costs little, so a hint is enough."""
    return bool(np.abs(outcome_z(np.log(counts.values.libraries())[:, None], counts)).max() > 1.65)
