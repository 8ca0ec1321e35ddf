"""The rank stage: the tied-best trees, their probes, the itemsets and the model."""

from collections import Counter

import numpy as np
import pandas as pd

from biomark.engine.model_file import model_text
from biomark.engine.stage import Artifacts, Run
from biomark.errors import count
from biomark.methods.performance import mean_of_known
from biomark.methods.trees.nodes import Node, attributes, leaf_of, renamed, walk
from biomark.remarks import Remarks
from biomark.study.fetch import stored_remarks
from biomark.study.summary import summary
from biomark.trees.model import TreeModel
from biomark.trees.record import itemset_table, run_confounding
from biomark.trees.study import Prepared, Study, load_study, whole_cohort

TREES_KEPT = 20


def _model(run: Run, study: Study, prepared: Prepared, tree: Node) -> str:
    homes = [id(leaf_of(tree, row)) for row in prepared.values]
    for leaf in (node for node in walk(tree) if "n" in node):
        leaf["score"] = study.design.y[np.equal(homes, id(leaf))].mean()
    tested, scaled = attributes(tree), prepared.renormalisation
    reference = study.problem.reference[scaled.stable] if scaled.pools.max() > 0 else []
    columns = np.array([*prepared.probes[tested], *reference], int)
    raw = study.problem.raw[:, columns]
    mean, sd = mean_of_known(np.log2(raw)), np.nanstd(np.log2(raw), axis=0)
    model = TreeModel(
        classes=study.design.classes,
        targets=list(study.problem.targets.columns),
        probes=study.annotation.index[columns].tolist(),
        symbols=study.annotation["symbol"].iloc[columns].tolist(),
        platform=run.json("source.json")["platform"],
        scale=study.scale,
        floor=run.config.data.floor,
        tested=len(tested),
        fill=mean_of_known(raw / prepared.factors[:, None]).tolist(),
        log2_mean=mean.tolist(),
        log2_sd=sd.tolist(),
        tree=renamed(tree, {attribute: at for at, attribute in enumerate(tested)}),
    )
    return model_text("trees", model, mean, sd)


def _runs(study: Study, prepared: Prepared, remarks: Remarks) -> pd.DataFrame:
    scaled, names = prepared.renormalisation, study.design.batches
    if len(names) > 1:
        kept = f"{scaled.stable.sum()} stable of {count(len(scaled.stable), 'reference probe')}"
        remarks.note(
            f"The runs form {count(scaled.pools.max() + 1, 'pool')}, rescaled by {kept}."
            if scaled.pools.max()
            else "The runs agree, so they are pooled without rescaling."
        )
    table = {
        "run": names,
        "samples": np.bincount(study.design.batch),
        "pool": scaled.pools + 1,
        "factor": scaled.factors,
    }
    return pd.DataFrame(table | {f"deviation from {name}": scaled.deviation[at] for at, name in enumerate(names)})


def _filters(run: Run, study: Study, prepared: Prepared, remarks: Remarks) -> pd.DataFrame:
    s = run.config.trees
    steps = ["all probes", f"above {s.background:g} in every run", f"Student's t, p < {s.p_value:g}"]
    steps.append(f"ratio < {s.fold_down:g} or > {s.fold_up:g}")
    table = pd.DataFrame({"filter": steps, "probes": [len(study.annotation), *prepared.counts]})
    remarks.note("Probes left: " + "; ".join(f"{step}, {left:,}" for step, left in table.to_numpy()) + ".")
    if not len(prepared.probes):
        emptied = steps[1 + int(np.argmin(prepared.counts))]
        remarks.warn(f"No probe passes the filter '{emptied}', so there is no tree. Loosen it under 'trees'.")
    folds = run.table("predictions.parquet").query("protocol == 'in_fold'").drop_duplicates("sample")
    if empty := int((folds["probes"] == 0).sum()):
        remarks.warn(
            f"No probe passed the filters for {count(empty, 'held-out sample')}; each was given its training majority."
        )
    return table


