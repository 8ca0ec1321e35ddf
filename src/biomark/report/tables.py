"""A table as the page shows it, and as its reader can save it."""

import base64
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from isal import igzip

from biomark.engine.formats import delimited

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
WRAPPED = 14
"""Text wraps in print if it is longer than this."""


def heading(name: object) -> str:
    """For one of biomark's own column names."""
    return " ".join(SPELLINGS.get(word, word) for word in str(name).replace("_", " ").split(" "))


def shown(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    if isinstance(cell, str | Integral):
        return str(cell)
    if isinstance(cell, Real) and not math.isnan(number := float(cell)):
        return f"{number:.3f}" if number == 0 or 0.01 <= abs(number) < 1e5 else f"{number:.3g}"
    return ""


def headed(rows: pd.DataFrame | list[dict[str, object]], columns: Mapping[str, str] | None) -> pd.DataFrame:
    """Those of `columns` that have anything in them, under the headings given. By default, all."""
    frame = pd.DataFrame(rows)
    frame = frame.loc[:, (frame.notna() & (frame != "")).any()]
    names = {name: heading(name) for name in frame.columns} if columns is None else columns
    return frame.filter(list(names)).rename(columns=names)


def packed(frame: pd.DataFrame) -> str:
    """As gzipped TSV in base 64."""
    return base64.b64encode(igzip.compress(delimited(frame, "\t"), 2, mtime=0)).decode()


def to_four_digits(frame: pd.DataFrame) -> pd.DataFrame:
    def rounded(column: pd.Series) -> np.ndarray:
        with np.errstate(all="ignore"):
            scale = 10 ** np.clip(3 - np.floor(np.log10(column.abs().to_numpy())), 0, 300)
        return (column.to_numpy() * scale).round() / scale

    return frame.assign(**{name: rounded(column) for name, column in frame.items() if column.dtype.kind == "f"})


@dataclass(frozen=True)
class Shown:
    header: list[tuple[str, str]]
    """Each column's heading, and its kind: n for numbers, w for words, or p for prose."""
    cells: list[list[str]]
    rows: int
    """Of the whole table."""
    width: int
    """In characters, with its text wrapped. Print shrinks the type to fit that."""
    data: str

    @classmethod
    def of(cls, frame: pd.DataFrame, most: int) -> "Shown":
        cells = [[shown(cell) for cell in row] for row in frame.head(most).to_numpy(object).tolist()]
        header, width = [], 0
        for (name, dtype), *own in zip(frame.dtypes.items(), *cells, strict=True):
            longest = max(map(len, [*name.split(), *own]))
            header.append((name, "n" if dtype.kind in "iuf" else "p" if longest > 2 * WRAPPED else "w"))
            width += 2 + min(longest, WRAPPED)
        return cls(header, cells, len(frame), width, packed(frame))
