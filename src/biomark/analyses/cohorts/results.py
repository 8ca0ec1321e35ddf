"""What the signature does in each cohort, and the meta-analysis of its genes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from biomark.analyses.cohorts.pool import Coverage, load_pool
from biomark.engine.stage import Run
from biomark.evaluation.estimate import Estimate, Interval, estimates
from biomark.evaluation.verdict import WORTH_A_LARGER_STUDY
from biomark.interpret.effects import with_hazards, with_interval
from biomark.interpret.meta import pooled_effects
from biomark.methods.intervals import Z
from biomark.outcomes.survival import Survival

Transfer = Literal["transfers", "fails", "unclear"]


@dataclass(frozen=True)
class LeftOut(Coverage):
    name: str
    samples: int
    classes: dict[str, int]
    estimate: Estimate
    transfer: Transfer


def _transfer(found: Interval, chance: float) -> Transfer:
    if found.low > chance:
        return "transfers"
    return "fails" if found.value < chance + 1.5 * WORTH_A_LARGER_STUDY else "unclear"


def left_out(run: Run, scores: np.ndarray) -> list[LeftOut]:
    """`scores` is (1, samples, outputs). One model scored a whole cohort, so its samples count in full."""
    pool, found = run.once(load_pool), []
    for code, (name, coverage) in enumerate(zip(pool.study.design.cohorts, pool.coverage, strict=True)):
        rows = np.flatnonzero(pool.study.data.cohort == code)
        data = pool.study.data.take(rows).renumbered()
        (estimate,), _ = estimates(data, data.outcome.rebased(scores[:, None, rows], data.batch), share=1)
        transfer = _transfer(estimate[data.outcome.primary], data.outcome.chance)
        own = {"name": name, "samples": len(rows), "classes": data.outcome.sizes}
        found.append(LeftOut(**vars(coverage), **own, estimate=estimate, transfer=transfer))  # type: ignore[arg-type]
    return found


def meta_analysis(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each gene's pooled effect, and a row for each gene in each cohort that has it."""
    pool = run.once(load_pool)
    design, genes = pool.study.design, pool.study.probes
    table, contrast = pooled_effects(pool.effects, [] if design.measured else design.outcome.names)
    effect, variance = pool.effects[:, contrast, :, np.arange(len(genes))].reshape(-1, 2).T
    each = with_interval(effect, Z * np.sqrt(variance)).assign(variance=variance)
    each.insert(0, "probe", genes.repeat(len(design.cohorts)))
    each.insert(1, "cohort", np.tile(np.array(design.cohorts, object), len(genes)))
    return with_hazards(table) if isinstance(design.measured, Survival) else table, each.dropna()
