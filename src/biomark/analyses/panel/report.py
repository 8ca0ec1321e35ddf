"""The report stage of a panel run."""

import numpy as np
import pandas as pd

from biomark.analyses.common.summary import Summary
from biomark.analyses.panel import figures
from biomark.analyses.panel.descriptive import Tables, clustered_rows
from biomark.analyses.panel.scores import MARKERS, marker_scores
from biomark.analyses.panel.study import fitted_rows, load_study
from biomark.analyses.panel.summary import Results
from biomark.analyses.panel.whole_cohort import TABLES
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.curves import mean_curves
from biomark.evaluation.estimate import Interval
from biomark.methods import roc
from biomark.remarks import Remarks
from biomark.report.canvas import short
from biomark.report.figures import components, roc_curves, strips
from biomark.report.lookup import probe_view
from biomark.report.page import render
from biomark.report.prose import template
from biomark.report.tables import heading
from biomark.study.study import Study

ANALYTES_DRAWN = 12
CURVES_DRAWN = 6
MOST_VIEWED = 600


def _markers(tables: Tables) -> pd.DataFrame:
    """Each marker's held-out AUC beside its cut-off: the combined ones, and then the analytes, the best first."""
    table, scores = tables["roc"].copy(), tables["scores"]
    if "cv_auc" in scores:
        table["held_out"] = [str(Interval(*row)) for row in scores[["cv_auc", "low", "high"]].to_numpy()]
    table["merit"] = scores.get("cv_auc", scores["fitted_auc"]).where(table["kind"] == "analyte", 2)
    return table.sort_values("merit", ascending=False, kind="stable")


def _roc_figures(study: Study, tables: Tables, markers: pd.DataFrame, X: np.ndarray, y: np.ndarray) -> dict[str, str]:
    keys, held_out, drawn = {label: key for key, label in MARKERS.items()}, tables["predictions"], {}
    for kind, own in markers.groupby("kind"):
        curves = {}
        for row in own.head(CURVES_DRAWN).itertuples():
            key = keys[row.marker] if kind == "combined" else f"analyte {study.probes[row.Index]}"
            if len(held_out):
                judged = [(scores[0], np.arange(len(study.data))) for scores in marker_scores(study, held_out, [key])]
                curve = mean_curves(study.design.outcome, study.data.batch, judged).roc[0]
                curves[f"{short(row.marker, 16)} {tables['scores']['cv_auc'][row.Index]:.2f}"] = curve
            elif kind == "analyte" or key in tables["markers"]:
                values = X[:, row.Index] if kind == "analyte" else tables["markers"][key].to_numpy()
                turned = values if row.direction == "higher" else -values
                curves[f"{short(row.marker, 16)} {row.auc:.2f}"] = roc.at_even_steps(turned, y == 1)
        drawn["roc" if kind == "combined" else "roc_analytes"] = roc_curves(curves)
    return drawn


def _on_its_side(models: pd.DataFrame) -> pd.DataFrame:
    return models.set_index("model").astype(object).T.rename(index=heading).reset_index(names="statistic")


@stage("report", "report.html")
def report(run: Run) -> Artifacts:
    study, results = run.once(load_study), run.load("summary.json", Results)
    tables = {name: run.table(f"{name}.parquet") for name in (*TABLES, "scores", "comparisons", "predictions")}
    used, X = fitted_rows(study, Remarks())
    outcome = study.design.outcome.take(used)
    y, classes = outcome.codes, outcome.names
    top = np.sort(tables["variables"]["p"].fillna(1).argsort(kind="stable")[:ANALYTES_DRAWN])
    names, markers = tables["variables"]["variable"], _markers(tables)
    drawn = {"analytes": strips(X[:, top], names[top].tolist(), y, classes)} | _roc_figures(
        study, tables, markers, X, y
    )
    if len(tables["components"]) > 1:
        shown = [0, max(results.component - 1, 1)]
        points = tables["markers"][[f"pc{at + 1}" for at in shown]].to_numpy()
        labels = [f"Component {at + 1} ({tables['components']['share'][at]:.0%})" for at in shown]
        drawn |= {"pca": components(points, labels, y, classes), "scree": figures.scree(tables["components"])}
    viewed = tables["variables"]["p"].fillna(1).argsort(kind="stable")[:MOST_VIEWED].to_numpy()
    view = probe_view(X[:, viewed], {name: name for name in names[viewed]}, outcome, "value", 1)
    if len(merges := tables["clustering"].to_numpy()):
        rows = clustered_rows(len(y), run.config.cv.seed)
        drawn["clustering"] = figures.dendrogram(merges, X[np.ix_(rows, top)], y[rows], classes, names[top].tolist())
    tables |= {name: _on_its_side(tables[name]) for name in ("discriminant_models", "logistic_models")}
    facts = {"results": results, "config": run.config, "classes": classes, "markers": markers, "view": view}
    facts |= {"tables": tables, "headline": MARKERS[results.model]}
    summary, batched = run.load("summary.json", Summary), len(run.once(load_study).design.batches) > 1
    return render(
        template("analyses/panel/report.html"), run.provenance(), drawn, summary, (), batched=batched, **facts
    )
