"""The stages that score the fixed model, its panels and the search's candidates on held-out samples."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd

from biomark.analyses.signature.selection import stored_selection
from biomark.analyses.signature.study import (
    first_steps,
    fixed_procedures,
    load_candidates,
    load_folds,
    load_study,
    named_probes,
)
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.estimate import measure
from biomark.evaluation.search import Candidate
from biomark.methods.ridge import DIFFUSE_TOP, TOP
from biomark.study.design import Design

FIXED_SCORES, SEARCH_SCORES = "parts/fixed_scores.npy", "parts/search_scores.npy"


def candidate_table(candidates: list[Candidate]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, candidates)).astype({"p": float})


def fixed_candidate(run: Run) -> Candidate:
    """The fixed model, described as the search's candidates are."""
    if named := run.once(named_probes):
        return Candidate("named_panel", None, len(named), "ridge")
    study = run.once(load_study)
    return Candidate(
        "weighted_ridge",
        None,
        min(DIFFUSE_TOP if study.data.outcome.diffuse else TOP, len(study.shown.values.probes)),
        "ridge",
    )


@stage("evaluate", FIXED_SCORES)
def fixed_scores(run: Run) -> Artifacts:
    data, folds = run.once(load_study).data, run.once(load_folds)
    return {FIXED_SCORES: cross_validate(run.once(fixed_procedures), data, folds, run.map, "fixed model")}


@stage("evaluate", SEARCH_SCORES)
def search_scores(run: Run) -> Artifacts:
    procedures = [candidate.procedure(run.once(first_steps)) for candidate in run.once(load_candidates)]
    data, folds, known = run.once(load_study).data, run.once(load_folds), run.once(stored_selection)
    return {SEARCH_SCORES: cross_validate(procedures, data, folds, run.map, "search", known)}


def _prediction_tables(
    design: Design, folds: np.ndarray, candidates: list[Candidate], scores: np.ndarray
) -> Iterator[pd.DataFrame]:
    sample = np.tile(np.arange(len(design.ids)), len(candidates))
    rows = candidate_table(candidates).iloc[np.repeat(np.arange(len(candidates)), len(design.ids))]
    for repeat, codes in enumerate(folds):
        table = rows.assign(repeat=repeat + 1, fold=codes[sample] + 1, sample=design.samples.index[sample])
        if design.cohorts:
            table["cohort"] = np.array(design.cohorts, object)[codes[sample]]
        observed = design.target.take(sample).observed()
        yield table.assign(**observed, **design.target.describe(scores[repeat].reshape(len(sample), -1)))


@stage("evaluate", "predictions.parquet", "scores.parquet")
def score_tables(run: Run) -> Artifacts:
    """The fixed model's predictions follow the search's. Its scores are listed only where there is no search."""
    study, outcome = run.once(load_study), run.once(load_study).design.outcome
    candidates, scores = [fixed_candidate(run)], run.array(FIXED_SCORES)[:, :1]
    if run.config.headline != "fixed":
        candidates, scores = run.once(load_candidates) + candidates, np.hstack([run.array(SEARCH_SCORES), scores])
    measured = {name: own[:, 0] for name, own in measure(study.data, scores, None, run.once(load_folds)).items()}
    if not study.design.measured:
        accuracy = (outcome.calls(scores) == outcome.codes).mean(axis=(0, 2))
        rates = {name: measured[name] for name in ("sensitivity", "specificity")}
        measured = rates | {"accuracy": accuracy, "auc": measured["auc"]}
    table = candidate_table(candidates).assign(**measured)
    return {
        "predictions.parquet": _prediction_tables(study.design, run.once(load_folds), candidates, scores),
        "scores.parquet": table if len(table) == 1 else table[:-1],
    }
