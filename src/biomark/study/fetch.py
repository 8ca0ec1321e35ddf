"""The fetch stage, and reading back what it stored."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from biomark.data.source import load
from biomark.engine.stage import Artifacts, Run
from biomark.errors import count
from biomark.files import digest
from biomark.remarks import Remark, Remarks
from biomark.study.design import choose_samples

# Where a metadata column named `sample` is stored, since that name holds the id.
OWN_SAMPLE_COLUMN = "sample (column)"


def samples_artifact(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.rename(columns={"sample": OWN_SAMPLE_COLUMN}).rename_axis("sample").reset_index().astype(str)


def fetch(run: Run) -> Artifacts:
    loaded = load(run.config.data, run.offline)
    cohort = loaded.cohort
    assert cohort.annotation is not None
    if run.goal != "fetch":
        choose_samples(run.config, cohort.samples)  # wrong labels stop the run before it replaces anything
    run.provisional = not loaded.complete
    expression = pd.DataFrame(cohort.values.T, columns=cohort.samples.index, copy=False)
    expression.insert(0, "probe", cohort.probes)
    named = {run.config.data.source, run.config.data.samples, run.config.data.annotation}
    n_samples, n_probes = cohort.values.shape
    read = f"Read {count(n_samples, 'sample')} and {count(n_probes, 'probe')} from {loaded.files[0].name}."
    return {
        "expression.parquet": expression,
        "samples.parquet": samples_artifact(cohort.samples),
        "annotation.parquet": cohort.annotation.rename_axis("probe").reset_index(),
        "source.json": {
            "platform": cohort.platform,
            "downloads": {path.name: digest(path) for path in loaded.files if str(path) not in named},
            "notes": [read, *cohort.remarks.notes],
            "warnings": cohort.remarks.warnings,
        },
    }


def stored_samples(run: Run) -> pd.DataFrame:
    return (
        run.table("samples.parquet")
        .astype(object)
        .set_index("sample")
        .rename_axis(None)
        .rename(columns={OWN_SAMPLE_COLUMN: "sample"})
    )


def stored_remarks(run: Run) -> Remarks:
    source = run.json("source.json")
    return Remarks([Remark(text, kind == "warnings") for kind in ("notes", "warnings") for text in source[kind]])


def stored_annotation(run: Run) -> pd.DataFrame:
    """In the order of `stored_values`."""
    return run.table("annotation.parquet").set_index("probe").sort_index()


def stored_values(folder: Path, samples: list[str]) -> tuple[np.ndarray, pd.Index]:
    """(samples, probes) values as read, with the probes sorted by id so that file order counts for nothing."""
    with pq.ParquetFile(folder / "expression.parquet", pre_buffer=False) as file:
        probes = pd.Index(file.read(["probe"]).column(0).to_pandas())
        order = probes.argsort()
        values = np.empty((len(samples), len(probes)))
        position = {name: at for at, name in enumerate(file.schema_arrow.names)}
        for start in range(0, len(samples), 32):
            wanted = [position[name] for name in samples[start : start + 32]]
            for row, column in enumerate(file.reader.read_all(wanted, use_threads=False).columns, start):
                values[row] = column.to_numpy()[order]
    return values, probes[order]
