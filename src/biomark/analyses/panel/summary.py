"""The stage that gives a panel run's verdict."""

from dataclasses import dataclass

from biomark.analyses.common.folds import note_fewer_folds
from biomark.analyses.common.summary import Rows, rows, summarise
from biomark.analyses.panel.scores import HELD_OUT, MARKERS
from biomark.analyses.panel.study import load_folds, load_study
from biomark.analyses.panel.whole_cohort import FITTED
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.estimate import Estimate
from biomark.evaluation.verdict import verdict
from biomark.remarks import Remarks
from biomark.study.fetch import stored_remarks


@dataclass(frozen=True)
class Results:
    variables: list[str]
    model: str
    component: int
    folds: int
    ranking: Rows
    estimate: Estimate | None = None


@stage("rank", "summary.json")
def summary(run: Run) -> Artifacts:
    study, folds, model = run.once(load_study), run.once(load_folds), run.config.panel.model
    remarks = stored_remarks(run) + study.design.remarks + run.load(FITTED, Remarks)
    note_fewer_folds(run, folds, remarks)
    estimate = run.load(HELD_OUT, dict[str, Estimate]).get(model)
    combined = run.table("scores.parquet").query("kind == 'combined'").drop(columns="kind")
    component = run.table("components.parquet")["auc"][:3].argmax() + 1
    results = Results(study.probes.tolist(), model, component, folds.max() + 1, rows(combined), estimate)
    found = verdict(estimate["auc"], 0.5) if estimate else "not assessed"
    fitted_auc = combined.set_index("marker")["fitted_auc"][MARKERS[model]]
    said = summarise("panel", study.design, remarks, found, "analyses/panel/wording.txt", results, fitted=fitted_auc)
    return {"summary.json": {key: value for key, value in said.items() if value is not None}}
