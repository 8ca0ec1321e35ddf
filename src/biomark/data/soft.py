"""GEO's SOFT files: families, DataSets and platforms.

GEOparse reads each entity's metadata. Its whole-file reader takes a cut-short file for a smaller one, turns
probe ids such as `007` and `NA` into numbers and gaps, and holds every table at once. So entities are passed
to it one at a time, and their tables stay text until biomark's own matrix reader has them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.annotation import annotation_from
from biomark.data.characteristics import Record, sample_table
from biomark.data.cohort import Cohort
from biomark.data.numbers import MatrixBody
from biomark.data.scale import scale_of_label, scale_of_method
from biomark.data.series_matrix import cut_short
from biomark.data.text import lines, open_text
from biomark.errors import BiomarkError, count, listing


@dataclass
class Entity:
    kind: str
    name: str
    attributes: list[str] = field(default_factory=list)
    table: list[str] = field(default_factory=list)
    header_line: int = 0
    value_label: str = ""

    def metadata(self) -> Record:
        from GEOparse.GEOparse import parse_metadata

        return dict(parse_metadata(self.attributes))

    def header(self) -> list[str]:
        return self.table[0].rstrip("\r\n").split("\t")

    def rows(self) -> Iterator[list[str]]:
        """The data rows, each as wide as the header."""
        width = len(self.header())
        return ((line.rstrip("\r\n").split("\t") + [""] * width)[:width] for line in self.table[1:])


def _entities(path: Path) -> Iterator[Entity]:
    entity, in_table = Entity("", ""), False
    with open_text(path, geo=True) as stream:
        for number, line in enumerate(lines(stream, path), 1):
            if line[0] == "!" and line.rstrip().endswith(("_table_begin", "_table_end")):
                in_table = line.rstrip().endswith("_begin")
            elif in_table and line.strip():
                entity.header_line = entity.header_line or number
                entity.table.append(line)
            elif line[0] == "^":
                yield entity
                kind, _, name = line[1:].partition("=")
                entity = Entity(kind.strip().upper(), name.strip())
            elif line[0] == "!":
                entity.attributes.append(line)
            elif line.startswith("#VALUE"):
                entity.value_label = line.partition("=")[2].strip()
    if in_table:
        raise cut_short(path, f"the end of {entity.name}'s table")
    yield entity


def _old_layout(path: Path) -> BiomarkError:
    return BiomarkError(
        f"{path} has GEO's layout of 2003, which biomark does not read. "
        "Give its accession as the source, to download the current file."
    )


def choose_platform(source: str, offered: list[str], wanted: str | None) -> str:
    if wanted is None and len(offered) == 1:
        return offered[0]
    if wanted is not None and wanted in offered:
        return wanted
    problem = f"has no samples on {wanted}" if wanted else "was run on several platforms"
    raise BiomarkError(f"{source} {problem}. Set data.platform (or --platform) to one of: {listing(offered, 40)}.")


def _annotation(entity: Entity) -> pd.DataFrame | None:
    if not entity.table:
        return None
    table = pd.DataFrame(list(entity.rows()), columns=entity.header(), dtype=object)
    table = table.loc[:, ~table.columns.duplicated()]
    return annotation_from(table.set_axis(table.iloc[:, 0].str.strip().tolist()))


def _numbers(entity: Entity, path: Path, wanted: list[str]) -> tuple[list[str], np.ndarray]:
    header = entity.header()
    body = MatrixBody(path, header, [at for at, name in enumerate(header) if name not in wanted], entity.header_line)
    if all(line.count("\t") == len(header) - 1 and '"' not in line for line in entity.table):
        body.add_text("".join(entity.table[1:]), "\t")
    else:
        body.add_rows(entity.rows())
    return body.texts[0], body.values()


def read_platform(path: Path) -> pd.DataFrame | None:
    """The annotation in a `.annot` file or a submitter's platform table."""
    found = (entity for entity in _entities(path) if entity.kind in ("PLATFORM", "ANNOTATION"))
    if (entity := next(found, None)) is None or not entity.table:
        raise BiomarkError(f"{path} holds no platform table. Give a GPL annotation file, or a table of your own.")
    return _annotation(entity)


