"""The stages of a signature run."""

from biomark.analyses.signature.biomarkers import biomarkers
from biomark.analyses.signature.models import models
from biomark.analyses.signature.report import report
from biomark.analyses.signature.scores import search_scores
from biomark.analyses.signature.selection import amplitudes, entropy, folds, selection
from biomark.analyses.signature.summary import summary
from biomark.analyses.signature.winner import winner
from biomark.config.schema import Config
from biomark.engine.stage import Stage
from biomark.study.fetch import fetch


def stages(config: Config) -> list[Stage]:
    transform = [folds, entropy, amplitudes] if config.amplitudes else [folds, entropy]
    return [fetch, *transform, selection, search_scores, winner, biomarkers, models, summary, report]
