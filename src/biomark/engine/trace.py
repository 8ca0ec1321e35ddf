"""A stage's key is whatever it read, so no setting or file can be left out of it."""

from dataclasses import dataclass, field
from typing import cast

from biomark.config.base import Section
from biomark.config.schema import Config

# Sections whose keys are noted one by one, since an early stage needs only some of them.
DIVIDED = ("data", "selection")


@dataclass
class Trace:
    settings: set[str] = field(default_factory=set)
    artifacts: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)

    def include(self, other: "Trace") -> None:
        self.settings |= other.settings
        self.artifacts |= other.artifacts
        self.files |= other.files


class _Watched:
    """Stands in for a section of the config, and gives out nothing but its keys."""

    def __init__(self, section: Section, prefix: str, traces: list[Trace]) -> None:
        self._section, self._prefix, self._traces = section, prefix, traces

    def __getattr__(self, key: str) -> object:
        if key.startswith("_") or key not in type(self._section).model_fields:
            raise AttributeError(f"a stage can read only settings, and '{key}' is none")
        value = getattr(self._section, key)
        if not self._prefix and key in DIVIDED:
            return _Watched(value, f"{key}.", self._traces)
        self._traces[-1].settings.add(self._prefix + key)
        return value


def watched(config: Config, traces: list[Trace]) -> Config:
    """The config, with each key that is read noted in the last of `traces`."""
    return cast(Config, _Watched(config, "", traces))
