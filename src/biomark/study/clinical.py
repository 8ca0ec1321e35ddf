"""Reading the clinical fields that a model takes as inputs."""

import numpy as np
import pandas as pd

from biomark.data.cells import folded
from biomark.errors import BiomarkError, count, listing
from biomark.methods.groups import crossed
from biomark.remarks import Remarks
from biomark.study.design import Design
from biomark.study.fields import as_numbers, describe, find_field, is_unknown, strict_numbers

MOST_CHOICES = 30
MOST_FIELDS = 100
SAME_ORDER = 0.98

Fields = dict[str, np.ndarray]
"""Numbers with NaN for gaps, or folded text that is empty there."""


def _text(cells: pd.Series) -> np.ndarray:
    return np.array(["" if is_unknown(cell) else folded(cell) for cell in cells], object)


def _is_known(values: np.ndarray) -> np.ndarray:
    return ~np.isnan(values) if values.dtype == float else values != ""


def _restates(values: np.ndarray, truth: np.ndarray) -> bool:
    """Whether a field's few values each go with one outcome, or its numbers keep the outcome's order."""
    field, outcome = pd.factorize(values)[0], pd.factorize(truth)[0]
    if field.max() < min(MOST_CHOICES, len(values) / 4) and crossed(field, outcome).max() == field.max():
        return True
    if values.dtype != float or truth.dtype != float or len(values) < 10 or not field.max():
        return False
    return abs(np.corrcoef(pd.Series(values).rank(), pd.Series(truth).rank())[0, 1]) >= SAME_ORDER


def _training_field(name: str, design: Design) -> np.ndarray:
    cells = design.samples[name]
    stated = cells.mask(cells.map(is_unknown) | (cells == "-"), "")
    numbers = as_numbers(stated)
    # Stages such as 1, 2, 3a and 3b are categories, while a word among many numbers is a slip.
    is_number = numbers is not None and (stated.nunique() > 12 or not np.isnan(numbers[stated != ""]).any())
    values = strict_numbers(cells, "clinical") if is_number else _text(cells)
    known = _is_known(values)
    distinct = len(set(values[known]))
    if distinct < 2 or (not is_number and distinct > min(MOST_CHOICES, len(values) / 2)):
        raise BiomarkError(
            f"clinical: '{name}' must hold numbers that vary, or from 2 to {MOST_CHOICES} categories that repeat, but "
            f"has {describe(cells, 5)}. Remove it."
        )
    if any(
        _restates(values[known], truth[known]) for truth in design.target.observed().values() if len(set(truth)) > 1
    ):
        raise BiomarkError(f"clinical: '{name}' restates the outcome, so it can't be used to predict it. Remove it.")
    return values


def training_fields(named: list[str], design: Design) -> Fields:
    if len(named) > MOST_FIELDS:
        raise BiomarkError(f"clinical: the limit is {MOST_FIELDS} fields, and this has {len(named):,}. List fewer.")
    names = dict.fromkeys(find_field(design.samples, name, "clinical") for name in named)
    fields = {name: _training_field(name, design) for name in names}
    if gaps := [f"{name} ({absent})" for name, values in fields.items() if (absent := (~_is_known(values)).sum())]:
        design.remarks.note(f"Clinical values are missing in: {listing(gaps)}. Each fold fills them with its means.")
    return fields


def choices_of(fields: Fields) -> dict[str, list[str]]:
    """Each field's categories; none for numbers."""
    return {name: [] if values.dtype == float else sorted(set(values) - {""}) for name, values in fields.items()}


def new_fields(choices: dict[str, list[str]], samples: pd.DataFrame, remarks: Remarks) -> Fields:
    """The fields of new samples, in the form that training had."""
    if absent := [name for name in choices if folded(name) not in map(folded, samples.columns)]:
        raise BiomarkError(
            f"The model takes clinical fields that these samples lack: {listing(absent)}. Give a sample table that has "
            "them (--samples, or data.samples), or use --compact, which takes genes alone."
        )
    fields = {}
    for name, known in choices.items():
        cells = samples[find_field(samples, name, "clinical")]
        fields[name] = values = _text(cells) if known else strict_numbers(cells, "clinical")
        if known and (unseen := sorted(set(cells[~np.isin(values, ["", *known])]))):
            raise BiomarkError(
                f"clinical: '{name}' has {listing(unseen)}, but the model knows only {listing(known, MOST_CHOICES)}. "
                "Use those spellings, or empty the cells."
            )
        if (lacking := ~_is_known(values)).any():
            ids = samples.index[lacking]
            remarks.warn(f"'{name}' was filled with its training mean for {count(len(ids), 'sample')}: {listing(ids)}.")
    return fields
