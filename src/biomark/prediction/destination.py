"""Where predictions may be written."""

from contextlib import suppress
from pathlib import Path

from biomark.data.tables import read_table
from biomark.errors import BiomarkError


def check_destination(path: Path) -> None:
    """Only an earlier table of predictions is ever replaced."""
    if path.suffix.lower() in (".xlsx", ".xls", ".json", ".gz"):
        raise BiomarkError(f"Predictions are written as .tsv, .csv or .parquet, not as {path.suffix}. Rename --out.")
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    with suppress(BiomarkError):
        columns = list(read_table(path)) if path.stat().st_size < 2**26 else []
        if columns[:3] == ["sample", "prediction", "score"] and all(
            c.startswith(("score_", "prediction_", "probability")) for c in columns[3:]
        ):
            return
    raise BiomarkError(f"{path} exists, and holds something other than predictions. Choose another --out.")
