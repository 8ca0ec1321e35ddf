"""The stage that picks the search's winner, corrects its estimate, and sets it against the fixed model."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from biomark.analyses.signature.fixed import FIXED_CALLS
from biomark.analyses.signature.score_table import rank_scores
from biomark.analyses.signature.scores import FIXED_SCORES, SEARCH_SCORES
from biomark.analyses.signature.study import first_steps, load_candidates, load_folds, load_study
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.estimate import Estimate, Interval
from biomark.evaluation.permutation import Permutations, permutation_test
from biomark.evaluation.search import Candidate, Correction
from biomark.steps.calibrate.decision import shifted, threshold
from biomark.study.dataset import Dataset

SEARCH = "parts/search.json"


@dataclass(frozen=True)
class Choice:
    winner: Candidate
    estimate: Estimate


@dataclass(frozen=True)
class Search(Choice):
    candidates: int
    selectors: dict[str, Choice]
    permutation: Permutations | None
    gain: Interval
    """Its corrected AUC less the fixed model's, on the same subjects."""
    convincing: bool


def load_correction(run: Run) -> Correction:
    return Correction(run.once(load_candidates), run.once(load_study).data, run.array(SEARCH_SCORES))


def _corrected_auc(candidates: list[Candidate], data: Dataset, scores: np.ndarray) -> float:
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
    if run.config.headline == "search" and (most := run.config.permutations):
        procedures = [candidate.procedure(run.once(first_steps)) for candidate in candidates]
        statistic, folds = partial(_corrected_auc, candidates), run.once(load_folds)
        test = permutation_test(procedures, correction.data, folds, most, run.map, together=1, statistic=statistic)
    estimate, gain = best.estimate, correction.gain_over(picks, run.array(FIXED_SCORES)[:, :1])
    if run.config.cutoff:
        estimate = correction.at_cutoff(picks, run.config.cutoff) | {"auc": estimate["auc"]}
    convincing = gain.low > 0 and estimate["auc"].low > 0.5
    search = Search(best.winner, estimate, len(candidates), selectors, test, gain, bool(convincing))
    return {"ranking.parquet": rank_scores(run.table("scores.parquet"))[0], SEARCH: search}


def stored_search(run: Run) -> Search | None:
    return None if run.config.headline == "fixed" else run.load(SEARCH, Search)


def search_with_headline(run: Run) -> Search | None:
    search = run.once(stored_search)
    return search if search and (search.convincing or run.config.headline == "search") else None


def winners_scores(run: Run, search: Search) -> np.ndarray:
    """(repeats, samples, classes), out of fold."""
    return run.array(SEARCH_SCORES)[:, run.once(load_candidates).index(search.winner)]


def headline_scores(run: Run) -> np.ndarray:
    """(repeats, samples, outputs), out of fold, with any cutoff moved to 0.5."""
    if not (leader := search_with_headline(run)):
        return run.array(FIXED_CALLS)
    scores, y = winners_scores(run, leader), run.once(load_study).data.outcome.levels
    return shifted(scores, threshold(scores[0], y, run.config.cutoff)) if run.config.cutoff else scores
