"""The stage that asks what the genes add to the clinical fields."""

from dataclasses import dataclass
from typing import cast

from biomark.analyses.signature.fixed import FIXED, Fixed
from biomark.analyses.signature.study import first_steps, fixed_procedures, load_folds, load_study
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.estimate import Estimate, Interval, estimates, gain
from biomark.steps.base import Procedure
from biomark.steps.learn.clinical import Clinical
from biomark.steps.learn.ridge import NamedPanel, WeightedRidge

CLINICAL, CLINICAL_SCORES = "parts/clinical.json", "parts/clinical_scores.npy"


@dataclass(frozen=True)
class Added:
    fields: list[str]
    clinical: Estimate
    genes: Estimate
    both: Estimate
    gain: Interval
    """In the primary measure, of both over the fields alone, on the same subjects."""
    adds: bool


def with_fields(run: Run) -> Procedure:
    genes = cast(WeightedRidge | NamedPanel, run.once(fixed_procedures)[0][-1])
    return *run.once(first_steps), Clinical(tuple(run.once(load_study).data.covariates), genes)


@stage("evaluate", CLINICAL_SCORES)
def clinical_scores(run: Run) -> Artifacts:
    data, folds = run.once(load_study).data, run.once(load_folds)
    procedures = [(Clinical(tuple(data.covariates)),), with_fields(run)]
    return {CLINICAL_SCORES: cross_validate(procedures, data, folds, run.map, "clinical")}


@stage("rank", CLINICAL)
def clinical_gain(run: Run) -> Artifacts:
    data, folds = run.once(load_study).data, run.once(load_folds)
    (alone, both), draws = estimates(data, run.array(CLINICAL_SCORES), folds)
    genes = run.load(FIXED, Fixed).estimate
    found = gain(both[data.outcome.primary].value - alone[data.outcome.primary].value, draws[1] - draws[0])
    return {CLINICAL: Added(list(data.covariates), alone, genes, both, found, bool(found.low > 0))}
