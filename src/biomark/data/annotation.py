"""Gene symbols and cytobands, from GEO's platform tables or a user's own."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from biomark.data.cells import folded, is_missing
from biomark.data.ids import unversioned

JOIN = " /// "
SYMBOL_COLUMNS = ("symbol", "genesymbol", "genesymbols", "genesym", "hgncsymbol", "ilmngene", "gene")
NAME_COLUMNS = ("genename", "externalgenename", "featurename")
"""These hold symbols in some tools' files, and whole titles in others'."""
CYTOBAND_COLUMNS = ("cytoband", "chromosomelocation", "chromosomallocation", "maplocation")
PROBE_COLUMNS = ("probe", "id", "probeid", "probesetid", "probeset", "idref")


def find_column(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    present = {re.sub("[^a-z]", "", folded(column)): column for column in reversed(table.columns)}
    return next((present[name] for name in names if name in present), None)


def genes_of(symbol: str) -> list[str]:
    return symbol.split(JOIN) if symbol else []


def gene_names(table: pd.DataFrame) -> list[str]:
    """Each row's symbol, or failing that its probe."""
    return [symbol or probe for symbol, probe in zip(table["symbol"].tolist(), table["probe"].tolist(), strict=True)]


def _joined(cell: str, field: int | None = None) -> str:
    parts = cell.split("///")
    if field is not None:
        parts = [(part.split("//") + [""] * field)[field] for part in parts]
    names = (part.strip() for part in parts)
    return JOIN.join(dict.fromkeys(name for name in names if name != "---" and not is_missing(name)))


def _are_symbols(cells: pd.Series) -> bool:
    return not any(" " in cell for cell in cells.iloc[:: 1 + len(cells) // 20].tolist())


def annotation_from(table: pd.DataFrame) -> pd.DataFrame | None:
    """`symbol` and `cytoband` from a text table indexed by probe, or None if it has neither."""
    assignment = find_column(table, ["geneassignment"])
    found = {}
    for name, columns, field in (("symbol", SYMBOL_COLUMNS, 1), ("cytoband", CYTOBAND_COLUMNS, 3)):
        if column := find_column(table, columns):
            found[name] = [_joined(cell) for cell in table[column].tolist()]
        elif assignment:
            found[name] = [_joined(cell, field) for cell in table[assignment].tolist()]
    if "symbol" not in found and (column := find_column(table, NAME_COLUMNS)) and _are_symbols(table[column]):
        found["symbol"] = [_joined(cell) for cell in table[column].tolist()]
    if not found:
        return None
    annotation = pd.DataFrame(found, index=table.index).reindex(columns=["symbol", "cytoband"], fill_value="")
    if annotation.index.is_unique:
        return annotation
    return annotation.groupby(level=0, sort=False).agg(lambda cells: _joined("///".join(cells)))


def annotate(probes: pd.Index, annotation: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each probe. Ids that differ from the platform's only in letter case or version still match."""
    if annotation is None or annotation.empty:
        return pd.DataFrame({"symbol": "", "cytoband": ""}, index=probes, dtype=object)
    rows = annotation.index.get_indexer(probes)
    if (rows < 0).any():
        lower = {unversioned(probe).lower(): at for at, probe in enumerate(annotation.index.tolist())}
        rows[rows < 0] = [lower.get(unversioned(probe).lower(), -1) for probe in probes[rows < 0].tolist()]
    cells = np.where(rows[:, None] < 0, "", annotation.to_numpy(object)[rows])
    return pd.DataFrame(cells, index=probes, columns=annotation.columns)


def chromosome(cytoband: str) -> str:
    match = re.match(r"(?:chr)?(\d+|X|Y|MT)(?:[pq ]|cen|$)", cytoband)
    return match.group(1) if match else ""
