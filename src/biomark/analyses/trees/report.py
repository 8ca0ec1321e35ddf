"""The report stage of a trees run."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.analyses.common.summary import Summary
from biomark.analyses.trees import figures
from biomark.analyses.trees.study import as_given, load_study, renormalisation
from biomark.analyses.trees.summary import Results
from biomark.analyses.trees.whole_cohort import Grown
from biomark.engine.stage import Artifacts, Run, stage
from biomark.methods.trees.nodes import Node
from biomark.methods.trees.renormalisation import geometric_mean
from biomark.report.page import render
from biomark.report.prose import template
from biomark.report.tables import shown
from biomark.study.fetch import stored_annotation


@dataclass(frozen=True)
class Rule:
    conditions: list[tuple[str, bool, str]]
    """A gene, whether it must be above its limit, and that limit."""
    predictions: list[str]
    samples: int


def _rules(node: Node, symbols: pd.Series, conditions: list[tuple[str, bool, str]]) -> Iterator[Rule]:
    if "attribute" not in node:
        yield Rule(conditions, list(map(shown, node["prediction"])), node["n"])
        return
    probe, limit = node["attribute"], figures.spelled_limit(node["threshold"])
    name = f"{symbols[probe]} ({probe})" if symbols[probe] else probe
    for branch in ("yes", "no"):
        yield from _rules(node[branch], symbols, [*conditions, (name, branch == "yes", limit)])


@stage("report", "report.html")
def report(run: Run) -> Artifacts:
    study, results, grown = run.once(load_study), run.load("summary.json", Results), run.load("trees.json", Grown)
    tables = {name: run.table(f"{name}.parquet") for name in ("runs", "filters", "biomarkers", "itemsets")}
    symbols, rules, drawn = run.once(stored_annotation)["symbol"], [], {}
    if tables["filters"]["probes"].all():
        rules = list(_rules(grown.validated, symbols, []))
        drawn["tree"] = figures.tree(grown.validated, symbols, len(results.targets))
    if (renormalise := run.once(renormalisation)).reference:
        data = run.once(as_given)
        level = geometric_mean(data.values.read(np.array(renormalise.reference)))
        drawn["runs"] = figures.runs(study.design, level, level / renormalise.fit(data).divisors(data))
    facts = {"rules": rules, "classes": study.design.outcome.names, "results": results, "settings": run.config.trees}
    return render(
        template("analyses/trees/report.html"),
        run.provenance(),
        drawn,
        run.load("summary.json", Summary),
        (),
        **facts,
        **tables,
    )
