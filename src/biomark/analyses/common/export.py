"""Storing a model with what `predict` needs to know of its training data."""

from dataclasses import replace

import numpy as np

from biomark.engine.stage import Run
from biomark.methods.arrays import mean_of_known
from biomark.methods.sketches import MOST_PROBES, Sketches, sketch, spread
from biomark.steps.learn.clinical import WithFields
from biomark.steps.learn.ridge import Linear
from biomark.steps.model import Model
from biomark.steps.model_file import Inputs, StoredModel
from biomark.steps.normalise.libraries import Libraries
from biomark.steps.normalise.runs import RunFactors
from biomark.steps.normalise.scaling import Scaling
from biomark.steps.select.filters import Passed
from biomark.study.clinical import choices_of
from biomark.study.dataset import make_samples
from biomark.study.fetch import Source, stored_annotation
from biomark.study.study import Study
from biomark.study.values import Values


def _log_moments(values: np.ndarray) -> tuple[float, float] | None:
    known = values[~np.isnan(values)]
    return (np.log(known).mean(), np.log(known).std()) if (known > 0).all() else None


def _sketches(run: Run, study: Study) -> Sketches:
    data, is_panel = study.shown, study.unit == "analyte"
    probes = data.values.probes
    if study.design.cohorts:  # those that the most cohorts have
        known = np.concatenate([detected for _, detected in data.values.blocks()])
        probes = probes[known >= np.sort(known)[-MOST_PROBES:][0]]
    probes = probes[spread(len(probes))]
    values = np.log2(data.values.read(probes)) if study.unit == "linear" else data.values.read(probes)
    symbols = _symbols(run, study, probes)
    return sketch(values, data.subject, data.batch, study.probes[probes].tolist(), symbols, one_unit=not is_panel)


def _symbols(run: Run, study: Study, probes: np.ndarray) -> list[str]:
    return (
        [""] * len(probes) if study.unit == "analyte" else run.once(stored_annotation)["symbol"].iloc[probes].tolist()
    )


def _shares(model: Model, probes: np.ndarray) -> np.ndarray:
    """A tree needs every probe that it tests. Any of the probes that give a sample's level will do."""
    shares = np.zeros(len(probes))
    for step in model.steps:
        if isinstance(step, Linear):
            weights = np.abs(step.weights).sum(axis=0) + 1e-300
            shares[probes.searchsorted(step.probes)] = weights / weights.sum()
        elif isinstance(step, Passed):
            shares[probes.searchsorted(step.probes)] = 1
        elif isinstance(step, Scaling | RunFactors):
            shares[probes.searchsorted(step.probes)] = 1 / max(len(step.probes), 1)
    if isinstance(first := model.steps[0], Libraries) and first.assay:  # an assay can spare few of its reference genes
        shares[probes.searchsorted(first.gauges)] += 0.5 / len(first.gauges)
    return shares


def export(run: Run, study: Study, model: Model) -> str:
    model, probes = model.narrowed()
    values = (model.steps[0].apply(study.data) if study.scale == "counts" else study.data.values).read(probes)
    seen = make_samples(Values(np.log2(values) if study.unit == "linear" else values, probes), study.data.batch)
    usual = Scaling.learn(seen, probes)
    inputs = Inputs(
        numbers=probes.tolist(),
        probes=study.probes[probes].tolist(),
        symbols=_symbols(run, study, probes),
        mean=usual.mean.tolist(),
        sd=usual.sd.tolist(),
        spread=np.nan_to_num(np.sqrt(mean_of_known((seen.values.read() - usual.mean) ** 2))).tolist(),
        shares=_shares(model, probes).tolist(),
        unit=study.unit,
        platform=run.load("source.json", Source).platform,
        scale=study.scale,
        floor=run.config.data.floor,
        batches=study.design.batches,
        standardise=run.config.standardise,
        clinical=choices_of(study.data.covariates) if any(isinstance(step, WithFields) for step in model.steps) else {},
        logs=[_log_moments(column) for column in values.T] if study.unit == "analyte" else None,
    )
    if study.design.cohorts:
        units = [1.0] * len(probes)
        inputs = replace(inputs, mean=[0.0] * len(probes), sd=units, spread=units, batches=[])
    outcome = study.data.outcome.take(probes[:0])
    return StoredModel(run.config.analysis, outcome, inputs, model, _sketches(run, study)).text()
