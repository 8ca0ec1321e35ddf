"""The dataset, the folds and the candidates of a signature run."""

from dataclasses import replace

import numpy as np

from biomark.analyses.common.folds import make_folds
from biomark.config.schema import Config
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, listing
from biomark.evaluation.search import Candidate, list_candidates
from biomark.registry import PAPER_CLASSIFIERS
from biomark.study.design import check_batches, make_design
from biomark.study.fetch import stored_samples
from biomark.study.study import Study, expression_study


def _as_published(run: Run) -> Study:
    """File order, and no subjects or batches: the paper had none. The design keeps them, for the audit."""
    metadata = stored_samples(run)
    design = make_design(run.config, metadata)
    if len(design.outcome.names) != 2:
        raise BiomarkError("The published protocol compares two classes. Name labels.case and labels.control.")
    if design.subjects.max() + 1 < len(design.ids) or len(design.batches) > 1:
        design.remarks.warn("The published protocol ignores this cohort's subjects and batches, as the paper did.")
    order = np.argsort(metadata.index.get_indexer(design.ids))
    samples, outcome = design.samples.iloc[order], design.outcome.take(order)
    design = replace(design, samples=samples, outcome=outcome, subjects=np.arange(len(order)))
    design = replace(design, batch=np.zeros_like(order), batches=["all"])
    study = expression_study(run, design, "log2", find_copies=False)
    return replace(study, data=replace(study.data, order=None))


def load_study(run: Run) -> Study:
    if run.config.protocol == "published":
        return _as_published(run)
    design = make_design(run.config, stored_samples(run))
    check_batches(design)
    if len(design.batches) > 1:
        design.remarks.note("Batches are centred on their training samples, and performance is judged within batch.")
    return expression_study(run, design, "log2")


def load_folds(run: Run) -> np.ndarray:
    return make_folds(run, run.once(load_study))


def methods(config: Config) -> list[str]:
    return ["frft_entropy"] if config.protocol == "published" else config.selection.methods


def _candidates(run: Run, classifiers: list[str]) -> list[Candidate]:
    selection = run.config.selection
    top = min(selection.top, len(run.once(load_study).probes))
    return list_candidates(methods(run.config), selection.orders, top, selection.sizes, classifiers)


def load_panels(run: Run) -> list[Candidate]:
    """A candidate for each way to choose probes, with no classifier."""
    return _candidates(run, [""])


def load_candidates(run: Run) -> list[Candidate]:
    classifiers = run.config.classifiers
    if run.config.protocol == "published":
        classifiers = [name for name in classifiers if name in PAPER_CLASSIFIERS]
        if not classifiers:
            raise BiomarkError(f"The published protocol has only these classifiers: {listing(PAPER_CLASSIFIERS)}.")
    return _candidates(run, classifiers)
