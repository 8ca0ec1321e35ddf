"""The report stage of a signature run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.analyses.common.summary import Summary
from biomark.analyses.signature import figures, gene_figures
from biomark.analyses.signature.performance import performance_figures
from biomark.analyses.signature.score_table import rank_scores
from biomark.analyses.signature.study import described_data, first_steps, load_artefacts, load_study
from biomark.analyses.signature.summary import Results
from biomark.data.annotation import gene_names
from biomark.engine.stage import Artifacts, Run, stage
from biomark.methods.arrays import mean_of_known
from biomark.outcomes.survival import Survival
from biomark.report.figures import components, strips
from biomark.report.lookup import View, probe_view
from biomark.report.page import render
from biomark.report.prose import template
from biomark.steps.normalise.scaling import Scaling
from biomark.study.study import Study

PCA_PROBES = 5000
OUTLIER_MADS = 5
HEAT_MAP_PROBES, FOREST_GENES, MOST_DRAWN, MOST_VIEWED = 25, 6, 12, 600
MOST_VOLCANOES = 4


@dataclass(frozen=True)
class Genes:
    """The page's lists, each with its genes' effects."""

    effects: pd.DataFrame
    panel: pd.DataFrame
    leading: pd.DataFrame
    """Those that the first screen shows: the panel, unless the search has the headline."""
    listed: pd.DataFrame
    """The biomarkers, and any leading gene that is not among them."""


def _genes(run: Run, results: Results) -> Genes:
    effects, listed, panel = (run.table(f"{name}.parquet") for name in ("effects", "biomarkers", "compact"))
    panel = panel.merge(effects.drop(columns="symbol"), "left", "probe")
    if results.headline == "search":
        return Genes(effects, panel, listed.head(10), listed)
    leading = panel[panel["direction"] != "reference"]
    others = effects[effects["probe"].isin(leading["probe"]) & ~effects["probe"].isin(listed["probe"])]
    listed = pd.concat([listed.astype({"rank": object}), others], ignore_index=True) if len(others) else listed
    return Genes(effects, panel, leading, listed.assign(in_panel=listed["probe"].isin(leading["probe"])))


def _effect_name(study: Study) -> str:
    pooled, outcome = bool(study.design.cohorts), study.data.outcome
    if isinstance(outcome, Survival):
        return "log hazard ratio"
    if study.design.measured:
        return "Fisher's z" if pooled else "slope"
    return "Hedges' g" if pooled else "difference" if study.scale == "as_is" else "log2 fold change"


def _contrasts(study: Study) -> dict[str, str]:
    """The columns of the effects that the page shows, each with what it compares."""
    first, *others = study.design.outcome.names
    if study.design.measured or len(others) == 1:
        return {"effect": "" if study.design.measured else f"{others[0]} against {first}"}
    return {f"effect_{name}": f"{name} against {first}" for name in others}


def _components(study: Study) -> tuple[dict[str, str], list[str]]:
    """The figures of the first two components, and the outlying samples."""
    design, values = study.design, study.shown.values.read(study.shown.values.survey(PCA_PROBES))
    centred = np.nan_to_num(values - mean_of_known(values), copy=False)
    points, squares = _leading_components(centred), np.einsum("ij,ij->i", centred, centred)
    labels = [f"PC{at} ({share:.0%})" for at, share in enumerate((points**2).sum(axis=0) / squares.sum(), 1)]
    drawn = {"pca": components(points, labels, design.outcome.codes, design.outcome.names)}
    if len(design.batches) > 1 and not design.cohorts:
        drawn["pca_batches"] = components(points, labels, design.batch, design.batches)
    excess = np.sqrt(squares) - (usual := np.median(np.sqrt(squares)))
    limit = max(OUTLIER_MADS * 1.4826 * np.median(np.abs(excess)), 0.25 * usual)
    return drawn, design.samples.index[excess > limit].tolist()


def _leading_components(centred: np.ndarray) -> np.ndarray:
    """By subspace iteration, which spares a large cohort its whole spectrum."""
    basis = np.random.default_rng(0).normal(size=(len(centred), min(len(centred), 12)))
    for _ in range(8):
        basis = np.linalg.qr(centred @ (basis.T @ centred).T)[0]
    strengths, vectors = np.linalg.eigh((projected := basis.T @ centred) @ projected.T)
    return (basis @ vectors * np.sqrt(np.maximum(strengths, 0)))[:, :-3:-1]


def _gene_figures(run: Run, results: Results, genes: Genes) -> tuple[dict[str, str], View]:
    study, data, drawn = run.once(load_study), run.once(described_data).arranged(), {}
    effect, marks = _effect_name(study), "Panel" if results.headline == "fixed" else "Leading"
    for at, (column, contrast) in enumerate(list(_contrasts(study).items())[:MOST_VOLCANOES]):
        labels = ", ".join(filter(None, [effect, contrast])), marks
        drawn[f"volcano_{at + 1}" if at else "volcano"] = gene_figures.volcano(
            genes.effects, column, genes.leading, labels
        )

    def measured(table: pd.DataFrame, most: int) -> tuple[pd.DataFrame, np.ndarray]:
        table = table[np.isin(study.probes.get_indexer(table["probe"]), data.values.probes)].head(most)
        return table, study.probes.get_indexer(table["probe"])

    y, classes = data.outcome.strata, study.design.outcome.names
    table, probes = measured(genes.leading, MOST_DRAWN)
    if len(table):
        drawn["genes"] = strips(data.values.read(probes), gene_names(table), y, classes)
    table, probes = measured(genes.listed, HEAT_MAP_PROBES)
    if len(table):
        drawn["heat_map"] = gene_figures.heat_map(
            Scaling.learn(data, probes).z_scores(data), gene_names(table), y, classes
        )
    if results.stability:
        drawn["stability"] = gene_figures.stability(genes.listed.dropna(subset="rank"))
    if study.design.cohorts:
        each = run.table("cohort_effects.parquet")
        drawn["forest"] = gene_figures.forest(
            genes.leading.head(FOREST_GENES), each, list(study.design.cohorts), effect
        )
    table, probes = measured(pd.concat([genes.leading, genes.listed]).drop_duplicates("probe"), MOST_VIEWED)
    titles = {
        probe: name if name == probe else f"{name} ({probe})"
        for name, probe in zip(gene_names(table), table["probe"], strict=True)
    }
    unit = {"as_is": "value", "standardised": "z-score", "counts": "log2 CPM"}.get(study.scale, "log2 value")
    view = probe_view(data.values.read(probes), titles, data.outcome, unit, 1 + genes.effects["symbol"].any())
    return drawn | gene_figures.chromosomes(genes.listed), view


def _search_figures(scores: pd.DataFrame) -> dict[str, str]:
    scores, drawn = scores.assign(net_flow=rank_scores(scores)[1]), {}
    ordered, sized = scores[scores["p"].notna()], scores[scores["p"].isna()]
    if len(ordered):
        panels = {figures.classifier_label(name): own for name, own in ordered.groupby("classifier", sort=False)}
        drawn["orders"] = figures.orders(panels)
        drawn["flows"] = figures.net_flows(ordered, "p", "FRFT order")
    if len(sized):
        drawn["panel_size"] = figures.net_flows(sized, "top", "Probes chosen by the moderated t")
    return drawn


@stage("report", "report.html")
def report(run: Run) -> Artifacts:
    study, results, summary = run.once(load_study), run.load("summary.json", Results), run.load("summary.json", Summary)
    genes = _genes(run, results)
    (drawn, outliers), (of_genes, view) = _components(study), _gene_figures(run, results, genes)
    drawn |= of_genes | performance_figures(run, results)
    if results.search:
        drawn |= _search_figures(run.table("scores.parquet"))
    return render(
        template("analyses/signature/report.html"),
        run.provenance(),
        drawn,
        summary,
        study.design.cohorts,
        results=results,
        config=run.config,
        design=study.design,
        outcome=study.data.outcome,
        normalised=bool(run.once(first_steps)),
        artefacts=run.once(load_artefacts),
        genes=genes,
        view=view,
        effect=_effect_name(study),
        contrasts=_contrasts(study),
        sets=run.table("gene_sets.parquet") if results.gene_sets else None,
        ranking=figures.labelled(run.table("ranking.parquet")) if results.search else None,
        outliers=outliers,
    )
