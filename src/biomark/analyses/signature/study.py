"""The dataset, the folds and the procedures of a signature run."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from biomark.analyses.cohorts.pool import load_pool
from biomark.analyses.common.folds import make_folds
from biomark.config.schema import Config
from biomark.data.annotation import genes_of
from biomark.data.ids import unversioned
from biomark.data.tables import read_names
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, listing
from biomark.evaluation.search import Candidate, list_candidates
from biomark.interpret.artefacts import FEWEST_FOR_A_LEVEL, Artefacts, find_artefacts, without_artefacts
from biomark.registry import CLASSIFIERS, PAPER_CLASSIFIERS
from biomark.remarks import Remarks
from biomark.steps.base import Procedure
from biomark.steps.learn.ridge import NamedPanel, WeightedRidge
from biomark.steps.normalise.level import FEWEST_PROBES, Level
from biomark.steps.normalise.libraries import LogCpm
from biomark.study.clinical import training_fields
from biomark.study.dataset import Dataset
from biomark.study.design import explain_lopsided_batches, make_design
from biomark.study.fetch import stored_annotation, stored_samples
from biomark.study.study import Study, expression_study

SIZES_SHOWN = (2, 3, 5, 10, 20, 50)
MOST_NAMED = 5000
# Filled gaps look like a narrower spread and a shallow library like a wider one, which the other classifiers can read.
LINEAR = ("linear_svm", "logistic")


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


def _one_cohort(run: Run) -> Study:
    study = expression_study(run, make_design(run.config, stored_samples(run)), "log2")
    if len(study.design.batches) > 1:
        study.design.remarks.note("Batches are centred on their training samples, and scores are judged within batch.")
        explain_lopsided_batches(study.design)
    return study


def load_study(run: Run) -> Study:
    if run.config.protocol == "published":
        return _as_published(run)
    study = run.once(load_pool).study if run.config.cohorts else _one_cohort(run)
    if len(study.design.outcome.names) > 2 and (run.config.cutoff or run.config.prevalence):
        raise BiomarkError("'cutoff' and 'prevalence' need two classes. Name labels.case and labels.control.")
    return replace(study, data=replace(study.data, covariates=training_fields(run.config.clinical, study.design)))


def load_folds(run: Run) -> np.ndarray:
    return make_folds(run, run.once(load_study))


def load_artefacts(run: Run) -> Artefacts:
    """Each of several cohorts has had its own dealt with."""
    if run.config.protocol == "published" or run.config.cohorts:
        return Artefacts(False, False, False, Remarks())
    return find_artefacts(run.once(load_study))


def described_data(run: Run) -> Dataset:
    """The whole cohort, as single genes and gene sets are tested and shown."""
    return without_artefacts(run.once(load_study), run.once(load_artefacts))


def first_steps(run: Run) -> Procedure:
    """What every procedure of this run starts with."""
    found, probes = run.once(load_artefacts), len(run.once(load_study).probes)
    if run.config.cohorts:
        return ()
    if run.once(load_study).scale == "counts":
        return (LogCpm(run.once(named_probes), assay=bool(run.config.variables)),)
    by_default = probes >= FEWEST_PROBES and run.config.protocol != "published" and not run.config.variables
    needed = found.level or (found.gaps and probes >= FEWEST_FOR_A_LEVEL)
    return (Level(equalise_gaps=found.gaps),) if by_default or needed else ()


def named_probes(run: Run) -> tuple[int, ...]:
    """`variables` as probe numbers. A gene stands for all its probes."""
    wanted = {unversioned(name).upper(): name for name in read_names(run.config.variables)}
    if not wanted:
        return ()
    study, found = run.once(load_study), defaultdict(list)
    for at, (probe, symbol) in enumerate(run.once(stored_annotation)["symbol"].items()):
        for name in wanted.keys() & {unversioned(probe).upper(), *genes_of(symbol.upper())}:
            found[name].append(at)
    if absent := [name for key, name in wanted.items() if key not in found]:
        raise BiomarkError(
            f"variables: no probe has the id or the gene symbol {listing(absent)}. Ids here look like "
            f"{listing(study.probes[:3])}. Check the spelling, and that data.annotation gives symbols."
        )
    values, probes = study.data.values, np.unique(np.concatenate(list(found.values())))
    if len(probes) > MOST_NAMED:
        raise BiomarkError(f"variables: a panel has at most {MOST_NAMED:,} probes, and this has {len(probes):,}.")
    if (empty := np.isnan(values.read(probes)).all(axis=0) | np.isin(probes, values.controls)).any():
        raise BiomarkError(
            f"variables: {listing(study.probes[probes[empty]])} is a control or has no values. Remove it."
        )
    return tuple(probes.tolist())


def panel_sizes(run: Run) -> list[int]:
    """The compact panel's size, and then the others whose performance is shown."""
    if named := run.once(named_probes):
        return [len(named)]
    probes = len(run.once(load_study).probes)
    return list(dict.fromkeys(min(size, probes) for size in (run.config.compact.size, *SIZES_SHOWN)))


def fixed_procedures(run: Run) -> list[Procedure]:
    """The fixed model, and then a panel of each size. A named panel is both."""
    first = run.once(first_steps)
    if named := run.once(named_probes):
        return [(*first, NamedPanel(named))] * 2
    found = run.once(load_artefacts)
    if run.once(load_study).scale == "counts":
        assay = LogCpm(assay=True)
        return [(*first, WeightedRidge()), *((assay, WeightedRidge(size, False)) for size in run.once(panel_sizes))]
    return [
        (*first, WeightedRidge(size, as_read=not (found.level or found.gaps)))
        for size in (None, *run.once(panel_sizes))
    ]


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
    # The spread of a count always follows its depth, so only a config that names others gets them.
    of_counts = run.once(load_study).scale == "counts" and list(classifiers) == list(CLASSIFIERS)
    if run.config.protocol == "published":
        classifiers = [name for name in classifiers if name in PAPER_CLASSIFIERS]
        if not classifiers:
            raise BiomarkError(f"The published protocol has only these classifiers: {listing(PAPER_CLASSIFIERS)}.")
    elif run.config.cohorts or of_counts or run.once(load_artefacts).gaps or run.once(load_artefacts).depth:
        classifiers = [name for name in classifiers if name in LINEAR] or [LINEAR[-1]]
    return _candidates(run, classifiers)
