"""Which columns of an export are the samples' values, and which are their companions or describe the probes."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from biomark.data.cells import folded, is_amount, words
from biomark.data.names import PROBE_FACT, is_named
from biomark.errors import BiomarkError, listing

_GAP = r"[\W_]"
VALUES = (
    "signal|intensity|intensities|values?|expression|expr|abundances?|quantity|area|counts?|reads|tpm|[fr]pkm|cpm|"
    "[gr](?:processed|mean|median|totalgene)signal|beta|ratio|lfq|ibaq|c[tq]|log2|log10|ln|rma|npx"
)
COMPANIONS = (
    rf"detection|[pq]{_GAP}?val(?:ue)?s?|fdr|calls?|flags?|stderr|stdev|stddev|nbeads|narrays|beads?|peptides|"
    rf"coverage|snr|ms{_GAP}?ms|identification|psms?|[gr]is(?:well|pos|sat|feat|gene)[a-z]+"
)
"""Words that no sample is named by."""
SPREADS = "sd|se|sem|std|cv|err|error|var|variance|min|max|background|bkg|bg|qc|quality|confidence|weight"
"""Words that mark a companion only beside the same sample's values: `SD_1` may well be a rat."""
QUALIFIERS = "avg|mean|median|raw|norm|normali[sz]ed|corrected|scaled|processed|abs|adj|reporter|razor|unique|sequence"

_TERM = f"(?:{COMPANIONS}|{VALUES}|{SPREADS}|{QUALIFIERS})"
_TERMS = rf"(?P<quantity>{_TERM}(?:{_GAP}*{_TERM}){{0,4}})"
_FORMS = [
    re.compile(rf"(?P<sample>.*?)(?:^|{_GAP}+){_TERMS}{_GAP}*", re.IGNORECASE),
    re.compile(rf"{_TERMS}{_GAP}+(?P<sample>.+)", re.IGNORECASE),
]


@dataclass(frozen=True)
class Column:
    name: str
    sample: str
    quantity: str = ""


def _has(terms: str, quantity: str) -> bool:
    spellings = f"{quantity.replace('_', ' ').lower()} / {words(quantity)}"
    return bool(re.search(rf"\b(?:{terms})\b", spellings))


def parse_name(name: str) -> Column:
    """`S1.AVG_Signal` and `LFQ intensity S1` both name a quantity of the sample S1."""
    for form in _FORMS:
        if (match := form.fullmatch(name)) and _has(f"{COMPANIONS}|{VALUES}|{SPREADS}", match["quantity"]):
            return Column(name, match["sample"], match["quantity"])
    return Column(name, name)


def is_companion(column: Column) -> bool:
    return _has(COMPANIONS, column.quantity)


def _around(column: Column, samples: set[str]) -> Column:
    """Split a name at the longest sample id inside it, as in `S1.Other` or `aligned/S1.bam`."""
    name, tokens = column.name, list(re.finditer(r"[^\W_]+", column.name))[:20]
    spans = [(first.start(), last.end()) for at, first in enumerate(tokens) for last in tokens[at:]]
    spans = [(start, end) for start, end in spans if folded(name[start:end]) in samples]
    if not spans:
        return column
    start, end = max(spans, key=lambda span: span[1] - span[0])
    return Column(name, name[start:end], f"{name[:start]} {name[end:]}".strip(" ._-"))


def samples_named(names: list[str], known: set[str]) -> list[str]:
    """Each name, or the known sample id inside it. Bare numbers turn up in too many names to count."""
    ids = {sample for sample in known if not is_amount(sample)}
    return [_around(Column(name, name), ids).sample for name in names]


def _merit(quantity: str) -> int:
    """How surely a quantity is the one to analyse. Makers' own summaries come first."""
    if _has(SPREADS, quantity):
        return 0
    if not quantity or _has("lfq|processed signal|avg signal|avg beta|intensity corrected", quantity):
        return 3
    return 2 if _has(VALUES, quantity) and not _has("ibaq", quantity) else 1


def _best(quantities: list[str], path: Path) -> str:
    most = max(map(_merit, quantities))
    best = [quantity for quantity in quantities if _merit(quantity) == most]
    if len(best) > 1:
        raise BiomarkError(
            f"{path} has several columns for each sample, and any of these could be its values: {listing(best)}. "
            "Keep one kind, or list the wanted columns by their full names in the sample table."
        )
    return best[0]


def choose_columns(columns: list[Column], known: set[str], path: Path) -> dict[int, Column]:
    """The columns of values by position, each with the id that its sample goes by. `known` ids are folded."""
    listed = {at for at, column in enumerate(columns) if folded(column.name) in known}
    kept = {
        at: column
        for at, column in enumerate(columns)
        if at in listed or not (is_companion(column) or is_named(column.name, PROBE_FACT))
    }
    if listed:
        kinds = {columns[at].quantity for at in listed}
        kept = {at: column for at, column in kept.items() if column.quantity in kinds or not column.quantity}
        return {at: Column(column.name, column.name, column.quantity) for at, column in kept.items()}

    samples = known | {folded(column.sample) for column in kept.values() if _has(VALUES, column.quantity)}
    samples = {sample for sample in samples if not is_amount(sample)}
    for at, column in kept.items():
        if samples and folded(column.sample) not in samples:
            kept[at] = _around(column, samples)
    by_sample = defaultdict(set)
    for column in kept.values():
        if not (column.sample.isdigit() and _has(SPREADS, column.quantity)):
            by_sample[folded(column.sample)].add(column.quantity)
    shared = Counter(
        quantity
        for sample, quantities in by_sample.items()
        if sample and (len(quantities) > 1 or sample in known)
        for quantity in quantities
    )
    rivals = sorted(quantity for quantity, times in shared.items() if 2 * times > max(shared.values()))
    if any(_merit(quantity) for quantity in rivals):
        best = _best(rivals, path)
        return {at: column for at, column in kept.items() if column.quantity == best and column.sample}
    # Beside `Intensity S1` and `Intensity S2`, a bare `Intensity` is their total.
    of_samples = {column.quantity for column in kept.values() if column.sample}
    kept = {at: column for at, column in kept.items() if column.sample or column.quantity not in of_samples}
    if any(map(is_companion, columns)) and all(column.sample and column.quantity for column in kept.values()):
        return kept
    return {at: Column(column.name, column.name, column.quantity) for at, column in kept.items()}
