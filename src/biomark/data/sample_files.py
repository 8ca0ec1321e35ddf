"""Counts that a tool wrote as one file a sample."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.annotation import annotation_from
from biomark.data.cells import is_amount
from biomark.data.cohort import Cohort
from biomark.data.counts import TALLY
from biomark.data.ids import FILE_ENDING
from biomark.data.matrix import read_matrix
from biomark.data.names import ANY_ID, is_named
from biomark.data.numbers import MatrixBody
from biomark.data.tables import text_table
from biomark.data.text import blocks, open_text
from biomark.errors import BiomarkError, listing
from biomark.files import check_size
from biomark.remarks import Remarks

STRANDS = ("unstranded", "forward-stranded", "reverse-stranded")
ONE_STRAND = 0.8
"""A stranded library has at least this share of its reads on one strand."""
QUANTIFIERS = (("NumReads",), ("est_counts",), ("expected_count",), ("unstranded", "stranded_first", "stranded_second"))
"""What Salmon, kallisto, RSEM and the GDC call their counts."""
WHOLE = re.compile(r"\d+(?:\.0+)?")
MOST_CELLS = 8
FEWEST_LINES = 20


@dataclass(frozen=True)
class Layout:
    header: list[str]
    skipped: int
    texts: int
    """The columns of text, which come first."""
    separator: str


def layout_of(start: str) -> Layout | None:
    """From a file's opening text, if it is STAR's or HTSeq's. Those have no header, or one over a single count."""
    separator = "\t" if "\t" in start else ";" if ";" in start else ","
    lines = [line.rstrip("\r").replace('"', "") for line in start.split("\n")[:-1]]
    rows = [[cell.strip() for cell in line.split(separator)] for line in lines if line.strip(f" {separator}")]
    if len(rows) < 5 or not 2 <= len(rows[1]) <= MOST_CELLS or any(len(row) != len(rows[1]) for row in rows[1:]):
        return None
    if rows[0][0] == "N_unmapped" and len(rows[0]) == 4:
        return Layout(["gene", *STRANDS], 0, 1, separator)
    headed = rows[0][0].lower() in ("feature", "gene", "gene_id") and rows[0][-1].lower() in ("count", "counts")
    if not headed and (not rows[0][0] or is_named(rows[0][0], ANY_ID)):
        return None
    body = rows[headed:]
    are_counts = all(WHOLE.fullmatch(row[-1]) and not any(map(is_amount, row[1:-1])) for row in body)
    if are_counts and len(body[0]) == len(body[1]):
        texts = len(body[0]) - 1
        return Layout([*["gene", "gene name", *"345678"][:texts], "count"], headed, texts, separator)
    return None


def counted_columns(start: str) -> tuple[str, ...]:
    """The columns of counts, if a file's opening text is a quantifier's, which sets TPM and lengths beside them."""
    header = next((line for line in start.splitlines() if not line.startswith("#")), "").split("\t")
    return next((names for names in QUANTIFIERS if set(names) <= set(header) and len(header) > 3), ())


def opening_of(path: Path) -> str:
    with open_text(path, geo=True) as stream:
        return stream.read(4000)


def read_tool_file(path: Path) -> Cohort:
    """A row for each column of counts: STAR has three."""
    start = opening_of(path)
    if counted := counted_columns(start):
        table = read_matrix(path, counted)
        if absent := [name for name in counted if name not in table.samples.index]:
            raise BiomarkError(
                f"{path}: the column {listing(absent)} holds no counts. Give the file as its tool wrote it."
            )
        values = table.values[table.samples.index.get_indexer(list(counted))]
        columns = pd.DataFrame(index=STRANDS if len(counted) > 1 else ["count"])
        return Cohort(values, table.probes, columns, table.annotation, scale="counts")
    layout = layout_of(start)
    assert layout is not None
    body = MatrixBody(path, layout.header, list(range(layout.texts)), layout.skipped)
    with open_text(path) as stream:
        if layout.skipped:
            stream.readline()
        for block in blocks(stream, path):
            body.add_text(block, layout.separator)
    texts = text_table([(layout.header[at], body.texts[at]) for at in range(1, layout.texts)], body.texts[0])
    columns = pd.DataFrame(index=layout.header[layout.texts :])
    return Cohort(body.values(), texts.index, columns, annotation_from(texts), scale="counts")


