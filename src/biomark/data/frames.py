"""Tables that a Python caller holds in memory. They are saved, and then read as any file is."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from xxhash import xxh3_64

from biomark.errors import BiomarkError
from biomark.files import atomic, digest

FILE_KEYS = ("source", "samples", "annotation")


def _is_frame(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame | sys.modules["pandas"].Series)


def _is_anndata(value: object) -> bool:
    return all(hasattr(value, name) for name in ("obs", "var", "layers"))


def holds_tables(value: object) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return any(map(holds_tables, value.values() if isinstance(value, Mapping) else value))
    return _is_frame(value) or _is_anndata(value)


def _save(frame: Any, folder: Path, name: str) -> str:
    """In a folder named for its content, so that an unchanged table is an unchanged input."""
    import pandas as pd

    from biomark.data.names import ANY_ID, is_named
    from biomark.data.workbook import as_text

    if isinstance(frame, pd.Series):
        frame = frame.to_frame("sample" if frame.name is None else frame.name)
    if frame.index.nlevels > 1 or frame.columns.nlevels > 1 or not frame.columns.is_unique:
        raise BiomarkError(f"The table given as {name} needs one level of ids, and no sample or column name twice.")
    frame = frame.rename(columns=str)
    for column in [column for column, dtype in frame.dtypes.items() if dtype.kind not in "iuf"]:
        frame[column] = frame[column].astype(object).map(lambda cell: "" if pd.isna(cell) else as_text(cell))
    if any(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes):
        frame = frame.apply(lambda cells: cells.to_numpy())
    is_numbered = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    kinds = {dtype.kind for dtype in frame.dtypes}
    all_values = name == "source" and kinds and kinds <= set("iuf") and not is_named(frame.columns[0], ANY_ID)
    if not is_numbered or all_values or kinds <= {"f"}:
        heading = str(frame.index.name or "id")
        ids = pd.Series(frame.index.astype(str), frame.index, name="row id" if heading in frame else heading)
        frame = pd.concat([ids, frame], axis=1)
    with atomic(scratch := folder / f"{name}-{id(frame)}.tmp") as temporary:
        frame.to_parquet(temporary, index=False, compression=None, use_dictionary=False, write_statistics=False)
    path = folder / digest(scratch, xxh3_64) / f"{name}.parquet"
    path.parent.mkdir(exist_ok=True)
    return str(scratch.replace(path).resolve())


def _unpacked(data: dict[str, Any]) -> dict[str, Any]:
    """An AnnData as the matrix, and unless others are given, the sample table and the annotation."""
    import pandas as pd

    from biomark.data.annotated import from_anndata

    cohort = from_anndata(data["source"], str(data.get("scale") or "auto").lower())
    own = {"samples": cohort.samples.rename_axis("sample"), "scale": cohort.scale}
    if cohort.annotation is not None:
        own["annotation"] = cohort.annotation.rename_axis("probe")
    matrix = pd.DataFrame(cohort.values.T, cohort.probes.rename("probe"), cohort.samples.index)
    given = {key: value for key, value in data.items() if value is not None}
    return {key: value for key, value in own.items() if value is not None} | given | {"source": matrix}


def with_files(value: Any, folder: Path) -> Any:
    """Settings in which each table has become the path of a copy under `folder`."""
    if not holds_tables(value):
        return value
    if isinstance(value, list | tuple):
        return [with_files(item, folder) for item in value]
    if not isinstance(value, Mapping):
        raise BiomarkError("A DataFrame may stand as source, samples or annotation, and an AnnData as source.")
    settings = _unpacked(dict(value)) if _is_anndata(value.get("source")) else value
    return {
        key: _save(item, folder, key) if key in FILE_KEYS and _is_frame(item) else with_files(item, folder)
        for key, item in settings.items()
    }
