"""A first look at a source, and the config that it suggests."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.config.schema import Column, Data, Labels, Target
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
from biomark.inspection.proposals import propose
from biomark.methods.counts import library_sizes
from biomark.methods.duplicates import PROBES_COMPARED
from biomark.remarks import Remarks
from biomark.study import hints
from biomark.study.fields import as_numbers, describe, levels
from biomark.study.libraries import failed_libraries
from biomark.study.outcome_fields import plain_events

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


def _quoted(text: str) -> str:
    if re.fullmatch(r"[A-Za-z][\w./-]*( [\w./-]+)*", text, re.ASCII) and text != "null":
        return text
    return "'" + text.replace("'", "''") + "'" if text.isprintable() else json.dumps(text)


def _column(field: Column) -> str:
    name = _quoted(field.column)
    return f"{{column: {name}, pattern: {_quoted(field.pattern)}}}" if field.pattern else name


def _comment(text: str) -> str:
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)


def _labels(samples: pd.DataFrame, panel: bool) -> tuple[list[str], Labels | None]:
    options = hints.label_fields(samples)
    if not options:
        return ["# No field with a few classes was seen. Name one here.", "labels: {column: CHANGE ME}"], None
    field, values = options[0]
    names = levels(values)[1]
    lines = [
        _comment(f"The classes. Seen here: {describe(values)}."),
        "labels:",
        f"  column: {_quoted(field.column)}",
    ]
    if field.pattern:
        lines.append(f"  pattern: {_quoted(field.pattern)}")
    control = hints.control_value(names) or names[0]
    case = next(name for name in names if name != control)
    if not hints.control_value(names):
        lines.append("  # No value reads like a control, so check which is which.")
    if len(names) > 2:
        lines.append("  # Every value is a class. To compare two, name them; lists are allowed.")
    indent = "  # " if len(names) > 2 else "  "
    lines += [f"{indent}case: {_quoted(case)}", f"{indent}control: {_quoted(control)}"]
    lines += [_comment(f"Or perhaps {_column(other)}: {describe(its, 5)}.") for other, its in options[1:4]]
    roles = {"case": case, "control": control} if panel or len(names) == 2 else {}
    return lines, Labels.model_validate(field.model_dump() | roles)


def _outcome(options: list[Target], samples: pd.DataFrame) -> list[str]:
    pairs = [(each.time.column, each.event.column) for each in options if each.time and each.event]
    time, event = pairs[0]
    marks = plain_events(samples[event], event)
    lines = [
        _comment(f"The time to an event. Seen here: {describe(samples[event])}."),
        "outcome:",
        f"  time: {_quoted(time)}",
    ]
    if marks is None:
        lines += ["  # Which value marks the event?", f"  event: {{column: {_quoted(event)}, value: CHANGE ME}}"]
    else:
        lines.append(f"  event: {{column: {_quoted(event)}, value: [{', '.join(map(_quoted, marks))}]}}")
    return lines + [_comment(f"Or perhaps time {time} with event {event}.") for time, event in pairs[1:4]]


def _design_lines(overview: Overview, labels: Labels | Target | None) -> list[str]:
    comments = {
        "groups": "The subject of each sample. One subject's samples stay in one fold.",
        "batch": "The processing batch. The signal is judged within batch.",
    }
    proposals, objection = propose(overview.analysis, overview.data, labels, overview.samples, overview.values)
    lines = [_comment(f"A run would stop here. {objection}")] if objection else []
    for key, comment in comments.items():
        proposal = proposals[key]
        if proposal.field:
            setting = f"{key}: {_column(proposal.field)}"
        elif proposal.sources:
            setting = f"{key}: auto    {_comment('from ' + ' and '.join(proposal.sources))}"
        else:
            setting = f"# {key}: COLUMN    # none was seen"
        lines += [_comment(comment), setting]
    return lines


def _has_controls(labels: Labels | None, timed: list[Target]) -> bool:
    """Whether the classes are a case and its controls, and not merely an event or a trait of patients."""
    events = {each.event.column for each in timed if each.event}
    if labels is None or labels.column in events or not labels.control:
        return False
    return bool(re.search(r"(?i)\b(control|healthy|normal)", labels.control[0]))


def suggest_config(overview: Overview, folder: Path) -> str:
    """A commented config that is to be saved in `folder`."""

    def place(text: str) -> str:
        return _quoted(Path(text).relative_to(folder).as_posix() if Path(text).is_relative_to(folder) else text)

    samples, panel = overview.samples, overview.analysis == "panel"
    lines = [_comment(f"{overview.facts['Size']}. These settings are proposals: check them before you run.")]
    lines += [f"analysis: {overview.analysis}", "data:"]
    for key in ("source", "samples", "annotation", "platform"):
        if value := getattr(overview.data, key):
            lines.append(f"  {key}: {place(value)}")
    if overview.facts.get("Scale", "").startswith("as_is"):
        lines.append("  # scale: log2    # or log10, ln, ct, linear: the values don't show which")
    labels, chosen = _labels(samples, panel)
    timed = [] if panel else survival_fields(samples)
    asked: Labels | Target | None = chosen
    if timed and _has_controls(chosen, timed):
        labels += ["# Or, in place of labels:", *(f"# {line}" for line in _outcome(timed[:1], samples)[1:])]
    elif timed:
        labels, asked = _outcome(timed, samples), timed[0]
    if panel:
        labels = [
            line.replace("  # case", "  case").replace("  # control", "  control")
            for line in labels
            if "Every value" not in line
        ]
    lines += ["  # where: {tissue: blood}    # keep only some samples", "", *labels, ""]
    lines += _design_lines(overview, asked)
    if panel:
        return "\n".join([*lines, "# The analytes. By default, every column of numbers.", "# variables: [A, B]", ""])
    audited = ", ".join(map(_quoted, hints.covariate_fields(samples)))
    if isinstance(asked, Target):
        lines += ["# Fields that the genes must add to.", f"# clinical: [{audited or 'age, grade'}]"]
        return "\n".join([*lines, ""])
    lines += [
        "# Fields to audit as confounders.",
        f"covariates: [{audited}]" if audited else "# covariates: [age, sex]",
    ]
    return "\n".join([*lines, "", "# cv: {folds: 10, repeats: 1, seed: 0}", "# permutations: 200", ""])
