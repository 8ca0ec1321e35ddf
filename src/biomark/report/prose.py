"""Prose lives in templates, beside the code whose results it describes."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template, select_autoescape
from markupsafe import Markup

from biomark import registry
from biomark.errors import count, listing


def in_prose(items: Iterable[object], last: str = "and") -> str:
    *others, final = map(str, items)
    return f"{', '.join(others)} {last} {final}" if others else final


def words(text: str) -> str:
    """What a template wrote, as plain text on one line."""
    return " ".join((text.unescape() if isinstance(text, Markup) else text).split())


@cache
def environment() -> Environment:
    loader = FileSystemLoader(Path(__file__).resolve().parents[1])
    found = Environment(loader=loader, autoescape=select_autoescape(), undefined=StrictUndefined)
    found.add_extension("jinja2.ext.do")
    found.filters |= {
        "count": count,
        "listing": listing,
        "prose": in_prose,
        "words": words,
        "as_text": lambda text: words(str(text)),  # what a text template's macro wrote has yet to be escaped
        "merged": lambda *parts: {key: value for part in parts for key, value in part.items()},
        "verbatim": lambda names: {name: name for name in names},
        "spec": format,
        "precise": lambda each: f"{each.value:z.3f} ({each.low:z.3f} to {each.high:z.3f})",
        "label": lambda name: registry.find(name).label,
        "pretty": lambda value: json.dumps(value, indent=1, ensure_ascii=False),
    }
    return found


def template(name: str) -> Template:
    """By its path in the package."""
    return environment().get_template(name)


def paragraphs(name: str, **facts: object) -> list[str]:
    """A text template's paragraphs, which a line with only `--` divides."""
    parts = re.split(r"(?m)^--$", template(name).render(facts))
    return [text for part in parts if (text := words(part))]
