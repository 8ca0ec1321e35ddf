"""Reading a table with a row for each subject."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.cells import decimal_mark, is_amount, is_numeric, is_word, not_a_number, shown_mark, to_number, words
from biomark.data.names import PERSON, SUMMARY, is_named
from biomark.data.tables import read_table
from biomark.errors import BiomarkError
from biomark.remarks import Remarks

ROW = "(row)"
"""The column that remembers each subject's row in the file, for messages."""
ID_NAME = re.compile(
    rf"(.* )?(id|identifier|mrn)|({PERSON}|sample|case|record|study)( ?(id|no|nr|number|code))?|no|nr|index|column 1|"
)
MOST_HEADERS = 3

Unread = tuple[int, str, str]
"""A cell that is no number: its row's position, its column and its text."""


def id_columns(table: pd.DataFrame) -> list[str]:
    """Columns named like ids that have many values, none of them a fraction. `NO` is nitric oxide."""
    named = [name for name in table.columns if ID_NAME.fullmatch(words(name)) and name != "NO"]
    many = [name for name in named if table[name].nunique() > min(len(table) / 10, 5)]
    return [name for name in many if table[name].str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").mean() < 0.5]


def _is_header(row: np.ndarray, below: np.ndarray, names: pd.Index) -> bool:
    """Whether a row has words where those below have numbers, and neither an id nor a class like theirs."""
    if not any(map(is_word, row)):
        return False
    over_numbers = []
    for name, cell, cells in zip(names, row, below.T, strict=True):
        if ID_NAME.fullmatch(words(name)) and re.search(r"\d", cell):
            return False
        if any(cells) and is_numeric(cells):
            over_numbers.append(cell)
        elif is_word(cell) and cell in cells:
            return False
    return sum(map(is_word, over_numbers)) > 10 * sum(map(is_amount, over_numbers))


def _is_summary(row: np.ndarray, above: np.ndarray) -> bool:
    """Whether a row's first word is one like `Total`, which no row above has there."""
    at = next((at for at, cell in enumerate(row) if is_word(cell)), None)
    return at is not None and is_named(row[at], SUMMARY) and row[at] not in above[:, at]


def _subject_rows(table: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    cells = table.to_numpy(object)
    start, end = 0, len(cells)
    while end > 1 and _is_summary(cells[end - 1], cells[: end - 1]):
        end -= 1
    while start < min(MOST_HEADERS, end - 1):
        below = cells[start + 1 : end]
        if not _is_header(cells[start], below[:: 1 + len(below) // 20], table.columns):
            break
        start += 1
    for rows, kind in ((table.index[:start], "units or a second header"), (table.index[end:], "a summary")):
        for row in rows:
            remarks.note(f"Left out row {row}, which holds {kind} and no subject.")
    return table.iloc[start:end]


def read_subjects(path: Path, remarks: Remarks | None = None) -> pd.DataFrame:
    """Text cells, indexed by the table's own ids where they are distinct, and else by position."""
    if not path.is_absolute():
        raise BiomarkError(f"A panel is a table with a row for each subject, not a GEO accession such as {path}.")
    remarks = remarks or Remarks()
    table = _subject_rows(read_table(path, remarks), remarks)
    own = [name for name in id_columns(table) if table[name].is_unique and (table[name] != "").sum() >= len(table) - 1]
    ids = table[own[0]].tolist() if own else [str(at + 1).zfill(len(str(len(table)))) for at in range(len(table))]
    return table.assign(**{ROW: table.index.astype(str)}).set_axis(ids)


def _read(cell: str, decimal: str) -> float:
    try:
        return to_number(cell, decimal)
    except ValueError:
        return np.inf


def numbers(table: pd.DataFrame, names: list[str], origin: str, unread: list[Unread] | None = None) -> np.ndarray:
    """(subjects, variables) values, with NaN for missing ones. Any other cell is refused, or added to `unread`."""
    cells = table[names].to_numpy(object)
    usual = shown_mark(cells.ravel()[:: 1 + cells.size // 5000])
    values = np.empty(cells.shape)
    for at, column in enumerate(cells.T):
        codes, distinct = pd.factorize(column)
        decimal = decimal_mark(distinct[:1000], f"{origin}, column '{names[at]}'", usual)
        values[:, at] = np.array([_read(cell, decimal) for cell in distinct])[codes]
    for row, at in np.argwhere(np.abs(values) > 1e100).tolist():
        if unread is None:
            raise not_a_number(origin, f"row {table[ROW].iloc[row]}", names[at], cells[row, at])
        unread.append((row, names[at], cells[row, at]))
        values[row, at] = np.nan
    return values
