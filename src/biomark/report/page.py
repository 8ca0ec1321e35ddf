"""The frame that every report shares: one HTML file that opens offline."""

import base64
import math
import os
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Template

from biomark.engine.formats import plain
from biomark.engine.provenance import Provenance
from biomark.engine.stage import Artifacts
from biomark.report.prose import template

SPELLINGS = {
    **{word: word.upper() for word in ("auc", "kmo", "mae", "npv", "ppv", "rmse", "se", "sd")},
    **{name: name.title() for name in ("bartlett", "bonferroni", "box", "cox", "snell", "hosmer", "lemeshow")},
    **{name: name.title() for name in ("nagelkerke", "wald", "welch", "wilks")},
    "cv": "cross-validated",
    "r2": "R²",
    "concordance": "C",
    "uno": "Uno's",
    "delong": "DeLong",
    "loo": "leave-one-out",
    "minus2ll": "-2 log-likelihood",
    "tn": "true negatives",
    "fp": "false positives",
    "fn": "false negatives",
    "tp": "true positives",
}


def heading(name: object) -> str:
    return " ".join(SPELLINGS.get(word, word) for word in str(name).replace("_", " ").split(" "))


def shown(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    if isinstance(cell, str | Integral):
        return str(cell)
    if isinstance(cell, Real) and not math.isnan(number := float(cell)):
        if number == 0 or 0.01 <= abs(number) < 1e5:
            return f"{number:.3f}"
        return f"{number:.3g}"
    return ""


class Page:
    """What a report's template calls to lay out its parts. `figures` holds each figure's SVG."""

    def __init__(self, figures: Mapping[str, str]) -> None:
        self.figures = figures
        self.sections: list[str] = []
        self._parts: Any = template("report/templates/parts.html").module

    def section(self, name: str, caller: Callable[[], str]) -> str:
        self.sections.append(name)
        return self._parts.section(len(self.sections), name, caller())

    def figure(self, name: str, caller: Callable[[], str]) -> str:
        """Nothing, if the figure was not drawn."""
        if name not in self.figures:
            return ""
        address = "data:image/svg+xml;base64," + base64.b64encode(self.figures[name].encode()).decode()
        return self._parts.figure(address, caller())

    def table(
        self,
        rows: pd.DataFrame | list[dict[str, object]],
        caller: Callable[[], str],
        searchable: bool = False,
        most: int = 2000,
    ) -> str:
        """Nothing, if the table is empty. Columns with nothing in them are left out."""
        frame = pd.DataFrame(rows)
        if frame.empty:
            return ""
        frame = frame.loc[:, (frame.notna() & (frame != "")).any()]
        header = [(heading(name), dtype.kind in "iuf") for name, dtype in frame.dtypes.items()]
        cells = [[shown(cell) for cell in row] for row in frame.head(most).itertuples(index=False)]
        return self._parts.table(header, cells, len(frame) - len(cells), caller(), searchable)

    def estimates(self, models: Mapping[str, Mapping[str, object]], caller: Callable[[], str]) -> str:
        """A row for each measure, and a column for each model."""
        table = pd.DataFrame({name: {heading(key): str(own[key]) for key in own} for name, own in models.items()})
        return self.table(table.reset_index(names="measure"), caller)


def _without_folders(value: Any) -> Any:
    """Reports get passed on, so files are named without their folders."""
    if isinstance(value, dict):
        return {_without_folders(key): _without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_folders(item) for item in value]
    return Path(value).name if isinstance(value, str) and os.path.isabs(value) and os.path.exists(value) else value


def render(source: Template, record: Provenance, figures: Mapping[str, str], **facts: object) -> Artifacts:
    """`report.html`, and each figure as SVG. The template sets a `title` and a `lead`, and `facts` has a `summary`."""
    page, shared = Page(figures), _without_folders(plain(record))
    shared["config"].pop("cluster", None)
    body = source.make_module({"page": page, **facts})
    html = template("report/templates/page.html").render(body=body, sections=page.sections, record=shared, **facts)
    return {"report.html": html} | {f"figures/{name}.svg": svg for name, svg in figures.items()}
