"""The GCT format, versions 1.2 and 1.3."""

from itertools import islice
from pathlib import Path

from biomark.data.annotation import annotation_from
from biomark.data.cells import is_missing, tidy
from biomark.data.cohort import Cohort
from biomark.data.ids import FILE_ENDING
from biomark.data.numbers import MatrixBody
from biomark.data.quantities import parse_name
from biomark.data.rows import separator_of, split
from biomark.data.scale import scale_of_label
from biomark.data.tables import text_table
from biomark.data.text import blocks, lines, open_text
from biomark.errors import BiomarkError
from biomark.remarks import Remarks


def read_gct(path: Path) -> Cohort:
    """Its second line counts the probes and samples, and in 1.3 the fields that describe each."""
    separator = separator_of(path)
    with open_text(path) as stream:
        rows = split(lines(stream, path), separator, path)
        try:
            _, sizes, header = islice(rows, 3)
            probes, samples, of_probes, of_samples = [*(int(cell) for cell in sizes if cell.strip()), 1, 0][:4]
        except ValueError:
            raise BiomarkError(f"{path}: a GCT file's second line gives its sizes. Export it again.") from None
        header, first = [tidy(cell) for cell in header], 1 + of_probes
        ids = list(filter(None, header[first:]))
        facts = [
            (tidy(row[0]), (row + [""] * len(header))[first : first + len(ids)]) for row in islice(rows, of_samples)
        ]
        body = MatrixBody(path, header[: first + len(ids)], list(range(first)), 3 + of_samples)
        for block in blocks(stream, path, body.block_size):
            body.add_text(block, separator)
    remarks = Remarks()
    if (len(body.texts[0]), len(ids)) != (probes, samples):
        remarks.warn(
            f"{path.name} promises {probes:,} rows and {samples:,} samples, but has {len(body.texts[0]):,} and "
            f"{len(ids):,}. Unless you cut it, get a fresh copy."
        )
    names = ["gene name" if name.lower() == "description" else name for name in header[1:first]]
    texts = text_table([(name, body.texts[at]) for at, name in enumerate(names, 1)], body.texts[0])
    scale = None
    if len(ids) == 1 and not parse_name(ids[0]).sample:  # RNA-SeQC heads its one column with the quantity
        scale, ids = scale_of_label(ids[0]), [FILE_ENDING.sub("", path.name)]
    described = [(name, ["" if is_missing(cell) else tidy(cell) for cell in cells]) for name, cells in facts]
    return Cohort(body.values(), texts.index, text_table(described, ids), annotation_from(texts), None, scale, remarks)