def _is_sample_file(path: Path) -> bool:
    """Whether a file in a folder holds a sample's counts, and not a log or a sample table."""
    start = opening_of(path)
    if start.startswith(("# Program:featureCounts", "#1.2", "#1.3")):
        return not re.search(r"(?i)tpm|rpkm|exon_reads|fragments", path.name)
    return start.count("\n") >= FEWEST_LINES and bool(layout_of(start) or counted_columns(start))


def among(paths: list[Path]) -> list[Path]:
    """A folder's files of counts. One that is named like them, and holds none, would be a sample lost."""
    taken = dict.fromkeys(filter(_is_sample_file, paths))
    ending = os.path.commonprefix([path.name[::-1] for path in taken])[::-1]
    telling = len(taken) > 1 and re.search(r"(?i)count|htseq|reads|quant|abundance|results", ending)
    if telling and (odd := [path for path in paths if path.name.endswith(ending) and path not in taken]):
        raise BiomarkError(f"{listing(odd, 3)}: named like the other samples, but without counts. Mend or remove that.")
    return list(taken)


def sample_names(paths: list[Path]) -> list[str]:
    """Each file's name without its tool's ending, or where those repeat, the nearest folder's that does not."""
    names = [FILE_ENDING.sub("", path.name) for path in paths if path.name not in ("quant.sf", "abundance.tsv")]
    if all(names) and len(set(names)) == len(paths):
        return names
    for level in range(min(len(path.parents) for path in paths)):
        folders = [path.parents[level].name for path in paths]
        if len(set(folders)) == len(folders):
            return folders
    return [path.relative_to(os.path.commonpath(paths)).as_posix() for path in paths]


def _strand(stacks: list[np.ndarray], genes: pd.Index, names: list[str], remarks: Remarks) -> int:
    """Which of STAR's columns serves the whole study."""
    is_gene = ~np.asarray(genes.str.fullmatch(TALLY.pattern), bool)
    _, forward, reverse = np.array([np.nansum(stack[:, is_gene], axis=1) for stack in stacks]).T
    own = np.select([reads > ONE_STRAND * (forward + reverse) for reads in (forward, reverse)], [1, 2], 0)
    own = np.where(forward + reverse < 100, np.bincount(own).argmax(), own)
    if np.ptp(own):
        others = listing(np.array(names)[own != np.bincount(own).argmax()])
        remarks.warn(f"These libraries are stranded differently from the rest, so all count as unstranded: {others}.")
        return 0
    remarks.note(f"Took STAR's column {own[0] + 2}, as the libraries are {STRANDS[own[0]]}.")
    return int(own[0])


def _aligned(part: Cohort, first: Cohort, path: Path, first_path: Path) -> np.ndarray:
    if len(part.values) != len(first.values):
        raise BiomarkError(f"{path} and {first_path.name} come from different tools. Give a pattern for one kind.")
    if part.probes.equals(first.probes):
        return part.values
    strays = part.probes.symmetric_difference(first.probes)
    if len(strays) or not (part.probes.is_unique and first.probes.is_unique):
        raise BiomarkError(
            f"{path} and {first_path.name} list different genes, such as {listing(strays, 3)}. One may be cut short. "
            "Count every sample against the same annotation."
        )
    return part.values[:, part.probes.get_indexer(first.probes)]


def join_files(paths: list[Path], read: Callable[[Path], Cohort]) -> Cohort:
    """One cohort, from files that each hold a sample."""
    first, names, remarks = read(paths[0]), sample_names(paths), Remarks()
    is_star = tuple(first.samples.index) == STRANDS
    if len(first.values) > 1 and not is_star:
        raise BiomarkError(f"{paths[0]} holds several samples or quantities. Give that file alone as the source.")
    check_size(paths[0].parent, first.values[0].nbytes * len(paths))
    stacks = [first.values, *(_aligned(read(path), first, path, paths[0]) for path in paths[1:])]
    column = _strand(stacks, first.probes, names, remarks) if is_star else 0
    remarks.note(f"Each file is a sample, named after it: {listing(names, 3)}.")
    values = np.array([stack[column] for stack in stacks])
    return Cohort(values, first.probes, pd.DataFrame(index=names), first.annotation, None, first.scale, remarks)
