"""Gene sets in the GMT format: a line for each, with its name, a description and its genes, between tabs."""

from pathlib import Path

from biomark.data.ids import unversioned
from biomark.data.text import lines, open_text
from biomark.errors import BiomarkError

MAX_BYTES = 2**28


def read_gmt(path: Path) -> dict[str, set[str]]:
    """Genes are in capitals. Lines that share a name are one set."""
    sets: dict[str, set[str]] = {}
    with open_text(path, limit=MAX_BYTES) as stream:
        for line in lines(stream, path):
            name, *cells = (cell.strip().strip('"') for cell in line.split("\t"))
            # Some collections follow a gene with a comma and its weight.
            genes = {cell.partition(",")[0] for cell in "\t".join(cells[1:]).upper().split("\t")} - {""}
            if name and genes and not name.startswith("#"):
                sets.setdefault(name, set()).update(map(unversioned, genes) if "." in min(genes) else genes)
    if not sets:
        raise BiomarkError(
            f"{path} holds no gene sets. A GMT file has a line for each: its name, a description and its genes, "
            "with a tab between all these."
        )
    return sets
