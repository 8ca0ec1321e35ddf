"""The rows of an xlsx workbook."""

import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from biomark.errors import BiomarkError
from biomark.files import check_size

log = logging.getLogger("biomark")

BYTES_A_CELL = 32
FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*><(?!/)')
UNSAVED_FORMULA = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


def as_text(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0") if value == value else ""
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, CellError):
        return value.value
    return "" if value is None else str(value)


def _members(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where in the archive each sheet is."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: str(PurePosixPath("/xl", link.attrib["Target"]))[1:] for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall(".//{*}sheet")
    return {
        sheet.attrib["name"]: targets[link] for sheet in sheets for key, link in sheet.items() if key.endswith("}id")
    }


def _survey(archive: zipfile.ZipFile, member: str) -> tuple[int, str | None]:
    """What calamine does not tell: how many cells it will allocate, and the first formula with no saved result."""
    height, width, unsaved, rest = 0, 0, None, b""
    with archive.open(member) as stream:
        while block := stream.read(2**22):
            rows, _, rest = (rest + block).rpartition(b"row>")
            if cells := FILLED_CELL.findall(rows):
                height = max(height, int(cells[-1][1]))
                for letters in {column for column, _ in cells}:
                    width = max(width, sum(26**at * (letter - 64) for at, letter in enumerate(reversed(letters))))
            if unsaved is None and b"<f" in rows and (formula := UNSAVED_FORMULA.search(rows)):
                unsaved = formula[1].decode()
    return height * width, unsaved


def _table_rows(sheet: CalamineSheet) -> int:
    """How far a sheet looks like a table rather than a cover note: its rows of several cells, up to a few."""
    return min(sum(sum(cell != "" for cell in row) > 1 for row in sheet.to_python(nrows=50)), 7)


def sheet_rows(path: Path, limit: int) -> Iterator[list[str]]:
    """The rows of the first visible sheet that holds a table."""
    try:
        with zipfile.ZipFile(path) as archive, path.open("rb") as stream:
            check_size(path, sum(member.file_size for member in archive.infolist()), limit)
            surveys = {name: _survey(archive, member) for name, member in _members(archive).items()}
            if BYTES_A_CELL * sum(cells for cells, _ in surveys.values()) > limit:
                raise BiomarkError(
                    f"{path} spans more than the limit of {limit // BYTES_A_CELL:,} cells. "
                    "Delete any stray cell far from the table, or save the table as CSV."
                )
            book = CalamineWorkbook.from_filelike(stream)
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            sheet = max((book.get_sheet_by_name(name, load_merged_cells=False) for name in names), key=_table_rows)
    except (CalamineError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, ElementTree.ParseError):
        raise BiomarkError(f"{path} is not a readable xlsx workbook. Save it again as xlsx or CSV.") from None
    if unsaved := surveys[sheet.name][1]:
        raise BiomarkError(
            f"{path}, cell {unsaved} holds a formula whose result was never saved. "
            "Open the workbook in a spreadsheet program and save it, which calculates it."
        )
    if len(names) > 1:
        log.info("%s has %d sheets; reading '%s'", path.name, len(names), sheet.name)
    for cells in sheet.to_python(skip_empty_area=False, preserve_errors=True):
        yield [as_text(cell) for cell in cells]
