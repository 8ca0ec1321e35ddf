"""The stages of a trees run."""

from biomark.analyses.trees.record import itemsets
from biomark.analyses.trees.report import report
from biomark.analyses.trees.scores import permutations, scores
from biomark.analyses.trees.summary import summary
from biomark.analyses.trees.whole_cohort import model, runs_and_filters, tied_trees
from biomark.config.schema import Config
from biomark.engine.stage import Stage
from biomark.study.fetch import fetch


def stages(config: Config) -> list[Stage]:
    exported = [model] if config.protocol == "in_fold" else []
    return [fetch, scores, permutations, runs_and_filters, tied_trees, itemsets, *exported, summary, report]
