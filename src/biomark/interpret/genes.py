"""Where a list's genes lie, and how it overlaps with genes that were known before."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from biomark.data.annotation import chromosome, genes_of
from biomark.data.tables import read_names
from biomark.engine.stage import Run
from biomark.remarks import Remarks


@dataclass(frozen=True)
class Overlap:
    listed: int
    on_array: int
    array_genes: int
    signature_genes: int
    overlap: list[str]
    p: float


def known_overlap(run: Run, biomarkers: pd.DataFrame, remarks: Remarks) -> Overlap | None:
    """The hypergeometric test of the biomarkers' genes against the array's."""
    known = {gene.upper() for gene in read_names(run.config.known_genes)}
    if not known:
        return None
    from scipy.stats import hypergeom

    annotation = run.table("annotation.parquet")
    column = "symbol" if (annotation["symbol"] != "").any() else "probe"
    universe, chosen = (
        {gene.upper() for cell in table[column].tolist() for gene in genes_of(cell)}
        for table in (annotation, biomarkers)
    )
    on_array, shared = len(known & universe), sorted(known & chosen)
    if not on_array:
        remarks.warn("None of known_genes is on this array. Check the symbols and the annotation.")
    p_value = float(hypergeom.sf(len(shared) - 1, len(universe), on_array, len(chosen)))
    return Overlap(len(known), on_array, len(universe), len(chosen), shared, p_value)


def by_chromosome(biomarkers: pd.DataFrame) -> dict[str, int]:
    tally = Counter(chromosome(genes_of(band)[0]) for band in biomarkers["cytoband"].tolist() if band)
    names = sorted(filter(None, tally), key=lambda name: (not name.isdigit(), name.zfill(2)))
    return {name: tally[name] for name in names}
