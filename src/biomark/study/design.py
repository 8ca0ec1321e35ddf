"""The study's design: which samples take part, and the class, subject and batch of each."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biomark.config.schema import Column, Config, Labels
from biomark.data.cells import folded
from biomark.data.subjects import ROW
from biomark.errors import BiomarkError, TooFew, count, listing, suggestion
from biomark.methods.arrays import codes_of, membership
from biomark.methods.groups import joined
from biomark.outcomes.base import Outcome
from biomark.outcomes.classes import Classes
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.remarks import Remarks
from biomark.study import hints
from biomark.study.fields import describe, field_values, find_field, is_placeholder, levels
from biomark.study.hints import FEWEST_SUBJECTS
from biomark.study.outcome_fields import check_subjects, read_outcome

MAX_CLASSES = 30


@dataclass(frozen=True)
class Design:
    """Arrays have one entry for each row of `samples`, which is sorted by id."""

    samples: pd.DataFrame
    outcome: Classes
    subjects: np.ndarray
    batch: np.ndarray
    batches: list[str]
    fields: dict[str, Column | None]
    """The columns in use as `labels`, `groups` and `batch`."""
    remarks: Remarks
    found: tuple[tuple[str, Column | None], ...] = ()
    """What the values added to `groups` or `batch`: a field, or None for repeats that no field names."""
    measured: Survival | Continuous | None = None
    """An outcome that is no class. `outcome` then holds its two strata."""
    cohorts: tuple[str, ...] = ()
    """Their names, if there are several."""

    @property
    def target(self) -> Outcome:
        """What is to be predicted."""
        return self.measured or self.outcome

    @property
    def ids(self) -> list[str]:
        return self.samples.index.tolist()

    @property
    def subjects_per_class(self) -> np.ndarray:
        found = membership(self.subjects, self.outcome.codes).sum(axis=0)
        return np.pad(found, (0, len(self.outcome.names) - len(found)))

    def take(self, rows: np.ndarray) -> "Design":
        used = np.unique(self.batch[rows])
        return replace(
            self,
            samples=self.samples.iloc[rows],
            outcome=self.outcome.take(rows),
            subjects=codes_of(self.subjects[rows]),
            batch=used.searchsorted(self.batch[rows]),
            batches=[self.batches[code] for code in used],
            measured=self.measured and self.measured.take(rows),
        )


def _matching(values: pd.Series, wanted: list[str], setting: str) -> np.ndarray:
    keys = values.map(folded)
    for name in wanted:
        if folded(name) not in set(keys):
            raise BiomarkError(
                f"{setting}: no sample has the value '{name}'.{suggestion(name, levels(values)[1])} "
                f"The values are: {describe(values, 30)}."
            )
    return keys.isin([folded(name) for name in wanted]).to_numpy()


def _classes(labels: Labels, values: pd.Series) -> tuple[np.ndarray, list[str]]:
    if labels.case:
        case, control = (
            _matching(values, labels.case, "labels.case"),
            _matching(values, labels.control, "labels.control"),
        )
        if (case & control).any():
            raise BiomarkError(f"labels: '{values[case & control].iloc[0]}' is both a case and a control. Choose one.")
        return np.select([control, case], [0, 1], -1), [" + ".join(labels.control), " + ".join(labels.case)]
    y, names = levels(values)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise BiomarkError(
            f"labels: {labels} must hold from 2 to {MAX_CLASSES} classes, but has {describe(values)}. "
            "Choose another column, or name the case and control."
        )
    if (control_name := hints.control_value(names)) is not None:
        order = sorted(range(len(names)), key=lambda at: names[at] != control_name)
        y, names = np.where(y < 0, -1, np.argsort(order)[y]), [names[at] for at in order]
    return y, names


def keep_where(config: Config, samples: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    for name, wanted in config.data.where.items():
        kept = _matching(field_values(samples, Column(column=name), "data.where"), wanted, f"data.where.{name}")
        samples = samples[kept]
        if others := int((~kept).sum()):
            remarks.note(f"Left out {count(others, 'sample')} whose {name} is not {' or '.join(wanted)}.", "excluded")
    return samples


def choose_samples(
    config: Config, samples: pd.DataFrame
) -> tuple[pd.DataFrame, Classes | Survival | Continuous, Remarks]:
    """The samples that `data.where` keeps and that have the outcome, sorted by id."""
    remarks = Remarks()
    samples = keep_where(config, samples.sort_index(), remarks)
    if config.outcome:
        return *read_outcome(config.outcome, samples, remarks), remarks
    if config.labels is None:
        options = listing(f"'{field.column}'" for field, _ in hints.label_fields(samples) if not field.pattern)
        raise BiomarkError(
            f"The config has no 'labels'. Name the column that holds the classes: {options or 'none seen'}. "
            "For survival or a number, give 'outcome'."
        )
    values = field_values(samples, config.labels, "labels")
    y, classes = _classes(config.labels, values)
    if (y < 0).any():
        remarks.note(
            f"Left out {count(int((y < 0).sum()), 'sample')} in no class: {describe(values[y < 0])}.", "excluded"
        )
    sizes = listing(f"{name} ({size})" for name, size in zip(classes, np.bincount(y[y >= 0], minlength=2), strict=True))
    case = f" The case is {classes[1]}." if len(classes) == 2 and classes[1] != "case" else ""
    remarks.note(f"Classes: {sizes}.{case}")
    return samples[y >= 0], Classes(y[y >= 0], classes), remarks


def _resolve(setting: Column, guess: Column | None) -> Column | None:
    return None if setting.means("none") else guess if setting.means("auto") else setting


def _subjects(field: Column | None, samples: pd.DataFrame, automatic: bool, remarks: Remarks) -> np.ndarray:
    if field is None:
        return np.arange(len(samples))
    values = field_values(samples, field, "groups")
    codes, names = levels(values.mask(values.map(is_placeholder), ""))
    unknown = codes < 0
    codes[unknown] = len(names) + np.arange(unknown.sum())
    note = f"Samples are kept together by subject, from {field}: {count(codes.max() + 1, 'subject')}."
    remarks.note(f"{note} Set 'groups: none' to turn this off." if automatic else note, "subjects")
    if unknown.any():
        remarks.warn(f"Samples with no subject count as one each: {listing(samples.index[unknown])}.")
    return codes


def _batches(
    field: Column | None, samples: pd.DataFrame, automatic: bool, remarks: Remarks
) -> tuple[np.ndarray, list[str]]:
    if field is None:
        return np.zeros(len(samples), int), ["all"]
    values = field_values(samples, field, "batch")
    codes, names = levels(values)
    if (codes < 0).any():
        remarks.warn(f"Samples with no batch form one of their own: {listing(samples.index[codes < 0])}.")
        codes, names = np.where(codes < 0, len(names), codes), [*names, "(missing)"]
    note = f"Batch is {field}: {describe(values, 6)}."
    remarks.note(f"{note} Set 'batch: none' to ignore it." if automatic else note)
    return codes, names


def check_sizes(design: Design, cause: str = "") -> None:
    sizes = design.subjects_per_class
    if design.measured:
        check_subjects(design.measured, design.subjects, cause)
        if sizes.min() < FEWEST_SUBJECTS:
            raise TooFew(
                f"The outcome hardly varies: '{design.outcome.names[sizes.argmin()]}' holds for only "
                f"{count(sizes.min(), 'independent subject')}. {cause}Add samples, or check that column."
            )
    if sizes.min() < FEWEST_SUBJECTS:
        raise TooFew(
            f"Too few samples for any estimate: class '{design.outcome.names[sizes.argmin()]}' has "
            f"{count(sizes.min(), 'independent subject')}, and each class needs at least {FEWEST_SUBJECTS}. "
            f"{cause}Add samples, or merge or leave out that class with labels.case and labels.control."
        )


def check_batches(design: Design) -> None:
    if not design.outcome.comparable(design.batch):
        halves = f" The classes here are the outcome's: {listing(design.outcome.names)}." if design.measured else ""
        raise BiomarkError(
            f"Batch and class coincide: a class shares no batch of {design.fields['batch']} with another, so a "
            "difference between the classes can't be told from one between the batches. Use samples that were "
            f"processed together. If that column is not a batch, set 'batch: none'.{halves}"
        )


def explain_lopsided_batches(design: Design) -> None:
    """Say which batches hold one class, as those can't be judged."""
    held = membership(design.batch, design.outcome.codes)
    lopsided = held.sum(axis=1) == 1
    if design.measured or not lopsided.any():
        return
    names, idle = design.outcome.names, int(lopsided[design.batch].sum())
    say = design.remarks.warn if idle > len(design.ids) / 10 else design.remarks.note
    for code in np.unique(held[lopsided].argmax(axis=1)):
        batches = np.array(design.batches)[lopsided & held[:, code]]
        lacking = " or ".join(name for name in names if name != names[code])
        say(
            f"No {lacking} sample is in {'batches' if len(batches) > 1 else 'batch'} {listing(batches)}. Class can't "
            f"be told from batch there, so the figures rest on the {len(design.ids) - idle:,} samples of the "
            "batches that have more than one class."
        )


