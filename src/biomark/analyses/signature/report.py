"""The report stage of a signature run."""

import numpy as np
import pandas as pd

from biomark.analyses.common.summary import Summary
from biomark.analyses.signature import figures
from biomark.analyses.signature.score_table import rank_scores
from biomark.analyses.signature.study import first_steps, load_study
from biomark.analyses.signature.summary import Results
from biomark.analyses.signature.winner import headline_scores
from biomark.data.annotation import gene_names
from biomark.engine.stage import Artifacts, Run, stage
from biomark.interpret.risk_groups import CURVES
from biomark.methods.arrays import mean_of_known
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.report.figures import roc_and_confusion
from biomark.report.outcomes import observed_against_predicted, survival_curves
from biomark.report.page import heading, render
from biomark.report.prose import template
from biomark.steps.normalise.scaling import Scaling
from biomark.study.study import Study

PCA_PROBES = 5000
OUTLIER_MADS = 5
HEAT_MAP_PROBES = 30


def _components(study: Study) -> tuple[str, list[str]]:
    """The figure of the first two components, and the outlying samples."""
    design, values = study.design, study.shown.values.read(study.shown.values.survey(PCA_PROBES))
    centred = np.nan_to_num(values - mean_of_known(values))
    products = centred @ centred.T
    strengths, vectors = (part[..., -2:] for part in np.linalg.eigh(products))
    points = (vectors * np.sqrt(np.maximum(strengths, 0)))[:, ::-1]
    groupings = {"By outcome" if design.measured else "By class": (design.outcome.codes, design.outcome.names)}
    if len(design.batches) > 1:
        groupings["By batch"] = (design.batch, design.batches)
    distance = np.sqrt(np.diag(products))
    excess = distance - np.median(distance)
    limit = max(OUTLIER_MADS * 1.4826 * np.median(np.abs(excess)), 0.25 * np.median(distance))
    figure = figures.components(points, strengths[::-1] / np.trace(products), groupings)
    return figure, design.samples.index[excess > limit].tolist()


def _search_figures(scores: pd.DataFrame) -> dict[str, str]:
    scores, drawn = scores.assign(net_flow=rank_scores(scores)[1]), {}
    ordered, sized = scores[scores["p"].notna()], scores[scores["p"].isna()]
    if len(ordered):
        panels = {figures.classifier_label(name): own for name, own in ordered.groupby("classifier", sort=False)}
        drawn["orders"] = figures.orders(panels)
        drawn["flows"] = figures.lines_by_classifier(ordered, "p", "net_flow", ("FRFT order", "Net flow"))
    if len(sized):
        best = sized.groupby(["classifier", "top"], as_index=False, sort=False)["auc"].max()
        drawn["panel_size"] = figures.lines_by_classifier(best, "top", "auc", ("Probes in the panel", "AUC"))
    return drawn


def _heat_map(study: Study, top: pd.DataFrame) -> str:
    data = study.shown.arranged()
    top = top[np.isin(study.probes.get_indexer(top["probe"]), data.values.probes)]
    z = Scaling.learn(data, study.probes.get_indexer(top["probe"])).z_scores(data)
    return figures.heat_map(z, gene_names(top), data.outcome.strata, study.design.outcome.names)


@stage("report", "report.html")
def report(run: Run) -> Artifacts:
    study, results, summary = run.once(load_study), run.load("summary.json", Results), run.load("summary.json", Summary)
    table, scores = run.table("biomarkers.parquet"), headline_scores(run)[0]
    drawn = figures.chromosomes(table)
    drawn["pca"], outliers = _components(study)
    outcome, measure = study.data.outcome, heading(study.data.outcome.primary)
    if isinstance(outcome, Survival):
        drawn["kaplan_meier"] = survival_curves(run.table(CURVES), outcome)
    elif isinstance(outcome, Continuous):
        drawn["observed"] = observed_against_predicted(scores, outcome)
    else:
        drawn["roc"] = roc_and_confusion(scores, study.design.outcome)
    drawn["heat_map"] = _heat_map(study, table.head(HEAT_MAP_PROBES))
    if results.stability:
        drawn["stability"] = figures.stability(table)
    if len(results.compact.sizes) > 1:
        sizes = {each.size: each.estimate for each in results.compact.sizes}
        drawn["compact_size"] = figures.compact_sizes(sizes, results.fixed.estimate[outcome.primary].value, measure)
    if results.permutation:
        drawn["permutations"] = figures.permutations(results.permutation.auc, results.permutation.observed, measure)
    if results.search:
        drawn |= _search_figures(run.table("scores.parquet"))
    return render(
        template("analyses/signature/report.html"),
        run.provenance(),
        drawn,
        summary=summary,
        results=results,
        verdict_holds=summary.verdict == "signal",
        config=run.config,
        design=study.design,
        outcome=outcome,
        normalised=bool(run.once(first_steps)),
        biomarkers=table,
        panel=run.table("compact.parquet"),
        ranking=figures.labelled(run.table("ranking.parquet")) if results.search else None,
        outliers=outliers,
    )
