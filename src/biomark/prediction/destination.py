"""Where predictions may be written."""

import re
from contextlib import suppress
from pathlib import Path

from biomark.data.tables import read_table
from biomark.errors import BiomarkError

OF_CLASSES = r"prediction\tscore(\t(score_|prediction_|probability)[^\t]*)*"
OWN_HEADER = re.compile(rf"sample\t({OF_CLASSES}|prediction|score\tgroup(\tsurvival_at_[^\t]+)*)")


def check_destination(path: Path) -> None:
    """Only an earlier table of predictions is ever replaced."""
    if path.suffix.lower() in (".xlsx", ".xls", ".json", ".gz"):
        raise BiomarkError(f"Predictions are written as .tsv, .csv or .parquet, not as {path.suffix}. Rename --out.")
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    with suppress(BiomarkError):
        columns = list(read_table(path)) if path.stat().st_size < 2**26 else []
        if OWN_HEADER.fullmatch("\t".join(columns)):
            return
    raise BiomarkError(f"{path} exists, and holds something other than predictions. Choose another --out.")
