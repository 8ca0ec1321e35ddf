"""Scoring new samples with a stored model of any kind."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.application.alignment import aligned_log2, check_range
from biomark.config.schema import Column, Data
from biomark.data.cells import folded, is_numeric
from biomark.data.cohort import Cohort
from biomark.data.source import load
from biomark.data.subjects import ROW, numbers, read_subjects
from biomark.engine.model_file import open_model
from biomark.errors import BiomarkError, count, listing
from biomark.methods.performance import mean_of_known, score_columns, two_columns
from biomark.panel.model import PanelModel
from biomark.remarks import Remarks
from biomark.signature.model import SignatureModel
from biomark.study.fields import field_values, find_field
from biomark.trees.model import TreeModel

Model = SignatureModel | TreeModel | PanelModel
KINDS = {"signature": SignatureModel.from_parameters, "trees": TreeModel, "panel": PanelModel}
FEWEST_TO_STANDARDISE = 10


@dataclass(frozen=True)
class Request:
    data: Data
    offline: bool = False
    standardise: bool = False
    batch: str | None = None
    """A column that says which of the training batches each sample belongs to."""
    keep: Callable[[pd.DataFrame], list[str]] | None = None
    """Picks the ids to score from the sample table."""


@dataclass(frozen=True)
class Scored:
    table: pd.DataFrame
    metadata: pd.DataFrame
    """Of every sample that was read, scored or not."""
    scores: np.ndarray
    """(samples, classes)"""
    remarks: Remarks
    inputs: np.ndarray
    """(samples, the model's probes or variables), before any standardising."""


def load_model(path: Path) -> Model:
    return open_model(path, KINDS)


def _own_z_scores(values: np.ndarray, remarks: Remarks) -> np.ndarray:
    if len(values) < FEWEST_TO_STANDARDISE:
        raise BiomarkError(
            f"Standardising a cohort on its own needs at least {FEWEST_TO_STANDARDISE} samples, of both classes."
        )
    remarks.note("The cohort was standardised on its own, blind to class, so each score depends on the other samples.")
    centred = values - mean_of_known(values)
    return centred / np.maximum(np.sqrt(mean_of_known(centred**2)), 1e-12)


def _cohort(model: SignatureModel | TreeModel, request: Request) -> tuple[Cohort, pd.DataFrame]:
    """The samples to score, and the metadata of all."""
    # Symbols are worth a download only if the ids fail.
    data, known = request.data, [*model.probes, *filter(None, model.symbols)]
    cohort = load(data.model_copy(update={"annotation": data.annotation or "none"}), request.offline, known).cohort
    other_platform = cohort.platform and cohort.platform != model.platform
    if not data.annotation and other_platform:
        cohort = load(data, request.offline, known).cohort
    cohort.remarks.items = [remark for remark in cohort.remarks.items if remark.warns]
    if request.keep is None:
        return cohort, cohort.samples
    rows = cohort.samples.index.get_indexer(request.keep(cohort.samples))
    return replace(cohort, values=cohort.values[rows], samples=cohort.samples.iloc[rows]), cohort.samples


def _batches(model: SignatureModel, samples: pd.DataFrame, column: str | None, remarks: Remarks) -> np.ndarray:
    known = {folded(name): code for code, name in enumerate(model.batches)}
    values = field_values(samples, Column(column=column), "--batch") if column else [""] * len(samples)
    codes = np.array([known.get(folded(value), -1) for value in values])
    if len(known) > 1 and (unseen := int((codes < 0).sum())):
        remarks.note(
            f"No batch centring for {count(unseen, 'sample')}. If they belong to the training batches "
            f"({listing(model.batches, 5)}), 'predict --batch COLUMN' says which."
        )
    return codes


def _signature(model: SignatureModel, request: Request) -> Scored:
    (cohort, metadata), scaling = _cohort(model, request), model.fitted.scaling
    ids, remarks = cohort.samples.index.tolist(), cohort.remarks
    values = aligned_log2(model, scaling.mean, cohort, request.data.scale, request.standardise, remarks)
    if request.standardise:
        z = np.nan_to_num(_own_z_scores(values, remarks))
    else:
        z = scaling.apply(values, _batches(model, cohort.samples, request.batch, remarks))
        remedy = "Check the normalisation, or standardise a whole cohort on its own with --standardise."
        check_range(np.where(np.isnan(values), np.nan, z), ids, remedy, remarks)
    scores = model.fitted.scores(z)
    return Scored(
        pd.DataFrame({"sample": ids, **score_columns(scores, model.classes)}), metadata, scores, remarks, values
    )


def _tree(model: TreeModel, request: Request) -> Scored:
    (cohort, metadata), mean, sd = (
        _cohort(model, request),
        np.array(model.log2_mean),
        np.maximum(model.log2_sd, 1e-12),
    )
    ids, remarks = cohort.samples.index.tolist(), cohort.remarks
    values = aligned_log2(model, mean, cohort, request.data.scale, request.standardise, remarks)
    if lacking := [
        probe for probe, column in zip(model.probes[: model.tested], values.T, strict=False) if np.isnan(column).all()
    ]:
        raise BiomarkError(f"The source has no values for {listing(lacking)}, which the tree tests. Add them.")
    inputs = values
    if request.standardise:
        values = mean + sd * _own_z_scores(values, remarks)
    elif len(model.probes) == model.tested:  # otherwise the reference genes absorb a change of scale
        check_range((values - mean) / sd, ids, "Check the normalisation, or use --standardise.", remarks)
    leaves = model.leaves(np.exp2(values))
    predictions, score = (
        list(zip(*(leaf["prediction"] for leaf in leaves), strict=True)),
        np.array([leaf["score"] for leaf in leaves]),
    )
    others = {f"prediction_{name}": column for name, column in list(zip(model.targets, predictions, strict=True))[1:]}
    table = pd.DataFrame({"sample": ids, "prediction": predictions[0], "score": score, **others})
    return Scored(table, metadata, two_columns(score), remarks, inputs)


def _panel(model: PanelModel, request: Request) -> Scored:
    path, remarks = Path(request.data.source), Remarks()
    metadata = read_subjects(path)
    samples = metadata.loc[request.keep(metadata)] if request.keep else metadata
    names = [find_field(samples.drop(columns=ROW), name, f"{path.name} lacks a variable") for name in model.variables]
    if names and len(samples) > 1 and not is_numeric(samples[names].iloc[0]):
        samples = samples.iloc[1:]  # units, or a second header
    inputs = values = numbers(samples, names, path.name)
    complete = ~np.isnan(values).any(axis=1)
    if request.standardise:
        values = _own_z_scores(values, remarks) * model.sd + model.mean
    z = (values[complete] - model.mean) / model.sd
    if z.size and (far := np.median(np.abs(z), axis=0) > 10).any():
        raise BiomarkError(
            f"'{model.variables[far.argmax()]}' lies far from its training values. Check that its units are the same."
        )
    check_range(z, samples.index[complete].tolist(), "Check that the units are the same.", remarks)
    if not complete.all():
        remarks.warn(
            f"No prediction for {count(int((~complete).sum()), 'incomplete row')}: {listing(samples.index[~complete])}."
        )
    scores = two_columns(model.respond(values))
    table = pd.DataFrame({"sample": samples.index, **score_columns(scores, model.classes)})
    table["prediction"] = table["prediction"].where(complete, "")
    return Scored(table, metadata, scores, remarks, inputs)


def score(model: Model, request: Request) -> Scored:
    if isinstance(model, SignatureModel):
        return _signature(model, request)
    return _tree(model, request) if isinstance(model, TreeModel) else _panel(model, request)
