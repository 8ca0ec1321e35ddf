"""The one stage of `biomark validate`."""

from pathlib import Path

import numpy as np
import pandas as pd

from biomark.application.scoring import Model, Request, Scored, load_model, score
from biomark.config.schema import Data
from biomark.data.cells import folded
from biomark.engine.formats import plain
from biomark.engine.stage import Artifacts, Run
from biomark.errors import BiomarkError, count, listing
from biomark.methods.performance import Truth, calls, verdict
from biomark.panel.model import PanelModel
from biomark.report.figures import roc_and_confusion
from biomark.report.page import Block, Figure, Table, run_page
from biomark.study.design import Design, check_batches, choose_samples, make_design
from biomark.study.summary import summary
from biomark.study.wording import in_words, interval


def _model_codes(run: Run, design: Design, classes: list[str]) -> np.ndarray:
    """Each sample's class, in the model's numbering."""
    theirs, ours = [folded(name) for name in design.classes], [folded(name) for name in classes]
    named = run.config.labels is not None and bool(run.config.labels.case)
    if named and len(ours) == 2:
        if theirs == ours[::-1]:
            design.remarks.warn(
                f"The model's case is named '{classes[1]}', which here is the control. The roles in this config were "
                f"used."
            )
        return design.y
    if sorted(theirs) == sorted(ours):
        return np.array([ours.index(name) for name in theirs])[design.y]
    raise BiomarkError(
        f"The model knows the classes {listing(classes)}, and this cohort has {listing(design.classes)}. "
        + (
            "Name labels.case and labels.control."
            if len(ours) == 2
            else "Use the model's names, and keep only those with data.where."
        )
    )


def _in_training(model: Model, folder: Path, scored: Scored) -> np.ndarray:
    """Which samples have a training sample's very values, as far as the run folder can tell."""
    try:
        trained = pd.read_parquet(folder / "predictions.parquet", columns=["sample"])["sample"].unique().tolist()
        stored = folder / ("samples.parquet" if isinstance(model, PanelModel) else "expression.parquet")
        data = Data(source=str(stored), scale=getattr(model, "scale", "auto"))
        own = score(model, Request(data, offline=True, keep=lambda _: trained))
    except (OSError, BiomarkError):
        return np.zeros(len(scored.table), bool)

    def marks(each: Scored) -> list[tuple[str, bytes]]:
        # A few values can agree by chance, so then the id must agree too.
        ids = each.table["sample"] if each.inputs.shape[1] < 10 else [""] * len(each.inputs)
        return [(name, row.tobytes()) for name, row in zip(ids, np.nan_to_num(each.inputs).round(6), strict=True)]

    seen = set(marks(own))
    return np.array([mark in seen for mark in marks(scored)])


def validate(run: Run) -> Artifacts:
    config, model = run.config, load_model(Path(run.stage.reads[0]))
    run.provisional = not Path(config.data.source).is_file() or bool(config.data.platform)  # downloads may improve

    def labelled(samples: pd.DataFrame) -> list[str]:
        return choose_samples(config, samples)[0].index.tolist()

    scored = score(model, Request(config.data, run.offline, config.standardise, keep=labelled))
    known = ~np.isnan(scored.scores).any(axis=1)
    reused = _in_training(model, Path(run.stage.reads[0]).parent, scored) & known
    names = listing(scored.table["sample"][reused], 5)
    overlap = f"{count(int(reused.sum()), 'sample')} that the model was trained on: {names}"
    design, held_out = make_design(config, scored.metadata.drop(scored.table["sample"][~known])), not reused.any()
    if not held_out:
        try:
            design = make_design(config, scored.metadata.drop(scored.table["sample"][~known | reused]))
            known, held_out = known & ~reused, True
            design.remarks.warn(f"Left out {overlap}.")
        except BiomarkError:
            design.remarks.warn(f"This is no second cohort, and its figures mean nothing. It has {overlap}.")
    check_batches(design)
    y, scores = _model_codes(run, design, model.classes), scored.scores[known]
    estimate = Truth(y, design.subjects, design.batch).estimate_fixed(scores[None, None], config.cv.seed)[0][0]
    details = ["Other samples of the training subjects can't be recognised, and would make this optimistic."]
    if estimate["auc"]["low"] > 0.5 > min(estimate[name]["value"] for name in ("sensitivity", "specificity")):
        design.remarks.warn(
            "The scores rank these samples well, but most calls go to one class. The cut-off does not carry over to "
            "this cohort, so rely on the AUC and not on the calls."
        )
    results = summary(
        "validation",
        design,
        design.remarks + scored.remarks,
        verdict(estimate["auc"]) if held_out else "not assessed",
        in_words(estimate, "On this cohort the"),
        details=details,
        estimate=estimate,
    )
    predictions = scored.table[known].assign(label=design.labels)
    rows = pd.DataFrame(
        [{"measure": name.replace("_", " "), "estimate (95% interval)": interval(v)} for name, v in estimate.items()]
    )
    figure = Figure(
        "roc", roc_and_confusion(scores, calls(scores), y, model.classes), "The stored model on this cohort."
    )
    sections: dict[str, list[Block]] = {"Predictions": [Table(predictions, searchable=True)]}
    page = run_page(run, "Validation on a second cohort", plain(results), [Table(rows), figure], sections)
    return {"summary.json": results, "predictions.parquet": predictions, **page}
