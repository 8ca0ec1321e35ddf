"""The stages that estimate and test the fixed model and its compact panel."""

from dataclasses import dataclass

import numpy as np

from biomark.analyses.common.significance import TEST, permute_procedure
from biomark.analyses.signature.scores import FIXED_SCORES, fixed_candidate
from biomark.analyses.signature.study import fixed_procedures, load_folds, load_study, panel_sizes
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.decisions import at_cutoff
from biomark.evaluation.estimate import Estimate, Interval, estimates
from biomark.evaluation.permutation import USUAL
from biomark.evaluation.search import Candidate

FIXED, FIXED_CALLS = "parts/fixed.json", "parts/fixed_calls.npy"
QUICK_SAMPLES = 1000


@dataclass(frozen=True)
class Size:
    size: int
    estimate: Interval
    """Of the primary measure."""


@dataclass(frozen=True)
class Fixed:
    winner: Candidate
    estimate: Estimate
    compact: Estimate
    sizes: list[Size]


@stage("rank", FIXED, FIXED_CALLS)
def fixed_estimate(run: Run) -> Artifacts:
    data, scores = run.once(load_study).data, run.array(FIXED_SCORES)
    (full, *panels), _ = estimates(data, scores, run.once(load_folds))
    compact, called = panels[0], scores[:, :2]
    if cutoff := run.config.cutoff:
        called = at_cutoff(run.once(fixed_procedures)[:2], data, run.once(load_folds), called, cutoff, run.map)
        (calls, compact_calls), _ = estimates(data, called)
        full, compact = calls | {"auc": full["auc"]}, compact_calls | {"auc": compact["auc"]}
    sizes = [Size(size, own[data.outcome.primary]) for size, own in zip(run.once(panel_sizes), panels, strict=True)]
    sizes.sort(key=lambda each: each.size)
    return {FIXED: Fixed(fixed_candidate(run), full, compact, sizes), FIXED_CALLS: np.ascontiguousarray(called[:, 0])}


@stage("rank", TEST)
def fixed_test(run: Run) -> Artifacts:
    if run.config.headline == "search":
        return {TEST: [None]}
    procedure, data = run.once(fixed_procedures)[0], run.once(load_study).data
    slow = len(data) > QUICK_SAMPLES
    return permute_procedure(run, procedure, data, run.once(load_folds), 100 if slow else USUAL + 1, slow)
