"""The table of biomarkers: annotation, effect sizes, stability, and overlap with known genes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, hypergeom

from biomark.data.annotation import genes_of
from biomark.engine.checkpoints import Arrays
from biomark.engine.stage import Run
from biomark.errors import count
from biomark.methods import registry
from biomark.methods.selectors.base import best_probes
from biomark.methods.selectors.moderated_t import moderated_fit
from biomark.methods.stability import selection_frequency
from biomark.methods.training import Expression, TrainingSet
from biomark.remarks import Remarks
from biomark.signature.search import WHOLE, Candidate, Search
from biomark.signature.selection import stored_selection
from biomark.signature.study import Study, load_study
from biomark.study.fetch import stored_annotation

REORDERINGS = 10


def _one_row_a_subject(search: Search) -> TrainingSet:
    """Repeated samples of a subject, class and batch are averaged, so that they do not count twice."""
    truth = search.truth
    _, first, unit = np.unique([truth.subjects, truth.y, truth.strata], axis=1, return_index=True, return_inverse=True)
    training = search.training(WHOLE)
    if len(first) == len(truth.y):
        return training
    members = np.arange(len(first))[:, None] == unit.ravel()[training.rows]
    shares = members / members.sum(axis=1, keepdims=True)
    means = np.hstack([np.where(eligible, shares @ values, np.nan) for _, values, eligible in training.blocks()])
    return TrainingSet(Expression(means), np.arange(len(first)), truth.y[first], truth.strata[first])


def _effects(search: Search, panel: np.ndarray, remarks: Remarks) -> dict[str, np.ndarray]:
    fit = moderated_fit(_one_row_a_subject(search))
    p = fit.p
    tested, adjusted = ~np.isnan(p), np.full(len(p), np.nan)
    adjusted[tested] = false_discovery_control(p[tested])
    unusable = count(int((~tested).sum()), "probe")
    remarks.note(f"Left out {unusable} for being constant, or floored or missing in over 80% of samples.")
    return {
        "log2_fold_change": fit.log_fold_change[panel],
        "p_value": p[panel],
        "p_adjusted": adjusted[panel],
    }


def reorder_task(search: Search, item: tuple[Candidate, int]) -> Arrays:
    candidate, number = item
    position = np.random.default_rng([search.seed, 2, number]).permutation(len(search.truth.y))
    position = position[np.argsort(search.training(WHOLE).rows)]  # drawn over the canonical order, not the names
    ratings = registry.selector(candidate.method).rate(search.training(WHOLE, position), [candidate.p])
    return {"probes": best_probes(ratings[0], candidate.top)}


def ranked_probes(run: Run, candidate: Candidate) -> tuple[np.ndarray, pd.DataFrame]:
    """The candidate's probes on the whole cohort: their columns, and a table of rank, score and annotation."""
    study, whole = run.once(load_study), run.once(stored_selection)[WHOLE]
    panel = study.search.panel(candidate, whole["probes"])
    scores = whole["scores"][study.search.rankers.index(candidate.ranker), : len(panel)]
    table = pd.DataFrame({"rank": np.arange(1, len(panel) + 1), "probe": study.probes[panel], "score": scores})
    return panel, pd.concat([table, run.once(stored_annotation).iloc[panel].reset_index(drop=True)], axis=1)


def fold_panels(run: Run, candidate: Candidate) -> list[np.ndarray]:
    search, selections = run.once(load_study).search, run.once(stored_selection)
    return [search.panel(candidate, selections[split]["probes"]) for split in search.splits]


def biomarker_table(run: Run, winner: Candidate, remarks: Remarks) -> pd.DataFrame:
    study = run.once(load_study)
    panel, table = ranked_probes(run, winner)
    table = table.assign(**_effects(study.search, panel, remarks))
    table["frequency"] = selection_frequency(fold_panels(run, winner), len(study.probes))[panel]
    if winner.p is not None:
        items = [(winner, number) for number in range(REORDERINGS)]
        panels = [result["probes"] for result in run.map("reorder", reorder_task, study.search, items)]
        table["reorder_frequency"] = selection_frequency(panels, len(study.probes))[panel]
        kept = table["reorder_frequency"].mean()
        (remarks.warn if kept < 0.75 else remarks.note)(
            f"The FRFT depends on the order of the samples within a class, which is arbitrary. Other orders keep "
            f"{kept:.0%} of these probes on average; the column reorder_frequency shows which."
        )
    return table


def known_overlap(run: Run, study: Study, table: pd.DataFrame, remarks: Remarks) -> dict[str, Any] | None:
    """The hypergeometric test of the biomarkers' genes against the array's."""
    if not study.known_genes:
        return None

    def genes(rows: pd.DataFrame, by_id: bool) -> set[str]:
        return {gene.upper() for cell in rows["probe" if by_id else "symbol"].tolist() for gene in genes_of(cell)}

    annotation = run.table("annotation.parquet")
    by_id = not (annotation["symbol"] != "").any()
    universe, chosen = genes(annotation, by_id), genes(table, by_id)
    known = {gene.upper() for gene in study.known_genes}
    shared = sorted(known & chosen)
    if not known & universe:
        remarks.warn("None of known_genes is on this array. Check the symbols and the annotation.")
    return {
        "listed": len(known),
        "on_array": len(known & universe),
        "array_genes": len(universe),
        "signature_genes": len(chosen),
        "overlap": shared,
        "p": float(hypergeom.sf(len(shared) - 1, len(universe), len(known & universe), len(chosen))),
    }
