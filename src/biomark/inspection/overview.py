"""A first look at a source."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.config.schema import Data
from biomark.data.cells import is_missing, is_numeric
from biomark.data.names import PROBE_ID, is_named
from biomark.data.quantities import is_companion, parse_name
from biomark.data.rows import opening, read_rows
from biomark.data.scale import choose_scale, mask_non_values, to_log2
from biomark.data.source import format_of, load
from biomark.data.subjects import ROW, read_subjects
from biomark.data.tables import find_header
from biomark.errors import count, listing
from biomark.inspection.outcomes import survival_fields
from biomark.methods.counts import library_sizes
from biomark.methods.duplicates import PROBES_COMPARED
from biomark.remarks import Remarks
from biomark.study import hints
from biomark.study.fields import as_numbers, describe, levels
from biomark.study.libraries import failed_libraries

LARGEST_PANEL_BYTES = 2**24
MOST_PANEL_COLUMNS = 2000


@dataclass(frozen=True)
class Overview:
    analysis: str
    data: Data
    facts: dict[str, str]
    samples: pd.DataFrame
    remarks: Remarks
    values: np.ndarray | None = None
    """(samples, probes) on a log scale: the probes by which a run compares samples. A panel's are in `samples`."""

    def fields(self) -> dict[str, str]:
        """Each characteristic, with its counts or its range."""
        described = {}
        for name, values in self.samples.items():
            distinct = len(levels(values)[1])
            if distinct > 10 and (numbers := as_numbers(values)) is not None:
                gaps = f", missing ({absent})" if (absent := np.isnan(numbers).sum()) else ""
                described[name] = f"numbers from {np.nanmin(numbers):g} to {np.nanmax(numbers):g}{gaps}"
            else:
                described[name] = describe(values, 10 if distinct <= 10 else 3)
        return described


def _as_panel(path: Path, remarks: Remarks) -> pd.DataFrame | None:
    """The table, if it has a row for each subject: a column names a few classes, and none names probes."""
    if not path.is_file() or path.stat().st_size > LARGEST_PANEL_BYTES or format_of(path) != "table":
        return None
    head = opening(read_rows(path), 2**15)
    header = find_header(head, path)
    names = header.names
    if len(names) > MOST_PANEL_COLUMNS or is_named(names[0], PROBE_ID):
        return None
    if 3 * sum(is_companion(parse_name(name)) for name in names) >= len(names):
        return None
    columns = zip(*(row for row in head[header.number :][:100] if len(row) >= len(names)), strict=False)
    if not any(len(set(cells)) <= 8 for cells in columns):
        return None
    table = read_subjects(path, remarks)
    if any(is_named(name, PROBE_ID) and not is_numeric(table[name]) for name in table.columns[:2]):
        return None
    return table if any(not field.pattern for field, _ in hints.label_fields(table)) else None


def look_at(data: Data, offline: bool) -> Overview:
    path, remarks = Path(data.source), Remarks()
    if not data.samples and (table := _as_panel(path, remarks)) is not None:
        table = table.drop(columns=ROW)
        numeric = [name for name in table.columns if is_numeric(table[name].head(200))]
        facts = {
            "Size": f"{count(len(table), 'row')}, one a subject, and {count(len(numeric), 'numeric column')}",
            "Missing": count(int(table[numeric].map(is_missing).to_numpy().sum()), "value"),
        }
        return Overview("panel", data, facts, table, remarks)
    remarks = Remarks()
    places = [folder / name for folder in (path, path.parent) for name in ("samples.tsv", "samples.csv")]
    beside = [file for file in places if file.is_file() and file != path]
    if not data.samples and path.is_absolute() and beside and format_of(path) in ("table", "gct", "files"):
        data = data.model_copy(update={"samples": str(beside[0])})
        remarks.note(f"Using {beside[0].name}, which lies beside the matrix, as the sample table.")
    cohort = load(data.model_copy(update={"annotation": "none"}), offline).cohort
    values = np.require(cohort.values, requirements="W")
    scale = choose_scale(values, data.scale, cohort.scale, cohort.remarks)
    mask_non_values(values, cohort.probes, cohort.samples.index, scale, cohort.remarks)
    missing = int(np.isnan(values).sum())
    facts = {
        "Size": f"{count(values.shape[1], 'probe')} x {count(len(values), 'sample')}",
        "Platform": cohort.platform or "not stated",
        "Scale": f"{scale} (values from {np.nanmin(values):g} to {np.nanmax(values):.7g})",
        "Missing": f"{count(missing, 'value')} ({missing / values.size:.1%})",
    }
    if timed := survival_fields(cohort.samples):
        facts["Survival"] = listing(f"time {each.time} with event {each.event}" for each in timed)
    compared = cohort.probes.argsort()[:: 1 + len(cohort.probes) // PROBES_COMPARED]
    if scale == "counts":
        reads = library_sizes(values)
        facts["Libraries"] = f"{reads.min():,.0f} to {reads.max():,.0f} reads, with a median of {np.median(reads):,.0f}"
        failed_libraries(values, cohort.samples.index, cohort.remarks)
        compared = np.flatnonzero(2 * (values >= 10).sum(axis=0) >= len(values))
        compared = compared[:: 1 + len(compared) // PROBES_COMPARED] if len(compared) else np.arange(values.shape[1])
    log2 = to_log2(values[:, compared], scale, data.floor)
    return Overview("signature", data, facts, cohort.samples, remarks + cohort.remarks, log2)
