"""Spotting the columns of a time to an event."""

import re

import pandas as pd

from biomark.config.schema import Column, Event, Target
from biomark.data.cells import words
from biomark.study.fields import as_numbers, is_unknown, levels
from biomark.study.outcome_fields import plain_events

ENDPOINT = r"os|rfs|dfs|pfs|dmfs|dss|efs|mfs|tdm|bcr|surv\w*|death|relapse|recurrence|progression|metastasis"
TIME = re.compile(rf"\b({ENDPOINT}|time|fu(time)?|follow ?up|(ove?ra?ll|os|rfs|dfs|pfs)\w*)\b|^(days|months|years)$")
EVENT = re.compile(rf"\b({ENDPOINT}|events?|status|fustat|vital|dead|died|deceased|alive|cens\w*)\b")
BARE_TIME = re.compile(r"\bage\b|\btime ?point\b")


def _is_time(name: str, cells: pd.Series) -> bool:
    if not TIME.search(words(name)) or BARE_TIME.search(words(name)):
        return False
    numbers = as_numbers(cells)
    return numbers is not None and not (numbers < 0).any() and pd.Series(numbers).nunique() > 8


def _is_event(name: str, cells: pd.Series) -> bool:
    names = [value for value in levels(cells)[1] if not is_unknown(value)]
    if not EVENT.search(words(name)) or not 2 <= len(names) <= 4:
        return False
    return all(value.isdigit() for value in names) and len(names) == 2 or bool(plain_events(cells, ""))


def survival_fields(samples: pd.DataFrame) -> list[Target]:
    """Each time with the event whose name is most like its own, the best matched first."""
    events = [name for name, cells in samples.items() if _is_event(name, cells)]
    times = [name for name, cells in samples.items() if events and _is_time(name, cells)]

    def shared(time: str, event: str) -> int:
        return len(set(words(time).split()) & set(words(event).split()))

    pairs = [(time, max(events, key=lambda event: shared(time, event))) for time in times]
    pairs.sort(key=lambda pair: -shared(*pair))
    return [Target(time=Column(column=time), event=Event(column=event)) for time, event in pairs]
