"""A user's own expression matrix, in either orientation."""

from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.annotation import annotation_from
from biomark.data.cells import folded, is_amount
from biomark.data.cohort import Cohort
from biomark.data.grid import Grid, read_grid
from biomark.data.ids import note_matches, respelled
from biomark.data.names import ANY_ID, PROBE_ID, SAMPLE_ID, is_named
from biomark.data.quantities import Column, choose_columns, is_companion, parse_name, samples_named
from biomark.data.rows import Row
from biomark.data.scale import scale_of_label, scale_of_method
from biomark.data.tables import text_table
from biomark.errors import BiomarkError, count, listing
from biomark.remarks import Remarks


def _share(names: list[str], known: set[str]) -> float:
    """How far the names and the known ids are the same list."""
    return len(known.intersection(map(folded, names))) / min(len(names), len(known)) if known and names else 0


def _looks_wide(grid: Grid) -> bool:
    """With no ids to go by: whether the rows are described like samples, and are fewer than the columns."""
    (corner, *columns), rows = grid.headers[0], len(grid.texts)
    if is_named(corner, PROBE_ID) or len(columns) <= rows:
        return False
    described = len(grid.texts.columns) > 0 and annotation_from(grid.texts) is None
    subjects = {column.sample for column in map(parse_name, columns[: 20 * rows]) if not is_companion(column)}
    return (described or is_named(corner, SAMPLE_ID)) and len(subjects) > rows


