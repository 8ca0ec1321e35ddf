"""Reading a survival or continuous outcome from the sample table."""

import re

import numpy as np
import pandas as pd

from biomark.config.schema import Column, Event, Target
from biomark.data.cells import folded, words
from biomark.errors import BiomarkError, TooFew, count, listing, suggestion
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.remarks import Remarks
from biomark.study.fields import describe, field_values, is_unknown, levels, strict_numbers, usual_unit

FEWEST = 10
"""Subjects with an event, or with a value."""
DEATH = r"dead|deceased|died|death|dod|expired"
HAPPENINGS = rf"{DEATH}|events?|relapsed?|recurrence|recurred|progress(ed|ion)|metasta\w+|fail(ed|ure)"
HAPPENED = re.compile(rf"({HAPPENINGS})( ({HAPPENINGS}))?( of disease| with tumou?r| tumou?r free)?")
LIVING = r"(alive|living)( with(out)? \w+)?|censor(ed)?|ned|awd|none|survivor"
NOT_YET = re.compile(rf"{LIVING}|(no|non|not|without) ?({HAPPENINGS})|(disease|{HAPPENINGS}) ?free")
ANSWERS = {"1": True, "1 0": True, "yes": True, "y": True, "true": True}
ANSWERS |= {"0": False, "0 0": False, "no": False, "n": False, "false": False}
REVERSED = re.compile(r"\b(cens\w*|alive|living|survived|survivor)\b")
"""Under such a heading, 1 or yes may mean either."""


def _happened(text: str, heading: str) -> bool | None:
    """What a cell says, if that is plain. In `1:DECEASED`, the word decides."""
    if (said := words(text)) in ANSWERS and not text.startswith("-"):
        return None if REVERSED.search(words(heading)) else ANSWERS[said]
    said = re.sub(r"^\d+ ?| ?\d+$", "", said)
    return False if NOT_YET.fullmatch(said) else True if HAPPENED.fullmatch(said) else None


def plain_events(values: pd.Series, heading: str) -> list[str] | None:
    """The values that mark an event, if every value is plain."""
    said = {name: _happened(name, heading) for name in levels(values.mask(values.map(is_unknown), ""))[1]}
    return None if None in said.values() else [name for name, happened in said.items() if happened]


def _events(field: Event, values: pd.Series) -> list[str]:
    names = levels(values)[1]
    for name in field.value:
        if folded(name) not in map(folded, names):
            raise BiomarkError(
                f"outcome.event: no sample has the value '{name}'.{suggestion(name, names)} The values are: "
                f"{describe(values)}."
            )
    if (marks := field.value or plain_events(values, field.column)) is None:
        raise BiomarkError(
            f"outcome.event: it is unclear which value of {field} is the event: {describe(values)}. Say which, as in "
            f"event: {{column: {field.column}, value: {names[-1]}}}."
        )
    return marks


def usual_horizons(time: np.ndarray) -> list[float]:
    """Round times near the quartiles of the follow-up."""
    quartiles = np.quantile(time[time > 0], [0.25, 0.5, 0.75]) if time.any() else time[:0]
    rounded = {float(f"{each:.1g}") for each in quartiles}
    return sorted(each for each in rounded if each <= time.max())


def _survival(setting: Target, samples: pd.DataFrame, remarks: Remarks) -> tuple[np.ndarray, Survival]:
    assert setting.time is not None and setting.event is not None
    times, cells = (
        field_values(samples, setting.time, "outcome.time"),
        field_values(samples, setting.event, "outcome.event"),
    )
    cells = cells if (cells == "+").any() else cells.replace("-", "")
    time, marks = strict_numbers(times, "outcome.time"), _events(setting.event, cells)
    if (time < 0).any():
        raise BiomarkError(f"outcome.time: {listing(samples.index[time < 0])} has a time below 0. Correct or empty it.")
    known = ~np.isnan(time) & ~cells.map(is_unknown).to_numpy(bool)
    time, event = time[known], cells.map(folded).isin(set(map(folded, marks))).to_numpy()[known]
    if event.sum() < FEWEST:
        raise TooFew(
            f"Too few events for any estimate: {setting.event} has {event.sum()}, and at least {FEWEST} are needed. "
            f"Its values are {describe(cells)}. Add samples, or name more values under outcome.event.value."
        )
    if not (time[~event] >= time[event].min()).any() and not np.ptp(time[event]):
        raise BiomarkError(f"outcome.time: no sample outlasts an event in {setting.time}. Check that column.")
    if late := [at for at in setting.times if at > time.max()]:
        raise BiomarkError(f"outcome.times: {late[0]:g} lies past the last time, {time.max():g}. Use the same unit.")
    remarks.note(
        f"The outcome is the time to an event, from {setting.time}: {count(int(event.sum()), 'event')} "
        f"({setting.event} is {' or '.join(marks)}) and {(~event).sum():,} censored."
    )
    horizons = sorted(set(setting.times)) or usual_horizons(time)
    return known, Survival(time, event, horizons, setting.time.column, usual_unit(times))


def _continuous(field: Column, samples: pd.DataFrame, remarks: Remarks) -> tuple[np.ndarray, Continuous]:
    cells = field_values(samples, field, "outcome.column")
    values = strict_numbers(cells, "outcome.column")
    known = ~np.isnan(values)
    if len(np.unique(values[known])) < 3:
        raise BiomarkError(f"outcome.column: {field} has only {describe(cells)}. For classes, use 'labels' instead.")
    remarks.note(f"The outcome is {field}, from {values[known].min():g} to {values[known].max():g}.")
    return known, Continuous(values[known], field.column, usual_unit(cells))


def read_outcome(
    setting: Target, samples: pd.DataFrame, remarks: Remarks
) -> tuple[pd.DataFrame, Survival | Continuous]:
    """The samples that have the outcome, and that outcome."""
    outcome: Survival | Continuous
    known, outcome = (
        _continuous(setting.column, samples, remarks) if setting.column else _survival(setting, samples, remarks)
    )
    if not known.all():
        lacking = samples.index[~known]
        remarks.note(f"Left out {count(len(lacking), 'sample')} with no outcome: {listing(lacking)}.", "excluded")
    return samples[known], outcome


def check_subjects(outcome: Survival | Continuous, subjects: np.ndarray, cause: str) -> None:
    survival = isinstance(outcome, Survival)
    found = len(np.unique(subjects[outcome.event] if isinstance(outcome, Survival) else subjects))
    if found < FEWEST:
        raise TooFew(
            f"Too few {'events' if survival else 'samples'} for any estimate: {count(found, 'independent subject')} "
            f"{'had one' if survival else 'have the outcome'}, and at least {FEWEST} are needed. {cause}Add samples."
        )
