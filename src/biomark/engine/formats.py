"""Writing an artifact in the format that its name asks for."""

import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMULA_START = ("=", "+", "-", "@")
MANY_ROWS = 5000


def plain(value: Any) -> Any:
    """`value` in JSON's types, with null for what is not finite."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if hasattr(value, "tolist"):
        if value.dtype.kind in "biuf" and (abs(value * 1.0) < math.inf).all():
            return value.tolist()
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _inert(cell: Any) -> Any:
    """Text that no spreadsheet will run as a formula."""
    if not isinstance(cell, str):
        return cell
    text = cell if cell.isprintable() else re.sub(r"[\x00-\x1f\x7f]", " ", cell)
    return f"'{text}" if text.lstrip().startswith(FORMULA_START) else text


def _write_parquet(path: Path, frames: Iterable["pd.DataFrame"]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    writer = None
    with path.open("wb") as file:
        try:
            for frame in frames:
                table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1).replace_schema_metadata()
                # Measured floats neither repeat nor compress, and trying costs most of the write.
                repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
                writer = writer or pq.ParquetWriter(
                    file,
                    table.schema,
                    use_dictionary=repeating,
                    write_statistics=False,
                    compression="none" if len(table) > 10_000 and len(repeating) < 3 else "snappy",
                )
                writer.write_table(table)
        finally:
            if writer:
                writer.close()


def _inert_column(column: "pd.Series") -> list[Any]:
    cells = column.tolist()
    if column.dtype.kind == "b":
        return list(map(str, cells))
    with suppress(TypeError):  # most columns are plain text throughout
        if "".join(cells).isprintable() and not re.search(r"\n *[-=+@]", "\n" + "\n".join(cells)):
            return cells
    return [str(cell) if isinstance(cell, bool) else _inert(cell) for cell in cells]


def delimited(table: "pd.DataFrame", separator: str) -> bytes:
    import pyarrow as pa
    import pyarrow.csv

    safe = table.rename(columns=_inert).reset_index(drop=True)
    for at in (at for at, dtype in enumerate(safe.dtypes) if dtype.kind not in "iuf"):
        safe.isetitem(at, _inert_column(safe.iloc[:, at]))
    if len(safe) > MANY_ROWS:
        with suppress(pa.ArrowException):  # Arrow is far quicker, but can't quote just one cell
            body = pa.BufferOutputStream()
            options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
            pyarrow.csv.write_csv(pa.Table.from_pandas(safe, preserve_index=False, nthreads=1), body, options)
            return delimited(table[:0], separator) + body.getvalue().to_pybytes()
    return safe.to_csv(sep=separator, index=False, lineterminator="\n").encode()


def write(path: Path, suffix: str, content: Any) -> None:
    if isinstance(content, str):
        path.write_bytes(content.encode())
    elif suffix == ".json":
        path.write_bytes(json.dumps(plain(content), indent=1).encode() + b"\n")
    elif suffix == ".npy":
        import numpy as np

        with path.open("wb") as file:
            np.save(file, content)
    elif suffix == ".parquet":
        _write_parquet(path, [content] if hasattr(content, "columns") else content)
    else:
        path.write_bytes(delimited(content, "," if suffix == ".csv" else "\t"))
