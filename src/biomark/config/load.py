"""From a YAML file and `--set` overrides to a checked Config with absolute paths."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from biomark.config.schema import Config
from biomark.config.scope import misplaced
from biomark.errors import BiomarkError, listing
from biomark.files import check_file, shipped

log = logging.getLogger("biomark")

MAX_BYTES = 2**20
MAX_DEPTH = 16
ACCESSION = re.compile(r"(GSE|GDS|GPL|GSM)\d+", re.IGNORECASE)
PATH_KEYS = ("data.source", "data.samples", "data.annotation")
LIST_OR_FILE_KEYS = ("known_genes", "trees.reference", "variables", "gene_sets")
LIST_FILE = re.compile(r".*(\S[/\\]\S*\.\w+|\.(txt|tsv|csv|gz|xlsx|list))", re.IGNORECASE)


class _TextLoader(yaml.BaseLoader):
    """Keeps every scalar as text, so that labels such as `no` and `010` survive. The schema converts."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = str(self.construct_scalar(key_node)).strip()
            if key in mapping:
                raise yaml.MarkedYAMLError(problem=f"'{key}' is given twice", problem_mark=key_node.start_mark)
            unset = value_node.value in ("", "~", "null") and not value_node.style
            mapping[key] = None if unset else self.construct_object(value_node, deep=True)
        return mapping


