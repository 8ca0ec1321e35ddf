"""The cohorts as one study of the genes that they share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biomark.analyses.cohorts.members import Prepared, prepare
from biomark.analyses.cohorts.outcomes import check_clinical, joint_classes, joint_survival, joint_values
from biomark.analyses.cohorts.overlap import repeats_of
from biomark.data.cells import folded
from biomark.engine.stage import Artifacts, Run, stage
from biomark.errors import BiomarkError, count, listing
from biomark.outcomes.classes import Classes
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.remarks import Remarks
from biomark.study.dataset import make_dataset
from biomark.study.design import Design
from biomark.study.study import MAX_ARRAYS, Study
from biomark.study.values import Values

FEWEST_GENES = 10
LEAST_SHARED = 0.25
"""Of the genes of the median cohort."""


@dataclass(frozen=True)
class Coverage:
    scale: str
    genes: int
    lacks: int
    """Of the study's genes."""
    costs: int
    """The genes that every other cohort has, and this one has not."""


@dataclass(frozen=True)
class Pool:
    study: Study
    annotation: pd.DataFrame
    coverage: list[Coverage]
    effects: np.ndarray
    """(cohorts, contrasts, 2, genes): each cohort's effects and their variances."""


def _independent(run: Run, remarks: Remarks) -> list[Prepared]:
    """A sample that is in two cohorts stays in the smaller, so that a series survives beside a part of itself."""
    prepared = [each for member in run.config.cohorts if (each := prepare(run, member, remarks))]
    kept: list[Prepared] = []
    for each in sorted(prepared, key=lambda each: len(each.design.ids)):
        ids, others = repeats_of(each, kept)
        if len(ids) == len(each.design.ids):
            remarks.warn(f"Left out the cohort {each.member.name}, which repeats {listing(others)}.", "excluded")
            continue
        if ids:
            repeated = f"{count(len(ids), 'sample')} of {each.member.name}"
            remarks.warn(
                f"Left out {repeated} whose subjects are also in {listing(others)}: {listing(ids)}.", "excluded"
            )
        if rest := prepare(run, each.member, remarks, ids) if ids else each:
            kept.append(rest)
    if len(kept) < 2:
        causes = " ".join(remarks.warnings)
        raise BiomarkError(f"Fewer than two cohorts remain. {causes} Add a cohort, or run the one alone under 'data'.")
    return sorted(kept, key=lambda each: run.config.cohorts.index(each.member))


