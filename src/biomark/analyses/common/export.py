"""Storing a model with what `predict` needs to know of its training data."""

import numpy as np

from biomark.engine.stage import Run
from biomark.methods.sketches import Sketches, sketch, spread
from biomark.steps.model import Model
from biomark.steps.model_file import Inputs, StoredModel
from biomark.steps.normalise.scaling import Scaling
from biomark.study.dataset import make_samples
from biomark.study.fetch import Source, stored_annotation
from biomark.study.study import Study
from biomark.study.values import Values


def _log_moments(values: np.ndarray) -> tuple[float, float] | None:
    known = values[~np.isnan(values)]
    return (np.log(known).mean(), np.log(known).std()) if (known > 0).all() else None


def _sketches(run: Run, study: Study) -> Sketches:
    data, probes, is_panel = study.data, spread(len(study.probes)), study.unit == "analyte"
    values = np.log2(data.values.read(probes)) if study.unit == "linear" else data.values.read(probes)
    symbols = [""] * len(probes) if is_panel else run.once(stored_annotation)["symbol"].iloc[probes].tolist()
    return sketch(values, data.subject, data.batch, study.probes[probes].tolist(), symbols, one_unit=not is_panel)


def export(run: Run, study: Study, model: Model) -> str:
    model, probes = model.narrowed()
    values = study.data.values.read(probes)
    seen = make_samples(Values(np.log2(values) if study.unit == "linear" else values, probes), study.data.batch)
    usual = Scaling.learn(seen, probes)
    inputs = Inputs(
        numbers=probes.tolist(),
        probes=study.probes[probes].tolist(),
        symbols=[""] * len(probes)
        if study.unit == "analyte"
        else run.once(stored_annotation)["symbol"].iloc[probes].tolist(),
        mean=usual.mean.tolist(),
        sd=usual.sd.tolist(),
        unit=study.unit,
        platform=run.load("source.json", Source).platform,
        scale=study.scale,
        floor=run.config.data.floor,
        batches=study.design.batches,
        standardise=run.config.standardise,
        logs=[_log_moments(column) for column in values.T] if study.unit == "analyte" else None,
    )
    outcome = study.data.outcome.take(probes[:0])
    return StoredModel(run.config.analysis, outcome, inputs, model, _sketches(run, study)).text()
