"""The dataset and the procedures of a trees run."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biomark.config.schema import Config
from biomark.data.annotation import genes_of
from biomark.data.cells import is_missing
from biomark.data.tables import read_names
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, count, listing
from biomark.interpret.artefacts import Artefacts, find_artefacts
from biomark.methods.trees.renormalisation import RIBOSOMAL
from biomark.outcomes.targets import Targets
from biomark.steps.base import Procedure
from biomark.steps.learn.tree import Tree
from biomark.steps.model import prepared
from biomark.steps.normalise.level import SURVEYED, Level
from biomark.steps.normalise.libraries import LogCpm
from biomark.steps.normalise.runs import Renormalise
from biomark.steps.select.filters import Filters
from biomark.study.dataset import Dataset
from biomark.study.design import Design, choose_samples, covariates, make_design
from biomark.study.fetch import stored_annotation, stored_samples
from biomark.study.fields import as_numbers, find_field, levels
from biomark.study.study import Study, expression_study

MOST_LEVELS_OF_A_CODE = 5
MOST_CLASSES = 30
USUAL_BACKGROUND = 100


def _target(name: str, values: pd.Series, heuristic: str) -> tuple[np.ndarray, list[str]]:
    """Numbers with no choices, or codes into the sorted choices."""
    numbers, (codes, classes) = as_numbers(values), levels(values)
    if not 2 <= len(classes) <= (MOST_CLASSES if numbers is None else len(codes)):
        raise BiomarkError(
            f"targets: '{name}' has {count(len(classes), 'value')}. A target has numbers, or 2 to {MOST_CLASSES} "
            "classes."
        )
    if numbers is None or len(classes) <= MOST_LEVELS_OF_A_CODE:
        choices, codes = np.unique(np.array(classes, object)[codes], return_inverse=True)
        return codes, choices.tolist()
    if np.isnan(numbers).any():
        stray = values[np.isnan(numbers)].iloc[0]
        raise BiomarkError(f"targets: '{name}' holds numbers, but also '{stray}'. Correct or empty that cell.")
    if heuristic != "variance":
        raise BiomarkError(f"trees.heuristic: the numeric target '{name}' needs 'variance'.")
    return numbers, []


def _design(config: Config, metadata: pd.DataFrame) -> Design:
    names = list(dict.fromkeys(find_field(metadata, name, "targets") for name in config.targets))
    chosen, outcome, _ = choose_samples(config, metadata)
    labels = outcome.observed()["label"]
    for name in names:
        if emptied := set(labels) - set(labels[~chosen[name].map(is_missing)]):
            lacks = f"'{name}' is missing for every {min(emptied)} sample"
            raise BiomarkError(f"targets: {lacks}. Give them a value, such as 'none'.")
    lacking = metadata[names].map(is_missing).any(axis=1)
    design = make_design(config, metadata[~lacking])
    if lacking.any():
        left_out = f"{count(lacking.sum(), 'sample')} that lack a target: {listing(metadata.index[lacking])}"
        design.remarks.note(f"Left out {left_out}.", "excluded")
    if len(design.outcome.names) != 2:
        raise BiomarkError("The filters compare cases with controls. Name labels.case and labels.control.")
    columns = {name: design.samples[name] for name in names} or {"class": pd.Series(design.outcome.labels)}
    table, choices = zip(*(_target(*item, config.trees.heuristic) for item in columns.items()), strict=True)
    classes, numbers = design.outcome.names, np.column_stack(table).astype(float)
    return replace(design, outcome=Targets(design.outcome.codes, classes, numbers, list(columns), list(choices)))


def load_study(run: Run) -> Study:
    return expression_study(run, _design(run.config, stored_samples(run)), "linear")


def targets_of(study: Study) -> Targets:
    assert isinstance(study.data.outcome, Targets)
    return study.data.outcome


def record_fields(config: Config, study: Study) -> list[str]:
    """The fields that itemsets are formed from."""
    for name in config.trees.cuts:
        find_field(study.design.samples, name, "trees.cuts")
    audited = covariates(config, study.design)
    named = [find_field(study.design.samples, name, "trees.itemsets") for name in config.trees.itemsets]
    return named or list(dict.fromkeys([*targets_of(study).targets, *audited]))


def _reference(run: Run) -> tuple[int, ...]:
    listed, annotation = {name.upper() for name in read_names(run.config.trees.reference)}, run.once(stored_annotation)
    is_reference = listed.__contains__ if listed else RIBOSOMAL.fullmatch
    names = zip(annotation.index.tolist(), annotation["symbol"].tolist(), strict=True)
    spellings = ([probe.upper(), *genes_of(symbol.upper())] for probe, symbol in names)
    if found := tuple(at for at, own in enumerate(spellings) if any(map(is_reference, own))):
        return found
    if listed:
        raise BiomarkError("Renormalising the runs needs reference genes, and trees.reference names no probe here.")
    if any(setting == "batch" for setting, _ in run.once(load_study).design.found):
        return ()  # nobody asked for these runs, so they only stratify the test
    raise BiomarkError(
        "Renormalising the runs needs reference genes, and no probe is annotated as a ribosomal protein gene. "
        "Set data.annotation, or list probes under trees.reference, or set 'batch: none'."
    )


def load_artefacts(run: Run) -> Artefacts:
    return find_artefacts(run.once(load_study))


def renormalisation(run: Run) -> Renormalise:
    """TMM puts counts on one scale, so those are renormalised only by genes that the config names."""
    study = run.once(load_study)
    wanted = len(study.design.batches) > 1 and (study.scale != "counts" or run.config.trees.reference)
    return Renormalise(_reference(run) if wanted else (), run.config.trees.pool_below)


def probe_filters(run: Run) -> Filters:
    """The usual background suits an array's intensities. Ratios, logs of another kind and Cts have none."""
    settings, values = run.config.trees, run.once(load_study).shown.values
    bright = np.nanquantile(values.read(values.survey(SURVEYED)), 0.9)
    usual = USUAL_BACKGROUND if bright > USUAL_BACKGROUND and run.once(load_study).scale not in ("ct", "counts") else 0
    background = usual if settings.background is None else settings.background
    return Filters(background, settings.p_value, settings.fold_down, settings.fold_up)


def counting(run: Run) -> Procedure:
    """What gives linear values, if the source has counts."""
    if run.once(load_study).scale != "counts":
        return ()
    return (LogCpm(run.once(renormalisation).reference, linear=True),)


def as_given(run: Run) -> Dataset:
    """The whole cohort in its own order, before its runs are renormalised."""
    return prepared(run.once(counting), replace(run.once(load_study).data, order=None))


def normalisation(run: Run) -> Procedure:
    level = (Level(linear=True),) if run.once(load_artefacts).level else ()
    return *run.once(counting), run.once(renormalisation), *level


def preparation(run: Run) -> Procedure:
    """The steps that come before every tree."""
    return *run.once(normalisation), run.once(probe_filters)


def compared_trees(run: Run) -> list[Tree]:
    """The first is the headline, fixed before any is scored. With several targets, each then gets a tree alone."""
    everything = tuple(range(len(targets_of(run.once(load_study)).targets)))
    singles = [(target,) for target in everything if len(everything) > 1]
    return [Tree.of(targets, run.config.trees) for targets in (everything, *singles)]


def filtered(run: Run) -> Dataset:
    """The whole cohort, renormalised and filtered on all its samples, in their own order."""
    return prepared(run.once(preparation), replace(run.once(load_study).data, order=None))
