"""Which gene sets follow the outcome, judged against permutations of that outcome.

Genes of a set rise and fall together, so a test that takes them as independent finds sets in any labels.
"""

import math
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.gmt import read_gmt
from biomark.errors import BiomarkError, listing
from biomark.interpret.effects import FDR, adjust, is_paired
from biomark.methods.arrays import codes_of, within_batch
from biomark.methods.groups import crossed
from biomark.methods.ridge import t_values
from biomark.outcomes.base import Outcome
from biomark.outcomes.classes import Classes
from biomark.steps.normalise.scaling import Scaling
from biomark.study.dataset import Dataset
from biomark.study.genes import brightest_probes, gene_keys
from biomark.study.values import Values

PERMUTATIONS, AT_ONCE = 1000, 200
FEWEST_GENES, LEADING = 5, 10


@dataclass(frozen=True)
class Sets:
    names: list[str]
    members: list[np.ndarray]
    """Each set's measured genes, as positions in `genes`."""
    genes: pd.Series
    """The probe of every measured gene, by its name."""
    listed: int


def measured_sets(paths: list[Path], values: Values, annotation: pd.DataFrame) -> Sets:
    """The sets are matched by symbol or by the probes' own ids, whichever they share more of."""
    files = {path: read_gmt(path) for path in paths}
    named = {path: set().union(*sets.values()) for path, sets in files.items()}
    everything = set().union(*named.values())
    keys = max((gene_keys(annotation, by_id) for by_id in (False, True)), key=lambda own: own.isin(everything).sum())
    genes = brightest_probes(values, keys)
    place, found = dict(zip(genes.index.tolist(), range(len(genes)), strict=True)), dict[str, np.ndarray]()
    for path, sets in files.items():
        members = {name: sorted(place[gene] for gene in place.keys() & own) for name, own in sets.items()}
        members = {name: own for name, own in members.items() if FEWEST_GENES <= len(own) <= len(genes) - FEWEST_GENES}
        if not members:
            raise BiomarkError(
                f"gene_sets: no set in {path.name} has {FEWEST_GENES} of the measured genes. Its ids look like "
                f"{listing(sorted(named[path])[:: 1 + len(named[path]) // 3])}, and the data's like "
                f"{listing(genes.index[:: 1 + len(genes) // 3])}. Use a file with the same kind of id, or give the "
                "data symbols with data.annotation."
            )
        found |= {f"{name} ({path.name})" if name in found else name: np.array(own) for name, own in members.items()}
    return Sets(list(found), list(found.values()), genes, sum(map(len, files.values())))


def _contrasts(outcome: Outcome) -> np.ndarray:
    """With more than two classes, each against the first."""
    contrast = outcome.contrast()
    if contrast.shape[1] == 1:
        return contrast
    shares = contrast / contrast.sum(axis=0)
    return shares[:, 1:] - shares[:, :1]


def set_tests(data: Dataset, sets: Sets) -> pd.DataFrame:
    """A row for each set and contrast, the surest first."""
    from scipy.sparse import csr_array
    from scipy.special import stdtr

    block = crossed(data.subject, data.batch) if is_paired(data) else data.batch
    scaling, z = Scaling.learn_all(replace(data, values=Values(data.values.read(sets.genes.to_numpy())), batch=block))
    variances, sizes = (scaling.sd**2).astype(np.float32), np.array(list(map(len, sets.members)))
    shares = np.repeat(1 / sizes, sizes).astype(np.float32)
    means = csr_array((shares, np.concatenate(sets.members), np.append(0, sizes.cumsum())), (len(sizes), len(z)))
    weights = 1 / np.bincount(unit := codes_of(data.subject * len(data) + data.outcome.levels))[unit]

    def statistics(orders: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        contrasts = np.hstack([_contrasts(data.outcome.take(rows)) for rows in orders])
        t = t_values(z, variances, within_batch(weights[:, None] * within_batch(contrasts, block), block).T)
        return t, (means @ t.T - t.mean(axis=1)).T.reshape(len(orders), -1, len(sizes))

    t, (observed,) = statistics([np.arange(len(data))])
    drawn = data.outcome.permutations(data.subject, data.batch, np.random.default_rng([data.seed, 5]))
    null = np.vstack([statistics(list(islice(drawn, AT_ONCE)))[1] for _ in range(PERMUTATIONS // AT_ONCE)])
    scores = (observed - null.mean(axis=0)) / np.maximum(null.std(axis=0), 1e-9)
    least = math.exp(-data.outcome.log_arrangements(data.subject, data.batch))
    p_value = np.maximum(2 * stdtr(max(data.subject.max() - 1, 1), -np.abs(scores, dtype=float)), least).ravel()
    names = sets.genes.index.to_numpy()
    leading = [
        ", ".join(
            names[own[np.argsort(-np.sign(score) * each[own], kind="stable")[:LEADING]]][
                : (score * each[own] > 0).sum()
            ]
        )
        for each, row in zip(t, scores, strict=True)
        for score, own in zip(row, sets.members, strict=True)
    ]
    table = pd.DataFrame({"set": sets.names * len(t), "size": np.tile(sizes, len(t))})
    if isinstance(data.outcome, Classes) and len(classes := data.outcome.names) > 2:
        table["contrast"] = np.repeat([f"{name} against {classes[0]}" for name in classes[1:]], len(sizes))
    table["direction"], table["z"] = np.where(scores.ravel() > 0, "up", "down"), scores.ravel().astype(float)
    table = table.assign(p_value=p_value, p_adjusted=adjust(p_value))
    table = table.assign(supported=table["p_adjusted"] <= FDR, leading_genes=leading)
    return table.iloc[np.argsort(-table["z"].abs().to_numpy(), kind="stable")].reset_index(drop=True)
