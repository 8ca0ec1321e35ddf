"""The cohorts' outcomes and clinical fields, as one."""

import re
from itertools import permutations

import numpy as np
import pandas as pd

from biomark.analyses.cohorts.members import Prepared
from biomark.data.cells import folded, words
from biomark.errors import BiomarkError, listing
from biomark.outcomes.classes import Classes
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.remarks import Remarks
from biomark.study.fields import as_numbers, find_field, is_unknown
from biomark.study.outcome_fields import usual_horizons

DAYS = {"d|days?": 1, "wks?|weeks?": 7, "mo|mos|months?": 365.25 / 12, "y|yrs?|years?": 365.25}
OTHER_UNIT = 8
OTHER_MEDIAN = 5


def joint_classes(cohorts: list[Prepared]) -> Classes:
    """Cases go with cases, whatever they are called. Other classes are matched by name."""
    own = [each.design.outcome for each in cohorts]
    named = [bool(getattr(each.design.fields["labels"], "case", None)) for each in cohorts]
    if all(named):
        for first, second in permutations(cohorts, 2):
            ours, theirs = ([folded(name) for name in each.design.outcome.names] for each in (first, second))
            if ours == theirs[::-1]:
                raise BiomarkError(f"The case of {second.member.name} is the control of {first.member.name}. Swap one.")
        return Classes(np.concatenate([each.codes for each in own]), own[0].names)
    spellings: dict[str, str] = {}
    for outcome in [own[named.index(True)] if any(named) else max(own, key=lambda each: len(each.names)), *own]:
        spellings |= {folded(name): name for name in outcome.names if folded(name) not in spellings}
    keys = list(spellings)
    for key in keys:
        if sum(key in map(folded, each.names) for each in own) < 2:
            found = listing(f"{each.member.name} has {' and '.join(each.design.outcome.names)}" for each in cohorts)
            raise BiomarkError(
                f"Only one cohort has the class '{spellings[key]}': {found}. Name labels.case and labels.control for "
                "each cohort, or leave that class out with data.where."
            )
    codes = [np.array([keys.index(folded(name)) for name in each.names])[each.codes] for each in own]
    return Classes(np.concatenate(codes), list(spellings.values()))


def _days(outcome: Survival) -> float:
    """In its unit, if its cells or its heading say which that is."""
    said = words(f"{outcome.unit} {outcome.name}")
    return next((days for pattern, days in DAYS.items() if re.search(rf"\b({pattern})\b", said)), np.nan)


def _far_apart(sizes: list[float], cohorts: list[Prepared]) -> str:
    """Each cohort's figure, if they are hardly in one unit."""
    found = listing(f"{size:.3g} in {each.member.name}" for size, each in zip(sizes, cohorts, strict=True))
    return found if max(sizes) > OTHER_UNIT * min(sizes) else ""


def joint_survival(cohorts: list[Prepared], remarks: Remarks) -> Survival:
    """In the first unit that any cohort states."""
    own = [each.design.measured for each in cohorts if isinstance(each.design.measured, Survival)]
    units = np.array([_days(each) for each in own])
    lead = own[int(np.isnan(units).argmin())]
    factors = np.nan_to_num(units / _days(lead), nan=1)
    times = [each.time * factor for each, factor in zip(own, factors, strict=True)]
    if converted := [each.member.name for each, factor in zip(cohorts, factors, strict=True) if factor != 1]:
        remarks.note(f"The times of {listing(converted)} were converted to the unit of '{lead.name}'.")
    time, event = np.concatenate(times), np.concatenate([each.event for each in own])
    asked = {at * factor for each, factor in zip(cohorts, factors, strict=True) for at in each.times}
    horizons = sorted({round(float(at), 2) for at in asked}) or usual_horizons(time)
    ends = _far_apart([each.max() for each in times], cohorts)
    if ends or (converted and np.isnan(units).any()):
        cause = f"they end at {ends}" if ends else "some headings name different ones and others none"
        remarks.warn(
            f"The times seem to have different units, as {cause}. Only their order within a cohort is used, and the "
            "model gives no chance of survival by a given time."
        )
        horizons = []
    cohort = np.repeat(np.arange(len(own)), [len(each) for each in times])
    return Survival(time, event, horizons, lead.name, lead.unit, cohort)


def joint_values(cohorts: list[Prepared]) -> Continuous:
    own = [each.design.measured for each in cohorts if isinstance(each.design.measured, Continuous)]
    if found := _far_apart([each.values.std() for each in own], cohorts):
        raise BiomarkError(f"The outcome seems to have different units, as its spread is {found}. Use one unit.")
    return Continuous(np.concatenate([each.values for each in own]), own[0].name, own[0].unit)


def check_clinical(name: str, cohorts: list[Prepared]) -> None:
    """A field that is coded differently in one cohort predicts nothing there, and the genes would seem to add."""
    cells = [each.design.samples[find_field(each.design.samples, name, "clinical")] for each in cohorts]
    known = {each.member.name: own[~own.map(is_unknown)] for each, own in zip(cohorts, cells, strict=True)}
    for cohort, own in known.items():
        rest = pd.concat([theirs for other, theirs in known.items() if other != cohort])
        ours, theirs = as_numbers(own), as_numbers(rest)
        if own.nunique() < 2 or rest.empty:
            continue
        if ours is None or theirs is None:
            differs = not set(map(folded, own)) & set(map(folded, rest))
        else:
            low, high = sorted((ours, theirs), key=np.nanmedian)
            apart = np.nanquantile(high, 0.1) > np.nanmax(low)
            differs = apart and np.nanmedian(high) > OTHER_MEDIAN * np.nanmedian(low) > 0
        if differs:
            raise BiomarkError(
                f"clinical: '{name}' has {listing(own.unique(), 4)} in {cohort}, but {listing(rest.unique(), 4)} "
                "in the other cohorts. Give it the same words or unit in all."
            )
