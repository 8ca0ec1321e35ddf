"""The stage that scores every candidate on held-out samples."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd

from biomark.analyses.signature.selection import stored_selection
from biomark.analyses.signature.study import load_candidates, load_folds, load_study
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.estimate import measure
from biomark.evaluation.search import Candidate
from biomark.study.design import Design

SEARCH_SCORES = "parts/search_scores.npy"


def candidate_table(candidates: list[Candidate]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, candidates)).astype({"p": float})


def _prediction_tables(
    design: Design, folds: np.ndarray, candidates: list[Candidate], scores: np.ndarray
) -> Iterator[pd.DataFrame]:
    sample = np.tile(np.arange(len(design.ids)), len(candidates))
    rows = candidate_table(candidates).iloc[np.repeat(np.arange(len(candidates)), len(design.ids))]
    for repeat, codes in enumerate(folds):
        table = rows.assign(repeat=repeat + 1, fold=codes[sample] + 1, sample=design.samples.index[sample])
        table["label"] = pd.Index(design.outcome.names)[design.outcome.codes[sample]]
        yield table.assign(**design.outcome.describe(scores[repeat].reshape(len(sample), -1)))


@stage("evaluate", "predictions.parquet", "scores.parquet", SEARCH_SCORES)
def search_scores(run: Run) -> Artifacts:
    study, folds, candidates = run.once(load_study), run.once(load_folds), run.once(load_candidates)
    procedures, outcome = [candidate.procedure for candidate in candidates], study.design.outcome
    scores = cross_validate(procedures, study.data, folds, run.map, "evaluate", run.once(stored_selection))
    measured = {name: values[:, 0] for name, values in measure(study.data, scores).items()}
    table = candidate_table(candidates).assign(
        sensitivity=measured["sensitivity"],
        specificity=measured["specificity"],
        accuracy=(outcome.calls(scores) == outcome.codes).mean(axis=(0, 2)),
        auc=measured["auc"],
    )
    predictions = _prediction_tables(study.design, folds, candidates, scores)
    return {"predictions.parquet": predictions, "scores.parquet": table, SEARCH_SCORES: scores}