def _check_shared(cohorts: list[Prepared], genes: pd.Index) -> None:
    poorest, *_, richest = sorted(cohorts, key=lambda each: genes.isin(each.genes.names).sum())
    if (shared := int(genes.isin(poorest.genes.names).sum())) < FEWEST_GENES:
        ours, theirs = (listing(each.genes.names[:: 1 + len(each.genes.names) // 3]) for each in (poorest, richest))
        raise BiomarkError(
            f"Cohort {poorest.member.name} shares only {count(shared, 'gene')} with the others. Its genes look like "
            f"{ours}, and those of {richest.member.name} like {theirs}. Give each cohort gene symbols, with "
            "data.annotation or data.platform."
        )


def _genes(cohorts: list[Prepared], remarks: Remarks) -> tuple[pd.Index, list[Coverage]]:
    """Those that every cohort measures, or if those are too few, those that all but one do, and so on."""
    tally = pd.Series(np.concatenate([each.genes.names for each in cohorts])).value_counts()
    enough = LEAST_SHARED * np.median([len(each.genes.names) for each in cohorts])
    needed = next((size for size in range(len(cohorts), 2, -1) if (tally >= size).sum() >= enough), 2)
    genes, all_but_one = tally.index[tally >= needed].sort_values(), tally.index[tally == len(cohorts) - 1]
    _check_shared(cohorts, genes)
    coverage = []
    for each in cohorts:
        name, own = each.member.name, each.genes.names
        lacks, costs = int((~genes.isin(own)).sum()), int((~all_but_one.isin(own)).sum())
        coverage.append(Coverage(each.scale, len(own), lacks, costs))
        if lacks > len(genes) / 2:
            remarks.warn(
                f"{name} has only {len(genes) - lacks:,} of the study's {len(genes):,} genes. So as not to shrink the "
                "study, the others count as average there, and its own figure may be low."
            )
        elif not lacks and costs > len(genes):
            remarks.warn(f"{name} costs the study {costs:,} genes, which leaves {len(genes):,}.")
    lost = [f"{each.member.name} {own.costs:,}" for each, own in zip(cohorts, coverage, strict=True) if own.costs]
    lacking = f" Genes that one cohort alone lacks: {listing(lost, 50)}." if lost else ""
    remarks.note(
        f"The study has the {len(genes):,} genes that {'all' if needed == len(cohorts) else f'at least {needed}'} "
        f"cohorts measure, each by its brightest probe.{lacking}"
    )
    return genes, coverage


def _samples(cohorts: list[Prepared]) -> pd.DataFrame:
    """Ids carry their cohort's name only if two cohorts use the same one."""
    spellings: dict[str, str] = {}
    tables = []
    for each in cohorts:
        table = each.design.samples.rename(columns=lambda name: spellings.setdefault(folded(name), name))
        tables.append(table.loc[:, ~table.columns.duplicated()])
    samples = pd.concat(tables).fillna("")
    if not samples.index.is_unique:
        samples.index = pd.Index([f"{each.member.name}/{name}" for each in cohorts for name in each.design.ids])
    return samples


def _end_to_end(codes: list[np.ndarray]) -> np.ndarray:
    starts = np.cumsum([0, *(own.max() + 1 for own in codes)])
    return np.concatenate([own + start for own, start in zip(codes, starts, strict=False)])


def _design(run: Run, cohorts: list[Prepared], remarks: Remarks) -> Design:
    designs, batches = [each.design for each in cohorts], []
    for each, own in zip(cohorts, designs, strict=True):
        batches += (
            [each.member.name] if len(own.batches) == 1 else [f"{each.member.name} / {name}" for name in own.batches]
        )
        remarks += own.remarks.of(each.member.name)
    for name in run.config.clinical:
        check_clinical(name, cohorts)
    target: Classes | Survival | Continuous
    if isinstance(designs[0].measured, Survival):
        target = joint_survival(cohorts, remarks)
    else:
        target = joint_values(cohorts) if designs[0].measured else joint_classes(cohorts)
    return Design(
        samples=_samples(cohorts),
        outcome=target if isinstance(target, Classes) else target.coarsened(),
        subjects=_end_to_end([own.subjects for own in designs]),
        batch=_end_to_end([own.batch for own in designs]),
        batches=batches,
        fields=designs[0].fields,
        remarks=remarks,
        measured=None if isinstance(target, Classes) else target,
        cohorts=tuple(each.member.name for each in cohorts),
    )


def load_pool(run: Run) -> Pool:
    remarks = Remarks()
    cohorts = _independent(run, remarks)
    genes, coverage = _genes(cohorts, remarks)
    design = _design(run, cohorts, remarks)
    if len(design.ids) > MAX_ARRAYS:
        raise BiomarkError(
            f"The limit is {MAX_ARRAYS:,} samples, and these cohorts have {len(design.ids):,}. Use fewer."
        )
    cohort = np.repeat(np.arange(len(cohorts)), [len(each.design.ids) for each in cohorts])
    matrix, effects = np.full((len(cohort), len(genes)), np.nan, np.float32), []
    for code, each in enumerate(cohorts):
        rows, columns = np.flatnonzero(cohort == code), each.genes.names.get_indexer(genes)
        matrix[rows] = np.where(columns < 0, np.nan, each.genes.z[:, columns])
        own = each.effects(None if design.measured else design.outcome.take(rows))
        effects.append(np.where(columns < 0, np.nan, own[..., columns]))
    described = pd.concat([each.annotation.set_axis(each.genes.names) for each in cohorts]).replace("", None)
    annotation = described.groupby(level=0).first().reindex(genes).fillna("").rename_axis("probe")
    data = make_dataset(Values(matrix), design.target, design.subjects, design.batch, None, run.config.cv.seed, cohort)
    return Pool(Study(design, data, genes, "standardised", "log2"), annotation, coverage, np.array(effects))


@stage("transform", "annotation.parquet")
def shared_genes(run: Run) -> Artifacts:
    return {"annotation.parquet": run.once(load_pool).annotation.reset_index()}
