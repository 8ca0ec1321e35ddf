"""The stages of a signature run."""

from biomark.analyses.cohorts.fetch import fetch_stages
from biomark.analyses.cohorts.pool import shared_genes
from biomark.analyses.signature.biomarkers import biomarkers, probe_effects, search_biomarkers
from biomark.analyses.signature.clinical import clinical_gain, clinical_scores
from biomark.analyses.signature.fixed import fixed_estimate, fixed_test
from biomark.analyses.signature.gene_sets import check_gene_sets, gene_sets
from biomark.analyses.signature.models import models
from biomark.analyses.signature.report import report
from biomark.analyses.signature.scores import fixed_scores, score_tables, search_scores
from biomark.analyses.signature.selection import amplitudes, entropy, folds, selection
from biomark.analyses.signature.summary import summary
from biomark.analyses.signature.winner import winner
from biomark.config.schema import Config
from biomark.engine.stage import Stage
from biomark.study.fetch import fetch

OF_THE_SEARCH = (entropy, selection, search_scores, winner, search_biomarkers)


def stages(config: Config) -> list[Stage]:
    everything = [
        *([*fetch_stages(config), shared_genes] if config.cohorts else [fetch]),
        *(folds, check_gene_sets, entropy, amplitudes, selection),
        *(fixed_scores, clinical_scores, search_scores, score_tables),
        *(fixed_estimate, fixed_test, clinical_gain, winner),
        *(probe_effects, gene_sets, search_biomarkers, biomarkers, models, summary),
        report,
    ]
    skipped = [] if config.amplitudes else [amplitudes]
    if not config.gene_sets:
        skipped += [check_gene_sets, gene_sets]
    if not config.clinical:
        skipped += [clinical_scores, clinical_gain]
    if config.headline == "fixed":
        skipped += OF_THE_SEARCH
    return [stage for stage in everything if stage not in skipped]
