"""The stages that give every probe's effect, and list each model's leading probes with their stability."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from biomark.analyses.cohorts.results import meta_analysis
from biomark.analyses.signature.selection import probe_table
from biomark.analyses.signature.study import described_data, first_steps, load_study, named_probes
from biomark.analyses.signature.winner import SEARCH, Search, search_with_headline
from biomark.engine.stage import Artifacts, Run, stage
from biomark.evaluation.search import final_probes
from biomark.interpret.effects import effects
from biomark.interpret.stability import Stability, stability
from biomark.outcomes.base import Outcome
from biomark.steps.learn.ridge import leading_probes
from biomark.steps.model import prepared
from biomark.steps.select.base import Ranked, Selector
from biomark.study.dataset import Dataset
from biomark.study.fetch import stored_annotation
from biomark.study.values import Values

STABILITY, SEARCH_STABILITY = "parts/stability.json", "parts/search_stability.json"


def both_formats(name: str, table: pd.DataFrame) -> Artifacts:
    return {f"{name}.parquet": table, f"{name}.tsv": table}


@stage("rank", "effects.parquet", "effects.tsv", "cohort_effects.parquet", "cohort_effects.tsv")
def probe_effects(run: Run) -> Artifacts:
    study, others = run.once(load_study), {}
    if study.design.cohorts:
        table, each = meta_analysis(run)
        others = both_formats("cohort_effects", each)
    else:
        data = run.once(described_data)
        table = effects(data, study.scale != "as_is", trend=study.scale == "counts").set_axis(data.values.probes)
        table = table.reindex(range(len(study.probes))).assign(supported=lambda rows: rows["supported"].eq(True))
    return both_formats("effects", run.once(stored_annotation).reset_index().join(table)) | others


def _listed(run: Run, ranked: Ranked) -> pd.DataFrame:
    return probe_table(run, ranked).join(run.table("effects.parquet").drop(columns=["probe", "symbol", "cytoband"]))


def _selected(selector: Selector, data: Dataset, outcomes: Sequence[Outcome]) -> list[Ranked]:
    return [selector.fit(replace(data, outcome=outcome).arranged()) for outcome in outcomes]


@stage("rank", "search_biomarkers.parquet", "search_biomarkers.tsv", SEARCH_STABILITY)
def search_biomarkers(run: Run) -> Artifacts:
    data, first, selector = run.once(load_study).data, run.once(first_steps), run.load(SEARCH, Search).winner.selector
    leads = search_with_headline(run) is not None
    ranked, kept = final_probes(selector, prepared(first, data), run.map)
    steadiness, frequency = stability(first, partial(_selected, selector), data, run.map, leads)
    table = _listed(run, ranked).assign(frequency=frequency[ranked.probes])
    if kept is not None:
        table["reorder_frequency"] = kept
    return both_formats("search_biomarkers", table) | {SEARCH_STABILITY: [steadiness]}


@stage("rank", "biomarkers.parquet", "biomarkers.tsv", STABILITY)
def biomarkers(run: Run) -> Artifacts:
    data, first = run.once(load_study).data, run.once(first_steps)
    steadiness: Stability | None = None
    if search_with_headline(run):
        table, steadiness = run.table("search_biomarkers.parquet"), run.load(SEARCH_STABILITY, list[Stability])[0]
    elif named := run.once(named_probes):
        data, probes = prepared(first, data), np.array(named)
        data = replace(data, values=Values(data.values.read(probes), probes))
        table = _listed(run, *leading_probes(data, [data.outcome], len(named)))
    else:
        choose, whole = partial(leading_probes, top=run.config.selection.top), prepared(first, data)
        steadiness, frequency = stability(first, choose, data, run.map)
        table = _listed(run, *choose(whole, [whole.outcome]))
        table["frequency"] = frequency[table.index]
    return both_formats("biomarkers", table) | {STABILITY: [steadiness]}
