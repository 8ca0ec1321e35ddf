"""Choosing the analytes and the complete rows."""

from pathlib import Path

import numpy as np
import pandas as pd

from biomark.analyses.common.folds import make_folds
from biomark.config.schema import Column, Config
from biomark.data.cells import folded, is_numeric
from biomark.data.subjects import ROW, id_columns, numbers
from biomark.engine.stage import Run
from biomark.errors import BiomarkError, count, listing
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


def _candidates(config: Config, design: Design, remarks: Remarks) -> list[str]:
    """Every column of numbers that has no other role."""
    table = design.samples.drop(columns=ROW)
    roles = {folded(field.column) for field in design.fields.values() if field}
    roles |= {folded(name) for name in (*config.data.where, *(config.covariates or ()))}
    rest = [name for name in table.columns if folded(name) not in roles]
    named = set(id_columns(table))
    in_file_order = table.iloc[np.argsort(design.samples[ROW].astype(int))]

    def counts_rows(name: str) -> bool:
        cells = in_file_order[name].tolist()
        return (
            all(cell.isdecimal() for cell in cells)
            and np.median(steps := np.diff([float(c) for c in cells])) == 1
            and steps.min() > 0
        )

    ids = [name for name in rest if name in named or counts_rows(name)]
    text = [name for name in rest if name not in ids and not is_numeric(table[name].iloc[:: 1 + len(table) // 100])]
    for kind, names in (("id", ids), ("text", text)):
        if names:
            remarks.note(f"Left out {count(len(names), f'{kind} column')}: {listing(names)}.")
    return [name for name in rest if name not in ids and name not in text]


def _objection(values: np.ndarray, design: Design, name: str, remarks: Remarks) -> str | None:
    """Why a column can't be used, if it can't."""
    absent, y = np.isnan(values), design.outcome.codes
    known = values[~absent]
    if absent.any() and len(known):
        table = [[(absent & (y == code)).sum(), (~absent & (y == code)).sum()] for code in (0, 1)]
        rates = [absent[y == code].mean() for code in (0, 1)]
        described = " and ".join(
            f"{rate:.0%} of {label}" for rate, label in zip(rates, design.outcome.names, strict=True)
        )
        if abs(rates[0] - rates[1]) >= TELLING_GAP:
            return f"is missing for {described}, so its gaps give away the class"
        from scipy.stats import fisher_exact

        if fisher_exact(table).pvalue < 0.001:
            remarks.warn(f"'{name}' is missing for {described}. Leaving out those rows may bias the result.")
    if len(np.unique(known)) < 2:
        return "has no values" if not len(known) else "is constant"
    if all(len(np.unique(known[y[~absent] == code])) == 1 for code in (0, 1)):
        return "is the class itself, in numbers"
    return None


def _variables(config: Config, design: Design, named: list[str], remarks: Remarks) -> tuple[list[str], np.ndarray]:
    names = list(dict.fromkeys(find_field(design.samples, name, "variables") for name in named)) or _candidates(
        config, design, remarks
    )
    if len(names) > MAX_VARIABLES:
        raise BiomarkError(
            f"A panel has at most {MAX_VARIABLES:,} variables. List some under 'variables', or use the signature "
            f"analysis."
        )
    X, kept = numbers(design.samples, names, Path(config.data.source).name), []
    for at, name in enumerate(names):
        objection = _objection(X[:, at], design, name, remarks)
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


def _repeated_id(config: Config, table: pd.DataFrame) -> Column | None:
    """An id that occurs twice marks one subject's rows."""
    used = {folded(name) for name in (*config.variables, config.labels.column if config.labels else "")}
    repeated = (name for name in id_columns(table) if table[name][table[name] != ""].duplicated().any())
    return next((Column(column=name) for name in repeated if folded(name) not in used), None)


def is_preselected(run: Run) -> bool:
    """Whether the variables were chosen on these same subjects, by a signature run."""
    return bool(run.load("source.json", Source).selected)


def load_folds(run: Run) -> np.ndarray:
    return make_folds(run, run.once(load_study))


def load_study(run: Run) -> Study:
    config, table, selected = run.config, stored_samples(run), run.load("source.json", Source).selected
    subject = _repeated_id(config, table)
    design, remarks = make_design(config, table, subject), Remarks()
    if len(design.outcome.names) != 2:
        raise BiomarkError(
            f"A panel compares two classes, not {listing(design.outcome.names)}. Name labels.case and labels.control."
        )
    names, X = _variables(config, design, selected or config.variables, remarks)
    incomplete = np.isnan(X).any(axis=1)
    if incomplete.any():
        gaps = np.isnan(X).sum(axis=0)
        worst = listing((f"{names[at]} ({gaps[at]})" for at in np.argsort(-gaps, kind="stable") if gaps[at]), 5)
        message = f"{count(int(incomplete.sum()), 'incomplete row')} of {len(X):,}. Values are missing in: {worst}."
        if np.bincount(design.outcome.codes[~incomplete], minlength=2).min() < FEWEST_SUBJECTS:
            raise BiomarkError(f"Too few rows remain without the {message} List fewer columns under 'variables'.")
        advice = " Listing 'variables' without the worst of these keeps more rows."
        (remarks.warn if incomplete.mean() > 0.1 else remarks.note)(f"Left out {message}{advice}")
        kept = table.drop(design.samples.index[incomplete])
        design, X = make_design(config, kept, subject), X[~incomplete]
        if (constant := np.ptp(X, axis=0) == 0).any():
            raise BiomarkError(
                f"'{names[constant.argmax()]}' is constant in the complete rows. List 'variables' without it."
            )
    design = refine(config, design, X)
    if design.subjects.max() + 1 < len(X):
        remarks.warn("Some subjects have several rows. Cross-validation allows for that; the fitted tests do not.")
    design.remarks.items += remarks.items
    data = make_dataset(Values(X), design.outcome, design.subjects, design.batch, seed=config.cv.seed)
    return Study(design, data, pd.Index(names), "as_is", "analyte")
