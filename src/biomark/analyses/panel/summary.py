"""The stage that gives a panel run's verdict."""

from dataclasses import dataclass

from biomark.analyses.common.folds import note_fewer_folds
from biomark.analyses.common.significance import stored_test
from biomark.analyses.common.summary import Rows, rows, summarise
from biomark.analyses.panel.columns import describing_columns
from biomark.analyses.panel.scores import HELD_OUT, MARKERS, marker_scores
from biomark.analyses.panel.study import load_folds, load_study
from biomark.analyses.panel.whole_cohort import FITTED
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.estimate import Estimate, estimates
from biomark.evaluation.permutation import Permutations
from biomark.evaluation.verdict import verdict
from biomark.interpret.audit import Audited, audit
from biomark.remarks import Remarks
from biomark.study.design import covariates
from biomark.study.fetch import stored_remarks


@dataclass(frozen=True)
class Results:
    variables: list[str]
    model: str
    component: int
    folds: int
    ranking: Rows
    analytes: Rows
    covariates: list[Audited]
    estimate: Estimate | None = None
    permutation: Permutations | None = None


def _audited(run: Run, remarks: Remarks) -> list[Audited]:
    study, held_out = run.once(load_study), run.table("predictions.parquet")
    names = covariates(run.config, study.design)
    if run.config.covariates is None:
        names = list(dict.fromkeys([*names, *describing_columns(study.design)]))
    if not len(held_out):
        return []
    scores = marker_scores(study, held_out, [run.config.panel.model])
    names = [name for name in names if name not in study.probes]
    return audit(study, names, run.once(load_folds), lambda data: estimates(data, scores)[0][0]["auc"], remarks)


@stage("rank", "summary.json")
def summary(run: Run) -> Artifacts:
    study, folds, model = run.once(load_study), run.once(load_folds), run.config.panel.model
    remarks = stored_remarks(run) + study.design.remarks + run.load(FITTED, Remarks)
    note_fewer_folds(run, folds, remarks)
    estimate, test = run.load(HELD_OUT, dict[str, Estimate]).get(model), stored_test(run)
    combined = run.table("scores.parquet").query("kind == 'combined'").drop(columns="kind")
    results = Results(
        variables=study.probes.tolist(),
        model=model,
        component=run.table("components.parquet")["auc"][:3].argmax() + 1,
        folds=folds.max() + 1,
        ranking=rows(combined),
        analytes=rows(run.table("scores.parquet").query("kind == 'analyte'").drop(columns="kind")),
        covariates=_audited(run, remarks),
        estimate=estimate,
        permutation=test,
    )
    found = verdict(estimate["auc"], 0.5, test) if estimate else "not assessed"
    fitted_auc = combined.set_index("marker")["fitted_auc"][MARKERS[model]]
    said = summarise("panel", study.design, remarks, found, "analyses/panel/wording.txt", results, fitted=fitted_auc)
    return {"summary.json": {key: value for key, value in said.items() if value is not None}}
