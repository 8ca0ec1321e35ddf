"""Joining a sample table to a cohort, by id and never by position."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from biomark.data.cells import folded
from biomark.data.cohort import Cohort
from biomark.data.ids import respelled
from biomark.errors import BiomarkError, count, listing


def check_ids(ids: list[str], origin: object) -> None:
    if repeated := [name or "(empty)" for name, times in Counter(ids).items() if times > 1]:
        raise BiomarkError(f"{origin} repeats the sample id {listing(repeated)}. Give each sample its own id.")


def possible_ids(table: pd.DataFrame) -> set[str]:
    """The cells of every column that is varied enough to hold the sample ids."""
    distinct = table.nunique()
    return set(table.loc[:, 2 * distinct > distinct.max()].to_numpy().ravel())


def attach_samples(cohort: Cohort, table: pd.DataFrame, path: Path) -> Cohort:
    """Keep the samples that both name. The table's id column is the one that matches the most."""
    ids = respelled(cohort.samples.index.tolist(), possible_ids(table), cohort.remarks)
    cohort = replace(cohort, samples=cohort.samples.set_axis(ids))
    # Letter case counts only where the matrix itself relies on it.
    key = folded if len({folded(name) for name in ids}) == len(ids) else str
    wanted = {key(name) for name in ids}
    matches = {column: len(wanted & {key(cell) for cell in table[column]}) for column in table.columns}
    tied = [column for column in matches if matches[column] == max(matches.values())]
    tied = [column for column in tied if re.search(r"sample|array|gsm|id$", folded(column))] or tied
    id_column = tied[0]
    if not matches[id_column]:
        raise BiomarkError(
            f"No column of {path} holds the matrix's sample ids. The matrix has {listing(ids, 4)}; the table's "
            f"first column, '{table.columns[0]}', has {listing(filter(None, table.iloc[:, 0]), 4) or 'nothing'}. "
            "Use the same ids in both."
        )
    if rival := next((column for column in tied if not table[column].map(key).equals(table[id_column].map(key))), None):
        raise BiomarkError(
            f"{path}: both '{id_column}' and '{rival}' hold the matrix's sample ids, in different orders. Remove one."
        )
    table = table[table[id_column] != ""]
    keys = [key(name) for name in table[id_column]]
    spelled = dict(zip(keys, table[id_column], strict=True))
    check_ids([spelled[name] for name in keys], path)
    if undescribed := [name for name in ids if key(name) not in spelled]:
        cohort.remarks.warn(
            f"Left out {count(len(undescribed), 'sample')} with no row in the sample table: {listing(undescribed)}.",
            "excluded",
        )
    if unmeasured := [name for name_key, name in spelled.items() if name_key not in wanted]:
        cohort.remarks.warn(
            f"The sample table has {count(len(unmeasured), 'sample')} that the matrix lacks: {listing(unmeasured)}."
        )
    kept = [at for at, name in enumerate(ids) if key(name) in spelled]
    own = cohort.samples.iloc[kept]
    added = table.set_axis(keys).loc[[key(name) for name in own.index]].drop(columns=id_column).set_axis(own.index)
    samples = pd.concat([own.drop(columns=added.columns, errors="ignore"), added], axis=1)
    return replace(cohort, values=cohort.values[kept] if undescribed else cohort.values, samples=samples)
