"""The stages of a panel run."""

from biomark.analyses.panel.fetch import fetch
from biomark.analyses.panel.report import report
from biomark.analyses.panel.scores import permutations, predictions, scores
from biomark.analyses.panel.summary import summary
from biomark.analyses.panel.whole_cohort import fitted_tables, model
from biomark.config.schema import Config
from biomark.engine.stage import Stage


def stages(config: Config) -> list[Stage]:
    return [fetch, predictions, fitted_tables, scores, permutations, model, summary, report]
