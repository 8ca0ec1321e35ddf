"""The stage that gives a signature run's verdict."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from biomark.analyses.cohorts.results import LeftOut, left_out
from biomark.analyses.common.folds import note_fewer_folds
from biomark.analyses.common.significance import stored_test
from biomark.analyses.common.summary import Rows, rows, summarise
from biomark.analyses.signature.biomarkers import STABILITY
from biomark.analyses.signature.clinical import CLINICAL, Added
from biomark.analyses.signature.fixed import FIXED, Fixed, Size
from biomark.analyses.signature.models import FORMULA, Formula
from biomark.analyses.signature.scores import FIXED_SCORES
from biomark.analyses.signature.study import load_artefacts, load_folds, load_study
from biomark.analyses.signature.winner import (
    Choice,
    Search,
    headline_scores,
    load_correction,
    search_with_headline,
    stored_search,
)
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.decisions import predictive_values
from biomark.evaluation.estimate import Estimate, Interval, estimates
from biomark.evaluation.permutation import Permutations
from biomark.evaluation.search import Candidate
from biomark.evaluation.verdict import verdict
from biomark.interpret.audit import Audited, audit
from biomark.interpret.effects import is_paired
from biomark.interpret.genes import Overlap, known_overlap
from biomark.interpret.risk_groups import CURVES, RiskGroups, risk_groups
from biomark.interpret.stability import Stability
from biomark.outcomes.survival import Survival
from biomark.study.dataset import Dataset
from biomark.study.design import covariates
from biomark.study.fetch import stored_remarks


@dataclass(frozen=True)
class Tested(Choice):
    permutation: Permutations | None


@dataclass(frozen=True)
class Compact(Candidate):
    estimate: Estimate
    probes: list[str]
    formula: Formula
    sizes: list[Size]


@dataclass(frozen=True)
class Pathways:
    tested: int
    supported: int
    leading: list[str]


@dataclass(frozen=True)
class Results:
    protocol: str
    probes: int
    scale: str
    folds: int
    headline: Literal["fixed", "search"]
    winner: Candidate
    estimate: Estimate
    permutation: Permutations | None
    fixed: Tested
    search: Search | None
    clinical: Added | None
    cohorts: list[LeftOut]
    risk_groups: RiskGroups | None
    candidates: int
    selectors: dict[str, Choice]
    compact: Compact
    supported: int
    """The probes of the whole array that pass the false discovery rate."""
    tested: int
    """Those that have a p value."""
    paired: bool
    stability: Stability | None
    covariates: list[Audited]
    known_genes: Overlap | None
    gene_sets: Pathways | None
    ranking: Rows
    top_biomarkers: Rows


def _judge(run: Run) -> Callable[[Dataset], Interval]:
    """The headline's AUC within other strata."""
    if search_with_headline(run):
        correction = run.once(load_correction)
        picks = correction.winners()
        return lambda data: correction.estimate(picks, data)["auc"]
    scores = run.array(FIXED_SCORES)[:, :1]
    return lambda data: estimates(data, scores)[0][0]["auc"]


def _pathways(run: Run) -> Pathways:
    table = run.table("gene_sets.parquet")
    supported = table[table["supported"]].drop_duplicates("set")
    ways = supported["direction"] + (", " + supported["contrast"] if "contrast" in table else "")
    leading = [f"{name} ({way})" for name, way in zip(supported["set"][:3], ways, strict=False)]
    return Pathways(table["set"].nunique(), len(supported), leading)


@stage("rank", "summary.json", CURVES)
def summary(run: Run) -> Artifacts:
    config, study, folds = run.config, run.once(load_study), run.once(load_folds)
    remarks = stored_remarks(run) + study.design.remarks + run.once(load_artefacts).remarks
    note_fewer_folds(run, folds, remarks)
    own, search, leader = run.load(FIXED, Fixed), run.once(stored_search), search_with_headline(run)
    fixed, outcome = Tested(own.winner, own.estimate, stored_test(run)), study.data.outcome
    headline, table, panel = leader or fixed, run.table("biomarkers.parquet"), run.table("compact.parquet")
    groups, curves, audited = None, {}, []
    if isinstance(outcome, Survival):
        scores = run.array(FIXED_SCORES)[0, 0]
        groups, curves[CURVES] = risk_groups(outcome, scores, study.data.subject, study.data.batch)
    if outcome.categorical:
        audited = audit(study, covariates(config, study.design), folds, _judge(run), remarks)

    def in_use(estimate: Estimate) -> Estimate:
        return estimate | predictive_values(estimate, config.prevalence) if config.prevalence else estimate

    effects = run.table("effects.parquet", ["p_value", "supported"])
    results = Results(
        protocol="in_fold",
        probes=len(study.probes),
        scale=study.scale,
        folds=folds.max() + 1,
        headline="search" if leader else "fixed",
        winner=headline.winner,
        estimate=in_use(headline.estimate),
        permutation=headline.permutation,
        fixed=fixed,
        search=search,
        clinical=run.load(CLINICAL, Added) if config.clinical else None,
        cohorts=left_out(run, headline_scores(run)) if config.cohorts else [],
        risk_groups=groups,
        candidates=search.candidates if search else 0,
        selectors=search.selectors if search else {},
        compact=Compact(
            method=own.winner.method,
            p=None,
            top=int((panel["direction"] != "reference").sum()),
            classifier=own.winner.classifier,
            estimate=in_use(own.compact),
            probes=panel["probe"].tolist(),
            formula=run.load(FORMULA, Formula),
            sizes=own.sizes,
        ),
        tested=effects["p_value"].count(),
        supported=effects["supported"].sum(),
        paired=is_paired(study.data) and not config.cohorts,
        stability=run.load(STABILITY, list[Stability | None])[0],
        covariates=audited,
        known_genes=known_overlap(run, table, remarks),
        gene_sets=_pathways(run) if config.gene_sets else None,
        ranking=rows(run.table("ranking.parquet")) if search else [],
        top_biomarkers=rows(table.head(10)),
    )
    measure = headline.estimate[outcome.primary]
    found = verdict(measure, outcome.chance, headline.permutation, by_interval=leader is not None)
    facts = {"config": config, "biomarkers": table, "panel": panel, "outcome": outcome}
    stated = summarise("signature", study.design, remarks, found, "analyses/signature/wording.txt", results, **facts)
    return {"summary.json": stated, **curves}
