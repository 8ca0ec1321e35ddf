"""The stage that refits the headline and the compact panel on all samples, and stores them."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from biomark.analyses.common.export import export
from biomark.analyses.signature.biomarkers import both_formats
from biomark.analyses.signature.clinical import CLINICAL_SCORES, with_fields
from biomark.analyses.signature.scores import FIXED_SCORES
from biomark.analyses.signature.study import first_steps, fixed_procedures, load_study
from biomark.analyses.signature.winner import search_with_headline, winners_scores
from biomark.data.annotation import gene_names
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.decisions import calibrated
from biomark.outcomes.classes import Classes
from biomark.outcomes.continuous import Continuous
from biomark.steps.calibrate.decision import Calibrate, Decision
from biomark.steps.calibrate.prognosis import Prognosis
from biomark.steps.learn.ridge import Linear
from biomark.steps.model import Model, fit, fit_all
from biomark.steps.normalise.libraries import Libraries
from biomark.steps.select.base import Ranked
from biomark.study.fetch import stored_annotation

FORMULA = "parts/formula.json"


@dataclass(frozen=True)
class Formula:
    """A class's margin, or another outcome's score, is its intercept plus each probe's weight times its value."""

    intercepts: dict[str, float]
    normalised: bool
    """Whether the sample's level is subtracted first."""
    reference_genes: list[str]
    from_counts: tuple[float, float] | None
    """A gene's value is log2(a x count / G + b), with G the geometric mean of the reference genes' counts plus 0.5."""


def _assay(run: Run, model: Model) -> tuple[pd.DataFrame, Formula]:
    """The panel in the units of the values, so that it can be applied by hand."""
    linear, outcome = next(step for step in model.steps if isinstance(step, Linear)), run.once(load_study).data.outcome
    weights = linear.weights / linear.sd
    intercepts = linear.intercepts - weights @ linear.mean
    if isinstance(outcome, Classes):
        names, limit = [outcome.names[code] for code in outcome.contrasted], cast(Decision, model.steps[-1]).limit
        intercepts -= np.log(limit / (1 - limit))
    else:
        names = ["score"]
        intercepts += linear.baselines[-1]
    strongest = np.abs(weights).argmax(axis=0)
    weight = weights[strongest, np.arange(len(strongest))]
    table = run.once(stored_annotation).iloc[linear.probes].reset_index()[["probe", "symbol"]]
    table = table.assign(weight=weight, direction=np.where(weight > 0, "up", "down"))
    if len(names) > 1:
        table["direction"] += [f" in {names[at]}" for at in strongest]
        table[[f"weight_{name}" for name in names]] = weights.T
    table, first = table.assign(mean=linear.mean), model.steps[0]
    constants = dict(zip(names, intercepts.tolist(), strict=True))
    if not isinstance(first, Libraries):
        return table, Formula(constants, first is not linear, [], None)
    gauges = run.once(stored_annotation).iloc[first.gauges].reset_index()[["probe", "symbol"]]
    formula = Formula(constants, False, gene_names(gauges), first.by_hand())
    added = gauges[~gauges["probe"].isin(table["probe"])].assign(direction="reference")
    added[list(table.filter(regex="^weight"))] = 0.0
    return pd.concat([table, added], ignore_index=True), formula


@stage("rank", "model.json", "compact_model.json", "compact.parquet", "compact.tsv", FORMULA)
def models(run: Run) -> Artifacts:
    study, scores = run.once(load_study), run.array(FIXED_SCORES)
    headline, compact = fit_all(run.once(fixed_procedures)[:2], study.data)
    headline_scores = scores[:, 0]
    if search := search_with_headline(run):
        listed = run.table("search_biomarkers.parquet")
        ranked = Ranked(study.probes.get_indexer(listed["probe"]), listed["score"].to_numpy())
        headline = fit(search.winner.procedure(run.once(first_steps)), study.data, {search.winner.selector: ranked})
        headline_scores = winners_scores(run, search)
    if cast(Linear, compact.steps[-1]).as_read:
        compact = Model(compact.procedure[-1:], compact.steps[-1:])
    if run.config.clinical:
        headline, headline_scores = fit(with_fields(run), study.data), run.array(CLINICAL_SCORES)[:, 1]
    if not isinstance(study.data.outcome, Continuous):
        step = Prognosis() if study.design.measured else Calibrate(run.config.cutoff, run.config.prevalence)
        headline = calibrated(headline, study.data, headline_scores, step)
        compact = calibrated(compact, study.data, scores[:, 1], step)
    table, formula = _assay(run, compact)
    stored = {"model.json": export(run, study, headline), "compact_model.json": export(run, study, compact)}
    return {**stored, **both_formats("compact", table), FORMULA: formula}
