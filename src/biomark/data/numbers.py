"""The body of a matrix, from text to a float array."""

import io
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from biomark.data.cells import is_amount, is_word, not_a_number, tidy, to_number
from biomark.data.rows import COMMENT, Row, split
from biomark.data.tables import is_blank, is_comment, is_rule
from biomark.errors import BiomarkError
from biomark.files import check_size

# Arrow pays for each column, so past this width splitting lines is quicker.
ARROW_MAX_COLUMNS = 5000
GAPS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "Null"})
"""The usual spellings of a missing value, which the quick ways of reading know."""


def is_worded(cells: Row, fewest: int = 2) -> bool:
    """Whether some cells are words and none is a number."""
    return not any(map(is_amount, cells)) and sum(map(is_word, cells)) >= fewest


@dataclass
class MatrixBody:
    """Collects rows, keeping `text_columns` as text and all the others as numbers."""

    path: Path
    header: Row
    text_columns: list[int]
    row_number: int
    """The file's row last read, for messages."""
    decimal: str = "."
    lenient: bool = False
    """Whether to set aside rows of words and comments, which GEO's own tables never have."""
    worded: list[Row] = field(default_factory=list)
    """Rows with words in place of all their numbers: further headers, or facts about the columns."""
    comments: list[int] = field(default_factory=list)
    texts: dict[int, list[str]] = field(init=False)
    _pieces: list[np.ndarray | pa.Table] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.texts = {column: [] for column in self.text_columns}
        self.number_columns = [at for at in range(len(self.header)) if at not in self.texts]

    @property
    def block_size(self) -> int:
        """Characters to add at a time: enough rows that Arrow's cost for each column stays small."""
        return max(2**22, 2**15 * min(len(self.header), 2000))

    def add_text(self, block: str, separator: str) -> None:
        """Add whole lines. Arrow takes a regular block; any other goes row by row, which names a bad cell."""
        if len(self.header) > ARROW_MAX_COLUMNS or not self._add_regular(block, separator):
            self.add_rows(split(io.StringIO(block), separator, self.path, self.row_number + 1))

    def _add_regular(self, block: str, separator: str) -> bool:
        names = [str(at) for at in range(len(self.header))]
        types = {name: pa.string() if at in self.texts else pa.float64() for at, name in enumerate(names)}
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block.encode()),
                pyarrow.csv.ReadOptions(column_names=names, block_size=self.block_size // 2),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    null_values=sorted(GAPS),
                    decimal_point=self.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return False
        texts = {at: table.column(at).to_pylist() for at in self.texts}
        if any("\n" in "".join(cells) for cells in texts.values()):
            return False  # a stray quotation mark may have swallowed rows
        texts = {at: list(map(tidy, cells)) for at, cells in texts.items()}
        ids = texts[self.text_columns[0]]
        if not all(ids) or (self.lenient and any(map(COMMENT.match, ids))):
            return False
        for at, cells in texts.items():
            self.texts[at] += cells
        self.row_number += len(table)
        self._keep(table.select(self.number_columns))
        return True

    def add_rows(self, rows: Iterable[Row]) -> None:
        width, parsed = len(self.header), []
        for row in rows:
            self.row_number += 1
            if is_blank(row):
                continue
            is_sentence = len(row) == 1 and " " in row[0].strip()
            if self.lenient and (is_sentence or is_rule(row) or is_comment(row, width)):
                self.comments.append(self.row_number)
                continue
            if (self.number_columns and len(row) <= self.number_columns[-1]) or not is_blank(row[width:]):
                raise BiomarkError(
                    f"{self.path}, row {self.row_number} has {len(row):,} cells where the header has {width:,}. "
                    "The file may be cut short, or a cell may hold the separator. Mend or remove that row."
                )
            row = row + [""] * (width - len(row))
            cells = [row[at] for at in self.number_columns]
            ids = self.texts[self.text_columns[0]]
            if self.lenient and is_worded(cells, 1 if len(cells) == 1 and not ids else 2):
                self.worded.append([tidy(cell) for cell in row])
                continue
            for at, texts in self.texts.items():
                texts.append(tidy(row[at]))
            parsed.append(self._numbers(cells))
        if parsed:
            self._keep(np.array(parsed))

    def _numbers(self, cells: Row) -> np.ndarray:
        joined = "\t".join(cells)
        if "_" not in joined and (self.decimal == "." or "." not in joined):
            plain = cells if self.decimal == "." else joined.replace(",", ".").split("\t")
            with suppress(ValueError):
                return np.array(plain, dtype=float).reshape(len(cells))
            with suppress(ValueError):
                return np.array(["nan" if cell in GAPS else cell for cell in plain], dtype=float).reshape(len(cells))
        values = np.empty(len(cells))
        for position, cell in enumerate(cells):
            try:
                values[position] = to_number(cell, self.decimal)
            except ValueError:
                column = self.header[self.number_columns[position]]
                raise not_a_number(self.path, f"row {self.row_number}", column, cell) from None
        return values

    def _keep(self, piece: np.ndarray | pa.Table) -> None:
        self._pieces.append(piece)
        check_size(self.path, 8 * len(self.number_columns) * sum(map(len, self._pieces)))

    def values(self) -> np.ndarray:
        """(number columns, rows). Lets go of the pieces, so call it once."""
        end = sum(map(len, self._pieces))
        whole = np.empty((len(self.number_columns), end))
        while self._pieces:
            piece = self._pieces.pop()
            rows = slice(end - len(piece), end)
            if isinstance(piece, np.ndarray):
                whole[:, rows] = piece.T
            else:
                for position, column in enumerate(piece.columns):
                    whole[position, rows] = column.to_numpy()
            end = rows.start
            if len(self._pieces) % 4 == 0:
                pa.default_memory_pool().release_unused()
        return whole
