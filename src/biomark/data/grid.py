"""A matrix file as ids, numbers and text, before it is known which way round it lies."""

import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data import rows as files
from biomark.data.cells import decimal_mark, folded, is_amount, is_missing, is_numeric, tidy
from biomark.data.names import ANY_ID, PROBE_FACT, ROW_NUMBER, is_named, which_named
from biomark.data.numbers import MatrixBody, is_worded
from biomark.data.rows import Row
from biomark.data.tables import find_header, is_blank, is_comment, note_skipped, text_table
from biomark.data.text import blocks, lines, open_text
from biomark.errors import BiomarkError
from biomark.remarks import Remarks

NEVER_VALUES = re.compile(f"(?!gc$)(?:{ANY_ID.pattern}|{PROBE_FACT.pattern})")
"""Columns that hold neither a sample nor a probe, whichever way round the matrix lies. GC is also a gene."""
PROSE = re.compile(r"(?:.* )?(?:description|title|definition|comment|notes?)")


@dataclass
class Grid:
    values: np.ndarray
    """(columns of numbers, rows)"""
    headers: list[Row]
    """The header and any other row of words: its cell in the id column, then one for each column of numbers."""
    texts: pd.DataFrame
    """The other columns, indexed by the row ids."""
    preamble: list[str] = field(default_factory=list)