def _biomarkers(study: Study, prepared: Prepared, trees: list[Node]) -> pd.DataFrame:
    tally = Counter(attribute for tree in trees for attribute in attributes(tree))
    ranked = sorted(tally, key=lambda attribute: (-tally[attribute], attribute))
    table = study.annotation.iloc[prepared.probes[ranked]].rename_axis("probe").reset_index()
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    table.insert(2, "score", np.array([tally[attribute] for attribute in ranked], int))
    return table.assign(ratio=prepared.ratios[ranked])


def rank(run: Run) -> Artifacts:
    study, prepared, scores = run.once(load_study), run.once(whole_cohort), run.table("scores.parquet")
    problem, remarks = study.problem, stored_remarks(run) + study.design.remarks
    rows, targets = np.arange(len(problem.y)), list(problem.targets.columns)
    beam = problem.grow(prepared, rows, targets, "beam")
    validated = problem.grow(prepared, rows, targets, problem.settings.search).tree_
    tables = {
        "runs.parquet": _runs(study, prepared, remarks),
        "filters.parquet": _filters(run, study, prepared, remarks),
    }
    if len(beam.tied_trees_) == problem.settings.width:
        remarks.warn(
            f"Tied trees fill the beam of {problem.settings.width}, so the probe counts are cut off. Raise trees.width."
        )
    for text in run_confounding(study):
        remarks.warn(text)
    biomarkers = _biomarkers(study, prepared, beam.tied_trees_)

    head = scores.iloc[0]
    lead = head["accuracy"] - head["baseline"]
    verdict = "signal" if head["low"] > head["baseline"] else "no evidence" if lead < 0.1 else "inconclusive"
    nominal = np.isnan(head["rmse"])
    explanation = (
        f"With every step inside each fold, the {head['model']} tree "
        f"{'gets' if nominal else 'beats the mean on'} {head['target']}{' right' * bool(nominal)} for "
        f"{head['accuracy']:.0%} of "
        f"held-out samples (95% interval {head['low']:.0%} to {head['high']:.0%}). "
        f"{'Always guessing the commonest class' if nominal else 'Chance'} gives {head['baseline']:.0%}."
    )
    details = [
        f"The best score in the beam is shared by {count(len(beam.tied_trees_), 'tree')}, using "
        f"{count(len(biomarkers), 'probe')}."
    ]
    if len(biomarkers) > 1 and biomarkers["score"].nunique() == 1:
        details.append("Those probes all tie, so their order means nothing.")
    if run.config.protocol == "published":
        optimistic = scores.query("protocol == 'published'").iloc[0]["accuracy"]
        details.append(
            f"Filtering on all samples first, as the paper did, gives {optimistic:.0%}. That figure is not held out."
        )
    names = study.annotation.index[prepared.probes].tolist()
    results = summary(
        "trees",
        study.design,
        remarks,
        verdict,
        explanation,
        details=details,
        protocol=run.config.protocol,
        probes=len(study.annotation),
        scale=study.scale,
        targets=targets,
        estimate={"accuracy": {"value": head["accuracy"], "low": head["low"], "high": head["high"]}},
        tied_trees=len(beam.tied_trees_),
        best_score=beam.beam_scores_[0],
        ranking=scores.to_dict("records"),
        top_biomarkers=biomarkers.head(10).to_dict("records"),
    )
    trees = {
        "validated": renamed(validated, names),
        "tied": [renamed(tree, names) for tree in beam.tied_trees_[:TREES_KEPT]],
    }
    model = {"model.json": _model(run, study, prepared, validated)} if run.config.protocol == "in_fold" else {}
    return {
        **tables,
        **model,
        "biomarkers.parquet": biomarkers,
        "biomarkers.tsv": biomarkers,
        "itemsets.parquet": itemset_table(study, prepared),
        "trees.json": trees,
        "summary.json": results,
    }
