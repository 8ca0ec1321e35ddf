"""Looking up a column of the sample table, and taking values from it."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from biomark.config.schema import Column
from biomark.data.cells import decimal_mark, folded, is_missing, to_number
from biomark.data.subjects import ROW
from biomark.errors import BiomarkError, listing, suggestion

NOT_STATED = re.compile(r"\W*(not (available|applicable|evaluated|reported|known)|unknown|unk|missing)\W*|'?--+|\?|")


def is_unknown(cell: str) -> bool:
    return is_missing(cell) or bool(NOT_STATED.fullmatch(folded(cell)))


def is_placeholder(cell: str) -> bool:
    """Where an id or a number belongs, `none` and a dash are unknown too. Elsewhere they can be categories."""
    return is_unknown(cell) or folded(cell) in ("-", "none")


def find_field(samples: pd.DataFrame, name: str, setting: str) -> str:
    """The column's own spelling."""
    matches = [name] if name in samples.columns else [c for c in samples.columns if folded(c) == folded(name)]
    if matches:
        return matches[0]
    known = f"The columns are: {listing(samples.columns, 40)}." if len(samples.columns) else "Set data.samples."
    raise BiomarkError(f"{setting}: the samples have no column '{name}'.{suggestion(name, samples.columns)} {known}")


def field_values(samples: pd.DataFrame, field: Column, setting: str) -> pd.Series:
    """A text for each sample; empty where the pattern does not match. The column `sample` is the id."""
    is_id = folded(field.column) == "sample" and "sample" not in map(folded, samples.columns)
    values = samples.index.to_series() if is_id else samples[find_field(samples, field.column, setting)]
    if field.pattern is None:
        return values
    pattern = re.compile(field.pattern)
    found = values.map(lambda text: (m[min(pattern.groups, 1)] or "") if (m := pattern.search(text)) else "")
    if not any(found):
        raise BiomarkError(
            f"{setting}: the pattern {field.pattern} matches no value of '{field.column}', such as "
            f"{listing(values, 3)}."
        )
    return found


def searched_fields(samples: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Every column by name, so that their order in the file decides nothing, and then the ids."""
    for name, values in sorted(samples.items(), key=lambda item: item[0]):
        if name != ROW:
            yield name, values
    if "sample" not in map(folded, samples.columns):
        yield "sample", samples.index.to_series()


def subject_codes(cells: list[str]) -> np.ndarray:
    """Codes in order of appearance. A sample whose subject is not known is one of its own."""
    keys = {cell: folded(cell) for cell in set(cells) if not is_placeholder(cell)}
    codes: dict[str | int, int] = {}
    return np.array([codes.setdefault(keys.get(cell, at), len(codes)) for at, cell in enumerate(cells)])


def levels(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Codes into the sorted distinct values, whatever their case; -1 for missing. Names take the usual spelling."""
    tally = values.value_counts()
    names: dict[str, str] = {}
    for text, _ in sorted(tally.items(), key=lambda item: (-item[1], item[0])):
        if not is_missing(text):
            names.setdefault(folded(text), text)
    code = {key: at for at, key in enumerate(sorted(names))}
    lookup = {text: code.get(folded(text), -1) for text in tally.index}
    return np.array([lookup[text] for text in values.tolist()], int), [names[key] for key in code]


def describe(values: pd.Series, most: int = 12) -> str:
    """Each value with its count, the commonest first."""
    codes, names = levels(values)
    tally = np.bincount(codes + 1, minlength=len(names) + 1)
    parts = [f"{names[at]} ({tally[at + 1]})" for at in np.argsort(-tally[1:], kind="stable")]
    if tally[0]:
        parts.append(f"missing ({tally[0]})")
    return listing(parts, most)


def _amounts(values: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Each cell's digits and its unit, or nothing."""
    pattern = r"^[<>=≤≥ ]*([-+]?[\d.,]+(?:[eE][-+]?\d+)?)\s*([A-Za-zµμ%][A-Za-zµμ%/]*)?\.?$"
    parts = values.str.replace("−", "-").str.extract(pattern).fillna("")
    return parts[0], parts[1]


def usual_unit(values: pd.Series) -> str:
    cells, units = _amounts(values)
    return units[cells != ""].mode().iloc[0] if (cells != "").any() else ""


def as_numbers(values: pd.Series) -> np.ndarray | None:
    """The column as numbers, if most of it is. `8 yrs` and `>89` count; other text, or a rarer unit, is NaN."""
    cells, units = _amounts(values)
    if not (cells != "").any():
        return None
    units = units.str.lower().str.replace(r"(?<=\w\w)s$", "", regex=True)
    cells = cells.where(units == units[cells != ""].mode()[0], "")
    try:
        decimal = decimal_mark(cells, str(values.name))
        numbers = np.array([to_number(cell, decimal) for cell in cells])
    except (ValueError, BiomarkError):
        return None
    known = np.isfinite(numbers)
    return np.where(known, numbers, np.nan) if known.sum() >= 0.8 * (~values.map(is_missing)).sum() else None


def strict_numbers(values: pd.Series, setting: str) -> np.ndarray:
    """The column as numbers in one unit, with NaN only where it says that a value is not known."""
    unknown = (values.map(is_unknown) | (values == "-")).to_numpy(bool)
    numbers = np.full(len(values), np.nan) if unknown.all() else as_numbers(values.mask(unknown, ""))
    if numbers is None:
        raise BiomarkError(f"{setting}: '{values.name}' must hold numbers in one unit, but has {describe(values, 6)}.")
    if (stray := np.isnan(numbers) & ~unknown).any():
        cells = listing((f"'{cell}' for {sample}" for sample, cell in values[stray].items()), 5)
        raise BiomarkError(
            f"{setting}: '{values.name}' holds numbers, but also {cells}. Write each as a number in the unit of the "
            "others, or empty the cell."
        )
    return numbers
