"""GEO's series matrix files."""

from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.cells import folded
from biomark.data.characteristics import Record, sample_table
from biomark.data.cohort import Cohort
from biomark.data.numbers import MatrixBody
from biomark.data.samples import check_ids
from biomark.data.scale import scale_of_method
from biomark.data.text import blocks, lines, open_text, read_line
from biomark.errors import BiomarkError, count, listing
from biomark.remarks import Remarks

BEGIN, END = "!series_matrix_table_begin", "!series_matrix_table_end"


def cut_short(path: Path, lacking: str) -> BiomarkError:
    return BiomarkError(f"{path} is cut short: it lacks {lacking}. Get a fresh copy.")


def _cells(line: str) -> list[str]:
    """GEO quotes text without reliably escaping it, so only tabs divide cells."""
    cells = (cell.strip() for cell in line.rstrip("\r\n").split("\t"))
    return [cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell for cell in cells]


def _records(fields: list[list[str]], ids: list[str], path: Path, remarks: Remarks) -> list[Record]:
    """The record of each column of the table, found by its accession."""
    listed = next((cells for key, *cells in fields if key == "!Sample_geo_accession"), ids)
    listed = [folded(name).upper() for name in listed if name]
    check_ids(listed, path)
    records: dict[str, Record] = {name: {} for name in listed}
    for key, *cells in fields:
        if any(cells[len(listed) :]) or len(cells) < len(listed):
            raise BiomarkError(
                f"{path}: the line {key} has {count(len(cells), 'cell')} for {count(len(listed), 'sample')}. "
                "Give it one for each sample, or get a fresh copy."
            )
        for record, cell in zip(records.values(), cells, strict=False):
            record.setdefault(key.removeprefix("!Sample_"), []).append(cell)
    wanted = [folded(name).upper() for name in ids]
    if unlisted := [name for name, key in zip(ids, wanted, strict=True) if key not in records]:
        raise BiomarkError(
            f"{path}: the table has columns that the line !Sample_geo_accession does not list: {listing(unlisted)}. "
            "Use the same accessions in both, or get a fresh copy."
        )
    if absent := sorted(set(listed) - set(wanted)):
        remarks.warn(
            f"Left out {count(len(absent), 'sample')} with no column of values: {listing(absent)}.", "excluded"
        )
    return [records[key] for key in wanted]


def read_series_matrix(path: Path) -> Cohort:
    """That of a sequencing series has no probes."""
    fields = []
    with open_text(path, geo=True) as stream:
        for number, line in enumerate(lines(stream, path), 1):
            if line.lstrip('"').startswith("!Sample_"):
                fields.append(_cells(line))
            elif line.lower().startswith(BEGIN):
                header = _cells(read_line(stream, path).rstrip())
                body = MatrixBody(path, header, [0], number + 1)
                break
        else:
            raise cut_short(path, f"the line {BEGIN}")
        bare = header[0].startswith(END)
        for block in [END] if bare else blocks(stream, path, body.block_size):
            table, end, _ = block.partition(END)
            if table:
                body.add_text(table, "\t")
            if end:
                break
        else:
            raise cut_short(path, f"the line {END}")
        for _ in blocks(stream, path):  # reaching the end checks the gzip trailer
            pass

    ids, remarks = header[1:], Remarks()
    if not body.texts[0]:
        ids = next((list(filter(None, cells)) for key, *cells in fields if key == "!Sample_geo_accession"), ids)
    check_ids(ids, path)
    records = _records(fields, ids, path, remarks)
    samples = sample_table(dict(zip(ids, records, strict=True)))
    platform = records[0].get("platform_id", [None])[0] if records else None
    scale = scale_of_method(dict.fromkeys(text for record in records for text in record.get("data_processing", [])))
    values = body.values() if body.texts[0] else np.empty((len(ids), 0))
    return Cohort(values, pd.Index(body.texts[0]), samples, platform=platform, scale=scale, remarks=remarks)
