"""The frame that every report shares: one HTML file that opens offline."""

import base64
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import pandas as pd
from jinja2 import Template

from biomark.engine.formats import plain
from biomark.engine.provenance import Provenance
from biomark.engine.stage import Artifacts
from biomark.report.prose import template
from biomark.report.references import WORKS
from biomark.report.tables import Shown, headed, heading, packed, to_four_digits

Caption = Callable[[], str]
FOLDERS = re.compile(r"(?<![^\s('\"])(?:[A-Za-z]:)?[/\\](?:[^/\\\n:;,()]{1,80}[/\\])+(?=\S)")
PATH_KEYS = {"source", "samples", "annotation", "known_genes", "gene_sets", "reference", "variables"}


class Page:
    """What a report's template calls to lay out its parts. `figures` holds each figure's SVG."""

    def __init__(self, figures: Mapping[str, str]) -> None:
        self.figures = figures
        self.sections: list[str] = []
        self.cited: set[tuple[str, str]] = set()
        self._parts: Any = template("report/templates/parts.html").module

    def section(self, name: str, caller: Caption) -> str:
        self.sections.append(name)
        return self._parts.section(len(self.sections), name, caller())

    def cite(self, work: str) -> str:
        self.cited.add(WORKS[work])
        return WORKS[work][0]

    def figure(self, name: str, caller: Caption) -> str:
        """Nothing, if the figure was not drawn."""
        if name not in self.figures:
            return ""
        address = "data:image/svg+xml;base64," + base64.b64encode(self.figures[name].encode()).decode()
        width = re.findall(r'width="([\d.]+)pt"', self.figures[name][:1000])[0]
        return self._parts.figure(name, address, round(float(width) * 4 / 3), caller())

    def table(
        self,
        name: str,
        rows: pd.DataFrame | list[dict[str, object]],
        columns: Mapping[str, str] | None = None,
        *,
        caller: Caption,
        most: int = 400,
    ) -> str:
        """Nothing, if the table is empty. `columns` picks columns, and gives their headings."""
        frame = headed(rows, columns)
        return "" if frame.empty else self._parts.table(name, Shown.of(frame, most), caller())

    def estimates(self, name: str, models: Mapping[str, Mapping[str, object]], caller: Caption) -> str:
        """A row for each measure, and a column for each model."""
        table = pd.DataFrame({model: {heading(key): str(own[key]) for key in own} for model, own in models.items()})
        return self.table(
            name, table.reset_index(names="measure"), {key: key for key in ("measure", *models)}, caller=caller
        )

    def lookup(self, rows: pd.DataFrame, columns: Mapping[str, str], view: object, caller: Caption) -> str:
        """A table too long to show, in which a row can be looked up. Its first column keys the values of `view`."""
        return self._parts.lookup(packed(to_four_digits(headed(rows, columns))), len(rows), plain(view), caller())


def _file_names(value: Any, is_path: bool = False) -> Any:
    """Reports get passed on, so files are named without their folders."""
    if isinstance(value, dict):
        return {key: _file_names(item, key in PATH_KEYS) for key, item in value.items()}
    if isinstance(value, list):
        return [_file_names(item, is_path) for item in value]
    return PurePath(value).name if is_path and isinstance(value, str) and os.path.isabs(value) else value


def render(
    source: Template,
    record: Provenance,
    figures: Mapping[str, str],
    summary: Any,
    analysed: Sequence[str] = (),
    **facts: object,
) -> Artifacts:
    """`report.html`, and each figure as SVG. The template sets a `title`, a `lead`, and perhaps its own `details`.

    `analysed` names the cohorts of a study that has several.
    """
    page, shared, said = Page(figures), _file_names(plain(record)), plain(summary)
    shared["config"].pop("cluster", None)
    shared["cohorts"] = analysed
    shared["inputs"] = [(PurePath(path).name, digest) for path, digest in record.inputs.items()]
    said |= {key: [FOLDERS.sub("", text) for text in said[key]] for key in ("notes", "warnings", "exclusions")}
    frame = {"page": page, "record": shared, "summary": said}
    html = template("report/templates/page.html").render(body=source.make_module(frame | facts), **frame)
    return {"report.html": html} | {f"figures/{name}.svg": svg for name, svg in figures.items()}
