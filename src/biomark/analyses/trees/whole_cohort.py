"""The stages that fit to all samples: the runs and filters, the tied-best trees with their probes, and the model."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.analyses.common.export import export
from biomark.analyses.trees.study import (
    as_given,
    compared_trees,
    filtered,
    load_study,
    normalisation,
    preparation,
    probe_filters,
    renormalisation,
)
from biomark.engine.stage import Artifacts, Run, stage
from biomark.errors import count
from biomark.methods.trees.nodes import Node, attributes, renamed
from biomark.remarks import Remarks
from biomark.steps.model import fit, prepared
from biomark.study.fetch import stored_annotation

TREES_KEPT = 20
PREPARED = "parts/prepared.json"


@dataclass(frozen=True)
class Grown:
    """`trees.json`"""

    validated: Node
    tied: list[Node]
    tied_trees: int
    best_score: float


def _filter_tests(run: Run) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return run.once(probe_filters).test(prepared(run.once(normalisation), run.once(load_study).data))


@stage("rank", "runs.parquet", "filters.parquet", PREPARED)
def runs_and_filters(run: Run) -> Artifacts:
    study, filters, remarks = run.once(load_study), run.once(probe_filters), Remarks()
    found, names = run.once(renormalisation).compare(run.once(as_given)), study.design.batches
    if len(names) == 1:
        remarks.note("There is one run, so renormalisation is skipped. Name runs with 'batch'.")
    elif not len(found.stable) and study.scale == "counts":
        remarks.note("TMM puts the runs on one scale, so they are not renormalised again.")
    elif not len(found.stable):
        remarks.warn("No probe is a known reference gene, so the runs are not rescaled. List some: trees.reference.")
    elif found.pools.max():
        kept = f"{found.stable.sum()} stable of {count(len(found.stable), 'reference probe')}"
        remarks.note(f"The runs form {count(found.pools.max() + 1, 'pool')}, rescaled by {kept}.")
    else:
        remarks.note("The runs agree, so they are pooled without rescaling.")
    runs = {"run": names, "samples": np.bincount(study.data.batch), "pool": found.pools + 1, "factor": found.factors}
    runs |= {f"deviation from {name}": found.deviation[at] for at, name in enumerate(names)}

    if run.config.trees.background is None and not filters.background:
        remarks.note("These values are no array intensities, so no background applies. trees.background sets one.")
    steps = ["all probes", f"above {filters.background:g} in every run", f"Student's t, p < {filters.p_value:g}"]
    steps.append(f"ratio < {filters.fold_down:g} or > {filters.fold_up:g}")
    left = [len(study.probes), *run.once(_filter_tests)[0].sum(axis=1)]
    remarks.note("Probes left: " + "; ".join(f"{step}, {n:,}" for step, n in zip(steps, left, strict=True)) + ".")
    if 0 in left:
        remarks.warn(
            f"No probe passes the filter '{steps[left.index(0)]}', so there is no tree. Loosen it under 'trees'."
        )
    table = pd.DataFrame({"filter": steps, "probes": left})
    return {"runs.parquet": pd.DataFrame(runs), "filters.parquet": table, PREPARED: remarks}


@stage("rank", "biomarkers.parquet", "biomarkers.tsv", "trees.json")
def tied_trees(run: Run) -> Artifacts:
    from biomark.methods.trees.search import Beam, as_nodes, tied_best

    data, tree = run.once(filtered), compared_trees(run)[0]
    splitter = tree.splitter(data)
    beam = Beam(splitter, tree.width, 2 * tree.tests + 1, tree.size_penalty).search()
    tied = [as_nodes(shape, splitter) for shape in tied_best(beam)]
    tally = Counter(attribute for each in tied for attribute in attributes(each))
    ranked = sorted(tally, key=lambda attribute: (-tally[attribute], attribute))
    probes = data.values.probes[ranked]
    table = run.once(stored_annotation).iloc[probes].reset_index()
    table["ratio"] = run.once(_filter_tests)[1][run.once(as_given).values.probes.searchsorted(probes)]
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    table.insert(2, "score", np.array([tally[attribute] for attribute in ranked], int))
    names = run.once(load_study).probes[data.values.probes].tolist()
    validated = renamed(as_nodes(tree.grow(splitter), splitter), names)
    grown = Grown(validated, [renamed(each, names) for each in tied[:TREES_KEPT]], len(tied), -beam[0].loss)
    return {"biomarkers.parquet": table, "biomarkers.tsv": table, "trees.json": grown}


@stage("rank", "model.json")
def model(run: Run) -> Artifacts:
    study = run.once(load_study)
    if not len(run.once(filtered).values.probes):
        return {}
    return {"model.json": export(run, study, fit((*run.once(preparation), compared_trees(run)[0]), study.data))}
