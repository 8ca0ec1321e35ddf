"""The stage that tests the config's gene sets."""

from pathlib import Path

from biomark.analyses.signature.biomarkers import both_formats
from biomark.analyses.signature.study import described_data
from biomark.engine.stage import Artifacts, Run, stage
from biomark.interpret.gene_sets import Sets, measured_sets, set_tests
from biomark.study.fetch import stored_annotation


def load_sets(run: Run) -> Sets:
    paths = list(map(Path, run.config.gene_sets))
    return measured_sets(paths, run.once(described_data).values, run.once(stored_annotation))


@stage("transform")
def check_gene_sets(run: Run) -> Artifacts:
    """So that a file of the wrong ids is refused before any long work."""
    run.once(load_sets)
    return {}


@stage("rank", "gene_sets.parquet", "gene_sets.tsv")
def gene_sets(run: Run) -> Artifacts:
    return both_formats("gene_sets", set_tests(run.once(described_data), run.once(load_sets)))
