"""Ways in which a whole sample, and no gene, can differ by class: its level, its gaps and its depth."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from biomark.remarks import Remarks
from biomark.steps.normalise.level import SURVEYED, Level
from biomark.steps.normalise.libraries import LogCpm
from biomark.study.dataset import Dataset, outcome_z
from biomark.study.libraries import depth_follows
from biomark.study.study import Study

FEWEST_FOR_A_LEVEL = 10
ONE_WAY = 0.7
"""A shift of level moves at least this share of the probes the same way."""


@dataclass(frozen=True)
class Artefacts:
    level: bool
    gaps: bool
    depth: bool
    remarks: Remarks


def _level_follows(data: Dataset, linear: bool) -> bool:
    values = data.values.read(data.values.survey(SURVEYED))
    each = outcome_z(np.log2(values) if linear else values, data)
    each = each[np.abs(each).max(axis=1) > 1e-9]
    if len(each) < FEWEST_FOR_A_LEVEL:
        return False
    (overall,) = outcome_z(Level(linear).fit(data).levels(data.values)[:, None], data)
    return bool(((np.abs(overall) > 2) & ((each * overall > 0).mean(axis=0) >= ONE_WAY)).any())


def _gaps_follow(data: Dataset) -> bool:
    """In a sample's count of them, or in any one probe's."""
    totals, strongest, tested = np.zeros(len(data)), 0.0, 0
    for values, _ in data.values.blocks():
        if np.isnan(values.sum()):
            gaps = np.isnan(values)
            gaps = gaps[:, (gaps.sum(axis=0) > 0) & ~gaps.all(axis=0)].astype(float)
            totals += gaps.sum(axis=1)
            strongest, tested = max(strongest, np.abs(outcome_z(gaps, data)).max(initial=0)), tested + gaps.shape[1]
    if not tested:
        return False
    in_count = np.ptp(totals) > 0 and np.abs(outcome_z(np.sqrt(totals)[:, None], data)).max() > 2.3
    return bool(in_count or strongest > -NormalDist().inv_cdf(0.005 / tested))


def find_artefacts(study: Study) -> Artefacts:
    data, counted = study.shown, study.scale == "counts"
    level = not counted and _level_follows(data, study.unit == "linear")
    found = Artefacts(level, _gaps_follow(data), counted and depth_follows(study.data), Remarks())
    what = "class" if data.outcome.categorical else "the outcome"
    if found.level:
        found.remarks.warn(
            f"The samples' overall level follows {what}: most probes shift the same way, as with a difference in "
            "processing. Each sample's level was removed, and every figure rests on what remains."
        )
    if found.depth:
        found.remarks.warn(
            f"Sequencing depth follows {what}, and a shallow library has more zeros. Log-CPM was therefore corrected "
            "for counting noise, and the figures rest on models that can't read what remains of the depth."
        )
    if found.gaps:
        found.remarks.warn(
            f"Missing values follow {what}, as with a difference in processing. Filled gaps look like a narrower "
            "spread, so the figures rest on models that can't read that."
        )
    return found


def without_artefacts(study: Study, found: Artefacts) -> Dataset:
    """The whole cohort's values as limma would have them, unless their level or depth follows the outcome."""
    if not (found.level or found.depth):
        return study.shown
    step = LogCpm(by_depth=True) if found.depth else Level(equalise_gaps=found.gaps)
    return replace(study.data, values=step.fit(study.data).apply(study.data))
