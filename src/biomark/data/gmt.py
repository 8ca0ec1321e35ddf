"""Gene sets in the GMT format: a line for each, with its name, a description and its genes, between tabs."""

import re
from pathlib import Path

from biomark.data.ids import unversioned
from biomark.data.text import lines, open_text
from biomark.errors import BiomarkError

MAX_BYTES = 2**28
WEIGHT_OR_COMMA = re.compile(r",(?:-?\d+\.\d\S*|1)(?=\t|$)|, *")
"""Some collections follow each gene with its weight, and some people list genes between commas."""


def read_gmt(path: Path) -> dict[str, set[str]]:
    """Genes are in capitals. Lines that share a name are one set."""
    sets: dict[str, set[str]] = {}
    with open_text(path, limit=MAX_BYTES) as stream:
        for line in lines(stream, path):
            name, *cells = (cell.strip().strip('"') for cell in line.split("\t"))
            listed = "\t".join(cells[1:]).upper()
            genes = set((WEIGHT_OR_COMMA.sub("\t", listed) if "," in listed else listed).split("\t")) - {""}
            if name and genes and not name.startswith("#"):
                sets.setdefault(name, set()).update(map(unversioned, genes) if "." in listed else genes)
    if not sets:
        raise BiomarkError(
            f"{path} holds no gene sets. A GMT file has a line for each: its name, a description and its genes, "
            "with a tab between all these."
        )
    return sets