def _is_row_number(name: str, cells: list[str], rivals: list[str]) -> bool:
    """R and pandas write their row numbers first. Sorting and filtering scatter them, as if they were gene ids."""
    if not is_named(name, ROW_NUMBER) or not all(cell.isdecimal() for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    is_dense = max(numbers) - min(numbers) < 2 * len(numbers)
    return is_dense or any(is_named(rival, ANY_ID) and "symbol" not in rival.lower() for rival in rivals)


def _id_column(names: Row, columns: dict[int, list[str]], known: set[str]) -> int:
    """Which of `columns`, the first and those of text, holds the ids: the first that can, unless known ids differ."""
    first = min(columns)
    varied = [at for at, cells in columns.items() if 2 * len(set(cells) - {""}) > len(cells)]
    others = sorted((at for at in varied if at != first), key=lambda at: not is_named(names[at], ANY_ID))
    name, cells = names[first], columns[first]
    if others and _is_row_number(name, cells, [names[at] for at in others]):
        order = others
    elif is_named(name, ANY_ID) or (not name and first in varied):
        order = [first, *others]
    elif is_numeric(cells):
        order = [*(at for at in others if is_named(names[at], ANY_ID) or at == len(names) - 1), first]
    else:
        order = [first, *others] if first in varied and not is_named(name, PROSE) else [*others, first]
    if known.intersection(map(folded, names[first + 1 :])):
        return order[0]
    return max(order, key=lambda at: len(known.intersection(map(folded, columns[at]))))


def _text_columns(names: Row, rows: list[Row], samples: set[str]) -> set[int]:
    """The columns that are not numbers, as far as the opening rows show."""
    last = rows[-1]
    text = set(which_named(names, NEVER_VALUES))
    for at in range(len(names)):
        if not last[at].replace(".", "").isdecimal() or not names[at]:
            cells = [row[at] for row in rows if row[at].strip()]
            unseen = not cells and (len(rows) >= 100 or not names[at])
            if unseen or not (cells and is_amount(last[at]) or is_numeric(cells)):
                text.add(at)
    # A listed sample is read as numbers whatever it holds, so that its bad cell is named.
    return {at for at in text if folded(names[at]) not in samples or names.count(names[at]) > 1}


def _fill(body: MatrixBody) -> MatrixBody:
    path = body.path
    if files.kind_of(path) == files.XLSX:
        body.add_rows(islice(files.read_rows(path), body.row_number, None))
        return body
    separator = files.separator_of(path)
    with open_text(path) as stream:
        list(islice(files.split(lines(stream, path), separator, path), body.row_number))
        for block in blocks(stream, path, body.block_size):
            body.add_text(block, separator)
    return body


def _grid(values: np.ndarray, headers: list[Row], ids: int, texts: dict[int, list[str]]) -> Grid:
    names = headers[0]
    order = [ids, *(at for at in range(len(names)) if at not in texts)]
    others = [(names[at] or f"column {at + 1}", cells) for at, cells in texts.items() if at != ids and any(cells)]
    return Grid(values, [[row[at] for at in order] for row in headers], text_table(others, texts[ids]))


def _read_parquet(path: Path, known: set[str]) -> Grid:
    frame = files.read_parquet(path)
    names = list(frame.columns)
    text = {at for at, dtype in enumerate(frame.dtypes) if not pd.api.types.is_numeric_dtype(dtype)}
    text.update(which_named(names, NEVER_VALUES))
    if frame.empty or (not text and pd.api.types.is_float_dtype(frame.dtypes.iloc[0])):
        raise BiomarkError(f"{path} has no column of ids. Save it with the ids as its first column.")
    candidates = sorted(text if pd.api.types.is_float_dtype(frame.dtypes.iloc[0]) else {0, *text})
    columns = {at: [tidy(cell) for (cell,) in files.frame_rows(frame.iloc[:, [at]])] for at in candidates}
    ids = _id_column(names, columns, known)
    texts = {at: cells for at, cells in columns.items() if at in text or at == ids or is_named(names[at], ROW_NUMBER)}
    numbers = frame.drop(columns=frame.columns[list(texts)])
    return _grid(numbers.to_numpy(float, na_value=np.nan).T, [names], ids, texts)


def read_grid(path: Path, samples: set[str], remarks: Remarks) -> Grid:
    """`samples` are the folded ids that a sample table gives."""
    if files.kind_of(path) == files.PARQUET:
        return _read_parquet(path, samples)
    head = files.opening(files.read_rows(path), 2**15)
    header = find_header(head, path)
    names, width = header.names, len(header.names)
    rows = [row for row in head[header.number :] if not is_blank(row) and not is_comment(row, width)]
    rows = [row + [""] * (width - len(row)) for row in rows if len(row) > 1]
    worded = [row for row in rows if is_worded(row[1:])]
    rows = [row for row in rows if row not in worded] or rows
    if not rows:
        raise BiomarkError(f"{path} has no column of numbers. A matrix has ids and a column for each sample.")

    facts = {
        at for row in worded[:1] for at in which_named(row[:width], PROBE_FACT) if at and names.count(names[at]) > 1
    }
    text = _text_columns(names, rows, samples) | facts
    first = next(at for at in range(width) if names[at] or any(row[at].strip() for row in rows))
    candidates = {at: [tidy(row[at]) for row in rows] for at in sorted({first, *text}) if at >= first}
    ids = _id_column(names, candidates, samples)
    fixed = {ids, first} if is_named(names[first], ROW_NUMBER) else {ids}
    sampled = [at for at in range(min(width, 200)) if at not in text and at not in fixed]
    decimal = decimal_mark((row[at] for row in rows[: 2000 // (len(sampled) + 1) + 1] for at in sampled), str(path))

    def read(text: set[int]) -> MatrixBody:
        return _fill(MatrixBody(path, names, [ids, *sorted((text | fixed) - {ids})], header.number, decimal, True))

    body = read(text)
    # The whole column has the last word on one that began empty or with words.
    late = {at for at in text - fixed - facts if names[at] and not is_named(names[at], NEVER_VALUES)}
    late = {at for at in late if not all(map(is_missing, body.texts[at])) and is_numeric(body.texts[at])}
    if late:
        body = read(text - late)

    above = [number for number in range(1, header.number) if not is_blank(head[number - 1])]
    headers = [names, *body.worded]
    repeats = len(body.number_columns) // max(1, len({names[at] for at in body.number_columns}))
    if above and 1 < repeats <= sum(map(bool, head[above[-1] - 1])):
        # Sample names in merged cells, over each sample's quantities, leave too many gaps to pass for the header.
        headers.append([tidy(cell) for cell in head[above.pop() - 1]] + [""] * width)
    note_skipped(path, above + body.comments, remarks)
    grid = _grid(body.values(), headers, ids, body.texts)
    grid.preamble = [" ".join(head[number - 1]) for number in above]
    return grid
