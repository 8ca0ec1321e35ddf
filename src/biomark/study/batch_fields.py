"""The fields that could be a batch: dates, plates, chips and sites."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.config.schema import Column
from biomark.data.cells import words
from biomark.study.dates import DATE, as_days, periods, spelled
from biomark.study.fields import levels, searched_fields

BENCH = (
    r"\w*(?:batch|plates?|platte|chip|slide|sentrix|flow ?cell|scanner|sequencer)\w*|plaque|placa|piastra|charge|lote?|"
    r"array|barcode|lane|run|lauf|kit|reagent|instrument|machine|analy[sz]er|operator|technician|cartridge|tray|rack|"
    r"gel|pool|plex|shipment|hyb\w*|scan\w*|process\w*|extraction|prep"
)
PLACE = r"sites?|cent(?:er|re|ro)s?|zentrum|standort|hospital|clinic|klinik|institut\w*|lab|labor\w*|facility"
TIME = r"\w*(?:date|datum)|fecha|data|day|dt|time ?stamp|when|on"
OF_THE_PATIENT = re.compile(
    r"\b(birth\w*|dob|born|death|died|dod|diagnos\w*|dx|onset|relapse|recurrence|remission|cr|progression|follow\w*|"
    r"last|platelets?|tumou?r|biopsy|anatom\w*|body|primary|metasta\w*|tissue|lesion|disease|infection|injection|"
    r"stay|result|score|count|level|value|ratio|ligand|protein|binding)\b"
)
POSITION = r"position|well|row|col|column|slot"
ANATOMY = re.compile(
    r"\b(tumou?r|normal|adjacent|primary|metasta\w*|blood|marrow|bone|brain|cortex|breast|colon|rectum|ileum|liver|lung|"
    r"kidney|skin|muscle|node|ovary|left|right|proximal|distal|upper|lower)\b"
)
BARCODE = r"(?<![0-9A-Za-z])(\d{9,12})[_. -]?(?:[A-L]|R\d\dC\d\d)(?![0-9A-Za-z])"
"""An Illumina chip, and the sample's place on it."""
NUMBERED = (
    r"(?i)(?<![a-z])((?:batch|plate|chip|slide|run|lane|flowcell|site|cent(?:er|re))[ _#-]?(?:\d+|[a-z](?![a-z])))"
)
WELL = r"^(.+?)[_:. -][A-P](?:0?[1-9]|1\d|2[0-4])$"


@dataclass(frozen=True)
class BatchField:
    field: Column
    values: pd.Series
    """The name of each sample's batch."""
    merged: bool = False
    """Whether days were merged into periods."""
    partial: bool = False
    """Whether these are single days, for which periods stand in if no day has both classes."""

    @property
    def codes(self) -> np.ndarray:
        """Samples with no value form the last batch."""
        codes, names = levels(self.values)
        return np.where(codes < 0, len(names), codes)


def _named(name: str, kinds: str) -> bool:
    return bool(re.search(rf"\b(?:{kinds})\d*\b", words(name)))


def _spans(days: np.ndarray, groups: np.ndarray, index: pd.Index) -> pd.Series:
    names = np.full(len(days), "", object)
    for group in np.unique(groups[np.isfinite(days)]):
        rows = (groups == group) & np.isfinite(days)
        names[rows] = " to ".join(dict.fromkeys([spelled(days[rows].min()), spelled(days[rows].max())]))
    return pd.Series(names, index, dtype=object)


def _in_turn(days: np.ndarray, y: np.ndarray) -> bool:
    """Whether one class was finished before the next was begun."""
    known = np.isfinite(days)
    order = np.lexsort([y[known], days[known]])
    changes = np.diff(y[known][order]) != 0
    return changes.sum() == len(np.unique(y[known])) - 1 and np.diff(days[known][order])[changes].all()


def _dated(field: Column, values: pd.Series, days: np.ndarray, y: np.ndarray) -> Iterator[BatchField]:
    distinct = len(np.unique(days[np.isfinite(days)]))
    # A date keeps its own spelling where it can, so that `predict --batch` knows it again.
    each = values if len(levels(values)[1]) == distinct else _spans(days, days, values.index)
    fewest = max(4, round(np.sqrt(len(days)) / 1.5))
    if distinct <= len(days) / (1.5 * fewest):
        yield BatchField(field, each)
        return
    merged = y if _in_turn(days, y) else periods(days, fewest)
    yield BatchField(field, _spans(days, merged, values.index), merged=True)
    yield BatchField(field, each, partial=True)


def _is_anatomical(values: pd.Series) -> bool:
    return any(ANATOMY.search(words(name)) for name in levels(values)[1][:30])


def _parts(name: str, values: pd.Series, patterns: list[str]) -> Iterator[tuple[Column, pd.Series]]:
    for pattern in patterns:
        if any(re.search(pattern, cell) for cell in values.iloc[:20]):
            parts = values.str.extract(pattern, expand=False).fillna("")
            if (parts != "").mean() >= 0.8:
                yield Column(column=name, pattern=pattern), parts


def _of_column(name: str, values: pd.Series, y: np.ndarray) -> Iterator[BatchField]:
    field, bench = Column(column=name), _named(name, BENCH)
    if (days := as_days(values, serials=bench or _named(name, TIME))) is not None:
        whole = values.str.match(DATE).any() or not values.str.count(DATE).any()
        if whole:
            yield from _dated(field, values, days, y)
        else:
            yield from _dated(Column(column=name, pattern=DATE), values.str.extract(DATE)[0].fillna(""), days, y)
    measured = values.iloc[:20].str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").any()
    placed = _named(name, PLACE) and not _is_anatomical(values)
    if (
        days is None
        and not measured
        and not _named(name, POSITION)
        and (bench or placed or _named(name, r"\w*date|datum|fecha"))
    ):
        yield BatchField(field, values)
    for part, parts in _parts(name, values, [BARCODE, NUMBERED, WELL] if bench else [BARCODE, NUMBERED]):
        yield BatchField(field if parts.equals(values) else part, parts)


def _restates(option: BatchField, y: np.ndarray, classes: list[str]) -> bool:
    """Whether a field is known for one class only, or spells out the class."""
    codes, names = levels(option.values)
    if len(np.unique(y[codes >= 0])) < len(classes):
        return True
    spelt = all(any(f" {words(label)} " in f" {words(name)} " for label in classes if len(label) > 1) for name in names)
    return len(names) == len(classes) and spelt


def batch_fields(samples: pd.DataFrame, y: np.ndarray, classes: list[str]) -> list[BatchField]:
    found = []
    for name, values in searched_fields(samples):
        if OF_THE_PATIENT.search(words(name)):
            continue
        for option in _of_column(name, values, y):
            if 2 <= option.codes.max() + 1 <= len(y) / 2 and not _restates(option, y, classes):
                found.append(option)
    return found
