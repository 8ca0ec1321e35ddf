"""Choosing the subjects: the fields whose samples resemble each other, and repeats that no field names."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biomark.errors import count, listing
from biomark.methods.arrays import membership
from biomark.methods.groups import is_like_subjects, is_tied_to_class, joined, pair_count, pairs_of, purity
from biomark.methods.repeats import repeated_samples
from biomark.methods.resemblance import Resemblance
from biomark.study.design import Design, check_sizes
from biomark.study.hints import FEWEST_SUBJECTS
from biomark.study.subject_fields import SubjectField

CONFIRMED = 3.5
"""The z-score of a field's pairs, summed."""
LEAST_PER_PAIR = 0.3
MOST_SEARCHED = 3000
TURN_OFF = "Set 'groups: none' to turn this off."


def _keeps_to_class(groups: np.ndarray, y: np.ndarray) -> bool:
    """Whether every group lies in one class, where chance would bring that about once in a thousand times."""
    shares = np.bincount(y) / len(y)
    log_chance = sum(np.log(max((shares**size).sum(), 1e-300)) for size in np.bincount(groups))
    return purity(groups, y) == 1 and log_chance < np.log(0.001)


def _one_each(design: Design) -> np.ndarray:
    """A row for each known subject. Their other samples would hide fainter ties, or vouch for chance ones."""
    return np.unique(design.subjects, return_index=True)[1]


def _adds_subjects(option: SubjectField, design: Design) -> bool:
    y, merged = design.outcome.codes, joined(design.subjects, pairs_of(option.codes))
    enough = membership(merged, y).sum(axis=0).min() >= FEWEST_SUBJECTS
    return merged.max() < design.subjects.max() and enough and is_like_subjects(merged, y, leeway=2)


def _evidence(option: SubjectField, design: Design, resemblance: Resemblance, panel: bool) -> float:
    """The z-score of the pairs of subjects that a field would join, or 0 if it is not to be used."""
    y, merged = design.outcome.codes, joined(design.subjects, pairs_of(option.codes))
    groups, known = merged[_one_each(design)], design.fields["groups"]
    added = pair_count(groups)
    each = resemblance.within(groups) / added
    z = each * np.sqrt(added)
    # Rows that tie in an analyte are a little alike for that reason alone.
    least = 1.2 if panel and option.numeric else LEAST_PER_PAIR
    confirmed = each >= least and z >= CONFIRMED and (added >= 12 or each >= 3)
    if option.field.pattern:
        # Many parts are tried, so one close pair is not enough. Nor does a part overrule a whole column.
        return z if confirmed and added >= 3 and (known is None or known.pattern) else 0
    if confirmed or known is not None:
        return z if confirmed else 0
    # A few analytes say little, so a column that behaves like names needs no more than that.
    like_names = not option.numeric and (_keeps_to_class(merged, y) or merged.max() >= 0.7 * len(y))
    if (panel and like_names) or (_keeps_to_class(merged, y) and z >= 2 and each >= min(least, 0.6)):
        return max(z, 1)
    return 0


def confirm_subjects(
    design: Design, options: list[SubjectField], z: np.ndarray, factors: list[np.ndarray], panel: bool
) -> Design:
    """The surest field comes first, and columns before parts. Another is used only if the pairs it adds are alike."""
    while options := [option for option in options if _adds_subjects(option, design)]:
        rows = _one_each(design)
        resemblance = Resemblance.of(z[rows], [codes[rows] for codes in factors])
        evidence = [_evidence(option, design, resemblance, panel) for option in options]
        if not max(evidence):
            break
        ranks = [(sure >= CONFIRMED and not it.field.pattern, sure) for it, sure in zip(options, evidence, strict=True)]
        best = options[ranks.index(max(ranks))]
        subjects = joined(design.subjects, pairs_of(best.codes))
        reason = "whose values repeat as names do" if panel else "whose samples resemble each other"
        design.remarks.note(
            f"Samples are kept together by subject, from {best.field}, {reason}: "
            f"{count(subjects.max() + 1, 'subject')}. {TURN_OFF}"
        )
        fields = design.fields | {"groups": design.fields["groups"] or best.field}
        design = replace(design, subjects=subjects, fields=fields, found=(*design.found, ("groups", best.field)))
    return design


def is_refuted(design: Design, resemblance: Resemblance) -> bool:
    """Whether many pairs are no more alike than strangers, in class or in values. Splitting those can't leak."""
    pairs = pair_count(design.subjects)
    if pairs < 10 or is_tied_to_class(design.subjects, design.outcome.codes):
        return False
    return resemblance.within(design.subjects) / np.sqrt(pairs) < 2


def find_repeats(design: Design, z: np.ndarray, factors: list[np.ndarray]) -> Design:
    """Join the samples that resemble each other as one person's do."""
    y = design.outcome.codes
    if len(y) > MOST_SEARCHED:
        design.remarks.note(f"With over {MOST_SEARCHED:,} samples, repeats that no field names are not looked for.")
        return design
    rows = _one_each(design)
    if len(rows) < 12:
        return design
    groups = repeated_samples(z[rows], y[rows], [codes[rows] for codes in factors])
    pairs = rows[pairs_of(groups)]
    if not len(pairs):
        return design
    subjects = joined(design.subjects, pairs)
    together = pd.Series(design.ids).groupby(subjects).agg(" = ".join)[np.unique(subjects[pairs[:, 0]])]
    named = listing(sorted(together), 4)
    design.remarks.warn(
        f"Some samples resemble each other as one subject's do, though no field says so. They are kept in one fold, "
        f"which leaves {count(subjects.max() + 1, 'subject')}: {named}. Name the subjects with 'groups'. {TURN_OFF}"
    )
    design = replace(design, subjects=subjects, found=(*design.found, ("groups", None)))
    check_sizes(design, f"These samples look like repeats, and count as one: {named}. {TURN_OFF} ")
    return design
