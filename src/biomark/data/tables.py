"""Tables as people save them, with the header found and cells kept as text."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.cells import folded, is_amount, tidy
from biomark.data.names import ANY_ID, is_named
from biomark.data.rows import COMMENT, Row, opening, read_rows
from biomark.errors import BiomarkError, count, listing
from biomark.remarks import Remarks

MAX_TABLE_BYTES = 2**29


@dataclass(frozen=True)
class Header:
    names: Row
    """One for each cell of a data row; empty where the file gives none."""
    number: int
    """Its row in the file, from 1."""


def is_blank(row: Row) -> bool:
    return not any(map(str.strip, row))


def is_rule(row: Row) -> bool:
    """Whether a row has only dashes, as under a header or where its columns have no units."""
    return not "".join(row[:2]).strip(" -–—=:") and not "".join(row).strip(" -–—=:")


def is_comment(row: Row, width: int) -> bool:
    """Whether a row under the header is a comment. One that fills the table has an id such as `#12`."""
    if not COMMENT.match(row[0]) or re.fullmatch(r"#\S*\d", row[0]):
        return False
    return len(row) != width or is_blank(row[1:]) or " " in row[0].strip() and not any(map(is_amount, row))


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _heads(comment: Row, below: list[Row], usual: int) -> bool:
    """Whether the last comment is the header, as in `#probe S1 S2`: the row under it is one of data."""
    first, *rest = below
    if len(comment) != len(first) or _filled(comment) < max(2, usual - 1) or is_named(first[0], ANY_ID):
        return False
    repeats = any(cell and cell == later for row in rest[:20] for cell, later in zip(first, row, strict=False))
    return repeats or any(map(is_amount, first[1:])) or is_named(comment[0], ANY_ID)


def find_header(head: list[Row], path: Path) -> Header:
    """Skip titles and comments: the header is the first row that names most of the columns."""
    rows = {at: row for at, row in enumerate(head) if not is_blank(row)}
    if rows and re.fullmatch(r"#1\.[23]", head[0][0].strip()):
        rows.pop(1, None)  # a GCT file's sizes
    plain = [at for at, row in rows.items() if not COMMENT.match(row[0])] or list(rows)[1:]
    if not plain:
        raise BiomarkError(f"{path} is empty. Export the table again.")
    filled = {at: _filled(rows[at]) for at in plain}
    # Weighing each row by its cells keeps a long preamble of short lines from passing for the table.
    usual = np.quantile(np.repeat(list(filled.values()), list(filled.values())), 0.6, method="higher")
    for index, at in enumerate(plain):
        row = rows[at]
        below = [rows[later] for later in plain[index + 1 :]]
        if at - 1 in rows and at - 1 not in filled and _heads(rows[at - 1], [row, *below], usual):
            first, *others = rows[at - 1]
            return Header([tidy(cell) for cell in (first.lstrip("#!/% "), *others)], at)
        width = Counter(map(len, below)).most_common(1)[0][0] if below else len(row)
        # R's header has no cell over the row names, and pandas leaves that cell empty.
        short = len(row) == width - 1 and filled[at] == len(row) and any(later[-1].strip() for later in below)
        short = short and (width > 2 or len(below[0]) == 2 and " " not in row[0].strip())
        names = [tidy(cell) for cell in (["", *row] if short else row)]
        is_remark = row[0].strip().endswith(":") and (filled[at] < usual or usual <= 2)
        if filled[at] + (not names[0]) > 2 * usual / 3 and not is_remark:
            if not below and at == max(rows):
                raise BiomarkError(f"{path} has a header but no data rows. Export the table again.")
            return Header(names + [""] * (width - len(names)), at + 1)
    raise BiomarkError(f"{path} has no header row. Put the column names above the values.")


def note_skipped(path: Path, numbers: list[int], remarks: Remarks) -> None:
    if numbers:
        remarks.note(
            f"Skipped {count(len(numbers), 'row')} of titles or comments in {path.name}: row {listing(numbers, 5)}."
        )


def text_table(columns: list[tuple[str, list[str]]], index: list[str] | list[int]) -> pd.DataFrame:
    """Columns that share a name but differ become `name (1)` and `name (2)`, so that neither passes for it."""
    versions: dict[str, list[list[str]]] = {}
    for name, cells in columns:
        if cells not in versions.setdefault(name, []):
            versions[name].append(cells)
    named = {
        name if len(copies) == 1 else f"{name} ({number})": cells
        for name, copies in versions.items()
        for number, cells in enumerate(copies, 1)
    }
    cells_by_column = np.array(list(named.values()), dtype=object).reshape(len(named), len(index))
    return pd.DataFrame(cells_by_column.T, index=index, columns=list(named), dtype=object)


def read_table(path: Path, remarks: Remarks | None = None) -> pd.DataFrame:
    """Every cell as text, indexed by the row number that a spreadsheet would show."""
    rows = list(read_rows(path, MAX_TABLE_BYTES))
    header = find_header(opening(iter(rows)), path)
    width = len(header.names)
    body, skipped = {}, []
    for number, row in enumerate(rows, 1):
        if number == header.number or is_blank(row):
            continue
        if number < header.number or is_rule(row) or is_comment(row, width) or row == rows[header.number - 1]:
            skipped.append(number)
        elif is_blank(row[width:]):
            body[number] = [tidy(cell) for cell in row[:width]] + [""] * (width - len(row))
        else:
            raise BiomarkError(
                f"{path}, row {number} has {len(row)} cells under a header of {width}. "
                "Name every column, and put quotes around a cell that holds the separator."
            )
    if not body:
        raise BiomarkError(f"{path} has a header but no data rows. Export the table again.")
    note_skipped(path, skipped, remarks or Remarks())
    columns = enumerate(zip(header.names, *body.values(), strict=True), 1)
    return text_table(
        [(name or f"column {at}", cells) for at, (name, *cells) in columns if name or any(cells)], list(body)
    )


def read_names(items: list[str]) -> list[str]:
    """A config's list of genes or probes. A path in it stands for the first column of that file."""
    names = []
    for item in items:
        if not Path(item).is_absolute():
            names.append(item)
            continue
        rows = [
            row for row in read_rows(Path(item), MAX_TABLE_BYTES) if not is_blank(row) and not COMMENT.match(row[0])
        ]
        cells = rows[0] if len(rows) == 1 else [row[0] for row in rows]
        headings = ("gene", "genes", "symbol", "gene symbol", "probe", "id")
        names += [tidy(cell) for cell in cells if cell.strip() and folded(cell) not in headings]
    return names
