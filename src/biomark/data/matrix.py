"""A user's own expression matrix, in either orientation."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data import tables
from biomark.data.annotation import annotation_from
from biomark.data.cells import decimal_mark, folded, is_missing, is_numeric, tidy
from biomark.data.cohort import Cohort
from biomark.data.numbers import MatrixBody
from biomark.data.text import blocks, lines, open_text
from biomark.errors import BiomarkError, listing

ID_NAME = re.compile(r"(probe|probe ?set|sample|gene|feature)?[ _.]?(id)?|id_ref|index|column 1")


@dataclass
class _Grid:
    values: np.ndarray
    """(columns, rows)"""
    columns: list[str]
    texts: pd.DataFrame
    """The text columns, indexed by the row ids."""


def _id_column(names: list[str], text_columns: list[int]) -> int:
    """The first column, unless it is plainly a column of values and another is plainly one of ids."""
    if 0 in text_columns or ID_NAME.fullmatch(folded(names[0])):
        return 0
    named = [at for at, name in enumerate(names) if name and ID_NAME.fullmatch(folded(name))]
    return (named or [at for at in text_columns if at == len(names) - 1] or [0])[0]


def _body(head: list[tables.Row], path: Path) -> MatrixBody:
    layout = tables.find_header(head, path)
    names = layout.header
    rows = [row + [""] * (len(names) - len(row)) for row in head[layout.skip :] if not tables.is_filler(row)]
    # A few rows tell a text column from numbers; only the doubtful columns need a longer look.
    doubtful = [at for at in range(len(names)) if is_missing(rows[-1][at]) or not is_numeric([rows[-1][at]])]
    text = [at for at in doubtful if not is_numeric(row[at] for row in rows) or not names[at]]
    margin = next(at for at in range(len(names)) if names[at] or any(row[at].strip() for row in rows))
    ids = margin + _id_column(names[margin:], [at - margin for at in text])
    text_columns = [ids, *(at for at in text if at != ids)]
    cells = (cell for row in rows for at, cell in enumerate(row[:200]) if at not in text_columns)
    return MatrixBody(path, names, text_columns, layout.skip, decimal_mark(cells, str(path)))


def _read_grid(path: Path) -> _Grid:
    kind = tables.kind_of(path)
    if kind == tables.PARQUET:
        frame = tables.read_parquet(path)
        text = [at for at, dtype in enumerate(frame.dtypes) if not pd.api.types.is_numeric_dtype(dtype)]
        ids = text[0] if text else _id_column(list(frame.columns), text)
        if pd.api.types.is_float_dtype(frame.dtypes.iloc[ids]):
            raise BiomarkError(f"{path} has no column of ids. Save it with the ids as its first column.")
        texts = frame.iloc[:, [ids, *(at for at in text if at != ids)]].astype("string").fillna("").map(tidy)
        numbers = frame.drop(columns=texts.columns)
        values = numbers.to_numpy(float, na_value=np.nan).T
        return _Grid(values, list(numbers.columns), texts.set_index(texts.columns[0]))
    if kind == tables.XLSX:
        rows = tables.sheet_rows(path)
        head = list(islice(rows, tables.HEAD_LINES))
        body = _body(head, path)
        body.add_rows(chain(head[body.row_number :], rows))
    else:
        separator, head = tables.text_layout(path)
        body = _body(head, path)
        with open_text(path) as stream:
            list(islice(tables.split(lines(stream, path), separator, path), body.row_number))
            for block in blocks(stream, path, body.block_size):
                body.add_text(block, separator)
    ids, *others = body.text_columns
    texts = pd.DataFrame(
        {body.header[at] or f"column {at + 1}": body.texts[at] for at in others if any(body.texts[at])},
        index=pd.Index(body.texts[ids]),
        dtype=object,
    )
    return _Grid(body.values(), [body.header[at] for at in body.number_columns], texts)


def read_matrix(path: Path, sample_ids: Iterable[str] = (), probe_ids: Iterable[str] = ()) -> Cohort:
    """Read a matrix. Probes are its rows, unless the known sample or probe ids show otherwise."""
    grid = _read_grid(path)
    if not grid.columns:
        raise BiomarkError(
            f"{path} has no column of numbers. A matrix has ids in its first column and a column for each sample."
        )
    samples, probes = {folded(name) for name in sample_ids}, {folded(name) for name in probe_ids}

    def fit(as_samples: Iterable[str], as_probes: Iterable[str]) -> float:
        shares = [0.0]
        for names, known in ((list(as_samples), samples), (list(as_probes), probes)):
            if known and names:
                found = sum(
                    folded(name) in known for name in names[:: 1 if known is probes else 1 + len(names) // 5000]
                )
                shares.append(found / (len(known) if known is probes else min(len(names), 5000)))
        return sum(shares)

    row_ids = grid.texts.index.tolist()
    described = not samples and not probes and len(grid.texts.columns) and annotation_from(grid.texts) is None
    if fit(row_ids, grid.columns) > fit(grid.columns, row_ids) or (described and len(grid.columns) > len(row_ids)):
        return Cohort(np.ascontiguousarray(grid.values.T), pd.Index(grid.columns), grid.texts)
    cohort = Cohort(grid.values, grid.texts.index, pd.DataFrame(index=grid.columns), annotation_from(grid.texts))
    if len(grid.texts.columns):
        cohort.remarks.note(f"Text columns in the matrix are not samples: {listing(grid.texts.columns)}.")
    return cohort
