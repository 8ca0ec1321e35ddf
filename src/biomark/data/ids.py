"""Ids that a tool has respelled: BAM paths, R's names and Ensembl versions."""

import re
from collections import defaultdict
from collections.abc import Iterable

from biomark.data.cells import folded
from biomark.errors import count, listing
from biomark.remarks import Remarks

FILE_ENDING = re.compile(
    r"(?:[._-]?(?:aligned|sortedbycoord|readspergene)|[._-](?:out|sort|sorted|dedup|markdup|rmdup|htseq|counts?|"
    r"featurecounts|gene_reads|genes|results|bam|sam|cram|tab|txt|tsv|csv|gct|gz))+$",
    re.IGNORECASE,
)
ALIGNMENTS = re.compile(r"\.(?:bam|sam|cram|txt|tab)$", re.IGNORECASE)
DEPOSITED = re.compile(r"(gsm\d+)[_.-](.+)")
"""As GEO names the file that a submitter gave for a sample."""
VERSIONED = re.compile(r"(ENS[A-Z]*[GTP]\d+)\.\d+", re.IGNORECASE)


def unversioned(probe: str) -> str:
    return found[1] if (found := VERSIONED.fullmatch(probe)) else probe


def _keys(name: str) -> set[str]:
    """R puts X before a leading digit, and a dot for each sign. A path names its sample in its last part or two."""
    *folders, last = re.split(r"[/\\]", name)
    stems = {folded(name)}
    if folders or ALIGNMENTS.search(last):
        stems.add(FILE_ENDING.sub("", folded(last)) or folded(folders[-1] if folders else last))
    if deposited := DEPOSITED.fullmatch(folded(last)):
        stems |= {deposited[1], FILE_ENDING.sub("", deposited[2]).removesuffix("_raw")}
    return {re.sub(r"^x(?=[\d._])", "", re.sub(r"[^\w]", ".", stem)) for stem in stems}


def respelled(names: list[str], known: Iterable[str], remarks: Remarks) -> list[str]:
    """The names, with the known id in place of each that can stand for that one alone."""
    spellings = {folded(name): name for name in known if name}
    strays = [name for name in names if folded(name) not in spellings]
    free, owners = spellings.keys() - set(map(folded, names)), defaultdict(set)
    for name in free if strays else ():
        for key in _keys(name):
            owners[key].add(spellings[name])
    claims = defaultdict(list)
    for name in strays if owners else ():
        if len(options := set().union(*(owners.get(key, ()) for key in _keys(name)))) == 1:
            claims[options.pop()].append(name)
    matched = {own[0]: name for name, own in claims.items() if len(own) == 1}
    note_matches(matched, remarks)
    return [matched.get(name, name) for name in names]


def note_matches(matched: dict[str, str], remarks: Remarks) -> None:
    if matched:
        pairs = listing((f"{old} as {new}" for old, new in matched.items()), 3)
        remarks.note(f"Matched {count(len(matched), 'name')} to the sample table's spelling: {pairs}.")
