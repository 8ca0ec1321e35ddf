"""Reading a table with a row for each subject."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.cells import decimal_mark, not_a_number, to_number, words
from biomark.data.tables import read_table
from biomark.errors import BiomarkError

PERSON = r"(?:subject|patient|donor|individual|participant|person|animal|mouse|pair)"
ROW = "(row)"
"""The column that remembers each subject's row in the file, for messages."""
ID_NAME = re.compile(
    rf"(.* )?(id|identifier|mrn)|({PERSON}|sample|case|record|study)( ?(id|no|nr|number|code))?|no|nr|index|column 1|"
)


def id_columns(table: pd.DataFrame) -> list[str]:
    """Columns named like ids that have many values, none of them a fraction. `NO` is nitric oxide."""
    named = [name for name in table.columns if ID_NAME.fullmatch(words(name)) and name != "NO"]
    many = [name for name in named if table[name].nunique() > min(len(table) / 10, 5)]
    return [name for name in many if table[name].str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").mean() < 0.5]


def read_subjects(path: Path) -> pd.DataFrame:
    """Text cells, indexed by the table's own ids where they are distinct, and else by position."""
    if not path.is_absolute():
        raise BiomarkError(f"A panel is a table with a row for each subject, not a GEO accession such as {path}.")
    table = read_table(path)
    own = [name for name in id_columns(table) if table[name].is_unique and (table[name] != "").sum() >= len(table) - 1]
    ids = table[own[0]].tolist() if own else [str(at + 1).zfill(len(str(len(table)))) for at in range(len(table))]
    return table.assign(**{ROW: table.index.astype(str)}).set_axis(ids)


def numbers(table: pd.DataFrame, names: list[str], origin: str) -> np.ndarray:
    """(subjects, variables) values, with NaN for missing ones. Any other cell is named."""
    cells = table[names].to_numpy(object)
    decimal = decimal_mark(cells[:: 1 + cells.size // 20_000].ravel().tolist(), origin)

    def read(cell: str) -> float:
        try:
            return to_number(cell, decimal)
        except ValueError:
            return np.inf

    codes, distinct = pd.factorize(cells.ravel())
    values = np.array([read(cell) for cell in distinct])[codes].reshape(cells.shape)
    for row, column in np.argwhere(np.abs(values) > 1e100)[:1]:
        raise not_a_number(origin, f"row {table[ROW].iloc[row]}", names[column], cells[row, column])
    return values
