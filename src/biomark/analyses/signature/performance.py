"""The figures of how well the headline does. Each is drawn from what its estimate was measured on."""

from collections.abc import Iterable

import numpy as np

from biomark.analyses.signature import figures
from biomark.analyses.signature.study import load_study
from biomark.analyses.signature.summary import Results
from biomark.analyses.signature.winner import headline_scores, load_correction
from biomark.engine.stage import Run
from biomark.evaluation.curves import Judged, mean_curves
from biomark.interpret.risk_groups import CURVES
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.report.figures import class_figures, intervals
from biomark.report.outcomes import observed_against_predicted, survival_curves
from biomark.report.tables import heading


def _judged(run: Run, results: Results) -> Iterable[Judged]:
    """The search is judged as it was corrected: each resample's pick, on the subjects that it left out."""
    data = run.once(load_study).data
    picks = [(headline_scores(run), np.ones(len(data), bool))]
    if results.headline == "search":
        correction = run.once(load_correction)
        picks = [
            (correction.scores[:, pick], rows > 0)
            for pick, rows in zip(correction.winners(), correction.left_out.T, strict=True)
        ]
    for at, (repeats, rows) in enumerate(picks):
        for scores in repeats if len(picks) == 1 else repeats[[at % len(repeats)]]:
            yield from ((scores, np.flatnonzero(rows & (data.cohort == code))) for code in np.unique(data.cohort))


def performance_figures(run: Run, results: Results) -> dict[str, str]:
    study = run.once(load_study)
    outcome, batch, measure = study.data.outcome, study.data.batch, heading(study.data.outcome.primary)
    if isinstance(outcome, Survival):
        drawn = {"kaplan_meier": survival_curves(run.table(CURVES), outcome)}
    elif isinstance(outcome, Continuous):
        scores = headline_scores(run)[0]
        drawn = {
            "observed": observed_against_predicted(
                outcome.rebased(scores, batch) if results.cohorts else scores, outcome
            )
        }
    else:
        curves = mean_curves(study.design.outcome, batch, _judged(run, results))
        drawn = class_figures(curves.roc, curves.calls, results.estimate, study.design.outcome)
    if results.cohorts:
        rows = {each.name: each.estimate[outcome.primary] for each in results.cohorts}
        drawn["cohorts"] = intervals(
            rows | {"Mean of the cohorts": results.estimate[outcome.primary]}, measure, outcome.chance
        )
    if len(results.compact.sizes) > 1:
        sizes = {each.size: each.estimate for each in results.compact.sizes}
        drawn["compact_size"] = figures.compact_sizes(sizes, results.fixed.estimate[outcome.primary].value, measure)
    if results.permutation:
        drawn["permutations"] = figures.permutations(results.permutation.auc, results.permutation.observed, measure)
    return drawn
