"""What a run records about itself: `run.json`."""

import platform
from dataclasses import dataclass
from functools import cache

from pydantic import JsonValue

from biomark.config.schema import Config
from biomark.config.scope import settings_in_force
from biomark.engine.store import Record
from biomark.version import FORMAT, __version__

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "pyarrow")


@dataclass(frozen=True)
class Provenance:
    format: int
    seed: int
    inputs: dict[str, str]
    """Each input's SHA-256."""
    versions: dict[str, str]
    """Where stages were made with different versions, all are listed."""
    stages: dict[str, dict[str, str]]
    """The versions that made each stage's files."""
    config: dict[str, JsonValue]


@cache
def installed_versions() -> dict[str, str]:
    from importlib.metadata import version

    return {"biomark": __version__, "python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def provenance(config: Config, records: dict[str, Record], named: dict[str, str]) -> Provenance:
    """`named` holds the digests of inputs that no record has yet."""
    stages = {name: record.versions for name, record in records.items()}
    used = list(stages.values()) or [installed_versions()]
    versions = {name: ", ".join(dict.fromkeys(each[name] for each in used)) for name in used[0]}
    inputs = {path: sha for record in records.values() for path, sha in (record.inputs | record.downloads).items()}
    return Provenance(FORMAT, config.cv.seed, inputs | named, versions, stages, settings_in_force(config))
