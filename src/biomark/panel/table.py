"""Reading a table with a row for each subject, and the fetch stage."""

import json
from collections import Counter
from pathlib import Path

import pandas as pd

from biomark.data.cells import folded
from biomark.data.scale import to_log2
from biomark.data.subjects import ROW, read_subjects
from biomark.engine.stage import Artifacts, Run
from biomark.errors import BiomarkError, count
from biomark.study.design import choose_samples
from biomark.study.fetch import samples_artifact, stored_values


def _from_signature(run: Run, folder: Path) -> tuple[pd.DataFrame, list[str]]:
    """A signature run's samples, with the log2 values of its top biomarkers."""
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
    samples = pd.read_parquet(folder / "samples.parquet").astype(object).set_index("sample")
    values, probes = stored_values(folder, samples.index.tolist())
    scale = json.loads((folder / "summary.json").read_bytes())["scale"]
    floor = json.loads((folder / "run.json").read_bytes())["config"]["data"]["floor"]
    uses = Counter([*names[chosen], *samples.columns])
    columns = {
        name if uses[name] == 1 else f"{name} ({probe})": [
            repr(value) for value in to_log2(values[:, probes.get_loc(probe)], scale, floor).tolist()
        ]
        for name, probe in zip(names[chosen], ranked["probe"][chosen], strict=True)
    }
    return samples.assign(**columns, **{ROW: samples.index}), list(columns)


def fetch(run: Run) -> Artifacts:
    source = Path(run.config.data.source)
    table, selected = _from_signature(run, source) if source.is_dir() else (read_subjects(source), [])
    if run.goal != "fetch":
        choose_samples(run.config, table.drop(columns=ROW))
    read = f"Read {count(len(table), 'row')} and {count(table.shape[1] - 1, 'column')} from {source.name}."
    return {
        "samples.parquet": samples_artifact(table),
        "source.json": {"downloads": {}, "selected": selected, "notes": [read], "warnings": []},
    }
