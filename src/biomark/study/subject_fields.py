"""The fields, and parts of ids and titles, that could name the subject."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.config.schema import Column
from biomark.data.cells import is_missing, words
from biomark.methods.groups import is_like_subjects
from biomark.study.fields import searched_fields, subject_codes

TRAIT = re.compile(
    r"\b(age|sex|gender|bmi|weight|height|race|ethnicity|tissue|region|organ|(sub|geno|pheno|karyo|histo)?type|"
    r"(sub)?class|subgroup|cluster|stage|grade|score|histology|mutation|diagnosis|disease|treatment|agent|drug|dose|"
    r"condition|infection|time|timepoint|visit|day|week|hours?|months?|years?|last|death|relapse|survival)\b"
)
IDENTIFIES = re.compile(r"\b(id|identifier|donor|patient|subject|birth)\b")
_MARKS = r"\s_,;:./|#()-"
_TOKEN, _GAP = rf"[^{_MARKS}]+", rf"[{_MARKS}]+"
PARTS = (
    rf"^(.+?){_GAP}{_TOKEN}$",
    rf"^{_TOKEN}{_GAP}(.+)$",
    *(rf"^(?:{_TOKEN}{_GAP}){{{before}}}({_TOKEN})" for before in range(6)),
    *(rf"^((?:{_TOKEN}{_GAP}){{{before}}}{_TOKEN})" for before in range(1, 4)),
    *(rf"({_TOKEN})(?:{_GAP}{_TOKEN}){{{after}}}$" for after in range(3)),
    *(rf"^((?:\D*\d+(?!\d)){{{numbers}}})" for numbers in (1, 2)),
    *(rf"^(?:\D*\d+(?!\d)){{{before}}}\D*(\d+)" for before in range(3)),
    r"^(.*\D)\d+$",
    r"^(.+)[A-Za-z]$",
)
"""All but the last or first token, each token, the first few, up to a number, each number, and all but a suffix."""


@dataclass(frozen=True)
class SubjectField:
    field: Column
    codes: np.ndarray
    numeric: bool
    """Whether it is a column of whole numbers, which might as well be measurements."""


def is_trait(name: str) -> bool:
    """Whether a column is named for something that strangers have in common."""
    return bool(TRAIT.search(words(name))) and not IDENTIFIES.search(words(name))


def _readings(name: str, cells: list[str], numeric: bool) -> Iterator[tuple[Column, list[str]]]:
    yield Column(column=name), cells
    if numeric or len(set(cells)) < len(cells) / 4:
        return
    for pattern in PARTS:
        search = re.compile(pattern).search
        parts = [found[1] if (found := search(cell)) else "" for cell in cells]
        if sum(map(bool, parts)) >= len(cells) / 2:
            yield Column(column=name, pattern=pattern), parts


def _is_shared_word(codes: np.ndarray) -> bool:
    """Whether a few large groups stand among single samples, as when some ids hold a diagnosis or a mutation."""
    sizes = np.bincount(codes)
    return bool(sizes.max() > 6 * np.median(sizes))


def subject_fields(samples: pd.DataFrame, y: np.ndarray) -> list[SubjectField]:
    """Each distinct way in which a field divides the samples into many small groups."""
    found: dict[bytes, SubjectField] = {}
    for name, values in searched_fields(samples):
        filled = [cell for cell in values.tolist() if not is_missing(cell)]
        head = filled[:: 1 + len(filled) // 20]
        numbers = [cell for cell in head if re.fullmatch(r"[-+<>]?[\d.,]+(e[-+]?\d+)?", cell, re.IGNORECASE)]
        numeric = 2 * len(numbers) > len(head)
        whole = all(re.fullmatch(r"\d+(\.0)?", cell) for cell in numbers)
        # Ids such as 12.1 and 12.2 are no measurements.
        measured = numeric and name != "sample"
        if is_trait(name) or (measured and not whole):
            continue
        for field, parts in _readings(name, [cell[:200] for cell in values.tolist()], measured):
            codes = subject_codes(parts)
            numbered = any(letter.isdigit() for letter in parts[0])
            if field.pattern and _is_shared_word(codes):
                continue
            if is_like_subjects(codes, y, leeway=2 if numbered else 1):
                found.setdefault(codes.tobytes(), SubjectField(field, codes, numeric))
    return sorted(found.values(), key=lambda option: option.field.pattern is not None)
