"""The stage that gives a signature run's verdict."""

from dataclasses import asdict, dataclass

from biomark.analyses.common.folds import note_fewer_folds
from biomark.analyses.common.summary import Rows, rows, summarise
from biomark.analyses.signature.biomarkers import STABILITY
from biomark.analyses.signature.selection import stored_selection
from biomark.analyses.signature.study import load_candidates, load_folds, load_study
from biomark.analyses.signature.winner import SEARCH, Choice, Search, load_correction
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.estimate import Estimate
from biomark.evaluation.permutation import Permutations
from biomark.evaluation.search import Candidate
from biomark.evaluation.splits import WHOLE
from biomark.evaluation.verdict import verdict
from biomark.interpret.audit import Audited, audit
from biomark.interpret.genes import Overlap, known_overlap
from biomark.study.design import covariates
from biomark.study.fetch import stored_remarks


@dataclass(frozen=True)
class Compact(Candidate):
    estimate: Estimate
    probes: list[str]


@dataclass(frozen=True)
class Results:
    protocol: str
    probes: int
    scale: str
    folds: int
    candidates: int
    winner: Candidate
    estimate: Estimate
    compact: Compact
    selectors: dict[str, Choice]
    stability: dict[str, float | None]
    covariates: list[Audited]
    permutation: Permutations | None
    known_genes: Overlap | None
    ranking: Rows
    top_biomarkers: Rows


@stage("rank", "summary.json")
def summary(run: Run) -> Artifacts:
    study, folds, search = run.once(load_study), run.once(load_folds), run.load(SEARCH, Search)
    remarks, table = stored_remarks(run) + study.design.remarks, run.table("biomarkers.parquet")
    note_fewer_folds(run, folds, remarks)
    if "reorder_frequency" in table:
        kept = table["reorder_frequency"].mean()
        (remarks.warn if kept < 0.75 else remarks.note)(
            f"The FRFT depends on the order of the samples within a class, which is arbitrary. Other orders keep "
            f"{kept:.0%} of these probes on average; the column reorder_frequency shows which."
        )
    correction, small = run.once(load_correction), search.compact
    picks, names = correction.winners(), covariates(run.config, study.design)
    panel = study.probes[run.once(stored_selection)[WHOLE][small.winner.selector].probes].tolist()
    results = Results(
        protocol="in_fold",
        probes=len(study.probes),
        scale=study.scale,
        folds=folds.max() + 1,
        candidates=len(run.once(load_candidates)),
        winner=search.winner,
        estimate=search.estimate,
        compact=Compact(**asdict(small.winner), estimate=small.estimate, probes=panel),
        selectors=search.selectors,
        stability=run.load(STABILITY, dict[str, float | None]),
        covariates=audit(study, names, folds, lambda data: correction.estimate(picks, data)["auc"], remarks),
        permutation=search.permutation,
        known_genes=known_overlap(run, table, remarks),
        ranking=rows(run.table("ranking.parquet")),
        top_biomarkers=rows(table.head(10)),
    )
    found = verdict(search.estimate["auc"], 0.5, search.permutation.p if search.permutation else None)
    wording = "analyses/signature/wording.txt"
    return {"summary.json": summarise("signature", study.design, remarks, found, wording, results)}
