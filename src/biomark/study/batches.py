"""Choosing the batch: the dates, plates, chips and sites that expression follows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biomark.errors import BiomarkError, listing
from biomark.methods.batch_effects import classes_differ, shift_evidence
from biomark.methods.groups import crossed
from biomark.study.batch_fields import BatchField
from biomark.study.design import Design
from biomark.study.fields import describe, levels


def _check_coincident(option: BatchField, design: Design, z: np.ndarray) -> None:
    """No test can clear such a field: a shift between its batches is a difference between the classes."""
    coincide = f"Batch and class coincide: a class shares no value of {option.field} with another"
    if classes_differ(z, design.outcome.codes, design.subjects):
        raise BiomarkError(
            f"{coincide}, so the difference between the classes can't be told from an artefact of processing. Use "
            "samples that were processed together. If that field has no bearing on the measurements, set 'batch: none'."
        )
    design.remarks.warn(f"{coincide}, so a difference between the classes could not be told from an artefact.")


def _with_batch(design: Design, option: BatchField) -> Design:
    values = option.values.mask(levels(option.values)[0] < 0, "(missing)")
    earlier = pd.Series(np.array(design.batches, object)[design.batch], values.index)
    combined = earlier + " / " + values if len(design.batches) > 1 else values
    same = crossed(design.batch, option.codes).max() == option.codes.max()
    codes, names = levels(values if same else combined)
    lead = "Batch is" if len(design.batches) == 1 else "Batches are divided further by"
    merged = ", with nearby days merged" if option.merged else ""
    design.remarks.note(
        f"{lead} {option.field}{merged}, which the values follow beyond what class explains: {describe(values, 6)}. "
        "Set 'batch: none' to ignore it."
    )
    first = design.fields["batch"] if len(design.batches) > 1 else option.field
    found = (*design.found, ("batch", option.field))
    return replace(design, batch=codes, batches=names, fields=design.fields | {"batch": first}, found=found)


def find_batches(design: Design, options: list[BatchField], z: np.ndarray) -> Design:
    """The surest field comes first, and each of the others is tested given those already in use."""
    y, outcome = design.outcome.codes, design.outcome
    apart = [option for option in options if not option.partial and not outcome.comparable(option.codes)]
    if apart:
        _check_coincident(apart[0], design, z)
    waiting = [option for option in options if outcome.comparable(option.codes)]
    while waiting:
        evidence = [shift_evidence(z, y, design.subjects, option.codes, design.batch) for option in waiting]
        followed = [at for at in np.argsort(evidence, kind="stable") if evidence[at] < 1]
        if not followed:
            break
        # Single days cost the most comparisons, so they wait until the periods have had their turn.
        option = waiting.pop(min(followed, key=lambda at: waiting[at].partial))
        if outcome.comparable(crossed(design.batch, option.codes)):
            design = _with_batch(design, option)
        elif not option.partial and classes_differ(z, y, design.subjects):
            both = listing(dict.fromkeys(str(field) for field in (design.fields["batch"], option.field)))
            raise BiomarkError(
                f"Batch and class coincide: the values follow {both}, and no two classes share a combination of "
                "these. Use samples that were processed together, or name the one that matters as 'batch'."
            )
    return design