def _samples_are_rows(grid: Grid, samples: set[str], probes: set[str], path: Path) -> bool:
    (corner, *columns), rows = grid.headers[0], grid.texts.index.tolist()
    if not samples and not probes:
        return _looks_wide(grid)
    down = _share(rows[:: 1 + len(rows) // 5000], samples) + _share(columns, probes)
    across = _share(columns[:: 1 + len(columns) // 5000], samples) + _share(rows, probes)
    if across < down and samples:
        across = max(across, *(_share(samples_named(row[1:200], samples), samples) for row in grid.headers))
    if min(down, across) < 0.5:
        return down > across
    # Both sides hold known ids, as when samples and probes are both merely numbered.
    if is_named(corner, SAMPLE_ID) or is_named(corner, PROBE_ID):
        return is_named(corner, SAMPLE_ID)
    if down == across and len(rows) == len(columns):
        raise BiomarkError(
            f"{path} has the same ids along both sides, so either could be the samples. "
            "Name its first column 'probe' or 'sample'."
        )
    return len(rows) < len(columns) if down == across else down > across


def _spread(cells: Row) -> Row:
    """Carry the text of a merged cell across the gaps after it."""
    return list(pd.Series([cell or None for cell in cells], dtype=str).ffill().fillna(""))


def _name_columns(headers: list[Row], known: set[str]) -> tuple[list[Column], list[Row]]:
    """What each column holds, and the header rows that merely describe the samples."""

    def promise(row: Row) -> tuple[float, bool, int]:
        return _share(row[1:], known), any(parse_name(cell).sample for cell in row[1:10]), len(set(row[1:]))

    ids = max(headers, key=promise)
    others = [row for row in headers if row[1:] != ids[1:]]
    names = ids[1:]
    if others and len(set(_spread(names))) < len(names):
        names = _spread(names)
        quantities = max(others, key=lambda row: len(set(zip(names, row[1:], strict=True))))
        others.remove(quantities)
        pairs = zip(names, quantities[1:], strict=True)
        return [Column(f"{name} {quantity}".strip(), name, quantity) for name, quantity in pairs], others
    return [parse_name(name) for name in names], others


def _check_alike(values: np.ndarray, ids: list[str], path: Path) -> None:
    """P values and flags show by their range, whatever they are named."""
    opening = values[:, :2000]
    within = ~((opening < 0) | (opening > 1)).any(axis=1) & (opening > 0).any(axis=1)
    if opening.shape[1] >= 20 and 0.2 <= within.mean() < 1 and (opening[~within] > 2).mean() > 0.5:
        raise BiomarkError(
            f"{path}: the columns {listing(np.array(ids)[within], 4)} lie between 0 and 1, unlike the rest, so they "
            "may be p values or flags. Remove them, or list the samples in a sample table."
        )


def _with_samples_across(grid: Grid, known: set[str], path: Path, remarks: Remarks) -> Cohort:
    columns, described = _name_columns(grid.headers, known)
    chosen = choose_columns(columns, known, path) or dict(enumerate(columns))
    ids = [column.sample or column.name for column in chosen.values()]
    quantities = {column.quantity for column in chosen.values()}
    inside = {column.name: column.sample for column in chosen.values() if column.sample != column.name}
    if inside and len(quantities) == 1:
        remarks.note(f"Took each sample's values from its column '{min(quantities)}'.")
    elif known:
        note_matches(inside, remarks)
    unused = [*grid.texts.columns, *(column.name for at, column in enumerate(columns) if at not in chosen)]
    if unused:
        remarks.note(f"Columns of the matrix that are not samples: {listing(unused)}.")
    corner = grid.headers[0][0]
    if all(map(is_amount, ids)) and not known and corner and not is_named(corner, ANY_ID):
        remarks.warn(f"The row '{corner}' was taken as the header. If it is a probe, put the sample ids above it.")

    facts = [(row[0] or "header", [row[at + 1] for at in chosen]) for row in described]
    if facts:
        remarks.note(f"Rows of text taken to describe the samples: {listing(name for name, _ in facts)}.")
    labels = [quantities, *(set(cells) for _, cells in facts)]
    scales = [scale_of_label(min(label)) for label in labels if len(label) == 1]
    values = grid.values if len(chosen) == len(columns) else grid.values[list(chosen)]
    if not known:
        _check_alike(values, ids, path)
    cohort = Cohort(values, grid.texts.index, text_table(facts, ids), annotation_from(grid.texts), remarks=remarks)
    cohort.scale = next(filter(None, scales), None)
    return cohort


def _with_samples_down(grid: Grid, remarks: Remarks) -> Cohort:
    (_, *probes), *others = grid.headers
    if others:
        names = listing(row[0] or row[1] for row in others)
        remarks.note(f"Left out {count(len(others), 'row')} with words in place of values: {names}.")
    if len(grid.texts.columns):
        remarks.note(f"Each row is a sample, described by the columns {listing(grid.texts.columns)}.")
    scales = [scale_of_label(row[1]) for row in others if len(set(row[1:])) == 1]
    values = np.ascontiguousarray(grid.values.T)
    return Cohort(values, pd.Index(probes), grid.texts, scale=next(filter(None, scales), None), remarks=remarks)


def read_matrix(path: Path, sample_ids: Collection[str] = (), probe_ids: Iterable[str] = ()) -> Cohort:
    """Read a matrix. Probes are its rows, unless the known sample or probe ids show otherwise."""
    samples, probes = {folded(name) for name in sample_ids if name}, {folded(name) for name in probe_ids}
    remarks = Remarks()
    grid = read_grid(path, samples, remarks)
    if not grid.values.size:
        advice = "A matrix has ids and a column for each sample."
        if annotation_from(grid.texts.head(20)) is not None:
            advice = "It names genes, so give it as data.annotation, and their matrix as data.source."
        raise BiomarkError(f"{path} has no column of numbers. {advice}")
    if len(grid.headers[0]) <= 2 * len(samples) + 1000:
        grid.headers[0][1:] = respelled(grid.headers[0][1:], sample_ids, remarks)
    if _samples_are_rows(grid, samples, probes, path):
        cohort = _with_samples_down(grid, remarks)
    else:
        cohort = _with_samples_across(grid, samples, path, remarks)
    cohort.scale = cohort.scale or scale_of_method([*grid.preamble, grid.headers[0][0]])
    return cohort
