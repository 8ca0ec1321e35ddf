"""What a single cell means: a name to match, a missing value or a number."""

import re
import unicodedata
from collections.abc import Iterable

from biomark.errors import BiomarkError

MISSING = frozenset({"", "na", "n/a", "nan", "null", "#n/a"})

_COMMA_NUMBER = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().strip("\0")


def folded(text: str) -> str:
    """The form in which names are compared: letter case, spacing and a closing full stop do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def to_number(text: str, decimal: str = ".") -> float:
    """The cell's value, or NaN if it is missing. Raises ValueError for anything else."""
    if is_missing(text):
        return float("nan")
    if "_" in text or (decimal == "," and "." in text):
        raise ValueError(text)
    return float(text.replace(decimal, ".").replace("\N{MINUS SIGN}", "-"))


def is_numeric(cells: Iterable[str]) -> bool:
    """Whether most of the filled cells are meant as numbers, however they are written."""
    filled = [cell for cell in cells if not is_missing(cell)]
    numbers = sum(bool(re.fullmatch(r"[<>≤≥=\s]*[-+−]?([\d.,]*\d\.?(e[-+]?\d+)?|inf)\s*%?", c, re.I)) for c in filled)
    return 2 * numbers >= len(filled)


def decimal_mark(cells: Iterable[str], origin: str) -> str:
    """The decimal mark that these cells use."""
    texts = [cell.strip() for cell in cells]
    commas = [text for text in texts if "," in text and _COMMA_NUMBER.fullmatch(text)]
    if len(commas) <= sum("." in text for text in texts):
        return "."
    if all(_THOUSANDS.fullmatch(text) for text in commas):
        raise BiomarkError(
            f"{origin}: the comma in '{commas[0]}' could mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    return ","


def not_a_number(origin: object, row: str, column: str, text: str) -> BiomarkError:
    return BiomarkError(
        f"{origin}, {row}, column '{column}': '{text[:40]}' is not a number. Put a plain number there, "
        "with no unit or thousands separator, or leave the cell empty. For a value under a detection limit, half the "
        "limit is usual."
    )
