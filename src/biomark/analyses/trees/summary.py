"""The stage that gives a trees run's verdict."""

from dataclasses import dataclass

from biomark.analyses.common.significance import stored_test
from biomark.analyses.common.summary import Rows, rows, summarise
from biomark.analyses.trees.record import check_targets_against_runs
from biomark.analyses.trees.study import load_artefacts, load_study, targets_of
from biomark.analyses.trees.whole_cohort import PREPARED, Grown
from biomark.engine.stage import Artifacts, Run, stage
from biomark.errors import count
from biomark.evaluation.estimate import Estimate, Interval
from biomark.evaluation.permutation import Permutations
from biomark.evaluation.verdict import verdict
from biomark.remarks import Remarks
from biomark.study.fetch import stored_remarks


@dataclass(frozen=True)
class Results:
    protocol: str
    probes: int
    scale: str
    targets: list[str]
    estimate: Estimate
    permutation: Permutations | None
    tied_trees: int
    best_score: float
    ranking: Rows
    top_biomarkers: Rows


@stage("rank", "summary.json")
def summary(run: Run) -> Artifacts:
    study, grown, scores = run.once(load_study), run.load("trees.json", Grown), run.table("scores.parquet")
    remarks = (
        stored_remarks(run) + study.design.remarks + run.once(load_artefacts).remarks + run.load(PREPARED, Remarks)
    )
    folds = run.table("predictions.parquet").query("protocol == 'in_fold'").drop_duplicates("sample")
    if empty := int((folds["probes"] == 0).sum()):
        remarks.warn(
            f"No probe passed the filters for {count(empty, 'held-out sample')}; each got its training majority."
        )
    if grown.tied_trees == run.config.trees.width:
        remarks.warn(
            f"Tied trees fill the beam of {grown.tied_trees}, which cuts the probe counts off. Raise trees.width."
        )
    if len(study.design.batches) > 1:
        check_targets_against_runs(study, remarks)
    biomarkers, accuracy = run.table("biomarkers.parquet"), Interval(*scores.loc[0, ["accuracy", "low", "high"]])
    results = Results(
        protocol=run.config.protocol,
        probes=len(study.probes),
        scale=study.scale,
        targets=targets_of(study).targets,
        estimate={"accuracy": accuracy},
        permutation=stored_test(run),
        tied_trees=grown.tied_trees,
        best_score=grown.best_score,
        ranking=rows(scores),
        top_biomarkers=rows(biomarkers.head(10)),
    )
    found, wording = verdict(accuracy, study.data.outcome.chance, results.permutation), "analyses/trees/wording.txt"
    if not run.table("filters.parquet")["probes"][1]:  # nothing is above the background, so nothing was tested
        found = "not assessed"
    return {"summary.json": summarise("trees", study.design, remarks, found, wording, results, biomarkers=biomarkers)}
