"""The stage that picks the search's winner, and corrects its estimate for that choice."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from biomark.analyses.signature.score_table import rank_scores
from biomark.analyses.signature.scores import SEARCH_SCORES
from biomark.analyses.signature.study import load_candidates, load_folds, load_study
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.cross_validate import cross_validate
from biomark.evaluation.estimate import Estimate
from biomark.evaluation.permutation import Permutations, permutation_test
from biomark.evaluation.search import Candidate, Correction
from biomark.study.dataset import Dataset

SEARCH = "parts/search.json"


@dataclass(frozen=True)
class Choice:
    winner: Candidate
    estimate: Estimate


@dataclass(frozen=True)
class Search(Choice):
    compact: Choice
    selectors: dict[str, Choice]
    permutation: Permutations | None


def load_correction(run: Run) -> Correction:
    return Correction(run.once(load_candidates), run.once(load_study).data, run.array(SEARCH_SCORES))


def _corrected_auc(candidates: list[Candidate], data: Dataset, folds: np.ndarray) -> float:
    scores = cross_validate([candidate.procedure for candidate in candidates], data, folds)
    correction = Correction(candidates, data, scores)
    return correction.estimate(correction.winners())["auc"].value


@stage("rank", "ranking.parquet", SEARCH)
def winner(run: Run) -> Artifacts:
    candidates, correction = run.once(load_candidates), run.once(load_correction)

    def choice(picks: np.ndarray) -> Choice:
        return Choice(candidates[picks[0]], correction.estimate(picks))

    picks, methods = correction.winners(), np.array([candidate.method for candidate in candidates])
    best, test = choice(picks), None
    selectors = dict.fromkeys(methods.tolist(), best)
    if len(selectors) > 1:
        selectors = {name: choice(correction.winners(np.flatnonzero(methods == name))) for name in selectors}
    if most := run.config.permutations:
        statistic, observed = partial(_corrected_auc, candidates), best.estimate["auc"].value
        test = permutation_test(statistic, observed, correction.data, run.once(load_folds), most, run.map)
    search = Search(best.winner, best.estimate, choice(correction.compact(picks)), selectors, test)
    return {"ranking.parquet": rank_scores(run.table("scores.parquet"))[0], SEARCH: search}
