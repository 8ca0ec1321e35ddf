"""The stage that lists the biomarkers, with their effects and their stability."""

from dataclasses import replace

import numpy as np

from biomark.analyses.signature.selection import probe_table, stored_selection
from biomark.analyses.signature.study import load_study
from biomark.analyses.signature.winner import SEARCH, Search
from biomark.engine.checkpoints import Arrays
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.splits import WHOLE
from biomark.interpret.effects import effects
from biomark.interpret.stability import nogueira, selection_frequency
from biomark.steps.select.base import Selector
from biomark.study.dataset import Dataset

REORDERINGS = 10
STABILITY = "parts/stability.json"


def _reorder_task(data: Dataset, item: tuple[Selector, int]) -> Arrays:
    selector, number = item
    order = np.random.default_rng([data.seed, 2, number]).permutation(len(data))
    return {"probes": selector.fit(replace(data.arranged(), order=order).arranged()).probes}


@stage("rank", "biomarkers.parquet", "biomarkers.tsv", STABILITY)
def biomarkers(run: Run) -> Artifacts:
    study, selector = run.once(load_study), run.load(SEARCH, Search).winner.selector
    chosen = {split: fitted[selector] for split, fitted in run.once(stored_selection).items()}
    table = probe_table(run, chosen.pop(WHOLE)).join(effects(study.data, study.scale != "as_is"))
    panels = [ranked.probes for ranked in chosen.values()]
    table["frequency"] = selection_frequency(panels, len(study.probes))[table.index]
    if selector.takes_order:
        items = [(selector, number) for number in range(REORDERINGS)]
        reordered = [result["probes"] for result in run.map("reorder", _reorder_task, study.data, items)]
        table["reorder_frequency"] = selection_frequency(reordered, len(study.probes))[table.index]
    stability = {"nogueira": nogueira(panels, len(study.probes))}
    return {"biomarkers.parquet": table, "biomarkers.tsv": table, STABILITY: stability}
