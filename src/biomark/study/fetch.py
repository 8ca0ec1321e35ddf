"""The fetch stage, and reading back what it stored."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from biomark.config.schema import Data
from biomark.data.source import load
from biomark.engine.stage import Artifacts, Run, stage
from biomark.errors import count
from biomark.files import digest
from biomark.remarks import Remarks

# Where a metadata column named `sample` is stored, since that name holds the id.
OWN_SAMPLE_COLUMN = "sample (column)"
# The scale that the file declares is kept apart, so that a new annotation redoes no arithmetic.
SCALE = "parts/declared_scale.json"
FILES = ("expression.parquet", "samples.parquet", "annotation.parquet", "source.json", SCALE)


@dataclass(frozen=True)
class Source:
    """`source.json`"""

    remarks: Remarks
    platform: str | None = None
    selected: list[str] = field(default_factory=list)
    """For a panel, the variables that a signature run chose."""


def samples_artifact(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.rename(columns={"sample": OWN_SAMPLE_COLUMN}).rename_axis("sample").reset_index().astype(str)


def samples_from(artifact: pd.DataFrame) -> pd.DataFrame:
    return artifact.astype(object).set_index("sample").rename_axis(None).rename(columns={OWN_SAMPLE_COLUMN: "sample"})


def fetched(run: Run, data: Data) -> Artifacts:
    loaded = load(data, run.offline)
    cohort, remarks = loaded.cohort, Remarks()
    assert cohort.annotation is not None
    run.provisional = not loaded.complete
    named = {data.source, data.samples, data.annotation}
    run.downloads = {path.name: digest(path) for path in loaded.files if str(path) not in named}
    expression = pd.DataFrame(cohort.values.T, columns=cohort.samples.index, copy=False)
    expression.insert(0, "probe", cohort.probes)
    n_samples, n_probes = cohort.values.shape
    remarks.note(f"Read {count(n_samples, 'sample')} and {count(n_probes, 'probe')} from {loaded.files[0].name}.")
    return {
        "expression.parquet": expression,
        "samples.parquet": samples_artifact(cohort.samples),
        "annotation.parquet": cohort.annotation.rename_axis("probe").reset_index(),
        "source.json": Source(remarks + cohort.remarks, cohort.platform),
        SCALE: [cohort.scale],
    }


@stage("fetch", *FILES)
def fetch(run: Run) -> Artifacts:
    return fetched(run, run.config.data)


def stored_samples(run: Run) -> pd.DataFrame:
    return samples_from(run.table("samples.parquet"))


def stored_remarks(run: Run) -> Remarks:
    return run.load("source.json", Source).remarks


def stored_annotation(run: Run) -> pd.DataFrame:
    """In the order of `stored_values`."""
    return run.table("annotation.parquet").set_index("probe").sort_index()


def stored_values(path: Path, samples: list[str]) -> tuple[np.ndarray, pd.Index]:
    """(samples, probes) values as read, with the probes sorted by id so that file order counts for nothing."""
    with pq.ParquetFile(path, pre_buffer=False) as file:
        probes = pd.Index(file.read(["probe"]).column(0).to_pandas())
        order = probes.argsort()
        values = np.empty((len(samples), len(probes)))
        position = {name: at for at, name in enumerate(file.schema_arrow.names)}
        for start in range(0, len(samples), 32):
            wanted = [position[name] for name in samples[start : start + 32]]
            for row, column in enumerate(file.reader.read_all(wanted, use_threads=False).columns, start):
                column.to_numpy().take(order, out=values[row], mode="clip")
    return values, probes[order]
