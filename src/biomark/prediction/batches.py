"""Which of a second cohort's batches are the training batches whose names they bear."""

from dataclasses import replace

import numpy as np

from biomark.errors import listing
from biomark.prediction.scoring import Read, batch_codes
from biomark.steps.model_file import StoredModel
from biomark.steps.normalise.runs import RunFactors
from biomark.steps.normalise.scaling import Scaling
from biomark.study.dataset import make_samples
from biomark.study.design import Design
from biomark.study.values import Values

SAME_FACTOR = 0.2
"""In log2."""


def _fits(model: StoredModel, values: np.ndarray, code: int) -> bool:
    """Whether these samples, whatever their classes, lie where that training batch did."""
    values = np.exp2(values) if model.inputs.unit == "linear" else values
    samples = make_samples(Values(values, np.array(model.inputs.numbers, int)))
    for step in model.steps:
        named = replace(samples, batch=np.full(len(samples), code))
        if isinstance(step, Scaling):
            centred, plain = (np.linalg.norm(step.z_scores(each).mean(axis=0)) for each in (named, samples))
            return bool(centred <= plain)
        if isinstance(step, RunFactors):
            return bool(abs(np.median(np.log2(step.divisors(named) / step.divisors(samples)))) < SAME_FACTOR)
        samples = replace(samples, values=step.apply(samples))
    return True


def known_batches(model: StoredModel, read: Read, design: Design) -> np.ndarray:
    """Each sample's training batch, or -1. Unrelated batches share names like 1 or A, so the values must agree."""
    codes = np.full(len(design.batches), -1)
    if len(model.inputs.batches) < 2:
        return codes[design.batch]
    named, names = batch_codes(model.inputs, design.batches), np.array(design.batches)
    for at in np.flatnonzero(named >= 0):
        codes[at] = named[at] if _fits(model, read.values[design.batch == at], named[at]) else -1
    if (codes >= 0).any():
        read.remarks.note(f"Treated as the training batches of the same names: {listing(names[codes >= 0])}.")
    if (namesakes := codes != named).any():
        read.remarks.note(
            f"Treated as new, as their values don't follow the training batches of the same names: "
            f"{listing(names[namesakes])}."
        )
    if design.fields["batch"] is None:
        read.remarks.note(
            f"If these samples belong to the training batches ({listing(model.inputs.batches, 5)}), say which with "
            "'batch'."
        )
    return codes[design.batch]
