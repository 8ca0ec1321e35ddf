"""The fetch stage of a panel run: a table with a row for each subject, or a signature run's biomarkers."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.cells import folded
from biomark.data.non_values import mask_non_values
from biomark.data.scale import to_log2
from biomark.data.subjects import ROW, read_subjects
from biomark.engine.stage import Artifacts, Run, stage
from biomark.engine.store import check_finished
from biomark.errors import BiomarkError, count
from biomark.remarks import Remarks
from biomark.study.fetch import Source, samples_artifact, samples_from, stored_values

SIGNATURE_FILES = ("biomarkers.parquet", "expression.parquet", "samples.parquet", "folds.parquet", "summary.json")


def _from_signature(run: Run, folder: Path) -> tuple[pd.DataFrame, list[str]]:
    """The samples that took part in a signature run, with the log2 values of its top biomarkers."""
    check_finished(folder)
    for name in (*SIGNATURE_FILES, "run.json"):
        if not (folder / name).is_file():
            raise BiomarkError(f"{folder} has no {name}. Give a table, or the folder of a signature run that finished.")
        run.input(folder / name)
    ranked = pd.read_parquet(folder / "biomarkers.parquet")
    names = ranked["symbol"].where(ranked["symbol"] != "", ranked["probe"])
    wanted = {folded(name) for name in run.config.variables}
    chosen = (
        (names.map(folded).isin(wanted) | ranked["probe"].map(folded).isin(wanted))
        if wanted
        else ranked["rank"] <= run.config.panel.top
    )
    if absent := wanted - {folded(name) for name in (*names, *ranked["probe"])}:
        raise BiomarkError(f"variables: '{min(absent)}' is not among the biomarkers in {folder}.")
    samples = samples_from(pd.read_parquet(folder / "samples.parquet"))
    samples = samples[samples.index.isin(pd.read_parquet(folder / "folds.parquet")["sample"])]
    values, probes = stored_values(folder / "expression.parquet", samples.index.tolist())
    scale = json.loads((folder / "summary.json").read_bytes())["scale"]
    mask_non_values(values, probes, samples.index, scale, Remarks())
    floor = json.loads((folder / "run.json").read_bytes())["config"]["data"]["floor"]
    uses = Counter([*names[chosen], *samples.columns])
    values = to_log2(values, scale, floor)
    columns = {
        name if uses[name] == 1 else f"{name} ({probe})": list(map(repr, values[:, probes.get_loc(probe)].tolist()))
        for name, probe in zip(names[chosen], ranked["probe"][chosen], strict=True)
    }
    return samples.assign(**columns, **{ROW: np.arange(len(samples)).astype(str)}), list(columns)


@stage("fetch", "samples.parquet", "source.json")
def fetch(run: Run) -> Artifacts:
    source, remarks = Path(run.config.data.source), Remarks()
    table, selected = _from_signature(run, source) if source.is_dir() else (read_subjects(source, remarks), [])
    remarks.note(f"Read {count(len(table), 'row')} and {count(table.shape[1] - 1, 'column')} from {source.name}.")
    return {"samples.parquet": samples_artifact(table), "source.json": Source(remarks, selected=selected)}
