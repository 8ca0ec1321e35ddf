"""What cells mean: names to match, missing values, or numbers in the notation of their neighbours."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from biomark.errors import BiomarkError

MISSING = frozenset({"", "na", "n/a", "nan", "null", "#n/a"})

_OTHER_MARK = {".": ",", ",": "."}
_ASCII_SIGNS = str.maketrans("−－．，", "--.,")
_SPACERS = " '’`\u00a0\u2009\u202f"


def _grouped(marks: str) -> str:
    """The pattern of a whole number whose thousands are marked."""
    return rf"[1-9]\d{{0,2}}(?:[{marks}]\d\d)*(?:[{marks}]\d{{3}})+"


def _written(decimal: str) -> str:
    """The pattern of a number that has this decimal mark."""
    whole = _grouped(_OTHER_MARK[decimal] + _SPACERS)
    return rf"[-+−]?(?:(?:\d+|{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+−]?\d+)?"


_NUMBER = {decimal: re.compile(_written(decimal)) for decimal in ".,"}
_AMOUNT = re.compile(
    rf"[<>≤≥=~(\s]*(?:{_written('.')}|{_written(',')}|[-+−]?inf)"
    r"(?:\s*[x×*]\s*10\S+)?(?:\s*[%*)]+|\s*[^\W\d]+/\w+|\s+[^\W\d]{1,4})?",
    re.IGNORECASE,
)
_NO_READING = re.compile(
    r"[<>≤≥].*|n\.?[dq]\.?|[bu]?l?lo[dq]|b[dl][lq]|bql|oor.*|undet.*|not detect.*|below .*|no c[tq]|[-–—.?]+|#.*[!?]",
    re.IGNORECASE,
)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().strip("\0")


def folded(text: str) -> str:
    """The form in which names are compared: letter case, spacing and a closing full stop do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def is_amount(text: str) -> bool:
    """Whether a cell is meant as a number, readable or not: `1 408,76`, `<0.5`, `12 mg/L`."""
    return bool(_AMOUNT.fullmatch(text.strip().translate(_ASCII_SIGNS)))


def is_word(text: str) -> bool:
    """Whether a cell is text that no instrument would put in place of a number, as it does `ND` or `<LOD`."""
    return not (is_amount(text) or is_missing(text) or _NO_READING.fullmatch(text.strip()))


def is_numeric(cells: Iterable[str]) -> bool:
    """Whether the filled cells are mostly meant as numbers, however they are written."""
    filled = [cell for cell in cells if not is_missing(cell)]
    others = [cell for cell in filled if not is_amount(cell)]
    amounts = len(filled) - len(others)
    return not filled or amounts >= max(1, sum(map(is_word, others)))


def to_number(text: str, decimal: str = ".") -> float:
    """The cell's value, or NaN if it is missing or a dash. Raises ValueError for anything else."""
    if decimal == "." and "_" not in text:
        try:
            return float(text)
        except ValueError:
            pass
    text = text.strip().translate(_ASCII_SIGNS)
    if is_missing(text) or not text.strip("-–—"):
        return float("nan")
    if _NUMBER[decimal].fullmatch(text):
        digits = re.sub(f"[{_OTHER_MARK[decimal]}{_SPACERS}]", "", text)
        return float(digits.replace(decimal, "."))
    if text.lstrip("+-").isalpha():
        return float(text)  # an infinity
    raise ValueError(text)


@dataclass
class _Notation:
    """Cells, sorted by the decimal marks under which they are numbers."""

    only: dict[str, list[str]]
    either: list[str]
    """Like `1.065`, whose mark could part decimals or thousands."""
    whole: list[float]

    @classmethod
    def of(cls, cells: Iterable[str]) -> "_Notation":
        found = cls({".": [], ",": []}, [], [])
        for cell in map(str.strip, cells):
            marks = [mark for mark in ".," if _NUMBER[mark].fullmatch(cell)]
            if len(marks) == 1:
                found.only[marks[0]].append(cell)
            elif marks and ("." in cell or "," in cell):
                found.either.append(cell)
            elif marks:
                found.whole.append(abs(to_number(cell)))
        return found

    def shown(self) -> str | None:
        commonest = max(".,", key=lambda mark: len(self.only[mark]))
        return commonest if self.only[commonest] else None

    def looks_grouped(self) -> bool:
        """Whether `either` carries on where whole numbers stop, as 1.065 does after 548 and 822."""
        whole = [number for number in self.whole if number not in (0, 999)]
        if len(whole) < len(self.either) / 50 or not 100 <= max(whole, default=0) < 1000:
            return False
        return min(abs(float(cell.replace(",", ".").replace("−", "-"))) for cell in self.either) < max(whole) / 10


def shown_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if any of these cells can be read in one way only."""
    return _Notation.of(cells).shown()


def decimal_mark(cells: Iterable[str], origin: str, usual: str | None = None) -> str:
    """The decimal mark of these cells. `usual` is that of the table around them. Refuses to guess."""
    cells = list(cells)
    if "," not in "".join(cells) and shown_mark(cells[:5]):
        return "."
    found = _Notation.of(cells)
    own = found.shown()
    mark = own or usual or "."
    as_thousands = [cell for cell in found.either if mark not in cell]
    if own:
        # A lone 9.099 among 9,10 and 8,72 is likelier a slip than nine thousand.
        small = as_thousands and all(abs(to_number(cell, own)) < 100 for cell in found.only[own])
        doubtful = as_thousands if small and max(found.whole, default=0) < 100 else []
    elif as_thousands:
        doubtful = [] if usual else as_thousands
    else:
        doubtful = found.either if found.either and found.looks_grouped() else []
    if doubtful:
        raise BiomarkError(
            f"{origin}: the mark in '{doubtful[0]}' could part decimals or thousands. Save the numbers with no "
            "thousands separator, or with a number of decimals other than three."
        )
    return mark


def not_a_number(origin: object, row: str, column: str, text: str) -> BiomarkError:
    return BiomarkError(
        f"{origin}, {row}, column '{column}': '{text[:40]}' is not a number. Put a plain number there, with no unit "
        "and the same decimal mark as the others, or leave the cell empty. For a value under a detection limit, half "
        "the limit is usual."
    )
