"""The report stage of a panel run."""

import numpy as np
import pandas as pd

from biomark.analyses.common.summary import Summary
from biomark.analyses.panel import figures
from biomark.analyses.panel.descriptive import Tables, clustered_rows
from biomark.analyses.panel.scores import MARKERS
from biomark.analyses.panel.study import fitted_rows, load_study
from biomark.analyses.panel.summary import Results
from biomark.analyses.panel.whole_cohort import TABLES
from biomark.engine.stage import Artifacts, Run, stage
from biomark.outcomes.classes import Classes
from biomark.remarks import Remarks
from biomark.report.canvas import short
from biomark.report.page import heading, render
from biomark.report.prose import template

ANALYTES_DRAWN = 12
CURVES_DRAWN = 6


def _roc_figure(tables: Tables, X: np.ndarray, outcome: Classes) -> str:
    markers, held_out, keys = tables["markers"], tables["predictions"], {label: key for key, label in MARKERS.items()}
    is_case, fitted = outcome.codes == 1, tables["roc"].join(tables["scores"].filter(["cv_auc"]))
    fitted["sign"] = np.where(fitted["direction"] == "higher", 1, -1)
    panels: dict[str, dict[str, tuple[np.ndarray, np.ndarray]]] = {"Single analytes": {}, "Combined, fitted": {}}
    for row in fitted[fitted["kind"] == "analyte"].nlargest(CURVES_DRAWN, "auc").itertuples():
        panels["Single analytes"][f"{short(row.marker, 20)} ({row.auc:.3f})"] = (X[:, row.Index] * row.sign, is_case)
    for row in fitted[fitted["kind"] == "combined"].itertuples():
        if (key := keys[row.marker]) in markers:
            panels["Combined, fitted"][f"{row.marker} ({row.auc:.3f})"] = (markers[key].to_numpy() * row.sign, is_case)
        if key in markers and len(held_out):
            curve = held_out[key].to_numpy(), (held_out["label"] == outcome.names[1]).to_numpy()
            panels.setdefault("Combined, cross-validated", {})[f"{row.marker} ({row.cv_auc:.3f})"] = curve
    return figures.curves(panels)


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
    drawn = {
        "analytes": figures.analytes(X[:, top], y, classes, tables["variables"].iloc[top]),
        "roc": _roc_figure(tables, X, outcome),
    }
    if len(tables["components"]) > 1:
        shown = [0, max(results.component - 1, 1)]
        points = tables["markers"][[f"pc{at + 1}" for at in shown]].to_numpy()
        drawn["pca"] = figures.components(points, y, classes, tables["components"], shown)
    if len(merges := tables["clustering"].to_numpy()):
        rows, names = clustered_rows(len(y), run.config.cv.seed), study.probes[top].tolist()
        drawn["clustering"] = figures.dendrogram(merges, X[np.ix_(rows, top)], y[rows], classes, names)
    tables |= {name: _on_its_side(tables[name]) for name in ("discriminant_models", "logistic_models")}
    facts = {"summary": run.load("summary.json", Summary), "results": results, "config": run.config, "classes": classes}
    return render(template("analyses/panel/report.html"), run.provenance(), drawn, tables=tables, **facts)
