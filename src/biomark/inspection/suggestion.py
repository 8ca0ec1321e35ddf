"""The commented config that `init` writes."""

import json
import re
from pathlib import Path

import pandas as pd

from biomark.config.load import source_name
from biomark.config.schema import Column, Labels, Target
from biomark.errors import BiomarkError
from biomark.inspection.outcomes import survival_fields
from biomark.inspection.overview import Overview
from biomark.inspection.proposals import propose
from biomark.study import hints
from biomark.study.fields import describe, levels
from biomark.study.outcome_fields import plain_events


def _quoted(text: str) -> str:
    if re.fullmatch(r"[A-Za-z][\w./-]*( [\w./-]+)*", text, re.ASCII) and text != "null":
        return text
    return "'" + text.replace("'", "''") + "'" if text.isprintable() else json.dumps(text)


def _column(field: Column) -> str:
    name = _quoted(field.column)
    return f"{{column: {name}, pattern: {_quoted(field.pattern)}}}" if field.pattern else name


def _comment(text: str) -> str:
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)


def _labels(samples: pd.DataFrame, two: bool) -> tuple[list[str], Labels | None]:
    """With `two`, a case and a control are named even among more classes."""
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
    if len(names) > 2 and not two:
        lines.append("  # Every value is a class. To compare two, name them; lists are allowed.")
    indent = "  # " if len(names) > 2 and not two else "  "
    lines += [f"{indent}case: {_quoted(case)}", f"{indent}control: {_quoted(control)}"]
    lines += [_comment(f"Or perhaps {_column(other)}: {describe(its, 5)}.") for other, its in options[1:4]]
    roles = {"case": case, "control": control} if two or len(names) == 2 else {}
    return lines, Labels.model_validate(field.model_dump() | roles)


def _outcome(options: list[Target], samples: pd.DataFrame) -> list[str]:
    pairs = [(each.time.column, each.event.column) for each in options if each.time and each.event]
    time, event = pairs[0]
    marks = plain_events(samples[event], event)
    lines = [
        _comment(f"The time to an event. The events seen here: {describe(samples[event])}."),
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


def _data_lines(overview: Overview, folder: Path) -> list[str]:
    lines = ["data:"]
    for key in ("source", "samples", "annotation", "platform"):
        if value := getattr(overview.data, key):
            near = Path(value).relative_to(folder).as_posix() if Path(value).is_relative_to(folder) else value
            lines.append(f"  {key}: {_quoted(near)}")
    if overview.facts.get("Scale", "").startswith("as_is"):
        lines.append("  # scale: log2    # or log10, ln, ct, linear: the values don't show which")
    return lines


def suggest_config(overview: Overview, folder: Path) -> str:
    """A commented config that is to be saved in `folder`."""

    samples, panel = overview.samples, overview.analysis == "panel"
    lines = [_comment(f"{overview.facts['Size']}. These settings are proposals: check them before you run.")]
    lines += [f"analysis: {overview.analysis}", *_data_lines(overview, folder)]
    labels, chosen = _labels(samples, panel)
    timed = [] if panel else survival_fields(samples)
    asked: Labels | Target | None = chosen
    if timed and _has_controls(chosen, timed):
        labels += ["# Or, in place of labels:", *(f"# {line}" for line in _outcome(timed[:1], samples)[1:])]
    elif timed:
        labels, asked = _outcome(timed, samples), timed[0]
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


def _cohort_names(overviews: list[Overview]) -> list[str]:
    """Each source's name, or where those repeat, its folder's."""
    sources = [each.data.source for each in overviews]
    options = [list(map(source_name, sources)), [Path(source).parent.name for source in sources]]
    numbered = [f"{name} {at}" for at, name in enumerate(options[0], 1)]
    return next((names for names in options if all(names) and len(set(names)) == len(names)), numbered)


def suggest_cohorts(overviews: list[Overview], folder: Path) -> str:
    """The same for several sources, as the cohorts of one study."""
    if panel := next((each for each in overviews if each.analysis == "panel"), None):
        raise BiomarkError(f"{panel.data.source} looks like a panel. Cohorts are matrices, each with a sample table.")
    classes = [_labels(each.samples, two=True) for each in overviews]
    timed = [survival_fields(each.samples) for each in overviews]
    by_time = all(timed) and not any(
        _has_controls(chosen, own) for (_, chosen), own in zip(classes, timed, strict=True)
    )
    lines = ["# Each cohort is left out in turn. These settings are proposals: check them before you run.", "cohorts:"]
    for name, overview, (labels, chosen), own in zip(_cohort_names(overviews), overviews, classes, timed, strict=True):
        entry = [_comment(overview.facts["Size"]), *_data_lines(overview, folder)]
        entry += _outcome(own, overview.samples) if by_time else labels
        entry += _design_lines(overview, own[0] if by_time else chosen)
        lines += [f"  - name: {_quoted(name)}", *(f"    {line}" for line in entry), ""]
    return "\n".join(lines)
