"""Finding a model's probes in another cohort, on the model's scale."""

from collections import defaultdict
from dataclasses import replace
from typing import cast

import numpy as np

from biomark.config.schema import Data
from biomark.data.annotation import genes_of
from biomark.data.cohort import Cohort
from biomark.data.counts import could_be_counts
from biomark.data.ids import unversioned
from biomark.data.non_values import mask_non_values
from biomark.data.scale import check_counts, choose_scale, detect_scale, to_log2
from biomark.errors import BiomarkError, count, listing
from biomark.methods.arrays import mean_of_known
from biomark.methods.sketches import Sketches
from biomark.remarks import Remarks
from biomark.steps.model_file import Inputs, StoredModel
from biomark.steps.normalise.cohort import standardised_genes
from biomark.steps.normalise.libraries import Libraries
from biomark.study.controls import control_columns
from biomark.study.dataset import make_samples
from biomark.study.values import Values

MOST_ABSENT, MOST_ABSENT_OF_MANY = 0.2, 0.5
MANY_PROBES = 1000
NO_READS = 0.002
"""Of an average training library."""


def _locate(model: Inputs, cohort: Cohort, remarks: Remarks) -> list[list[int]]:
    by_id: dict[str, int] = {}
    by_gene, ids = defaultdict(list), cohort.probes.tolist()
    symbols = [""] * len(cohort.probes) if cohort.annotation is None else cohort.annotation["symbol"].tolist()
    for at, (probe, symbol) in enumerate(zip(ids, symbols, strict=True)):
        by_id.setdefault(unversioned(probe).upper(), at)
        by_id[probe] = at
        for gene in genes_of(symbol) or [probe]:
            by_gene[gene.upper()].append(at)
    elsewhere = model.platform and cohort.platform and model.platform != cohort.platform
    found, through_genes, other_version = [], 0, 0
    for probe, symbol in zip(model.probes, model.symbols, strict=True):
        own = by_id.get(probe, by_id.get(unversioned(probe).upper()))
        # Platforms that merely number their probes use the same numbers for different genes.
        clash = (
            own is not None and probe.isdigit() and (elsewhere or (symbol and symbols[own] and symbol != symbols[own]))
        )
        if own is not None and not clash:
            found.append([own])
            other_version += ids[own].upper() != probe.upper()
        else:
            genes = genes_of(symbol if symbol or probe.isdigit() else probe)
            found.append(sorted({at for gene in genes for at in by_gene.get(gene.upper(), [])}))
            through_genes += bool(found[-1])
    if other_version:
        remarks.note(f"Matched {count(other_version, 'Ensembl id')} without regard to version.")
    if through_genes:
        remarks.note(f"Matched {count(through_genes, 'probe')} by gene symbol, averaging a gene's probes.")
    return found


def _columns(model: Inputs, cohort: Cohort, remarks: Remarks) -> list[list[int]]:
    found = _locate(model, cohort, remarks)
    shares, absent = np.array(model.shares), np.array([not columns for columns in found], bool)
    lost, weighted = shares[absent].sum(), int((shares > 0).sum())
    names = [model.probes[at] for at in np.argsort(-shares, kind="stable") if absent[at] and shares[at]]
    lacks = f"The source lacks {len(names):,} of the model's {count(weighted, 'probe')}, by id and by gene symbol"
    most = MOST_ABSENT if weighted < MANY_PROBES else MOST_ABSENT_OF_MANY
    zeros = " Add any gene that had no reads, with a count of 0." if model.scale == "counts" else ""
    if lost > most + 1e-9:
        remedy = f" An assay of a panel needs its reference genes too.{zeros}" if zeros else ""
        raise BiomarkError(
            f"{lacks}: {listing(names, 5)}. At most {most:.0%} of its weight may be absent, and no probe that a tree "
            f"tests.{remedy} For another platform, give both cohorts an annotation."
        )
    if names:
        remarks.warn(f"{lacks}, or {lost:.0%} of its weight. They get the training mean: {listing(names)}.{zeros}")
    if model.scale == "counts" and (shares == 0).sum() > 20 and absent[shares == 0].mean() > 0.9:
        raise BiomarkError("The source lacks the genes that give a library's size. Give all genes, or use --compact.")
    if (shares == 0).any() and absent[shares == 0].all():
        remarks.warn("The source lacks the model's reference probes, so each sample's level is taken as it is.")
    return found


