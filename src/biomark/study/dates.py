"""Reading a column of dates, and merging days into periods."""

import re
from datetime import datetime

import numpy as np
import pandas as pd

from biomark.data.cells import is_missing

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = (
    r"(?i)(?<![\d.])((?:19|20)\d\d[-/._]\d\d?[-/._]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)?\d\d"
    r"|(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
    rf"|\d\d?(?:st|nd|rd|th)?[-/. ]*{MONTH}[-/, ]*(?:19|20)?\d\d(?!:)|(?:19|20)\d\d[-/ ]{MONTH}[-/ ]\d\d?"
    rf"|{MONTH}[-/ ]+\d\d?(?:st|nd|rd|th)?[-/, ]+(?:[\d:]{{5,8}} (?:[a-z]{{3,4}} )?)?(?:19|20)?\d\d"
    rf"|{MONTH}[- ](?:19|20)\d\d|(?:19|20)\d\d-(?:0[1-9]|1[0-2])(?![-.]))(?!\d)"
)
"""The day within a longer text, such as a time stamp or a file name."""
SERIAL = r"[34]\d{4}(?:[.,]\d+)?"
"""Excel counts days from the end of 1899. These are the years 1982 to 2036."""
EXCEL_DAY_ZERO = datetime(1899, 12, 30).toordinal()


def _day(text: str, day_first: bool) -> float:
    day_first = day_first and not re.match(r"\d{4}", text)
    stamp = pd.to_datetime(text.replace("_", "-"), dayfirst=day_first, format="mixed", errors="coerce")
    return np.nan if pd.isna(stamp) else stamp.toordinal()


def _written_days(texts: list[str]) -> np.ndarray:
    """03/04/2009 may have the day or the month first. The reading that puts all the dates closer together wins."""
    distinct, at = np.unique(texts, return_inverse=True)
    fronts = [found.groups() for text in distinct if (found := re.match(r"(\d\d?)[-/.](\d\d?)[-/.]", text))]
    possible = [first for first in (False, True) if all(int(front[first]) <= 12 for front in fronts)]
    orders = possible if fronts and possible else [False]
    readings = [np.array([_day(text, first) for text in distinct.tolist()]) for first in orders]
    return min(readings, key=lambda days: np.fmax.reduce(days) - np.fmin.reduce(days))[at]


def as_days(values: pd.Series, serials: bool) -> np.ndarray | None:
    """Day numbers with NaN for the rest, if most cells hold a date. With `serials`, Excel's numbers count."""
    cells = values.tolist()
    filled = [cell for cell in cells if not is_missing(cell)]

    def found(cell: str) -> str:
        match = re.search(DATE, cell) or (re.fullmatch(SERIAL, cell) if serials else None)
        return match[0] if match else ""

    if not any(map(found, filled[:5])):
        return None
    texts = [found(cell) for cell in cells]
    counted = np.array([bool(re.fullmatch(SERIAL, text)) for text in texts])
    days = _written_days([text if not serial else "" for text, serial in zip(texts, counted, strict=True)])
    days[counted] = [EXCEL_DAY_ZERO + int(text[:5]) for text in np.array(texts)[counted]]
    return days if np.isfinite(days).sum() >= 0.8 * len(filled) else None


def periods(days: np.ndarray, fewest: int) -> np.ndarray:
    """The first day of each sample's period. The longest pauses divide them, while each keeps `fewest` samples."""
    starts, waiting = [], [np.sort(days[np.isfinite(days)])]
    while waiting:
        run = waiting.pop()
        cuts = np.arange(fewest, len(run) - fewest + 1)
        pauses = run[cuts] - run[cuts - 1]
        if not pauses.any():
            starts.append(run[0])
            continue
        longest = cuts[pauses == pauses.max()]
        waiting += np.split(run, [longest[np.abs(longest - len(run) / 2).argmin()]])
    ordered = np.sort(starts)
    return np.where(np.isfinite(days), ordered[ordered.searchsorted(days, "right") - 1], np.nan)


def spelled(day: float) -> str:
    return datetime.fromordinal(int(day)).date().isoformat()
