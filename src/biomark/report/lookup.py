"""The values behind the page's view of a single probe."""

from base64 import b64encode
from dataclasses import dataclass

import numpy as np

from biomark.outcomes.base import Outcome
from biomark.outcomes.classes import Classes
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.report.canvas import COLOURS, short

MOST_SAMPLES = 600


@dataclass(frozen=True)
class View:
    x: np.ndarray
    colours: list[str]
    ticks: list[str]
    axis: str
    unit: str
    caption: str
    first: str
    names: int
    """How many of the table's first columns are searched."""
    values: dict[str, tuple[float, float, str, str]]
    """Each probe's range, its values within that as a byte each, and its title."""


def probe_view(values: np.ndarray, titles: dict[str, str], outcome: Outcome, unit: str, names: int) -> View:
    """`values` is (samples, probes), and `titles` is by probe. The samples are shuffled, and carry no id."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(values))[:MOST_SAMPLES]
    caption = "Each sample's value." if len(rows) == len(values) else f"The values of {len(rows)} random samples."
    outcome, ticks, axis, codes = outcome.take(rows), [], "", np.zeros(len(rows), int)
    if isinstance(outcome, Survival):
        x, axis, codes = outcome.time, short(outcome.name, 40), outcome.event * 1
        caption += " Orange marks an event, and blue a censored time."
    elif isinstance(outcome, Continuous):
        x, axis = outcome.values, short(outcome.name, 40)
    elif isinstance(outcome, Classes):
        x, codes = outcome.codes + rng.uniform(-0.25, 0.25, len(rows)), outcome.codes
        ticks = [short(name, max(44 // len(outcome.names), 2)) for name in outcome.names]
    packed = {}
    for (probe, title), column in zip(titles.items(), values[rows].T, strict=True):
        low, high = np.nan_to_num([np.fmin.reduce(column), np.fmax.reduce(column)])
        levels = np.nan_to_num((254 * (column - low) / (high - low or 1)).round(), nan=255).astype(np.uint8)
        packed[probe] = low, high, b64encode(levels.tobytes()).decode(), short(title, 44)
    colours = [COLOURS[code % len(COLOURS)] for code in codes]
    return View(x.round(3), colours, ticks, axis, unit, caption, next(iter(titles), ""), names, packed)
