"""The stages of the published protocol."""

from biomark.analyses.published.controls import controls
from biomark.analyses.published.report import report
from biomark.analyses.published.summary import summary, winner
from biomark.analyses.signature.selection import amplitudes, entropy, folds, selection
from biomark.config.schema import Config
from biomark.engine.stage import Stage
from biomark.study.fetch import fetch


def stages(config: Config) -> list[Stage]:
    transform = [folds, entropy, amplitudes] if config.amplitudes else [folds, entropy]
    return [fetch, *transform, selection, controls, winner, summary, report]
