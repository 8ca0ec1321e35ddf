"""AnnData, as an `.h5ad` file or in memory. Neither needs the anndata package."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biomark.data.annotation import annotation_from
from biomark.data.cohort import Cohort
from biomark.data.counts import could_be_counts
from biomark.data.rows import frame_rows
from biomark.errors import BiomarkError
from biomark.files import check_size
from biomark.remarks import Remarks

HDF5 = b"\x89HDF"
COUNT_LAYERS = ("counts", "raw_counts", "count", "raw")


def _dense(matrix: Any) -> np.ndarray:
    matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix
    return np.array(matrix.toarray() if hasattr(matrix, "toarray") else matrix, float, order="C")


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(frame_rows(frame), frame.index.astype(str).tolist(), frame.columns.astype(str), dtype=object)


def _cohort(
    matrices: Mapping[str, Callable[[], Any]], obs: pd.DataFrame, var: pd.DataFrame, origin: Path, stated: str
) -> Cohort:
    """`matrices` reads X and each layer. X is often logged, with the counts in a layer.

    A `stated` scale other than counts is that of X.
    """
    check_size(origin, 8 * len(obs) * len(var))
    layer = next((name for wanted in COUNT_LAYERS for name in matrices if name.lower() == wanted), None)
    values = _dense(matrices[layer]()) if layer and stated in ("auto", "counts") else None
    remarks, scale = Remarks(), None
    if values is not None and values.shape[1] == len(var) and could_be_counts(values):
        remarks.note(f"Took the values from the layer '{layer}'.")
        scale = "counts"
    elif "X" in matrices:
        values = _dense(matrices["X"]())
    else:
        raise BiomarkError(f"{origin} has no X, and no layer named counts. Put the values in one of them.")
    genes = _as_text(var)
    return Cohort(values, genes.index, _as_text(obs), annotation_from(genes), scale=scale, remarks=remarks)


def from_anndata(given: Any, stated: str) -> Cohort:
    raw = {"raw": given.raw.X} if getattr(given, "raw", None) is not None else {}
    held = {
        name: matrix for name, matrix in {**raw, **given.layers, "X": given.X}.items() if name and matrix is not None
    }
    readers: dict[str, Any] = {name: lambda matrix=matrix: matrix for name, matrix in held.items()}
    return _cohort(readers, given.obs, given.var, Path("The AnnData"), stated)


def _column(node: Any) -> np.ndarray:
    if not hasattr(node, "keys"):
        return node.asstr()[()] if node.dtype.kind in "OS" else node[()]
    if "codes" in node:
        return np.append(_column(node["categories"]).astype(object), [None])[node["codes"][()]]  # type: ignore[arg-type]
    return np.where(node["mask"][()], None, _column(node["values"]))  # type: ignore[call-overload]


def _frame(group: Any) -> pd.DataFrame:
    columns = {name: _column(group[name]) for name in group.attrs["column-order"]}
    for name, levels in group.get("__categories", {}).items():  # as anndata wrote categories before 0.8
        columns[name] = pd.Categorical.from_codes(columns[name], _column(levels))
    return pd.DataFrame(columns, _column(group[group.attrs["_index"]]))


def _matrix(node: Any) -> Any:
    if not hasattr(node, "keys"):
        return node[()]
    from scipy import sparse

    kind = sparse.csr_array if node.attrs["encoding-type"] == "csr_matrix" else sparse.csc_array
    matrix = kind((node["data"][()], node["indices"][()], node["indptr"][()]), shape=tuple(node.attrs["shape"]))
    matrix.check_format()
    return matrix


def read_h5ad(path: Path, stated: str) -> Cohort:
    try:
        import h5py
    except ImportError:
        raise BiomarkError(f"Reading {path.name} needs the package h5py. Run: pip install h5py") from None
    try:
        with h5py.File(path, "r", locking=False) as file:
            nodes = {name: file[key] for name, key in (("X", "X"), ("raw", "raw/X")) if key in file}
            nodes |= file.get("layers", {})
            readers: dict[str, Any] = {name: lambda node=node: _matrix(node) for name, node in nodes.items()}
            return _cohort(readers, _frame(file["obs"]), _frame(file["var"]), path, stated)
    except (OSError, KeyError, ValueError, TypeError, IndexError):
        raise BiomarkError(
            f"{path} is no AnnData file, or is damaged. Write it again with anndata 0.7 or later."
        ) from None