def _parse(document: bytes | str, origin: str) -> Any:
    try:
        depth = 0
        for event in yaml.parse(document, _TextLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise BiomarkError(f"{origin} is nested more than {MAX_DEPTH} levels deep. No setting needs that.")
        return yaml.load(document, _TextLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        if "`" in str(error.problem):
            raise BiomarkError(f"{origin} holds a Markdown fence. Remove the lines with ```.") from None
        place = f", line {mark.line + 1}" if mark else ""
        raise BiomarkError(
            f"{origin}{place} is not valid YAML: {error.problem}. Indent with spaces, type a plain space after "
            "each colon, and put patterns, Windows paths and values like '-' in single quotes."
        ) from None
    except yaml.YAMLError:
        raise BiomarkError(
            f"{origin} is not UTF-8 text. If it is a config, save it as UTF-8; if it is data, run 'biomark init' on it."
        ) from None


def _holder(settings: dict[str, Any], dotted: str) -> tuple[dict[str, Any], str]:
    """The mapping that holds a dotted key, made if need be, and the key's last part."""
    *parents, last = dotted.split(".", 2)
    for parent in parents:
        inner = settings.get(parent)
        if isinstance(inner, str) and parent in ("labels", "outcome", "event", "groups", "batch"):
            inner = {"column": inner}
        settings[parent] = inner if isinstance(inner, dict) else {}
        settings = settings[parent]
    return settings, last


def _copied(value: Any, depth: int = 0) -> Any:
    """The caller's mapping is never changed."""
    if isinstance(value, list) and depth <= MAX_DEPTH:
        return [_copied(item, depth + 1) for item in value]
    if not isinstance(value, Mapping) or depth > MAX_DEPTH:
        return value
    return {key: _copied(item, depth + 1) for key, item in value.items()}


def _absolute(text: str, base: Path) -> str:
    return str((base / os.path.expanduser(text.replace("\\", "/"))).resolve())


def locate(source: str, base: Path) -> str:
    """An accession in capitals, or else an absolute path."""
    is_accession = ACCESSION.fullmatch(source.strip()) and not (base / source).is_file()
    return source.strip().upper() if is_accession else _absolute(source, base)


def source_name(source: str) -> str:
    """A short name for a source: its own, or for a pattern its folder's."""
    named = next(part for part in reversed(("study", *Path(source).parts)) if "*" not in part and part.strip("./"))
    return named.lstrip(".").split(".")[0].removesuffix("_series_matrix")


def _anchor(settings: dict[str, Any], base: Path) -> None:
    def anchored(value: Any, always: bool) -> Any:
        if not isinstance(value, str | Path):
            return value
        if str(value).lower() == "none":
            return "none"
        return locate(str(value), base) if always or LIST_FILE.fullmatch(str(value)) else value

    for member in settings["cohorts"] if isinstance(settings.get("cohorts"), list) else ():
        if isinstance(member, dict):
            _anchor(member, base)
    for dotted in PATH_KEYS + LIST_OR_FILE_KEYS:
        section, _, key = dotted.rpartition(".")
        holder = settings.get(section) if section else settings
        if not isinstance(holder, dict) or key not in holder:
            continue
        if isinstance(value := holder[key], list):
            holder[key] = [anchored(item, always=dotted == "gene_sets") for item in value]
        else:
            holder[key] = anchored(value, dotted in (*PATH_KEYS, "gene_sets") or os.path.isfile(base / str(value)))


def _problem(error: Any) -> str:
    place = ".".join(str(part) for part in error["loc"] if isinstance(part, str))
    if error["loc"][:1] == ("cohorts",) and len(error["loc"]) > 1:
        place = place.replace("cohorts", f"cohorts (entry {error['loc'][1] + 1})", 1)
    if error["type"] == "missing":
        return f"'{place}' is missing. Add it."
    if error["input"] is None:
        return f"'{place}' has no value. Give it one, or remove the line."
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] in ("model_type", "dict_type"):
        message = "this needs keys under it, each as 'key: value'"
    if isinstance(error["input"], str) and error["type"] != "value_error":
        message += f", not '{error['input'][:60]}'"
    return f"{place}: {message}." if place else f"{message}."


def find_config(path: str | Path) -> Path:
    """The file itself, or for a bare name that is no file, the shipped config of that name."""
    if Path(path).exists() or Path(path).name != str(path):
        return Path(path)
    if Path(f"{path}.yaml").is_file():
        return Path(f"{path}.yaml")
    known = {file.name: file for file in sorted(shipped("configs").glob("*.yaml"))}
    found = known.get(str(path)) or known.get(f"{path}.yaml")
    if found is None:
        raise BiomarkError(
            f"There is no config {path}. Write one with 'biomark init', or name a shipped one: {listing(known)}."
        )
    log.info("There is no %s here, so the shipped config of that name is used: %s", path, found)
    return found


def load_config(source: str | Path | Mapping[str, object], overrides: Iterable[str] = ()) -> Config:
    """Read and check a config.

    `source` is a YAML file or a mapping, and each override is `dotted.key=value`. Paths in a file are
    relative to the file; those in a mapping or an override are relative to the working directory.
    """
    if isinstance(source, Mapping):
        origin, base = "the config", Path.cwd()
        settings = _copied(source)
    else:
        path = find_config(source)
        check_file(path, MAX_BYTES)
        origin, base = str(path), path.parent
        settings = _parse(path.read_bytes(), origin)
        if not isinstance(settings, dict):
            problem = "is empty" if not settings else "holds no 'key: value' settings"
            raise BiomarkError(f"{origin} {problem}. 'biomark init SOURCE' writes a config to start from.")
    _anchor(settings, base)
    for override in overrides:
        dotted, equals, text = override.partition("=")
        if not equals:
            raise BiomarkError(f"--set {override} needs the form KEY=VALUE, as in --set selection.top=50.")
        holder, key = _holder(settings, dotted.strip())
        is_collection = text.lstrip().startswith(("[", "{")) and key != "pattern"
        holder[key] = _parse(text, f"--set {dotted}") if is_collection else text or None
    _anchor(settings, Path.cwd())
    try:
        config = Config.model_validate(settings)
        problems = list(misplaced(config))
    except ValidationError as error:
        problems = [_problem(each) for each in error.errors()[:8]]
    if problems:
        raise BiomarkError("\n  ".join([f"Please correct {origin}:", *problems]))
    return config


def input_files(config: Config, keys: Collection[str] | None = None) -> list[Path]:
    """The files that the config names, or that those of its `keys` do."""
    files = []
    for member in config.cohorts:
        if keys is None or f"sources.{member.slug}" in keys:
            files += input_files(config.of(member), PATH_KEYS)
    for dotted in PATH_KEYS + LIST_OR_FILE_KEYS:
        if keys is None or {dotted, dotted.split(".")[0]} & set(keys):
            value = reduce(getattr, dotted.split("."), config)
            files += [Path(str(text)) for text in (value if isinstance(value, list) else [value])]
    # A panel's folder is a signature run, whose files are noted one by one as they are read.
    return [path for path in files if path.is_absolute() and not (path.is_dir() and config.analysis == "panel")]
