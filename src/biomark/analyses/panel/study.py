"""The dataset of a panel run: its analytes and its rows."""

from pathlib import Path

import numpy as np
import pandas as pd

from biomark.analyses.common.folds import make_folds
from biomark.analyses.panel.columns import sort_columns
from biomark.config.schema import Config
from biomark.data.subjects import numbers
from biomark.data.tables import read_names
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, count, listing
from biomark.methods.arrays import mean_of_known
from biomark.remarks import Remarks
from biomark.study.dataset import make_dataset
from biomark.study.design import Design, make_design
from biomark.study.fetch import Source, stored_samples
from biomark.study.fields import find_field
from biomark.study.hints import FEWEST_SUBJECTS
from biomark.study.refine import refine
from biomark.study.study import Study
from biomark.study.values import Values

MAX_VARIABLES = 5000
TELLING_GAP = 0.5


def _objection(values: np.ndarray, design: Design) -> str | None:
    """Why a column can't be used, if it can't."""
    absent, y = np.isnan(values), design.outcome.codes
    known = values[~absent]
    if absent.any() and len(known):
        rates = [absent[y == code].mean() for code in (0, 1)]
        described = " and ".join(
            f"{rate:.0%} of {label}" for rate, label in zip(rates, design.outcome.names, strict=True)
        )
        if abs(rates[0] - rates[1]) >= TELLING_GAP:
            return f"is missing for {described}, so its gaps give away the class"
    if len(np.unique(known)) < 2:
        return "has no values" if not len(known) else "is constant"
    if all(len(np.unique(known[y[~absent] == code])) == 1 for code in (0, 1)):
        return "is the class itself, in numbers"
    return None


def _variables(config: Config, design: Design, named: list[str], remarks: Remarks) -> tuple[list[str], np.ndarray]:
    names = list(dict.fromkeys(find_field(design.samples, name, "variables") for name in named))
    names = names or sort_columns(config, design, remarks)
    if len(names) > MAX_VARIABLES:
        raise BiomarkError(
            f"A panel has at most {MAX_VARIABLES:,} variables. List some under 'variables', or use the signature "
            f"analysis."
        )
    X, kept = numbers(design.samples, names, Path(config.data.source).name), []
    for at, name in enumerate(names):
        objection = _objection(X[:, at], design)
        if objection and named:
            raise BiomarkError(f"'{name}' {objection}. Remove it from 'variables'.")
        if not objection and not named and (absent := np.isnan(X[:, at]).mean()) > 0.5:
            objection = f"is missing in {absent:.0%} of rows; list it under 'variables' to keep it"
        if objection:
            remarks.warn(f"Left out the column '{name}': it {objection}.")
        else:
            kept.append(at)
    if not kept:
        raise BiomarkError(
            "The table has no usable column of numbers. A panel has a row for each subject and a column for each "
            "analyte."
        )
    return [names[at] for at in kept], X[:, kept]


def is_preselected(run: Run) -> bool:
    """Whether the variables were chosen on these same subjects, by a signature run."""
    return bool(run.load("source.json", Source).selected)


def load_folds(run: Run) -> np.ndarray:
    return make_folds(run, run.once(load_study))


def load_study(run: Run) -> Study:
    config, table, selected = run.config, stored_samples(run), run.load("source.json", Source).selected
    design, remarks = make_design(config, table), Remarks()
    if len(design.outcome.names) != 2:
        raise BiomarkError(
            f"A panel compares two classes, not {listing(design.outcome.names)}. Name labels.case and labels.control."
        )
    names, X = _variables(config, design, selected or read_names(config.variables), remarks)
    if (bare := np.isnan(X).mean(axis=1) > 0.5).any():
        rows = f"{count(int(bare.sum()), 'row')} with most values missing: {listing(design.samples.index[bare])}"
        remarks.note(f"Left out {rows}.", "excluded")
        design, X = make_design(config, table.drop(design.samples.index[bare])), X[~bare]
    if (gaps := np.isnan(X).sum(axis=0)).any():
        worst = listing((f"{names[at]} ({gaps[at]})" for at in np.argsort(-gaps, kind="stable") if gaps[at]), 5)
        remarks.note(f"Values are missing in: {worst}. Each fold fills them with its training means.")
    design = refine(config, design, X)
    if not (selected or config.variables):  # a column of numbers may have turned out to be a batch or a subject
        roles = {field.column for _, field in design.found if field}
        names, X = [name for name in names if name not in roles], X[:, [name not in roles for name in names]]
    if design.subjects.max() + 1 < len(X):
        remarks.warn("Some subjects have several rows. Cross-validation allows for that; the fitted tests do not.")
    design.remarks.items += remarks.items
    data = make_dataset(Values(X), design.outcome, design.subjects, design.batch, seed=config.cv.seed)
    return Study(design, data, pd.Index(names), "as_is", "analyte")


def fitted_rows(study: Study, remarks: Remarks) -> tuple[np.ndarray, np.ndarray]:
    """The rows behind the paper's tables, and their values: the complete ones, if there are enough."""
    X, y = study.data.values.read(), study.design.outcome.codes
    complete = ~np.isnan(X).any(axis=1)
    if complete.all():
        return np.arange(len(X)), X
    if np.bincount(y[complete], minlength=2).min() >= FEWEST_SUBJECTS and np.ptp(X[complete], axis=0).all():
        incomplete = count(int((~complete).sum()), "incomplete row")
        remarks.note(f"The fitted tables leave out {incomplete} of {len(X):,}; the held-out figures use them all.")
        return np.flatnonzero(complete), X[complete]
    remarks.warn("Too few rows are complete, so the fitted tables fill gaps with means, and their p values are rough.")
    return np.arange(len(X)), np.where(np.isnan(X), mean_of_known(X), X)
