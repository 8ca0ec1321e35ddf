"""Checking that new values lie where a model's training values did."""

import numpy as np
import pandas as pd

from biomark.errors import BiomarkError, listing
from biomark.methods.arrays import mean_of_known
from biomark.remarks import Remarks
from biomark.steps.model_file import Inputs, StoredModel
from biomark.steps.normalise.runs import RunFactors

# Distances are in training standard deviations.
FAR_SAMPLE, FAR_VALUE, FAR_COHORT = 4.0, 5.0, 1.5
FEWEST_IN_A_COHORT = 10


def _check_probes(z: np.ndarray, ids: pd.Index, remarks: Remarks) -> None:
    remedy = "Check the normalisation, or standardise a whole cohort on its own with --standardise."
    known = ~np.isnan(z).all(axis=1)
    z, ids = z[known], ids[known]
    if not len(z):
        return
    distance = np.nanmedian(np.abs(z), axis=1)
    if (distance > FAR_SAMPLE).mean() > 0.5:
        raise BiomarkError(
            f"These values are on a plainly different scale: they lie about {np.median(distance):.0f} standard "
            f"deviations from the training values. {remedy}"
        )
    if (distance > FAR_SAMPLE).any():
        remarks.warn(f"Far outside the training range, so not to be trusted: {listing(ids[distance > FAR_SAMPLE])}.")
    if len(z) >= FEWEST_IN_A_COHORT and (shift := np.nanmedian(np.abs(mean_of_known(z)))) > FAR_COHORT:
        remarks.warn(
            f"This cohort's means lie about {shift:.1f} standard deviations from the training means, which can bias "
            f"the calls. {remedy}"
        )


def _check_analytes(inputs: Inputs, values: np.ndarray, z: np.ndarray, ids: pd.Index, remarks: Remarks) -> None:
    """Each analyte has its own unit. A wrong one shows best in the logarithm, where skew can't hide it."""
    for name, column, own, logs in zip(inputs.probes, values.T, z.T, inputs.logs or [None] * z.shape[1], strict=True):
        if logs:
            own[column > 0] = (np.log(column[column > 0]) - logs[0]) / max(logs[1], 1e-12)
        known = own[~np.isnan(own)]
        if not len(known):
            continue
        shift = abs(np.median(known))
        if shift > (FAR_SAMPLE if len(known) >= 3 else 2 * FAR_VALUE):
            raise BiomarkError(
                f"'{name}' lies about {shift:.0f} standard deviations from its training values. Check that its units "
                "are the same, or standardise a whole cohort on its own with --standardise."
            )
        if len(known) >= FEWEST_IN_A_COHORT and shift > FAR_COHORT:
            remarks.warn(f"'{name}' lies {shift:.1f} standard deviations from its training values. Check its units.")
        if (far := np.abs(own) > FAR_VALUE).any():
            remarks.warn(f"'{name}' is far outside the training range for {listing(ids[far])}. Check its units.")


def check_range(model: StoredModel, values: np.ndarray, ids: pd.Index, remarks: Remarks) -> None:
    """Refuse values that lie plainly elsewhere, and name stray samples and analytes."""
    inputs, first = model.inputs, model.steps[0]
    z = (values - inputs.mean) / np.maximum(inputs.spread, 1e-12)
    if inputs.unit == "analyte":
        _check_analytes(inputs, values, z, ids, remarks)
    elif z.size and not (isinstance(first, RunFactors) and len(first.probes)):  # reference genes absorb a shift
        _check_probes(z, ids, remarks)
