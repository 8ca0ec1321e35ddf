"""The settings of trees, of panels and of clusters."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from biomark.config.base import AnyCase, Section, Values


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


ONE_WORD = r"^[\w.,:@/+*-]+$"


class Cluster(Section):
    kind: Annotated[Literal["slurm", "pbs", "lsf", "sge"], AnyCase] = Field(description="The batch system.")
    workers: int = Field(2, ge=1, le=1000, description="Jobs to submit, with one worker each.")
    cores: int = Field(4, ge=1, description="Cores for each job.")
    memory: str = Field("8GB", pattern=r"^[\d.]+ ?([kKMGTmgt]i?)?[Bb]?$", description="Memory for each job.")
    walltime: str = Field(
        "01:00:00", pattern=r"^[\w:-]+$", description="The time limit of each job, as hours:minutes:seconds."
    )
    queue: str | None = Field(None, pattern=ONE_WORD, description="The queue or partition.")
    account: str | None = Field(None, pattern=ONE_WORD, description="The account or project to charge.")
    host: str | None = Field(None, description="The address at which workers reach this machine.")
    directives: Values = Field([], description="Further options for each job, such as `--qos=long` or `-pe threads 4`.")
    prologue: Values = Field([], description="Shell lines that each job runs first, such as `module load`.")
    wait: float = Field(3600, gt=0, description="Seconds to wait for the first worker.")

    @field_validator("directives")
    @classmethod
    def _options(cls, lines: list[str]) -> list[str]:
        options = [re.sub(r"^#(SBATCH|PBS|BSUB|\$)\s+", "", line.strip()) for line in lines]
        if not all(re.fullmatch(r"-.+", option) for option in options):
            raise ValueError("give each as one line that starts with a dash, such as --qos=long")
        return options
