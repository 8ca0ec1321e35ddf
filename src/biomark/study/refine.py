"""Refining a design by the values: subjects and batches that no name gives away."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biomark.config.schema import Config
from biomark.methods.duplicates import FEWEST_PROBES, duplicate_pairs, duplicate_rows
from biomark.methods.groups import pairs_of, purity
from biomark.methods.resemblance import Resemblance, standardised
from biomark.remarks import Remarks
from biomark.study import hints
from biomark.study.batch_fields import BatchField, batch_fields
from biomark.study.batches import find_batches
from biomark.study.design import Design, check_batches, join_duplicates, other_fields
from biomark.study.fields import levels, searched_fields
from biomark.study.subject_fields import is_trait, subject_fields
from biomark.study.subjects import confirm_subjects, find_repeats, is_refuted

MOST_PLAIN_LEVELS = 4


def _shared_factors(design: Design, samples: pd.DataFrame, batches: list[BatchField]) -> list[np.ndarray]:
    """What strangers have in common: class, batch, and fields such as tissue. They may use a third of the samples."""
    size, options = len(samples), [option.codes for option in batches if option.codes.max() < len(samples) / 6]
    for name, values in searched_fields(samples):
        distinct = len(set(values.tolist()))
        if distinct > 1 and distinct <= (size / 4 if is_trait(name) else MOST_PLAIN_LEVELS):
            options.append(levels(values)[0] + 1)
    factors = [design.outcome.codes, design.batch]
    for codes in sorted(options, key=np.max):
        if sum(factor.max() for factor in factors) + codes.max() <= min(size / 3, 200):
            factors.append(codes)
    return factors


def _without_guess(design: Design) -> Design:
    guess = design.fields["groups"]
    remarks = Remarks([remark for remark in design.remarks.items if remark.topic != "subjects"])
    remarks.note(f"{guess} repeats, but its samples are no more alike than others, so it is not taken as the subject.")
    return replace(
        design, subjects=np.arange(len(design.ids)), fields=design.fields | {"groups": None}, remarks=remarks
    )


def _named_subjects(
    design: Design, samples: pd.DataFrame, z: np.ndarray, batches: list[BatchField], panel: bool
) -> Design:
    y, guess = design.outcome.codes, design.fields["groups"]
    # A chip or a day is no subject. But small ones that keep to a class can't be batches, and must not be split.
    taken = [option.codes for option in batches if purity(option.codes, y) < 1] + [design.batch]
    partitions = {pd.factorize(codes)[0].tobytes() for codes in taken}
    options = [option for option in subject_fields(samples, y) if option.codes.tobytes() not in partitions]
    doubtful = guess is not None and z.shape[1] >= FEWEST_PROBES and hints.is_guess(guess)
    if not options and not doubtful:
        return design
    factors = _shared_factors(design, samples, batches)
    if doubtful and is_refuted(design, Resemblance.of(z, factors)):
        design = _without_guess(design)
    return confirm_subjects(design, options, z, factors, panel)


def _measurements(values: np.ndarray, batches: list[BatchField]) -> np.ndarray:
    """Without any column that is a batch in numbers, which would vouch for itself."""
    for option in batches:
        pairs = pairs_of(option.codes)
        values = values[:, (np.abs(values[pairs[:, 0]] - values[pairs[:, 1]]) > 0).any(axis=0)]
    return values


def _refined(config: Config, design: Design, values: np.ndarray, panel: bool) -> Design:
    by_subject, by_batch = config.groups.means("auto"), config.batch.means("auto")
    check_batches(design)
    if not (by_subject or by_batch):
        return design
    samples = other_fields(config, design.samples)
    batches = batch_fields(samples, design.outcome.codes, design.outcome.names)
    z = standardised(_measurements(values, batches) if panel else values)
    if not z.shape[1]:
        return design
    many = z.shape[1] >= FEWEST_PROBES
    # A shift of the whole array can mark a batch, but says nothing of who the sample came from.
    shapes = z - z.mean(axis=1, keepdims=True) if many else z
    if by_subject:
        design = _named_subjects(design, samples, shapes, batches, panel)
    if by_batch:
        design = find_batches(design, batches, z)
    if by_subject and many:
        design = find_repeats(design, shapes, _shared_factors(design, samples, batches))
    return design


def refine_expression(config: Config, design: Design, log2: np.ndarray) -> Design:
    """`log2` is (samples, probes), or an even spread of the probes."""
    return join_duplicates(_refined(config, design, log2, panel=False), duplicate_pairs(log2))


def refine(config: Config, design: Design, values: np.ndarray) -> Design:
    """The design of a panel, given its (rows, analytes) values with NaN for gaps. Refuses a batch that is the class."""
    design = _refined(config, design, values, panel=True)
    unnamed = config.groups.means("auto") and design.fields["groups"] is None
    return join_duplicates(design, duplicate_rows(values, design.outcome.codes, unnamed), "rows")