def _scale(model: Inputs, cohort: Cohort, standardise: bool) -> str:
    """The scale of a source for which the user has stated none."""
    shown = choose_scale(cohort.values, "auto", cohort.scale, Remarks())
    if model.scale == "counts" and not standardise:
        return "counts" if could_be_counts(cohort.values) else shown
    if shown == "counts" and not standardise:
        shown = "linear"
    if standardise or (shown == cohort.scale and model.scale != "as_is"):
        return shown
    # A few low values can look like logs by chance; that is believed only if the training values would not.
    telling = shown == "linear" or (len(model.mean) and detect_scale(np.exp2([model.mean])) == "linear")
    if telling and (shown == "linear") != (model.scale == "linear"):
        looks, option = ("linear", "linear") if shown == "linear" else ("like logarithms", "log2")
        raise BiomarkError(
            f"The model was trained on {model.scale} values, and these look {looks}. If only that differs, say so "
            f"with --scale {option} (data.scale in a config). For another platform, use --standardise."
        )
    return model.scale


def _gather(cohort: Cohort, found: list[list[int]], scale: str, floor: float) -> np.ndarray:
    values = to_log2(cohort.values.take([columns[0] if columns else 0 for columns in found], axis=1), scale, floor)
    for at, columns in enumerate(found):
        if len(columns) != 1:
            values[:, at] = mean_of_known(to_log2(cohort.values[:, columns], scale, floor), axis=1)
    return values


def as_genes(cohort: Cohort, data: Data, remarks: Remarks) -> Cohort:
    """The cohort as each training cohort of a pooled model was prepared."""
    assert cohort.annotation is not None
    values, order = np.require(cohort.values, requirements="W"), cohort.probes.argsort()
    scale = choose_scale(values, data.scale, cohort.scale, Remarks())
    mask_non_values(values, cohort.probes, cohort.samples.index, scale, remarks)
    values = values[:, order] if scale == "counts" else to_log2(values[:, order], scale, data.floor)
    matrix = Values(values, floor=np.log2(data.floor) if scale == "linear" else -np.inf)
    matrix = matrix.with_controls(control_columns(cohort.probes[order], Remarks()))
    samples = make_samples(matrix, np.zeros(len(values), int))
    genes = standardised_genes(samples, cohort.annotation.iloc[order], scale == "counts")
    return Cohort(genes.z.astype(float), genes.names, cohort.samples)


def _from_counts(stored: StoredModel, counts: np.ndarray) -> np.ndarray:
    """A library with next to no reads has no values."""
    first = cast(Libraries, stored.model.steps[0])
    gauged = counts[:, np.searchsorted(stored.inputs.numbers, first.gauges)]
    failed = np.nansum(gauged, axis=1) < NO_READS * first.profile.sum()
    return np.where(failed[:, None], np.nan, stored.log_cpm(counts))


def aligned_log2(
    stored: StoredModel, cohort: Cohort, scale: str, standardise: bool, remarks: Remarks, sketches: Sketches | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """(samples, probes) log2 values of the model's probes and of any sketched ones; NaN where absent."""
    model = stored.inputs
    found = _columns(model, cohort, remarks)
    scale = _scale(model, cohort, standardise) if scale == "auto" else scale
    frozen = model.scale == "counts" and not standardise
    if not standardise and (scale == "counts") != frozen:
        raise BiomarkError(
            f"The model was trained on {'raw counts' if frozen else f'{model.scale} values'}, and these are "
            f"{'not' if frozen else 'counts'}. Give the same kind, or standardise a whole cohort with --standardise."
        )
    cohort = replace(cohort, values=np.require(cohort.values, requirements="W"))
    mask_non_values(cohort.values, cohort.probes, cohort.samples.index, scale, remarks)
    if scale == "counts":
        check_counts(cohort.values, remarks)
        counts = _gather(cohort, found, "as_is", model.floor)
        if sketches or not frozen:
            cohort.values = to_log2(cohort.values, scale, model.floor)
        scale = "as_is"
    values = _from_counts(stored, counts) if frozen else _gather(cohort, found, scale, model.floor)
    if sketches is None:
        return values, None
    sketched = _locate(replace(model, probes=sketches.probes, symbols=sketches.symbols), cohort, Remarks())
    return values, _gather(cohort, sketched, scale, model.floor)