def other_fields(config: Config, samples: pd.DataFrame) -> pd.DataFrame:
    """A column in use as the outcome, or as a named input, is never guessed to be something else."""
    fields = (config.outcome.column, config.outcome.time, config.outcome.event) if config.outcome else (config.labels,)
    used = [field.column for field in fields if field and not field.pattern]
    taken = set(map(folded, [*used, *config.variables, *config.clinical]))
    return samples.loc[:, np.array([folded(name) not in taken for name in samples.columns], bool)]


def make_design(config: Config, metadata: pd.DataFrame) -> Design:
    samples, target, remarks = choose_samples(config, metadata)
    classes, measured = (target, None) if isinstance(target, Classes) else (target.coarsened(), target)
    y = classes.codes
    others = other_fields(config, samples)
    named = hints.repeated_id(others.drop(columns=ROW, errors="ignore")) if config.analysis == "panel" else None
    groups = _resolve(config.groups, named or hints.subject_field(others, y))
    batch = _resolve(config.batch, hints.batch_field(others))
    subjects = _subjects(groups, samples, config.groups.means("auto"), remarks)
    codes, batches = _batches(batch, samples, config.batch.means("auto"), remarks)
    fields = {"labels": config.labels, "groups": groups, "batch": batch}
    design = Design(samples, classes, subjects, codes, batches, fields, remarks, measured=measured)
    if config.protocol == "published" and config.analysis == "signature":
        check_sizes(replace(design, subjects=np.arange(len(y))))
    else:
        check_sizes(design, f"Subjects come from {groups}; if that is wrong, set 'groups'. " if groups else "")
    return design


def join_duplicates(design: Design, pairs: np.ndarray, kind: str = "arrays") -> Design:
    """Treat each pair of copies as one subject."""
    pairs = pairs[design.subjects[pairs[:, 0]] != design.subjects[pairs[:, 1]]]
    if not len(pairs):
        return design
    ids = design.ids
    named = listing(f"{ids[a]} = {ids[b]}" for a, b in pairs[:200])
    clash = " Some copies are in different classes." if np.ptp(design.outcome.codes[pairs], axis=1).any() else ""
    design.remarks.warn(f"Duplicate {kind} are kept in one fold: {named}.{clash}")
    design = replace(design, subjects=joined(design.subjects, pairs))
    check_sizes(design, f"These {kind} are duplicates, and count as one: {named}. ")
    return design


def covariates(config: Config, design: Design) -> list[str]:
    if config.covariates is not None:
        named = [name for name in config.covariates if folded(name) != "none"]
        return [find_field(design.samples, name, "covariates") for name in named]
    fields = [*design.fields.values(), *(field for _, field in design.found)]
    used = {folded(field.column) for field in fields if field and not field.pattern} | set(map(folded, config.clinical))
    return [name for name in hints.covariate_fields(design.samples) if folded(name) not in used]
