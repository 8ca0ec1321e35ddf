"""The typed schema of a config. The descriptions here are the config reference."""

import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from biomark.errors import listing, suggestion
from biomark.registry import CLASSIFIERS, PANEL_SIZES, PAPER_ORDERS, SELECTORS

MAX_ORDERS = 201


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _one_of(choices: Iterable[str]) -> Callable[[list[str]], list[str]]:
    def check(names: list[str]) -> list[str]:
        for name in names:
            if name.lower() not in choices:
                raise ValueError(
                    f"'{name}' is unknown.{suggestion(name, choices)} Choose from {listing(choices)}, and write "
                    f"several as [a, b]"
                )
        return _distinct([name.lower() for name in names])

    return check


Scalar = str | int | float | bool
Values = Annotated[
    list[str], BeforeValidator(_as_list, json_schema_input_type=Scalar | list[Scalar]), AfterValidator(_distinct)
]
AnyCase = BeforeValidator(_lower)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        for key in value if isinstance(value, dict) else ():
            if key not in cls.model_fields:
                hint = suggestion(str(key), cls.model_fields)
                raise ValueError(f"unknown key '{key}'.{hint} The keys here are {listing(cls.model_fields, 30)}")
        return value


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
        list[Annotated[float, Field(gt=0)]], BeforeValidator(_as_list, json_schema_input_type=float | list[float])
    ] = Field([], max_length=100, description="When `predict` gives survival. By default, near the quartiles.")

    @model_validator(mode="after")
    def _one_kind(self) -> "Target":
        if (self.time or self.event or self.times) if self.column else not (self.time and self.event):
            raise ValueError("give time and event for survival, or column alone for a number")
        return self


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
        return _as_list(value)
    span = OrderRange.model_validate(value)
    steps = int((span.stop - span.start) / span.step + 1 + 1e-9)
    return [round(span.start + span.step * step, 9) for step in range(steps)]


class Selection(Section):
    methods: Annotated[Values, AfterValidator(_one_of(SELECTORS))] = Field(
        list(SELECTORS), min_length=1, description="The selectors that compete."
    )
    orders: Annotated[
        list[Annotated[float, Field(ge=0, le=1)]],
        BeforeValidator(_as_orders, json_schema_input_type=float | list[float] | OrderRange),
        AfterValidator(_distinct),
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
        list[Annotated[int, Field(ge=1)]], BeforeValidator(_as_list, json_schema_input_type=int | list[int])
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


class Trees(Section):
    reference: Values = Field(
        [], description="Reference probes or genes, or a file of them. By default, ribosomal protein genes."
    )
    pool_below: float = Field(0.2, ge=0, description="Runs that differ by less than this are pooled.")
    background: float | None = Field(
        None,
        ge=0,
        description="A probe must exceed this linear value in some sample of every run. By default 100, or none for "
        "values that are no intensities.",
    )
    p_value: float = Field(0.05, gt=0, le=1, description="Student's t must give a p below this.")
    fold_down: float = Field(0.6, ge=0, description="Keep a probe whose case/control ratio is below this...")
    fold_up: float = Field(1.8, ge=0, description="...or above this.")
    search: Annotated[Literal["greedy", "beam"], AnyCase] = Field(
        "greedy", description="How the validated tree is grown. Probes are always ranked by a beam."
    )
    heuristic: Annotated[Literal["variance", "gain", "error"], AnyCase] = Field(
        "variance", description="The cost of a leaf. `gain` and `error` need nominal targets."
    )
    min_leaf: int = Field(2, ge=1, description="The fewest samples in a leaf.")
    f_test: float = Field(1.0, gt=0, le=1, description="The level of the greedy search's F-test; 1 is off.")
    width: int = Field(1000, ge=1, le=20_000, description="The beam's width.")
    tests: int = Field(3, ge=1, le=15, description="The most internal nodes in a beam tree.")
    size_penalty: float = Field(0.0, ge=0, description="The beam's penalty for each node.")
    itemsets: Values = Field([], description="Fields to form itemsets from. By default, targets and covariates.")
    cuts: dict[str, float] = Field(
        {}, description="Where to cut numeric fields, by field. By default 40 for an age, else the median."
    )


class Panel(Section):
    model: Annotated[Literal["logistic", "logistic_stepwise", "discriminant", "discriminant_stepwise"], AnyCase] = (
        Field("logistic", description="The headline model, which `predict` uses. Fix it before you look.")
    )
    removal: Annotated[Literal["conditional", "lr", "wald"], AnyCase] = Field(
        "conditional", description="The removal test of stepwise logistic regression."
    )
    priors: Annotated[Literal["equal", "sizes"], AnyCase] = Field(
        "equal", description="The discriminant's prior probabilities."
    )
    simulations: int | None = Field(
        None,
        ge=20,
        le=100_000,
        description="Random tables in parallel analysis. By default 1,000, or as few as 100 when they are large.",
    )
    parallel: Annotated[Literal["normal", "shuffle"], AnyCase] = Field(
        "normal", description="Whether those tables are normal draws or shuffled columns."
    )
    top: int = Field(5, ge=1, description="How many biomarkers to take when the source is a signature run.")


class Cluster(Section):
    kind: Annotated[Literal["slurm", "pbs", "lsf", "sge"], AnyCase] = Field(description="The batch system.")
    workers: int = Field(2, ge=1, le=1000, description="Jobs to submit, with one worker each.")
    cores: int = Field(4, ge=1, description="Cores for each job.")
    memory: str = Field("8GB", description="Memory for each job.")
    walltime: str = Field("01:00:00", description="The time limit of each job.")
    queue: str | None = Field(None, description="The queue or partition.")
    account: str | None = Field(None, description="The account or project to charge.")
    host: str | None = Field(None, description="The address at which workers reach this machine.")
    prologue: Values = Field([], description="Shell lines that each job runs first, such as `module load`.")
    wait: float = Field(3600, gt=0, description="Seconds to wait for the first worker.")


class Config(Section):
    """A biomark config."""

    analysis: Annotated[Literal["signature", "trees", "panel"], AnyCase] = Field(
        "signature", description="The analysis to run."
    )
    title: str | None = Field(None, description="The report's heading.")
    data: Data = Field(description="Where the values are.")
    labels: Annotated[Labels, BeforeValidator(_as_column, json_schema_input_type=str | Labels)] | None = Field(
        None, description="The classes. Everything but `fetch` needs this or `outcome`."
    )
    outcome: Annotated[Target, BeforeValidator(_as_column, json_schema_input_type=str | Target)] | None = Field(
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
    classifiers: Annotated[Values, AfterValidator(_one_of(CLASSIFIERS))] = Field(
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
        if not isinstance(value, dict) or _lower(value.get("analysis", "signature")) != "signature":
            return value
        if (
            any(map(value.get, ("variables", "outcome", "clinical")))
            and _lower(value.get("headline", "auto")) == "auto"
        ):
            return value | {"headline": "fixed"}
        if "headline" in value:
            return value
        selection = value.get("selection")
        if "classifiers" in value or (isinstance(selection, dict) and "methods" in selection):
            return value | {"headline": "search"}
        return value
