"""The report stage of the published protocol."""

import pandas as pd

from biomark.analyses.common.summary import Summary
from biomark.analyses.published.controls import ARMS, stored_arms
from biomark.analyses.published.summary import Results
from biomark.analyses.signature import figures, gene_figures
from biomark.engine.stage import Artifacts, Run, stage
from biomark.report.page import render
from biomark.report.prose import template


@stage("report", "report.html")
def report(run: Run) -> Artifacts:
    results, arms = run.load("summary.json", Results), stored_arms(run)
    ranking, biomarkers = run.table("ranking.parquet"), run.table("biomarkers.parquet")
    drawn = gene_figures.chromosomes(biomarkers)
    for name in ranking["classifier"]:
        panels = {ARMS[arm]: scores[scores["classifier"] == name] for arm, scores in arms.items()}
        drawn[f"orders_{name}"] = figures.orders(panels)
    rates = [scores[["sensitivity", "specificity"]].add_prefix(f"{ARMS[arm]}: ") for arm, scores in arms.items()]
    return render(
        template("analyses/published/report.html"),
        run.provenance(),
        drawn,
        summary=run.load("summary.json", Summary),
        results=results,
        side_by_side=[{"data": ARMS[arm], **scores} for arm, scores in results.controls.items()],
        ranking=figures.labelled(ranking),
        grid=pd.concat([figures.labelled(arms["published"][["classifier", "p"]]), *rates], axis=1),
        biomarkers=biomarkers,
    )
