"""Delimited text, xlsx or parquet, as rows of text cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from biomark.data.text import MAX_LINE, lines, magic, open_text
from biomark.data.workbook import as_text, sheet_rows
from biomark.errors import BiomarkError
from biomark.files import MAX_BYTES, check_size

XLSX, PARQUET, XLS = b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
COMMENT = re.compile(r"\s*(?:#(?!N/A)|!|//|% |/?\* |-- |```|sep=)")

Row = list[str]
Line = TypeVar("Line", str, Row)

csv.field_size_limit(MAX_LINE)


def kind_of(path: Path) -> bytes:
    """XLSX, PARQUET, or any other opening bytes for text."""
    if (start := magic(path)) == XLS:
        raise BiomarkError(f"{path} is an old xls workbook, or one with a password. Save it as plain xlsx or CSV.")
    return start


def opening(items: Iterator[Line], most: int = 2**18) -> list[Line]:
    """Enough lines or rows to get past any preamble and well into the table. `most` bounds their total length."""
    head: list[Line] = []
    for item in items:
        head.append(item)
        most -= len(item)
        if len(head) >= 1000 or (most < 0 and sum(len(other) > len(item) / 2 for other in head[-8:]) == 8):
            break
    return head


def separator_of(path: Path) -> str:
    """The separator that splits the most opening lines evenly."""
    with open_text(path) as stream:
        head = [line for line in opening(lines(stream, path)) if line.strip() and not COMMENT.match(line)]
    head = [re.sub(r'"[^"\t]*"', "q", line).strip(" \n") for line in head]

    def evenness(separator: str) -> int:
        widths = Counter(line.count(separator) for line in head if separator in line)
        return max(widths.values(), default=0)

    best = max("\t;,|", key=lambda separator: evenness(separator) * (1 if separator == "," else 1.25))
    return " " if not evenness(best) and 2 * evenness(" ") > len(head) else best


def _stray_quote(path: Path, row: int) -> BiomarkError:
    return BiomarkError(f"{path}, row {row} has a quotation mark that it never closes. Remove or close it.")


def split(text: Iterable[str], separator: str, path: Path, start: int = 1) -> Iterator[Row]:
    """Rows from lines, the first of which is row `start`. A quoted cell may hold line breaks, but not other rows."""
    source = iter(text)
    for number, line in enumerate(source, start):
        plain = '"' not in line and separator != " "
        if plain or (COMMENT.match(line) and line.count('"') % 2):
            yield line.removesuffix("\n").split(separator)
            continue
        # The reader takes further lines only while a quotation is open, and fails on the None after the last.
        continued: Iterable[Any] = chain([line], source, [None])
        try:
            row = next(csv.reader(continued, delimiter=separator, skipinitialspace=True)) or [""]
        except csv.Error:
            raise _stray_quote(path, number) from None
        if any("\n" in cell and cell.count(separator) >= len(row) - 1 > 0 for cell in row):
            raise _stray_quote(path, number)
        yield row


def read_parquet(path: Path, limit: int = MAX_BYTES) -> pd.DataFrame:
    try:
        with pq.ParquetFile(path) as file:
            check_size(path, 8 * file.metadata.num_rows * file.metadata.num_columns, limit)
            frame = file.read().to_pandas()
    except (pa.ArrowException, OSError):
        raise BiomarkError(f"{path} is a damaged parquet file. Write it again.") from None
    unnamed = frame.index.name is None and isinstance(frame.index, pd.RangeIndex)
    return frame.reset_index(drop=unnamed).rename(columns=str)


def frame_rows(frame: pd.DataFrame) -> list[Row]:
    cells = frame.astype(object).where(frame.notna(), None).to_numpy()
    return [[as_text(cell) for cell in row] for row in cells]


def read_rows(path: Path, limit: int = MAX_BYTES) -> Iterator[Row]:
    kind = kind_of(path)
    if kind == XLSX:
        yield from sheet_rows(path, limit)
    elif kind == PARQUET:
        frame = read_parquet(path, limit)
        yield from [list(frame.columns), *frame_rows(frame)]
    else:
        with open_text(path, limit=limit) as stream:
            yield from split(lines(stream, path), separator_of(path), path)
