"""The cohorts' outcomes, as one."""

import re

import numpy as np

from biomark.analyses.cohorts.members import Prepared
from biomark.data.cells import folded, words
from biomark.errors import BiomarkError, listing
from biomark.outcomes.classes import Classes
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.remarks import Remarks
from biomark.study.outcome_fields import usual_horizons

DAYS = {"d|days?": 1, "wks?|weeks?": 7, "mo|mos|months?": 365.25 / 12, "y|yrs?|years?": 365.25}
OTHER_UNIT = 8


def joint_classes(cohorts: list[Prepared]) -> Classes:
    """Cases go with cases, whatever they are called. Other classes are matched by name."""
    own = [each.design.outcome for each in cohorts]
    named = [bool(getattr(each.design.fields["labels"], "case", None)) for each in cohorts]
    if all(named):
        if flipped := [
            each.member.name for each, its in zip(cohorts, own, strict=True) if its.names[::-1] == own[0].names
        ]:
            raise BiomarkError(f"The case of {listing(flipped)} is the control of {cohorts[0].member.name}. Swap one.")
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


def joint_survival(cohorts: list[Prepared], horizons: list[float], remarks: Remarks) -> Survival:
    own = [each.design.measured for each in cohorts if isinstance(each.design.measured, Survival)]
    factors = [np.nan_to_num(_days(each) / _days(own[0]), nan=1) for each in own]
    times = [each.time * factor for each, factor in zip(own, factors, strict=True)]
    if converted := [each.member.name for each, factor in zip(cohorts, factors, strict=True) if factor != 1]:
        remarks.note(f"The times of {listing(converted)} were converted to the unit of '{own[0].name}'.")
    time, event = np.concatenate(times), np.concatenate([each.event for each in own])
    horizons = sorted(set(horizons)) or usual_horizons(time)
    if found := _far_apart([each.max() for each in times], cohorts):
        remarks.warn(
            f"The times seem to have different units, as they end at {found}. Only their order within a cohort is "
            "used, and the model gives no chance of survival by a given time."
        )
        horizons = []
    cohort = np.repeat(np.arange(len(own)), [len(each) for each in times])
    return Survival(time, event, horizons, own[0].name, own[0].unit, cohort)


def joint_values(cohorts: list[Prepared]) -> Continuous:
    own = [each.design.measured for each in cohorts if isinstance(each.design.measured, Continuous)]
    if found := _far_apart([each.values.std() for each in own], cohorts):
        raise BiomarkError(f"The outcome seems to have different units, as its spread is {found}. Use one unit.")
    return Continuous(np.concatenate([each.values for each in own]), own[0].name, own[0].unit)
