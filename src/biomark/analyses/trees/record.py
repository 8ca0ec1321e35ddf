"""What the patient record says: its itemsets, and whether a target follows the runs."""

import numpy as np
import pandas as pd

from biomark.analyses.trees.study import MOST_LEVELS_OF_A_CODE, filtered, load_study, record_fields, targets_of
from biomark.data.cells import folded, words
from biomark.engine.stage import Artifacts, Run, stage
from biomark.errors import listing
from biomark.remarks import Remarks
from biomark.study.design import Design
from biomark.study.fields import as_numbers, levels
from biomark.study.study import Study

AGE_CUT = 40.0


def _items(design: Design, names: list[str], cuts: dict[str, float]) -> dict[tuple[str, str], np.ndarray]:
    cuts = {folded(name): cut for name, cut in cuts.items()}
    items: dict[tuple[str, str], np.ndarray] = {}
    for name in names:
        values = design.samples.get(name, pd.Series(design.outcome.labels))
        numbers, (codes, choices) = as_numbers(values), levels(values)
        if numbers is not None and (folded(name) in cuts or len(choices) > MOST_LEVELS_OF_A_CODE):
            is_age = "age" in words(name).split() and np.nanmin(numbers) <= AGE_CUT < np.nanmax(numbers)
            cut = cuts.get(folded(name), AGE_CUT if is_age else np.nanmedian(numbers))
            items |= {(name, f"> {cut:g}"): numbers > cut, (name, f"<= {cut:g}"): numbers <= cut}
        else:
            items |= {(name, f"= {level}"): codes == code for code, level in enumerate(choices)}
    return items


def _described(itemsets: list[tuple[tuple[str, str], ...]]) -> str:
    return ", or equally ".join(" and ".join(" ".join(item) for item in itemset) for itemset in itemsets)


@stage("rank", "itemsets.parquet")
def itemsets(run: Run) -> Artifacts:
    from biomark.methods.trees.itemsets import rank_stubs

    study, values = run.once(load_study), run.once(filtered).values
    names, y = record_fields(run.config, study), study.design.outcome.codes
    items = _items(study.design, names, run.config.trees.cuts)
    # The probes were filtered by class, which favours any field that all but implies it.
    explained = dict.fromkeys(names, 0)
    for (name, _), covered in items.items():
        explained[name] += np.bincount(y[covered], minlength=2).max()
    about_class = {name for name in names if explained[name] == len(y)}
    stubs = rank_stubs(items, values.read()) if len(values.probes) else []
    rows = [
        (
            rank,
            _described(stub.sides[0]),
            _described(stub.sides[1]) if len(stub.sides) > 1 else "all others",
            stub.size,
            stub.variance,
            any(field in about_class for side in stub.sides for itemset in side for field, _ in itemset),
        )
        for rank, stub in enumerate(stubs, 1)
    ]
    columns = ["rank", "itemset", "other_side", "samples", "within_variance", "about_class"]
    return {"itemsets.parquet": pd.DataFrame(rows, columns=columns)}


def check_targets_against_runs(study: Study, remarks: Remarks) -> None:
    from scipy.stats import chi2_contingency, kruskal

    runs, outcome = np.array(study.design.batches)[study.design.batch], targets_of(study)
    for at, name in enumerate(outcome.targets):
        values = pd.Series(outcome.spelled(at, outcome.table[:, at]))
        if outcome.choices[at]:
            table = pd.crosstab(values, runs)
            confined = table[((table > 0).sum(axis=1) == 1) & (table.sum(axis=1) >= 3)]
            detail = listing(f"every {level} sample is in {counts.idxmax()}" for level, counts in confined.iterrows())
            p_value = chi2_contingency(table).pvalue
        else:
            p_value, detail = kruskal(*(own for _, own in values.groupby(runs))).pvalue, ""
        if detail or p_value < 0.01:
            remarks.warn(
                f"The target {name} is confounded with run ({detail or f'p = {p_value:.2g}'}). "
                "A tree may be reading the run, which renormalisation removes only in part."
            )
