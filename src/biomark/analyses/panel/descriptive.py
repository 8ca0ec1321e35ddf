"""The fitted tables that need no model: t-tests, components, ROC and clustering."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy import special
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from biomark.config.sections import Panel
from biomark.methods import roc
from biomark.methods.panel.components import Components, bartlett, kmo, parallel_analysis
from biomark.methods.panel.models import Models
from biomark.remarks import Remarks

MOST_COMPARED = 50
MOST_CLUSTERED = 2000
MOST_SIMULATED_VALUES = 10_000_000

Tables = dict[str, pd.DataFrame]


def t_tests(models: Models, names: list[str]) -> pd.DataFrame:
    """Student's and Welch's, by their formulas, since loading scipy.stats would take a fifth of a small run."""
    sides = models.X[models.is_case], models.X[~models.is_case]
    sizes, df = np.array([[len(rows)] for rows in sides]), len(models.X) - 2
    means = np.array([rows.mean(axis=0) for rows in sides])
    variances = np.array([rows.var(axis=0, ddof=1) for rows in sides])
    difference, errors = means[0] - means[1], variances / sizes
    with np.errstate(all="ignore"):
        t = difference / np.sqrt(((sizes - 1) * variances).sum(axis=0) / df * (1 / sizes).sum())
        welch = difference / np.sqrt(errors.sum(axis=0))
        welch_df = np.nan_to_num(errors.sum(axis=0) ** 2 / (errors**2 / (sizes - 1)).sum(axis=0), nan=1)
    p = 2 * special.stdtr(df, -np.abs(t))
    return pd.DataFrame(
        {
            "variable": names,
            "mean_case": means[0],
            "sd_case": np.sqrt(variances[0]),
            "mean_control": means[1],
            "sd_control": np.sqrt(variances[1]),
            "t": t,
            "p": p,
            "p_bonferroni": np.minimum(p * len(p), 1),
            "welch_p": 2 * special.stdtr(welch_df, -np.abs(welch)),
            "F": t**2,
            "wilks": 1 / (1 + t**2 / df),
        }
    )


def component_tables(
    models: Models, names: list[str], pca: Components, settings: Panel, seed: int, remarks: Remarks
) -> Tables:
    (n, p), kept, shuffle = models.X.shape, len(pca.eigenvalues), settings.parallel == "shuffle"
    each = n * p if shuffle or p >= n else p * p
    simulations = settings.simulations or int(np.clip(MOST_SIMULATED_VALUES // each, 100, 1000))
    random = parallel_analysis(models.X, simulations, shuffle, np.random.default_rng(seed))
    remarks.note(f"Parallel analysis used {simulations:,} random tables.")
    components = pd.DataFrame(
        {
            "component": np.arange(1, kept + 1),
            "eigenvalue": pca.eigenvalues,
            "share": pca.eigenvalues / p,
            "auc": pca.auc,
            **{f"random_{name}": values[:kept] for name, values in random.items()},
            "retained": np.logical_and.accumulate(pca.eigenvalues > random["p95"][:kept]),
        }
    )
    loadings: dict[str, object] = {"variable": names}
    for at in range(min(kept, MOST_COMPARED)):
        loadings |= {
            f"vector_{at + 1}": pca.vectors[:, at],
            f"loading_{at + 1}": pca.vectors[:, at] * np.sqrt(pca.eigenvalues[at]),
        }
    tests = pd.DataFrame(columns=["kmo", "bartlett_chi2", "bartlett_df", "bartlett_p"], dtype=float)
    if kept == p > 1:
        overall, loadings["kmo"] = kmo(np.corrcoef(models.X.T))
        tests.loc[0] = [overall, *bartlett(pca.eigenvalues, n).values()]
    elif p > 1:
        remarks.note("KMO and Bartlett's test are undefined, because the variables are linearly dependent.")
    return {"components": components, "loadings": pd.DataFrame(loadings), "tests": tests}


def roc_tables(models: Models, names: list[str], combined: dict[str, np.ndarray]) -> Tables:
    markers = [("analyte", *pair) for pair in zip(names, models.X.T, strict=True)]
    markers += [("combined", *pair) for pair in combined.items()]
    table = pd.DataFrame(
        [
            {"marker": name, "kind": kind, **asdict(roc.summarise(values, models.is_case))}
            for kind, name, values in markers
        ]
    )
    best = np.sort(np.argsort(-table["auc"].to_numpy()[: len(names)], kind="stable")[:MOST_COMPARED])
    signs = np.where(table["direction"].to_numpy()[best] == "higher", 1, -1)
    areas, covariance = roc.delong(models.X[:, best] * signs, models.is_case)
    a, b = np.triu_indices(len(best), 1)
    z = (areas[a] - areas[b]) / np.sqrt(np.maximum(covariance[a, a] + covariance[b, b] - 2 * covariance[a, b], 1e-300))
    compared = np.array(names)[best]
    delong = {
        "first": compared[a],
        "second": compared[b],
        "difference": areas[a] - areas[b],
        "z": z,
        "p": 2 * special.ndtr(-np.abs(z)),
    }
    return {"roc": table, "delong": pd.DataFrame(delong)}


def clustered_rows(n: int, seed: int) -> np.ndarray:
    return np.sort(np.random.default_rng(seed).permutation(n)[:MOST_CLUSTERED])


def clustering(models: Models, names: list[str], seed: int, remarks: Remarks) -> pd.DataFrame:
    """UPGMA on the mean Canberra distance, as SciPy's linkage matrix."""
    columns = ["left", "right", "height", "size"]
    if (negative := (models.X < 0).any(axis=0)).any():
        remarks.note(
            f"No clustering: the Canberra distance needs values of 0 or more, and {names[negative.argmax()]} "
            f"has negative ones."
        )
        return pd.DataFrame(columns=columns, dtype=float)
    rows = clustered_rows(len(models.X), seed)
    if len(rows) < len(models.X):
        remarks.note(f"Clustering used {len(rows):,} subjects drawn at random.")
    return pd.DataFrame(linkage(pdist(models.X[rows], "canberra") / models.X.shape[1], "average"), columns=columns)
