"""The report stage of a trees run."""

import numpy as np

from biomark.analyses.common.summary import Summary
from biomark.analyses.trees import figures
from biomark.analyses.trees.study import as_given, load_study, renormalisation
from biomark.analyses.trees.summary import Results
from biomark.analyses.trees.whole_cohort import Grown
from biomark.engine.stage import Artifacts, Run, stage
from biomark.methods.trees.renormalisation import geometric_mean
from biomark.report.page import render
from biomark.report.prose import template
from biomark.study.fetch import stored_annotation

TREES_DRAWN = 3


@stage("report", "report.html")
def report(run: Run) -> Artifacts:
    study, results, grown = run.once(load_study), run.load("summary.json", Results), run.load("trees.json", Grown)
    tables = {name: run.table(f"{name}.parquet") for name in ("scores", "runs", "filters", "biomarkers", "itemsets")}
    others = {f"beam_{at}": tree for at, tree in enumerate(grown.tied[:TREES_DRAWN], 1) if tree != grown.validated}
    trees = {"tree": grown.validated, **others} if tables["filters"]["probes"].all() else {}
    symbols = run.once(stored_annotation)["symbol"]
    drawn = {name: figures.tree(tree, symbols, len(results.targets)) for name, tree in trees.items()}
    if (renormalise := run.once(renormalisation)).reference:
        data = run.once(as_given)
        level = geometric_mean(data.values.read(np.array(renormalise.reference)))
        drawn["runs"] = figures.runs(study.design, level, level / renormalise.fit(data).divisors(data))
    facts = {"summary": run.load("summary.json", Summary), "results": results, "settings": run.config.trees}
    return render(template("analyses/trees/report.html"), run.provenance(), drawn, **facts, **tables)
