"""Finding a model's training material in a second cohort, and saying where that can't be done."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.non_values import mask_non_values
from biomark.data.scale import to_log2
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, count
from biomark.methods.sketch_matching import FEWEST_FOR_ONE, FEWEST_FOR_VISITS, Found, recognise, usable
from biomark.methods.sketches import Sketches, sketch, spread
from biomark.prediction.scoring import Read, analytes
from biomark.remarks import Remarks
from biomark.steps.model_file import Inputs
from biomark.study.design import Design
from biomark.study.fetch import samples_from, stored_values

FEWEST_PROBES = 3


@dataclass(frozen=True)
class RunFolder:
    """The folder that a model lies in, which has the training data unless the model was copied alone."""

    run: Run
    path: Path

    def training(self, inputs: Inputs, analyte_names: list[str]) -> pd.DataFrame | None:
        """(samples, probes) values on the model's scale."""
        stored = self.path / ("samples.parquet" if inputs.unit == "analyte" else "expression.parquet")
        needed = (stored, self.path / "samples.parquet", self.path / "predictions.parquet")
        if inputs.scale == "counts" or not all(path.is_file() for path in needed):
            return None
        _, table, scored = (self.run.input(path) for path in needed)
        samples = samples_from(pd.read_parquet(table))
        ids = pd.read_parquet(scored, columns=["sample"])["sample"].unique().tolist() or samples.index.tolist()
        if inputs.unit == "analyte":
            return pd.DataFrame(analytes(samples.loc[ids], analyte_names), ids, analyte_names)
        values, probes = stored_values(stored, ids)
        mask_non_values(values, probes, ids, inputs.scale, Remarks())
        return pd.DataFrame(to_log2(values, inputs.scale, inputs.floor), ids, probes)

    def sketches(self, inputs: Inputs) -> Sketches | None:
        """For a model that holds none."""
        names = inputs.probes
        if (listed := self.path / "variables.parquet").is_file():
            names = pd.read_parquet(self.run.input(listed))["variable"].tolist()
        if (training := self.training(inputs, names)) is None:
            return None
        training = training.iloc[:, spread(training.shape[1])]
        probes, rows = training.columns.tolist(), np.arange(len(training))
        symbols = [""] * len(probes)
        if (annotation := self.path / "annotation.parquet").is_file():
            symbols = pd.read_parquet(self.run.input(annotation)).set_index("probe")["symbol"][probes].tolist()
        return sketch(training.to_numpy(), rows, 0 * rows, probes, symbols, one_unit=inputs.unit != "analyte")


def _same_values(old: np.ndarray, new: np.ndarray, same_id: np.ndarray) -> np.ndarray:
    """Which new rows are an old one, to the digits that they have. `same_id` is the old row of that id, or -1."""
    steps = np.diff(np.sort(new, axis=0), axis=0)
    rounding = np.where(steps > 0, steps, np.inf).min(axis=0, initial=np.inf)
    rounding = 0.501 * np.where(np.isfinite(rounding), rounding, 0)
    # A few values can agree by chance, so unless that is out of the question the id must agree too.
    shares = (2 * rounding + 1e-9) / np.maximum(np.nanstd(old, axis=0), 1e-12)
    found = np.zeros(len(new), bool)
    for at, row in enumerate(new):
        known = ~np.isnan(row)
        agree = (np.abs(old - row) <= rounding + 1e-9)[:, known]
        chance = np.minimum(np.maximum((agree.sum(axis=0) - 1) / len(old), shares[known] / 2), 1).prod() * len(new)
        same = agree.all(axis=1)
        found[at] = (same.any() and chance * len(old) < 0.01) or (same_id[at] >= 0 and same[same_id[at]] and chance < 1)
    return found


def training_material(
    inputs: Inputs, sketches: Sketches | None, folder: RunFolder, read: Read, design: Design
) -> Found:
    found, warn = Found(np.zeros(len(read.values), bool), pervasive=False), read.remarks.warn
    if sketches is None or read.sketched is None:
        warn(
            "Training samples could not be looked for: the model holds no sketches of them, as in format 1, and its "
            "run folder is not here. Repeat the run for a model that knows them by itself."
        )
        return found
    shared = usable(read.sketched)
    probes = count(int(shared.sum()), "analyte" if inputs.unit == "analyte" else "probe")
    if shared.sum() >= FEWEST_PROBES:
        try:
            found = recognise(sketches, read.sketched, design.subjects, design.batch)
        except (ValueError, TypeError, IndexError):
            raise BiomarkError("The model's sketches are damaged. Repeat the run to rebuild it.") from None
    if shared.sum() >= FEWEST_FOR_VISITS:
        return found
    missed = "a few training subjects at another visit"
    if shared.sum() < FEWEST_FOR_ONE:
        missed = "a few training samples, or any training subject at another visit"
        if shared.sum() < FEWEST_PROBES:
            missed = "training samples or subjects"
        own = inputs.unit != "analyte"  # a cohort cut down to the model's probes has few of the sketched ones
        names, values = (inputs.probes, read.values) if own else (sketches.probes, read.sketched)
        if names and (training := folder.training(inputs, names)) is not None:
            old = training.reindex(columns=names).to_numpy()
            same = _same_values(old, values, training.index.get_indexer(read.samples.index))
            found = replace(found, recognised=np.isin(design.subjects, design.subjects[found.recognised | same]))
            missed = "training samples that were altered, or training subjects at another visit"
    warn(f"The check for training material had only {probes} to go by, so it could miss {missed}.")
    return found
