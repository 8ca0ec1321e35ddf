"""Telling raw sequencing counts from TPM, CPM, FPKM, logarithms and an array's whole-number intensities."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from biomark.data.cohort import Cohort

ARRAY_ID = re.compile(r".*_[as]t|ILMN_\d+|A_\d+_P\d+|AFFX.*")
ENSEMBL_ID = re.compile(r"ENS[A-Z]*[GT]\d+.*")
TALLY = re.compile(
    r"__\w+|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique|"
    r"N_(?:unmapped|multimapping|noFeature|ambiguous)"
)
"""What HTSeq and STAR write among the genes, for the reads that they gave to none."""
NORMALISED = re.compile(r"(?<![a-z])(?:tpms?|[fr]pkms?|[cr]pms?|norm|normali[sz]ed)(?![a-z])", re.IGNORECASE)
WHOLE_SHARE = 0.2
"""Salmon and RSEM share out some reads, but leave at least this share of their counts whole."""
SURVEYED = 5000
LARGEST_LOG_COUNT = 30


def is_per_million(values: np.ndarray) -> bool:
    """Rounding loses a little of each sample's million."""
    totals = np.nansum(values[:50], axis=1)
    slack = 0.001 if len(totals) < 3 else 0.03
    return bool((np.abs(totals / 1e6 - 1) < slack).all() and np.ptp(totals) < 5e3)


def could_be_counts(values: np.ndarray) -> bool:
    """Whether nothing speaks against it, as is all that one new sample or a small assay can show."""
    some = values[:: 1 + len(values) // 50, :: 1 + values.shape[1] // SURVEYED]
    positive = some[some > 0]
    needed = WHOLE_SHARE if (positive > LARGEST_LOG_COUNT).any() else 1  # log2(count + 1) is often whole
    whole = np.count_nonzero(positive == positive.round()) >= needed * len(positive)
    return bool(whole and not (some < 0).any() and not is_per_million(values))


def _too_steady(some: np.ndarray) -> bool:
    """Counting alone gives a variance as large as the mean. Rounded FPKM and logarithms vary less."""
    means = some.mean(axis=0)
    middling = (means >= 3) & (means <= 30)
    if len(some) < 6 or middling.sum() < 10:
        return False
    return bool((some[:, middling].var(axis=0, ddof=1) < 0.5 * means[middling]).mean() > 0.4)


def looks_like_counts(values: np.ndarray, probes: pd.Index, labelled: bool = False) -> bool:
    """Counts pile up at the lowest numbers. Where those genes were cut, the libraries' sizes still differ."""
    ids = probes[:: 1 + len(probes) // 20].tolist()
    if not could_be_counts(values) or 2 * sum(bool(ARRAY_ID.fullmatch(name)) for name in ids) > len(ids):
        return False
    some = np.nan_to_num(values[:: 1 + len(values) // 50, :: 1 + values.shape[1] // SURVEYED])
    if _too_steady(some) or some.max() < LARGEST_LOG_COUNT:
        return False
    lowest, later = (np.isin(some, pair).mean() for pair in ((1, 2), (9, 10)))
    piles_up = lowest > 1.5 * later + 3 / np.sqrt(some.size) * np.sqrt(later) and lowest > 0.005 and (some == 0).any()
    totals = np.log(np.maximum(np.nansum(values[:50], axis=1), 1))
    uneven = totals.std() > 0.15 and ((some > 0) & (some <= 10)).mean() > 0.002
    is_whole = (some == some.round()).all()
    return bool(labelled or piles_up or (is_whole and uneven) or all(map(ENSEMBL_ID.fullmatch, ids)))


def without_tallies(cohort: Cohort) -> Cohort:
    tallies = np.asarray(cohort.probes.str.fullmatch(TALLY.pattern), bool)
    if not tallies.any():
        return cohort
    cohort.remarks.note(f"Left out the tallies of reads in no gene: {', '.join(cohort.probes[tallies])}.")
    return replace(cohort, values=cohort.values[:, ~tallies], probes=cohort.probes[~tallies])


def recognised(cohort: Cohort, name: str) -> Cohort:
    """With its scale settled as counts or not. `name` is its file's, which may say that it is normalised."""
    if cohort.scale not in (None, "counts"):
        return cohort
    labelled = cohort.scale == "counts" or bool(re.search(r"(?i)counts?|reads", name))
    said_otherwise = cohort.scale is None and NORMALISED.search(name) and not re.search(r"(?i)raw|un.?norm", name)
    if not said_otherwise and looks_like_counts(cohort.values, cohort.probes, labelled):
        return replace(cohort, scale="counts")
    if is_per_million(cohort.values) and np.nanmin(cohort.values) >= 0:
        cohort.remarks.note("Each sample sums to a million, so these are TPM or CPM, and no raw counts.")
        return replace(cohort, scale="linear")
    return replace(cohort, scale=cohort.scale and "linear")
