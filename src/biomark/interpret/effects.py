"""Each probe's own effect, with every subject counted once."""

import numpy as np
import pandas as pd

from biomark.methods.arrays import codes_of
from biomark.steps.normalise.scaling import adjusted_blocks
from biomark.study.dataset import Dataset


def adjust(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjustment, over the values that are not NaN."""
    from scipy.stats import false_discovery_control

    tested, adjusted = ~np.isnan(p_values), np.full(len(p_values), np.nan)
    adjusted[tested] = false_discovery_control(p_values[tested])
    return adjusted


def effects(data: Dataset, logs: bool) -> pd.DataFrame:
    """A row for each probe. Repeated samples of a subject, class and batch are averaged."""
    from biomark.methods.moderated import moderated_fit

    unit = codes_of(np.column_stack([data.subject, data.outcome.levels, data.batch]))
    first = np.unique(unit, return_index=True)[1]
    blocks = adjusted_blocks(data)
    if len(first) < len(data):
        shares = (np.arange(len(first))[:, None] == unit) / np.bincount(unit)[:, None]
        blocks = ((shares @ values, eligible) for values, eligible in blocks)
    else:
        first = np.arange(len(data))
    fit = moderated_fit(blocks, data.outcome.take(first).contrast(), data.batch[first])
    change = fit.coefficients[0] if len(fit.coefficients) == 1 else np.ptp(fit.coefficients, axis=0)
    return pd.DataFrame(
        {
            "effect": change,
            "log2_fold_change": change if logs else np.nan,
            "p_value": fit.p_value,
            "p_adjusted": adjust(fit.p_value),
        }
    )
