"""GEO's sample records, as a table with a column for each characteristic."""

import re
from collections import Counter

import pandas as pd

from biomark.data.cells import folded, is_missing

PLAIN_FIELDS = ("title", "source_name_ch1", "source_name_ch2", "description")

_KEY = r"[^\W\d][^:;,=|]{0,40}"
NEXT_PAIR = re.compile(rf"[;|]\s*(?={_KEY}[:=](?!//))|,\s*(?={_KEY}(?:: |=))")
"""Where one `key: value` ends and the next begins, in a cell that packs several."""

Record = dict[str, list[str]]


def _pairs(record: Record, channel: str) -> list[tuple[str, str]]:
    """Keys are read cell by cell, since a sample that lacks one shifts its later cells up."""
    pairs = []
    for cell in record.get(f"characteristics_{channel}", []):
        sign = ":" if ":" in cell else "="
        parts = NEXT_PAIR.split(cell)
        if not all(sign in part for part in parts):
            parts = [cell]
        for part in parts:
            key, found, value = part.partition(sign if len(parts) > 1 else ":")
            if found and key.strip():
                value = value.lstrip(": ")
                pairs.append((" ".join(key.split()), value.rstrip("; ") if len(parts) > 1 else value))
            elif part.strip():
                pairs.append((f"characteristics_{channel}", part))
    return pairs


def sample_table(records: dict[str, Record]) -> pd.DataFrame:
    """`records` maps each sample to its fields, named as in GEO without the `!Sample_` prefix."""
    first_channel = {folded(key) for record in records.values() for key, _ in _pairs(record, "ch1")}
    spellings: dict[str, str] = {}
    rows = []
    for record in records.values():
        pairs = [(name, "; ".join(filter(None, record[name]))) for name in PLAIN_FIELDS if name in record]
        pairs += _pairs(record, "ch1")
        pairs += [(f"{key} (ch2)" if folded(key) in first_channel else key, v) for key, v in _pairs(record, "ch2")]
        seen = Counter[str]()
        row = {}
        for key, value in pairs:
            name = folded(key)
            seen[name] += 1
            column = spellings.setdefault(name, key) + (f" ({seen[name]})" if seen[name] > 1 else "")
            row[column] = "" if is_missing(value) else " ".join(value.split())
        rows.append(row)
    columns = dict.fromkeys(column for row in rows for column in row)
    return pd.DataFrame({c: [row.get(c, "") for row in rows] for c in columns}, index=list(records), dtype=object)
