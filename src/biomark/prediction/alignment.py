"""Finding a model's probes in another cohort, and checking that its values mean the same."""

from collections import defaultdict

import numpy as np
import pandas as pd

from biomark.data.annotation import genes_of
from biomark.data.cohort import Cohort
from biomark.data.scale import detect_scale, to_log2
from biomark.errors import BiomarkError, count, listing
from biomark.methods.arrays import mean_of_known
from biomark.remarks import Remarks
from biomark.steps.model_file import Inputs, StoredModel
from biomark.steps.normalise.runs import RunFactors

MOST_ABSENT = 0.2
FARTHEST = 4.0
"""A sample's median distance from the training means, in training standard deviations."""


def _columns(model: Inputs, cohort: Cohort, remarks: Remarks) -> list[list[int]]:
    by_id: dict[str, int] = {}
    by_gene = defaultdict(list)
    symbols = [""] * len(cohort.probes) if cohort.annotation is None else cohort.annotation["symbol"].tolist()
    for at, (probe, symbol) in enumerate(zip(cohort.probes.tolist(), symbols, strict=True)):
        by_id.setdefault(probe.upper(), at)
        by_id[probe] = at
        for gene in genes_of(symbol) or [probe]:
            by_gene[gene.upper()].append(at)
    elsewhere = model.platform and cohort.platform and model.platform != cohort.platform
    found, through_genes = [], 0
    for probe, symbol in zip(model.probes, model.symbols, strict=True):
        own = by_id.get(probe, by_id.get(probe.upper()))
        # Platforms that merely number their probes use the same numbers for different genes.
        clash = (
            own is not None and probe.isdigit() and (elsewhere or (symbol and symbols[own] and symbol != symbols[own]))
        )
        if own is not None and not clash:
            found.append([own])
        else:
            genes = genes_of(symbol if symbol or probe.isdigit() else probe)
            found.append(sorted({at for gene in genes for at in by_gene.get(gene.upper(), [])}))
            through_genes += bool(found[-1])
    if through_genes:
        remarks.note(f"Matched {count(through_genes, 'probe')} by gene symbol, averaging a gene's probes.")
    absent = [probe for probe, columns in zip(model.probes, found, strict=True) if not columns]
    if len(absent) > MOST_ABSENT * len(found):
        raise BiomarkError(
            f"The source lacks {len(absent)} of the model's {len(found)} probes, by id and by gene symbol: "
            f"{listing(absent, 5)}. At most {MOST_ABSENT:.0%} may be absent. For another platform, give both cohorts "
            f"an annotation."
        )
    if absent:
        remarks.warn(
            f"The source lacks {count(len(absent), 'probe')}, filled with the training mean: {listing(absent)}."
        )
    return found


def aligned_log2(model: Inputs, cohort: Cohort, scale: str, standardise: bool, remarks: Remarks) -> np.ndarray:
    """(samples, model's probes) log2 values; NaN where absent."""
    found, mean = _columns(model, cohort, remarks), np.array(model.mean)
    if scale == "auto":
        detected = detect_scale(cohort.values)
        # A few low values can look like logs by chance; that is believed only if the training values would not.
        telling = detected == "linear" or (len(mean) and detect_scale(np.exp2(mean)[None]) == "linear")
        if detected != model.scale and telling and not standardise:
            raise BiomarkError(
                f"The model was trained on {model.scale} values, and these look {detected}. If only that differs, say "
                f"so "
                f"with --scale {detected} (data.scale in a config). For another platform, use --standardise."
            )
        scale = detected if standardise else model.scale
    values = np.empty((len(cohort.values), len(found)))
    for at, columns in enumerate(found):
        values[:, at] = mean_of_known(to_log2(cohort.values[:, columns], scale, model.floor), axis=1)
    if found and (bare := np.isnan(values).mean(axis=1) > 0.5).any():
        raise BiomarkError(
            f"These samples lack most of the model's values: {listing(cohort.samples.index[bare])}. Remove them."
        )
    return values


def check_range(model: StoredModel, values: np.ndarray, batch: np.ndarray, ids: pd.Index, remarks: Remarks) -> None:
    """Refuse values that lie plainly elsewhere than the training values did, and name stray samples."""
    inputs, first = model.inputs, model.model.steps[0]
    if not values.size or (isinstance(first, RunFactors) and len(first.probes)):
        return  # reference genes absorb a change of scale
    z = (values - inputs.mean) / np.maximum(inputs.sd, 1e-12)
    remedy = "Check the normalisation, or standardise a whole cohort on its own with --standardise."
    if inputs.unit == "analyte":
        remedy = "Check that the units are the same."
        if (far := np.nanmedian(np.abs(z), axis=0) > 10).any():
            raise BiomarkError(f"'{inputs.probes[far.argmax()]}' lies far from its training values. {remedy}")
    distance = np.nanmedian(np.abs(z), axis=1)
    if (distance > FARTHEST).mean() > 0.5:
        raise BiomarkError(
            f"These values are on a plainly different scale: they lie about {np.median(distance):.0f} standard "
            f"deviations from the training values. {remedy}"
        )
    if (distance > FARTHEST).any():
        remarks.warn(
            f"Far outside the training range, so not to be trusted: {listing(np.array(ids)[distance > FARTHEST])}."
        )
    if len(z) >= 10 and (shift := np.nanmedian(np.abs(mean_of_known(z)))) > 1.5:
        remarks.warn(
            f"This cohort's means lie about {shift:.1f} standard deviations from the training means, which can bias "
            f"the calls. {remedy}"
        )
