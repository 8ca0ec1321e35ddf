"""From the fetched cohort and the config to what a tree is learned from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.config.schema import Config, Trees
from biomark.data.annotation import genes_of
from biomark.data.cells import is_missing
from biomark.data.scale import settle_scale, to_linear
from biomark.data.tables import read_names
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, count, listing
from biomark.methods.duplicates import PROBES_COMPARED
from biomark.methods.trees.estimator import PredictiveClusteringTree
from biomark.methods.trees.filters import filter_probes
from biomark.methods.trees.renormalisation import RIBOSOMAL, Renormalisation, renormalise
from biomark.study.design import Design, choose_samples, covariates, join_duplicates, make_design
from biomark.study.fetch import stored_annotation, stored_samples, stored_values
from biomark.study.fields import as_numbers, find_field, levels

MOST_LEVELS_OF_A_CODE = 5
MOST_CLASSES = 30


@dataclass(frozen=True)
class Prepared:
    """What was learned from some training rows, applied to every sample."""

    renormalisation: Renormalisation
    factors: np.ndarray
    counts: np.ndarray
    """The probes left after each filter."""
    probes: np.ndarray
    ratios: np.ndarray
    means: np.ndarray
    values: np.ndarray
    """(samples, probes), renormalised, with gaps filled by the training mean."""


@dataclass(frozen=True)
class Problem:
    raw: np.ndarray
    """Linear values, (samples, probes)."""
    y: np.ndarray
    runs: np.ndarray
    reference: np.ndarray
    targets: pd.DataFrame
    settings: Trees

    def prepare(self, rows: np.ndarray) -> Prepared:
        reference = self.raw[:, self.reference]
        scaled = renormalise(reference[rows], self.runs[rows], self.runs.max() + 1, self.settings.pool_below)
        factors = scaled.sample_factors(reference, self.runs)
        cutoffs = self.settings.model_dump(include={"background", "p_value", "fold_down", "fold_up"})
        passes, ratios, means = filter_probes(self.raw, rows, factors, self.y, self.runs, **cutoffs)
        probes = np.flatnonzero(passes[-1])
        values = self.raw[:, probes] / factors[:, None]
        values = np.where(np.isnan(values), means[probes], values)
        return Prepared(scaled, factors, passes.sum(axis=1), probes, ratios[probes], means[probes], values)

    def grow(self, prepared: Prepared, rows: np.ndarray, targets: list[str], search: str) -> PredictiveClusteringTree:
        """With no probe left the tree is a lone leaf, which predicts the training majority or mean."""
        s = self.settings
        tree = PredictiveClusteringTree(
            search, s.heuristic, s.min_leaf, s.f_test, s.width, 2 * s.tests + 1, s.size_penalty
        )
        values = prepared.values[rows] if len(prepared.probes) else np.zeros((len(rows), 1))
        return tree.fit(values, self.targets.iloc[rows][targets])


@dataclass(frozen=True)
class Study:
    design: Design
    annotation: pd.DataFrame
    scale: str
    problem: Problem
    record: list[str]
    """The fields that itemsets are formed from."""


def _targets(config: Config, design: Design, names: list[str]) -> pd.DataFrame:
    targets = {}
    for name in names:
        numbers, (codes, classes) = as_numbers(design.samples[name]), levels(design.samples[name])
        if not 2 <= len(classes) <= (MOST_CLASSES if numbers is None else len(codes)):
            raise BiomarkError(
                f"targets: '{name}' has {count(len(classes), 'value')}. A target has numbers, or 2 to {MOST_CLASSES} "
                f"classes."
            )
        numeric = numbers is not None and len(classes) > MOST_LEVELS_OF_A_CODE
        if numbers is not None and numeric and np.isnan(numbers).any():
            raise BiomarkError(
                f"targets: '{name}' holds numbers, but also '{design.samples[name][np.isnan(numbers)].iloc[0]}'. "
                f"Correct or empty that cell."
            )
        if numeric and config.trees.heuristic != "variance":
            raise BiomarkError(f"trees.heuristic: the numeric target '{name}' needs 'variance'.")
        targets[name] = numbers if numeric else np.array(classes, object)[codes]
    return pd.DataFrame(targets or {"class": design.labels})


def _reference(config: Config, design: Design, annotation: pd.DataFrame) -> np.ndarray:
    if len(design.batches) == 1:
        design.remarks.note("There is one run, so renormalisation is skipped. Name runs with 'batch'.")
        return np.array([], int)
    listed = {name.upper() for name in read_names(config.trees.reference)}
    is_reference = listed.__contains__ if listed else RIBOSOMAL.fullmatch
    names = zip(annotation.index.tolist(), annotation["symbol"].tolist(), strict=True)
    found = [
        at
        for at, (probe, symbol) in enumerate(names)
        if any(is_reference(n.upper()) for n in (probe, *genes_of(symbol)))
    ]
    if not found:
        raise BiomarkError(
            "Renormalising the runs needs reference genes, and no probe is "
            + ("among trees.reference. Check that list." if listed else "annotated as a ribosomal protein gene. ")
            + "Set data.annotation, or list probes under trees.reference, or set 'batch: none'." * (not listed)
        )
    return np.array(found)


def load_study(run: Run) -> Study:
    config, metadata = run.config, stored_samples(run)
    names = list(dict.fromkeys(find_field(metadata, name, "targets") for name in config.targets))
    lacking = metadata[names].map(is_missing).any(axis=1)
    chosen, y, classes, _ = choose_samples(config, metadata)
    for name in names:
        if emptied := set(y) - set(y[~chosen[name].map(is_missing)]):
            raise BiomarkError(
                f"targets: '{name}' is missing for every {classes[min(emptied)]} sample. Give them a value, such as "
                f"'none'."
            )
    design = make_design(config, metadata[~lacking])
    if lacking.any():
        design.remarks.note(
            f"Left out {count(lacking.sum(), 'sample')} that lack a target: {listing(metadata.index[lacking])}."
        )
    if len(design.classes) != 2:
        raise BiomarkError("The filters compare cases with controls. Name labels.case and labels.control.")
    targets = _targets(config, design, names)
    record = [find_field(metadata, name, "trees.itemsets") for name in config.trees.itemsets]
    record = record or list(dict.fromkeys([*targets.columns, *covariates(config, design)]))
    for name in config.trees.cuts:
        find_field(metadata, name, "trees.cuts")
    values, probes = stored_values(run.folder, design.ids)
    scale = settle_scale(
        values,
        probes,
        design.ids,
        setting=config.data.scale,
        declared=None,
        floor=config.data.floor,
        remarks=design.remarks,
    )
    if scale != "linear" and np.nanmax(values) > 500:
        raise BiomarkError("These values are far too large to be log2. Set data.scale to linear.")
    raw = to_linear(values, scale, config.data.floor)
    design = join_duplicates(design, np.log2(raw[:, :: 1 + len(probes) // PROBES_COMPARED]))
    annotation = stored_annotation(run)
    problem = Problem(raw, design.y, design.batch, _reference(config, design, annotation), targets, config.trees)
    return Study(design, annotation, scale, problem, record)


def whole_cohort(run: Run) -> Prepared:
    problem = run.once(load_study).problem
    return problem.prepare(np.arange(len(problem.y)))
