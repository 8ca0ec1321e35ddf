"""The one stage of `biomark validate`."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.analyses.common.summary import summarise
from biomark.config.schema import Config
from biomark.data.cells import folded
from biomark.engine.stage import Artifacts, Run, Stage, stage
from biomark.errors import BiomarkError, count, listing
from biomark.evaluation.curves import mean_curves
from biomark.evaluation.decisions import Calibration, calibration
from biomark.evaluation.estimate import Estimate, estimates
from biomark.evaluation.verdict import verdict
from biomark.interpret.risk_groups import RiskGroups, risk_groups
from biomark.methods.sketch_matching import usable
from biomark.outcomes.base import Outcome
from biomark.outcomes.classes import Classes
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.prediction.batches import known_batches
from biomark.prediction.recognition import RunFolder, training_material
from biomark.prediction.scoring import Request, read_source, score_read
from biomark.report.figures import calibration_curve, class_figures
from biomark.report.outcomes import observed_against_predicted, survival_curves
from biomark.report.page import render
from biomark.report.prose import template
from biomark.steps.model_file import MODEL, StoredModel
from biomark.study.dataset import Dataset, make_dataset
from biomark.study.design import Design, check_batches, choose_samples, make_design
from biomark.study.refine import refine, refine_expression
from biomark.study.values import Values


@dataclass(frozen=True)
class Results:
    estimate: Estimate
    calibration: Calibration | None
    risk_groups: RiskGroups | None
    model: str = ""
    """The name of its run folder."""
    compact: bool = False
    standardised: bool = False


def _in_the_models_terms(config: Config, design: Design, classes: list[str]) -> Classes:
    theirs, ours = [folded(name) for name in design.outcome.names], [folded(name) for name in classes]
    if config.labels and config.labels.case and len(ours) == 2:
        if theirs == ours[::-1]:
            design.remarks.warn(
                f"The model's case, '{classes[1]}', is this config's control, and the config's roles were used. If the "
                "name means the same in both cohorts, every figure is inverted: swap labels.case and labels.control."
            )
        return Classes(design.outcome.codes, classes)
    if sorted(theirs) == sorted(ours):
        return Classes(np.array([ours.index(name) for name in theirs])[design.outcome.codes], classes)
    remedy = "Name labels.case and labels.control" if len(ours) == 2 else "Use those names, and data.where to keep them"
    if set(theirs) < set(ours):
        remedy = "A validation needs them all; 'biomark predict' scores any samples"
    raise BiomarkError(
        f"The model knows the classes {listing(classes)}, but this cohort {listing(design.outcome.names)}. {remedy}."
    )


def _check_kind(config: Config, trained: Outcome) -> None:
    needs = {Survival: "outcome: {time, event}", Continuous: "outcome: {column}"}
    given = Classes if config.outcome is None else Continuous if config.outcome.column else Survival
    if not isinstance(trained, given):
        raise BiomarkError(f"This model predicts another kind of outcome. Give '{needs.get(type(trained), 'labels')}'.")


def _shown(data: Dataset, trained: Outcome, estimate: Estimate) -> tuple[Results, dict[str, str]]:
    """The results and the figures of a dataset whose values are the model's scores."""
    outcome, scores = data.outcome, data.values.read()
    if isinstance(outcome, Survival):
        groups, table = risk_groups(outcome, scores, data.subject, data.batch)
        return Results(estimate, None, groups), {"kaplan_meier": survival_curves(table, outcome)}
    if isinstance(outcome, Continuous):
        return Results(estimate, None, None), {"observed": observed_against_predicted(scores, outcome)}
    assert isinstance(outcome, Classes) and isinstance(trained, Classes)
    curves = mean_curves(outcome, data.batch, [(scores, np.arange(len(data)))])
    drawn = class_figures(curves.roc, curves.calls, estimate, outcome)
    if (chances := trained.probabilities(scores)) is None:
        return Results(estimate, None, None), drawn
    drawn["calibration"] = calibration_curve(chances, outcome)
    return Results(estimate, calibration(chances, outcome), None), drawn


