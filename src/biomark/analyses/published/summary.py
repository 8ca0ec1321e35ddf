"""The stages that name the published protocol's winner, and say whether it survives its controls."""

from dataclasses import dataclass
from pathlib import Path

from biomark.analyses.common.folds import note_fewer_folds
from biomark.analyses.common.summary import Rows, rows, summarise
from biomark.analyses.published.controls import MEASURES, stored_arms
from biomark.analyses.signature.score_table import rank_scores
from biomark.analyses.signature.selection import probe_table, stored_selection
from biomark.analyses.signature.study import load_candidates, load_folds, load_study
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.search import Candidate
from biomark.evaluation.splits import WHOLE
from biomark.evaluation.verdict import Verdict
from biomark.interpret.audit import audit
from biomark.interpret.genes import Overlap, known_overlap
from biomark.study.design import covariates
from biomark.study.fetch import stored_remarks

SURVIVAL_MARGIN = 0.1


@dataclass(frozen=True)
class Results:
    protocol: str
    probes: int
    scale: str
    folds: int
    winner: Candidate
    survives_controls: bool
    controls: dict[str, dict[str, float]]
    known_genes: Overlap | None
    ranking: Rows
    top_biomarkers: Rows


def _best(run: Run) -> Candidate:
    best = rank_scores(run.table("scores.parquet"))[0].iloc[0]
    return Candidate(best["method"], best["p"], best["top"], best["classifier"])


@stage("rank", "ranking.parquet", "biomarkers.parquet", "biomarkers.tsv")
def winner(run: Run) -> Artifacts:
    table = probe_table(run, run.once(stored_selection)[WHOLE][run.once(_best).selector])
    ranking = rank_scores(run.table("scores.parquet"))[0]
    return {"ranking.parquet": ranking, "biomarkers.parquet": table, "biomarkers.tsv": table}


@stage("rank", "summary.json")
def summary(run: Run) -> Artifacts:
    study, folds, arms, best = run.once(load_study), run.once(load_folds), stored_arms(run), run.once(_best)
    remarks, table = stored_remarks(run) + study.design.remarks, run.table("biomarkers.parquet")
    at = run.once(load_candidates).index(best)
    balanced = {arm: (scores["sensitivity"] + scores["specificity"]) / 2 for arm, scores in arms.items()}
    own, shuffled, noise = balanced["published"][at], balanced["shuffled"][at], balanced["noise"].max()
    survives = bool(own - shuffled <= SURVIVAL_MARGIN <= own - noise)
    note_fewer_folds(run, folds, remarks)
    remarks.warn(
        "The published protocol transforms and selects on all samples at once, so none of its figures is a held-out "
        "estimate, and it exports no model. Use 'protocol: in_fold' for both."
    )
    audit(study, covariates(run.config, study.design), folds, None, remarks)
    results = Results(
        protocol="published",
        probes=len(study.probes),
        scale=study.scale,
        folds=folds.max() + 1,
        winner=best,
        survives_controls=survives,
        controls={arm: scores.loc[at, MEASURES].to_dict() for arm, scores in arms.items()},
        known_genes=known_overlap(run, table, remarks),
        ranking=rows(run.table("ranking.parquet")),
        top_biomarkers=rows(table.head(10)),
    )
    found: Verdict = "inconclusive" if survives else "no evidence"
    wording = "analyses/published/wording.txt"
    facts = {"own": own, "shuffled": shuffled, "noise": noise, "source": Path(run.config.data.source).name}
    return {"summary.json": summarise("signature", study.design, remarks, found, wording, results, **facts)}
