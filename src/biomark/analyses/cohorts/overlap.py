"""Samples that are in two cohorts, as when a series was deposited twice."""

import re

import numpy as np

from biomark.analyses.cohorts.members import Prepared
from biomark.methods.sketch_matching import FEWEST_FOR_ONE, recognise
from biomark.methods.sketches import sketch, spread


def _seen_in(old: Prepared, new: Prepared) -> np.ndarray:
    accessions = {name for name in old.design.ids if re.fullmatch(r"GSM\d{4,}", name)}
    seen, shared = new.design.samples.index.isin(accessions), old.genes.names.intersection(new.genes.names)
    if len(shared) < FEWEST_FOR_ONE:
        return seen
    names = shared[spread(len(shared))].tolist()
    theirs, ours = (each.genes.z[:, each.genes.names.get_indexer(names)].astype(float) for each in (old, new))
    sketches = sketch(theirs, old.design.subjects, np.zeros(len(theirs), int), names, names, one_unit=True)
    found = recognise(sketches, ours, new.design.subjects, np.zeros(len(ours), int))
    return seen | found.recognised | found.pervasive


def repeats_of(new: Prepared, earlier: list[Prepared]) -> tuple[list[str], list[str]]:
    """The ids of its samples whose subject is in an earlier cohort, and those cohorts' names."""
    seen = {old.member.name: _seen_in(old, new) for old in earlier}
    subjects = new.design.subjects
    repeated = np.isin(subjects, [subject for rows in seen.values() for subject in subjects[rows]])
    return new.design.samples.index[repeated].tolist(), [name for name, rows in seen.items() if rows.any()]