def _validate(run: Run, path: Path, model: StoredModel, name: str) -> Artifacts:
    config = run.config
    if config.cohorts:
        raise BiomarkError("A validation takes one cohort, under 'data'. Run it once for each.")
    run.provisional = not Path(config.data.source).is_file() or bool(config.data.platform)  # downloads may improve

    def labelled(samples: pd.DataFrame) -> list[str]:
        return choose_samples(config, samples)[0].index.tolist()

    _check_kind(config, model.outcome)
    standardise = config.standardise or model.inputs.standardise or model.inputs.pooled
    folder = RunFolder(run, run.input(path).parent)
    sketches = model.sketches or folder.sketches(model.inputs)
    read = read_source(model, Request(config.data, run.offline, standardise, keep=labelled, sketches=sketches))
    whole, ids = make_design(config, read.metadata), read.samples.index
    batch = np.full(len(ids), -1) if standardise else known_batches(model, read, whole)
    scored = score_read(model, read, standardise, batch)
    known = ~np.isnan(scored.scores).any(axis=1)
    seen = training_material(model.inputs, sketches, folder, read, whole)
    reused = seen.recognised & known
    overlap = (
        f"{count(int(reused.sum()), 'sample')} that the model was trained on, or from the same subjects: "
        f"{listing(ids[reused], 5)}"
    )
    design, held_out = whole if known.all() else make_design(config, read.metadata.drop(ids[~known])), not reused.any()
    if reused.any() and not seen.pervasive:
        with suppress(BiomarkError):  # too few remain
            rest = make_design(config, read.metadata.drop(ids[~known | reused]))
            check_batches(rest)
            design, known, held_out = rest, known & ~reused, True
            design.remarks.warn(f"Left out {overlap}.", "excluded")
    if not held_out:
        others = " The others can't be cleared." if seen.pervasive else ""
        design.remarks.warn(f"This is no second cohort, and its figures mean nothing. It has {overlap}.{others}")
    values = (read.values if read.sketched is None else read.sketched)[known]
    design = (refine if model.inputs.unit == "analyte" else refine_expression)(
        config, design, values[:, usable(values)]
    )
    outcome, scores = design.target, scored.scores[known]
    if isinstance(model.outcome, Classes):
        outcome = _in_the_models_terms(config, design, model.outcome.names)
    if standardise:
        scores = outcome.rebased(scores, design.batch)
    data = make_dataset(Values(scores), outcome, design.subjects, design.batch, seed=config.cv.seed)
    (estimate,), _ = estimates(data, scores[None, None], share=1)
    if outcome.categorical and estimate["auc"].low > 0.5 > min(
        estimate[name].value for name in ("sensitivity", "specificity")
    ):
        design.remarks.warn(
            "Most calls go to one class, so the cut-off does not carry over to this cohort. Rely on the AUC, and not "
            "on the calls."
        )
    found = verdict(estimate[outcome.primary], outcome.chance) if held_out else "not assessed"
    (results, drawn), remarks = _shown(data, model.outcome, estimate), design.remarks + scored.remarks
    results = replace(results, model=path.parent.name, compact=path.name != MODEL, standardised=standardise)
    summary = summarise("validation", design, remarks, found, "prediction/validation.txt", results, outcome=outcome)
    predictions = scored.table[known].assign(**design.target.observed())
    facts = {
        "results": results,
        "name": name,
        "predictions": predictions,
        "model": model,
        "outcome": outcome,
    }
    page = render(template("prediction/validation.html"), run.provenance(), drawn, summary, (), **facts)
    return {"summary.json": summary, "predictions.parquet": predictions, **page}


def validation(path: Path, model: StoredModel, name: str) -> Stage:
    """`name` is that of the cohort's config file, if it has one."""

    @stage("report", "summary.json", "predictions.parquet", "report.html")
    def validate(run: Run) -> Artifacts:
        return _validate(run, path, model, name)

    return validate
