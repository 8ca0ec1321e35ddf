"""What the patient record says: its itemsets, and whether a target follows the runs."""

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency, kruskal

from biomark.data.cells import folded, words
from biomark.errors import listing
from biomark.methods.trees.itemsets import Item, rank_stubs
from biomark.study.fields import as_numbers, levels
from biomark.trees.study import MOST_LEVELS_OF_A_CODE, Prepared, Study

AGE_CUT = 40.0


def _items(study: Study) -> dict[Item, np.ndarray]:
    cuts = {folded(name): cut for name, cut in study.problem.settings.cuts.items()}
    items: dict[Item, np.ndarray] = {}
    for name in study.record:
        values = study.design.samples.get(name, pd.Series(study.design.labels))
        numbers, (codes, names) = as_numbers(values), levels(values)
        if numbers is not None and (folded(name) in cuts or len(names) > MOST_LEVELS_OF_A_CODE):
            is_age = "age" in words(name).split() and np.nanmin(numbers) <= AGE_CUT < np.nanmax(numbers)
            cut = cuts.get(folded(name), AGE_CUT if is_age else np.nanmedian(numbers))
            items |= {(name, f"> {cut:g}"): numbers > cut, (name, f"<= {cut:g}"): numbers <= cut}
        else:
            items |= {(name, f"= {level}"): codes == code for code, level in enumerate(names)}
    return items


def itemset_table(study: Study, prepared: Prepared) -> pd.DataFrame:
    items, y = _items(study), study.design.y
    # The probes were filtered by class, which favours any field that all but implies it.
    about_class = {
        field
        for field in study.record
        if sum(np.bincount(y[covered], minlength=2).max() for item, covered in items.items() if item[0] == field)
        == len(y)
    }
    stubs = rank_stubs(items, prepared.values) if len(prepared.probes) else []
    rows = [
        (
            rank,
            " | ".join(" & ".join(" ".join(item) for item in itemset) for itemset in stub.itemsets),
            stub.size,
            stub.variance,
            any(field in about_class for itemset in stub.itemsets for field, _ in itemset),
        )
        for rank, stub in enumerate(stubs, 1)
    ]
    return pd.DataFrame(rows, columns=["rank", "itemset", "samples", "within_variance", "about_class"])


def run_confounding(study: Study) -> list[str]:
    """A warning for each target that follows the runs."""
    runs, warnings = np.array(study.design.batches)[study.design.batch], []
    for name, values in study.problem.targets.items() if len(study.design.batches) > 1 else ():
        if values.dtype.kind == "f":
            p, detail = kruskal(*(own for _, own in values.groupby(runs))).pvalue, ""
        else:
            table = pd.crosstab(values, runs)
            confined = table[((table > 0).sum(axis=1) == 1) & (table.sum(axis=1) >= 3)]
            detail = listing(f"every {level} sample is in {counts.idxmax()}" for level, counts in confined.iterrows())
            p = chi2_contingency(table).pvalue
        if detail or p < 0.01:
            warnings.append(
                f"The target {name} is confounded with run ({detail or f'p = {p:.2g}'}). "
                "A tree may be reading the run, which renormalisation removes only in part."
            )
    return warnings