def _dataset(parts: list[Entity], path: Path) -> Cohort:
    holder = next((part for part in parts if part.kind == "DATASET" and part.table), None)
    if holder is None:
        raise cut_short(path, "the DataSet's table")
    header = holder.header()
    ids = [name for name in header if name.startswith("GSM")]
    probes, values = _numbers(holder, path, ids)
    samples = pd.DataFrame(index=ids)
    for subset in (part.metadata() for part in parts if part.kind == "SUBSET"):
        members = samples.index.isin([name.strip() for name in subset["sample_id"][0].split(",")])
        column = subset["type"][0]
        samples[column] = np.where(members, subset["description"][0], samples.get(column, ""))
    about = next(part for part in parts if part.kind == "DATASET").metadata()
    scale = scale_of_label(about.get("value_type", [""])[0])
    return Cohort(values, pd.Index(probes), samples, _annotation(holder), about.get("platform", [None])[0], scale)


def read_soft(path: Path, platform: str | None = None) -> Cohort:
    """A family or DataSet file."""
    others: list[Entity] = []
    annotations: dict[str, pd.DataFrame | None] = {}
    records: dict[str, Record] = {}
    columns: dict[str, pd.Series] = {}
    scales: dict[str, str | None] = {}
    shared = pd.Index([])
    for entity in _entities(path):
        if entity.kind == "PLATFORM":
            annotations[entity.name] = _annotation(entity) if platform in (None, entity.name) else None
        elif entity.kind != "SAMPLE":
            others.append(entity)
        else:
            record = records[entity.name] = entity.metadata()
            if len(entity.table) < 2 or (platform and record.get("platform_id") != [platform]):
                continue
            if entity.header()[0].upper() != "ID_REF":
                raise _old_layout(path)
            if "VALUE" in entity.header():
                probes, values = _numbers(entity, path, ["VALUE"])
                shared = shared if probes == shared.tolist() else pd.Index(probes)
                columns[entity.name] = pd.Series(values[0], index=shared)
                method = record.get("data_processing", [])
                scales[entity.name] = scale_of_label(entity.value_label) or scale_of_method(method)

    if any(entity.kind == "DATASET" for entity in others):
        if any("completeness" in entity.metadata() for entity in others):
            raise _old_layout(path)
        return _dataset(others, path)
    promised = [name for entity in others if entity.kind == "SERIES" for name in entity.metadata().get("sample_id", [])]
    if not records and not promised:
        raise BiomarkError(
            f"{path} is a platform's annotation, with no samples. Give it as data.annotation, "
            "and a series or a matrix as data.source."
        )
    on = {name: record.get("platform_id", [""])[0] for name, record in records.items()}
    counted = [name for name, record in records.items() if record.get("data_row_count", ["?"]) != ["0"]]
    lacking = [name for name in promised if name not in records]
    lacking += [name for name in counted[-1:] if name not in columns and platform in (None, on[name])]
    if lacking:
        raise cut_short(path, f"the values of {listing(lacking, 4)}")
    if not counted:
        return Cohort(np.empty((len(records), 0)), pd.Index([]), sample_table(records))
    platform = choose_platform(path.name, sorted({on[name] for name in counted}), platform)
    if any(not column.index.equals(shared) for column in columns.values()):
        columns = {name: column.groupby(level=0, sort=False).mean() for name, column in columns.items()}
    matrix = pd.concat(columns, axis=1, sort=False)
    samples = sample_table({name: records[name] for name in columns})
    declared = set(scales.values())
    values = np.ascontiguousarray(matrix.to_numpy().T)
    scale = declared.pop() if len(declared) == 1 else None
    cohort = Cohort(values, matrix.index, samples, annotations.get(platform), platform, scale)
    if empty := [name for name in records if on[name] == platform and name not in columns]:
        cohort.remarks.warn(f"Left out {count(len(empty), 'sample')} with no values: {listing(empty)}.", "excluded")
    return cohort
