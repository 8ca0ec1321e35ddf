"""The typed schema of a config. The descriptions here are the config reference."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from biomark.config.base import AnyCase, Section, Values, as_list, distinct, lower, one_of
from biomark.config.sections import Cluster, Panel, Trees
from biomark.registry import CLASSIFIERS, PANEL_SIZES, PAPER_ORDERS, SELECTORS

MAX_ORDERS = 201
MAX_COHORTS = 100


class Column(Section):
    column: str = Field(description="A column of the sample table, or a GEO characteristic.")
    pattern: str | None = Field(
        None, description="A regular expression. Its first group, or else its whole match, is the value."
    )

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"this is not a regular expression ({error})") from None
        return pattern

    def means(self, word: str) -> bool:
        """Whether this is the keyword `auto` or `none` rather than a column."""
        return self.pattern is None and self.column.lower() == word

    def __str__(self) -> str:
        return f"'{self.column}'" + (f" (pattern {self.pattern})" if self.pattern else "")


def _as_column(value: Any) -> Any:
    return {"column": value} if isinstance(value, str) else value


NamedColumn = Annotated[Column, BeforeValidator(_as_column, json_schema_input_type=str | Column)]


class Labels(Column):
    case: Values = Field([], description="The value or values that mark a case.")
    control: Values = Field(
        [], description="The same for a control. Leave out both to make every value a class of its own."
    )

    @model_validator(mode="after")
    def _both_or_neither(self) -> "Labels":
        if bool(self.case) != bool(self.control):
            raise ValueError("give both case and control, or neither to make every value a class")
        return self


class Event(Column):
    value: Values = Field(
        [], description="The value or values that mark an event. Plain ones, such as 1, dead or yes, need no naming."
    )


class Target(Section):
    column: NamedColumn | None = Field(None, description="A column of numbers to predict.")
    time: NamedColumn | None = Field(None, description="The time to the event, or to the end of follow-up.")
    event: Annotated[Event, BeforeValidator(_as_column, json_schema_input_type=str | Event)] | None = Field(
        None, description="Whether the event happened."
    )
    times: Annotated[
        list[Annotated[float, Field(gt=0)]], BeforeValidator(as_list, json_schema_input_type=float | list[float])
    ] = Field([], max_length=100, description="When `predict` gives survival. By default, near the quartiles.")

    @model_validator(mode="after")
    def _one_kind(self) -> "Target":
        if (self.time or self.event or self.times) if self.column else not (self.time and self.event):
            raise ValueError("give time and event for survival, or column alone for a number")
        return self


LabelsSetting = Annotated[Labels, BeforeValidator(_as_column, json_schema_input_type=str | Labels)]
TargetSetting = Annotated[Target, BeforeValidator(_as_column, json_schema_input_type=str | Target)]


class Data(Section):
    source: str = Field(
        description="A GSE or GDS accession, a file, or a folder or pattern of one count file a sample. For a panel, "
        "also the folder of a signature run."
    )
    samples: str | None = Field(None, description="A table with a row for each sample, or a series that has one.")
    annotation: str | None = Field(
        None, description="A table of probe, symbol and cytoband, or a GEO platform file. `none` skips it."
    )
    platform: str | None = Field(
        None,
        pattern=r"^(?i:GPL)\d+$",
        description="The GPL accession: picks one of a series' platforms, or annotates a plain matrix.",
    )
    where: dict[str, Values] = Field({}, description="Keep only samples with these values, by column.")
    scale: Annotated[Literal["auto", "linear", "log2", "log10", "ln", "counts", "ct", "as_is"], AnyCase] = Field(
        "auto",
        description="The scale of the values. `counts` are raw reads; `ct` is qPCR's, where higher means less; "
        "`as_is` claims no unit.",
    )
    floor: float = Field(1.0, gt=0, description="Linear values below this are raised to it. Log data never is.")


class OrderRange(Section):
    start: float = Field(0.0, ge=0, le=1, description="The first order.")
    stop: float = Field(1.0, ge=0, le=1, description="The last order.")
    step: float = Field(0.05, ge=1 / (MAX_ORDERS - 1), description="The distance between orders.")


def _as_orders(value: Any) -> Any:
    if not isinstance(value, dict):
        return as_list(value)
    span = OrderRange.model_validate(value)
    steps = int((span.stop - span.start) / span.step + 1 + 1e-9)
    return [round(span.start + span.step * step, 9) for step in range(steps)]


class Selection(Section):
    methods: Annotated[Values, AfterValidator(one_of(SELECTORS))] = Field(
        list(SELECTORS), min_length=1, description="The selectors that compete."
    )
    orders: Annotated[
        list[Annotated[float, Field(ge=0, le=1)]],
        BeforeValidator(_as_orders, json_schema_input_type=float | list[float] | OrderRange),
        AfterValidator(distinct),
    ] = Field(
        list(PAPER_ORDERS),
        min_length=1,
        max_length=MAX_ORDERS,
        description="FRFT orders p: a list, or `{start, stop, step}`.",
    )
    top: int = Field(
        300,
        ge=1,
        le=10_000,
        description="Biomarkers listed, probes kept by FRFT entropy, and the search's largest panel.",
    )
    sizes: Annotated[
        list[Annotated[int, Field(ge=1)]], BeforeValidator(as_list, json_schema_input_type=int | list[int])
    ] = Field(list(PANEL_SIZES), description="Panel sizes below `top` that the moderated t also tries.")


class CrossValidation(Section):
    folds: int = Field(10, ge=2, le=1000, description="Folds; fewer are used when a class is too small.")
    repeats: int = Field(1, ge=1, le=100, description="Repeats with fresh folds.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds everything that is random.")


class Compact(Section):
    size: int = Field(10, ge=1, le=300, description="Probes in the compact panel.")


class Cutoff(Section):
    sensitivity: float | None = Field(None, gt=0, lt=1, description="The share of cases to find...")
    specificity: float | None = Field(None, gt=0, lt=1, description="...or the share of controls to clear.")

    @model_validator(mode="after")
    def _just_one(self) -> "Cutoff":
        if (self.sensitivity is None) == (self.specificity is None):
            raise ValueError("give either sensitivity or specificity, as in {sensitivity: 0.9}")
        return self


class Member(Section):
    name: str = Field(min_length=1, max_length=60, description="The cohort's name in tables and figures.")
    data: Data = Field(description="Where its values are.")
    labels: LabelsSetting | None = Field(None, description="In place of the config's own.")
    outcome: TargetSetting | None = Field(None, description="In place of the config's own.")
    groups: NamedColumn | None = Field(None, description="In place of the config's own.")
    batch: NamedColumn | None = Field(None, description="In place of the config's own.")

    @property
    def slug(self) -> str:
        """The name as any file system takes it."""
        return re.sub(r"[^a-z0-9_-]", lambda found: f"%{ord(found[0]):x}", self.name.lower())[:100]

    @property
    def folder(self) -> str:
        return f"cohorts/{self.slug}/"


class Config(Section):
    """A biomark config."""

    analysis: Annotated[Literal["signature", "trees", "panel"], AnyCase] = Field(
        "signature", description="The analysis to run."
    )
    title: str | None = Field(None, description="The report's heading.")
    data: Data = Field(default_factory=lambda: Data(source=""), description="Where the values are.")
    cohorts: list[Member] = Field(
        [],
        max_length=MAX_COHORTS,
        description="Several cohorts in place of `data`, each with a `name` and its own `data`, and if need be its own "
        "`labels` or `outcome`, `groups` and `batch`. The headline is then `fixed` by default.",
    )
    labels: LabelsSetting | None = Field(
        None, description="The classes. Everything but `fetch` needs this or `outcome`."
    )
    outcome: TargetSetting | None = Field(
        None, description="A time to an event, or a number, in place of `labels`. It skips the search."
    )
    clinical: Values = Field(
        [], description="Columns that the model takes as inputs, and that the genes must add to. It skips the search."
    )
    protocol: Annotated[Literal["in_fold", "published"], AnyCase] = Field(
        "in_fold", description="`published` follows the paper as printed, beside its controls."
    )
    headline: Annotated[Literal["auto", "fixed", "search"], AnyCase] = Field(
        "auto",
        description="`auto` gives it to the fixed model unless the search is convincingly better; `fixed` skips the "
        "search. Setting `selection.methods` or `classifiers` makes the default `search`.",
    )
    compact: Compact = Field(default_factory=Compact, description="The compact panel.")
    cutoff: Cutoff | None = Field(None, description="Where to call a case. By default, midway between the classes.")
    prevalence: float | None = Field(
        None, gt=0, lt=1, description="The share of cases where the test will be used. By default, the cohort's."
    )
    selection: Selection = Field(default_factory=Selection, description="How probes are chosen.")
    classifiers: Annotated[Values, AfterValidator(one_of(CLASSIFIERS))] = Field(
        list(CLASSIFIERS), min_length=1, description="The classifiers that compete."
    )
    cv: CrossValidation = Field(default_factory=CrossValidation, description="Cross-validation.")
    groups: NamedColumn = Field(
        "auto",  # type: ignore[assignment]
        validate_default=True,
        description="The subject of each sample: a column, `{column, pattern}`, `auto` or `none`.",
    )
    batch: NamedColumn = Field(
        "auto",  # type: ignore[assignment]
        validate_default=True,
        description="The batch, or for trees the run, given like `groups`.",
    )
    covariates: Values | None = Field(
        None, description="Columns to audit as confounders. By default, those named like age, sex or tissue."
    )
    permutations: int | None = Field(
        None,
        ge=0,
        le=100_000,
        description="The most label permutations to run: by default 199, and none for `headline: search`.",
    )
    known_genes: Values = Field([], description="Gene symbols, or a file of them, to test for overlap.")
    gene_sets: Values = Field([], description="A GMT file of gene sets to test, or several.")
    amplitudes: bool = Field(False, description="Also write the whole cohort's FRFT amplitudes.")
    targets: Values = Field([], description="The columns to predict. By default, the class.")
    trees: Trees = Field(default_factory=Trees, description="Renormalisation, filters and search.")
    variables: Values = Field(
        [],
        description="A panel that you name, or a file of its probes or genes. For the panel analysis, the analytes: "
        "by default, every column of measurements.",
    )
    panel: Panel = Field(default_factory=Panel, description="Models and tests.")
    standardise: bool = Field(
        False,
        description="Have `validate` standardise the cohort on its own, as another platform needs. "
        "A run passes this on to every validation of its model.",
    )
    cluster: Cluster | None = Field(None, description="Start Dask workers through a batch system.")

    @model_validator(mode="before")
    @classmethod
    def _implied_headline(cls, value: Any) -> Any:
        if not isinstance(value, dict) or lower(value.get("analysis", "signature")) != "signature":
            return value
        if any(map(value.get, ("variables", "outcome", "clinical"))) and lower(value.get("headline", "auto")) == "auto":
            return value | {"headline": "fixed"}
        if "headline" in value:
            return value
        selection = value.get("selection")
        if "classifiers" in value or (isinstance(selection, dict) and "methods" in selection):
            return value | {"headline": "search"}
        return value | {"headline": "fixed"} if value.get("cohorts") else value

    @model_validator(mode="before")
    @classmethod
    def _one_kind_of_source(cls, value: Any) -> Any:
        if isinstance(value, dict) and value.get("cohorts") and "data" in value:
            raise ValueError("'cohorts' stands in place of 'data'. Move those settings into each cohort's own 'data'")
        return value

    def of(self, member: Member) -> "Config":
        """The config of one of its cohorts."""
        own = {"data": member.data, "groups": member.groups or self.groups, "batch": member.batch or self.batch}
        asked = {"labels": member.labels, "outcome": member.outcome} if member.labels or member.outcome else {}
        return self.model_copy(update=own | asked | {"cohorts": []})
