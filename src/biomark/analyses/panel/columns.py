"""Telling a panel's measurements from the columns that keep its books or describe its subjects."""

import re

import numpy as np
import pandas as pd

from biomark.config.schema import Config
from biomark.data.cells import folded, is_numeric, words
from biomark.data.names import ROW_NUMBER, SAMPLE_FACT
from biomark.data.subjects import ROW, id_columns
from biomark.errors import count, listing
from biomark.remarks import Remarks
from biomark.study.design import Design
from biomark.study.fields import as_numbers, levels

# Words that may stand anywhere in a short heading. Only an age may be a fraction.
AGE = re.compile(r"\b(ages?|alter|edad|âge|età|idade|leeftijd|yrs|years? old)\b|^years$")
DESCRIBES = re.compile(
    r"\b(dob|birth(?! ?weight)\w*|born|yob|sex[eo]?(?! hormone)|gender|geschlecht|(fe)?male|race|ethnic\w*|plates?"
    r"|platte|plaque (no|id)|placa|batch|lot|rack|chip id|slide|dates?|datum|fecha|visit|serial|operator|technician"
    r"|freezer|(run|injection|sample|draw) (order|position|day))\b"
    r"|^(years?|months?|days?|site|cent(er|re)|clinic|hospital|lab|box|well|order|seq|sequence|s[lr]? no|lfd nr)$"
)
MEASURED = ("bmi", "dose", "y", "no", "n")
"""Names that describe a sample beside a matrix, but may well be what a panel measures."""
MOST_WORDS = 5
MOST_CODES = 30


def _is_named(name: str, whole: bool) -> bool:
    said = words(name)
    if said in MEASURED or len(said.split()) > MOST_WORDS:
        return False
    if not whole:  # in capitals, AGE is a glycation product
        return bool(AGE.search(said)) and not re.search(r"\bAGEs?\b", name)
    return bool(AGE.search(said) or DESCRIBES.search(said) or SAMPLE_FACT.fullmatch(said) or ROW_NUMBER.fullmatch(said))


def _keeps_books(numbers: np.ndarray) -> bool:
    """Whether values in file order are a counter, a date or a code, under whatever heading."""
    if len(numbers) < 6 or (numbers != numbers.round()).any():
        return False
    distinct, steps = np.unique(numbers), np.diff(numbers)
    if len(distinct) == 2:
        return True
    is_date = distinct[0] >= 19_000_101 and distinct[-1] <= 21_001_231 and (distinct % 100 <= 31).all()
    is_day = distinct[0] >= 36_526 and distinct[-1] <= 55_000 and np.ptp(distinct) < 1500  # as a spreadsheet counts
    # Measurements that fall on consecutive numbers also repeat, and they don't rise down the file.
    counts = len(distinct) == len(numbers) and np.mean(np.diff(distinct) == 1) > 0.6
    rises = len(numbers) >= 12 and len(distinct) > 0.9 * len(numbers) and np.mean(steps > 0) > 0.9
    in_runs = len(distinct) <= MOST_CODES and np.mean(steps != 0) < 0.4 * np.mean(numbers[:, None] != numbers[:200])
    return bool(is_date or is_day or counts or rises or in_runs)


def _describes(name: str, cells: pd.Series) -> bool:
    if any(re.search(r"\d[.,]\d{0,1}[1-9]\d*$", cell) for cell in cells.iloc[:20].tolist()):
        return _is_named(name, whole=False)
    numbers = as_numbers(cells)
    known = np.array([]) if numbers is None else numbers[~np.isnan(numbers)]
    return _is_named(name, bool((known == known.round()).all())) or _keeps_books(known)


def _in_file_order(design: Design) -> pd.DataFrame:
    return design.samples.iloc[np.argsort(design.samples[ROW].astype(int))].drop(columns=ROW)


def _has_role(design: Design) -> set[str]:
    return {folded(field.column) for field in design.fields.values() if field}


def describing_columns(design: Design) -> list[str]:
    """The bookkeeping and demographic columns that can be audited."""
    table, roles = _in_file_order(design), _has_role(design)
    names = [name for name, cells in table.items() if folded(name) not in roles and _describes(name, cells)]
    return [name for name in names if as_numbers(table[name]) is not None or 2 <= len(levels(table[name])[1]) <= 12]


def sort_columns(config: Config, design: Design, remarks: Remarks) -> list[str]:
    """The columns of measurements that have no other role. The rest are named."""
    table = _in_file_order(design)
    roles = _has_role(design) | {folded(name) for name in (*config.data.where, *(config.covariates or ()))}
    ids, kinds = set(id_columns(table)), dict[str, list[str]](id=[], text=[], describing=[], analyte=[])
    for name, cells in table.items():
        if folded(name) in roles:
            continue
        if name in ids:
            kinds["id"].append(name)
        elif not is_numeric(cells.iloc[:: 1 + len(table) // 100]):
            kinds["text"].append(name)
        else:
            kinds["describing" if _describes(name, cells) else "analyte"].append(name)
    for kind in ("id", "text"):
        if kinds[kind]:
            remarks.note(f"Left out {count(len(kinds[kind]), f'{kind} column')}: {listing(kinds[kind])}.")
    if names := kinds["describing"]:
        remarks.note(
            f"Taken to describe the subjects or their handling, and not as analytes: {listing(names)}. To use one, "
            "list the analytes under 'variables'."
        )
    return kinds["analyte"]
