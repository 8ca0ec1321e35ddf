"""The report stage of the in-fold protocol."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from biomark.engine.stage import Artifacts, Run
from biomark.errors import count, listing
from biomark.methods import registry
from biomark.methods.performance import BOOTSTRAPS, calls
from biomark.report.figures import roc_and_confusion
from biomark.report.page import Block, Figure, Table, run_page, without_blanks
from biomark.signature import figures
from biomark.signature.evaluation import stored_scores
from biomark.signature.ranking import describe
from biomark.signature.score_table import rank_scores
from biomark.signature.search import WHOLE, Candidate
from biomark.signature.sections import gene_blocks, ranking_table
from biomark.signature.study import Study, load_study
from biomark.study.wording import interval

PCA_PROBES = 5000
OUTLIER_MADS = 5
HEAT_MAP_PROBES = 30


def _data_checks(study: Study) -> list[Block]:
    design = study.design
    values = study.search.expression.log2[:, :: 1 + len(study.probes) // PCA_PROBES]
    seen = ~np.isnan(values)
    centred = np.where(seen, values - np.nansum(values, axis=0) / np.maximum(seen.sum(axis=0), 1), 0)
    products = centred @ centred.T
    strengths, vectors = eigh(products, subset_by_index=[len(products) - 2, len(products) - 1])
    points = (vectors * np.sqrt(np.maximum(strengths, 0)))[:, ::-1]
    groupings = {"By class": (design.y, design.classes)}
    if len(design.batches) > 1:
        groupings["By batch"] = (design.batch, design.batches)
    figure = figures.components(points, strengths[::-1] / np.trace(products), groupings)

    distance = np.sqrt(np.diag(products))
    excess = distance - np.median(distance)
    limit = max(OUTLIER_MADS * 1.4826 * np.median(np.abs(excess)), 0.25 * np.median(distance))
    outliers = design.samples.index[excess > limit]
    return [
        Figure(
            "pca",
            figure,
            f"Principal components of {values.shape[1]:,} evenly spaced probes, before any batch adjustment.",
        ),
        f"Outlying arrays (over {OUTLIER_MADS} robust standard deviations further from the centre than is usual): "
        + (f"{listing(outliers)}. They were kept; check their quality." if len(outliers) else "none."),
        *design.remarks.about("excluded"),
    ]


def _search(run: Run, summary: dict[str, Any]) -> list[Block]:
    scores, classifiers = run.table("scores.parquet"), run.config.classifiers
    scores["net_flow"] = rank_scores(scores)[1]
    rivals = [
        {
            "selector": registry.selector(method).label,
            "its best candidate": describe(Candidate(**own["winner"])),
            "corrected AUC": interval(own["estimate"]["auc"]),
            "balanced accuracy": interval(own["estimate"]["balanced_accuracy"]),
        }
        for method, own in summary["selectors"].items()
    ]
    blocks: list[Block] = [
        Table(pd.DataFrame(rivals), "Each selector on its own, under the same correction, with 95% intervals."),
        ranking_table(
            run.table("ranking.parquet"),
            "Each classifier's best candidate, ranked by PROMETHEE net flow. These scores, and those in the figures "
            "below, are uncorrected: they show how the choice was made, and the best of them is optimistic.",
        ),
    ]
    ordered, sized = scores[scores["p"].notna()], scores[scores["p"].isna()]
    if len(ordered):
        panels = {figures.classifier_label(name): ordered[ordered["classifier"] == name] for name in classifiers}
        flows = figures.lines_by_classifier(ordered, "p", "net_flow", ("FRFT order p", "Net flow"), classifiers)
        blocks.append(Figure("orders", figures.orders(panels), "Sensitivity and specificity against the FRFT order."))
        blocks.append(
            Figure(
                "flows",
                flows,
                "The PROMETHEE net flow of each order, within its classifier. Higher is better.",
            )
        )
    if len(sized):
        best = sized.groupby(["classifier", "top"], as_index=False)["auc"].max()
        sizes = figures.lines_by_classifier(best, "top", "auc", ("Probes in the panel", "AUC"), classifiers)
        blocks.append(Figure("panel_size", sizes, "Cross-validated AUC against panel size."))
    return blocks


def _performance(run: Run, study: Study, summary: dict[str, Any]) -> list[Block]:
    rows = [
        {
            "measure": name.replace("_", " ").replace("auc", "AUC"),
            "winner": interval(value),
            "compact panel": interval(summary["compact"]["estimate"][name]),
        }
        for name, value in summary["estimate"].items()
    ]
    scores = stored_scores(run)[:, study.search.candidates.index(Candidate(**summary["winner"]))].mean(axis=0)
    blocks: list[Block] = [
        Table(pd.DataFrame(rows), "Corrected estimates with 95% intervals. These are the figures to quote."),
        Figure(
            "roc",
            roc_and_confusion(scores, calls(scores), study.design.y, study.design.classes),
            "The winner's out-of-fold predictions, pooled over any batches and uncorrected, so better than the "
            "estimate.",
        ),
    ]
    if test := summary["permutation"]:
        figure = figures.permutations(test["auc"], summary["estimate"]["auc"]["value"])
        blocks.append(Figure("permutations", figure, f"The whole procedure on permuted labels: p = {test['p']:.3g}."))
    return blocks


def _biomarkers(study: Study, table: pd.DataFrame, summary: dict[str, Any]) -> list[Block]:
    top, training = table.head(HEAT_MAP_PROBES), study.search.training(WHOLE)
    z = training.standardise(study.probes.get_indexer(top["probe"]))[0]
    names = [symbol or probe for symbol, probe in zip(top["symbol"], top["probe"], strict=True)]
    index = summary["stability"]["nogueira"]
    steadiness = (
        "" if index is None else f" Nogueira's index is {index:.2f}, where 1 is identical selections and 0 is random."
    )
    return [
        Table(
            without_blanks(table),
            "Fold change and p come from the moderated t on all samples; p is adjusted by Benjamini and Hochberg. "
            "Frequency is the share of folds that chose the probe. Click a heading to sort.",
            searchable=True,
        ),
        f"The compact panel: {listing(summary['compact']['probes'], 20)}.",
        Figure(
            "heat_map",
            figures.heat_map(z, names, training.y, study.design.classes),
            f"The top {len(top)} biomarkers. They were chosen on these samples, so the contrast is flattering.",
        ),
        Figure("stability", figures.stability(table), f"How often each biomarker is chosen again.{steadiness}"),
        *gene_blocks(table, summary["known_genes"]),
    ]


def _covariates(summary: dict[str, Any]) -> list[Block]:
    rows = [
        {
            "field": row["field"],
            "AUC alone": row["auc_alone"],
            "confounded with class": row["confounded"],
            "signature's AUC among samples alike in it": interval(row["auc_within"]) if row["auc_within"] else "",
            "signature adds to it": "yes" if row["adds"] else "not shown",
        }
        for row in summary["covariates"]
    ]
    if not rows:
        return ["No covariate or batch was audited. Name columns under 'covariates' and 'batch' to audit them."]
    return [
        Table(
            pd.DataFrame(rows),
            "A signature that only reads a covariate falls to 0.5 among samples alike in it.",
        )
    ]


def _methods(run: Run, study: Study, summary: dict[str, Any]) -> str:
    config, field = run.config, study.search.candidates
    selectors = []
    for method in config.selection.methods:
        own = [candidate for candidate in field if candidate.method == method]
        sizes, orders = sorted({c.top for c in own}), sorted({c.p for c in own if c.p is not None})
        span = f" at {count(len(orders), 'order')} from {orders[0]:g} to {orders[-1]:g}" if orders else ""
        selectors.append(f"{registry.selector(method).label}{span} (top {listing(sizes)})")
    scale = f"floored at {config.data.floor:g} and log2-transformed" if study.scale == "linear" else "taken as log2"
    batch = "Batches were centred blind to class, and performance was judged within batch. " * (
        len(study.design.batches) > 1
    )
    test = summary["permutation"]
    return (
        f"Values of {summary['probes']:,} probes in {summary['samples']} samples from {summary['subjects']} subjects "
        f"were "
        f"{scale}. In {summary['folds']}-fold stratified cross-validation by subject "
        f"({count(config.cv.repeats, 'repeat')}, "
        f"seed {config.cv.seed}), imputation, selection, scaling and training used only the training samples. {batch}"
        f"Probes were chosen by {' and by '.join(selectors)}. The classifiers, with classes weighted equally, were "
        f"{listing(map(figures.classifier_label, config.classifiers))}. PROMETHEE II on sensitivity and specificity "
        f"picked "
        f"one of the {len(field)} candidates. Its performance was corrected for that choice by bootstrap bias "
        f"correction "
        f"(Tsamardinos et al. 2018; {BOOTSTRAPS:,} resamples of subjects), with percentile intervals widened to score "
        "intervals where those were wider. "
        + (f"The procedure was repeated on {test['run']} permutations of the labels. " if test else "")
        + "The winner was then refitted on all samples."
    )


def report(run: Run) -> Artifacts:
    study, summary, table = run.once(load_study), run.json("summary.json"), run.table("biomarkers.parquet")
    top = without_blanks(table.head(8).drop(columns=["score", "p_value"]))
    caption = (
        "The top biomarkers."
        if summary["verdict"] == "signal"
        else "The winner's top probes, which this run does not support as biomarkers."
    )
    sections: dict[str, list[Block]] = {
        "Data checks": _data_checks(study),
        "Performance": _performance(run, study, summary),
        "The search": _search(run, summary),
        "Biomarkers": _biomarkers(study, table, summary),
        "Covariates": _covariates(summary),
        "Methods": [_methods(run, study, summary)],
    }
    classes = study.design.classes
    title = (
        f"Signature: {classes[1]} against {classes[0]}" if len(classes) == 2 else f"Signature: {listing(classes, 5)}"
    )
    return run_page(run, title, summary, [Table(top, caption)], sections)
