"""PROMETHEE ranking of a table of scores, biomark's own or anyone's."""

from pathlib import Path

import numpy as np
import pandas as pd

from biomark.data.cells import decimal_mark, not_a_number, to_number
from biomark.data.tables import read_table
from biomark.errors import BiomarkError
from biomark.methods.promethee import rank_classifiers
from biomark.study.fields import find_field, levels


def rank_scores(scores: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Each classifier's best row in rank order, and every row's net flow within its classifier."""
    criteria = scores[["sensitivity", "specificity"]].to_numpy().T[..., None]
    auc, top = (np.asarray(scores.get(name, np.zeros(len(scores)))) for name in ("auc", "top"))
    finalists, flows, within = rank_classifiers(criteria, auc[:, None], pd.factorize(scores["classifier"])[0], top)
    ranking = scores.iloc[finalists[:, 0]].reset_index(drop=True).assign(net_flow=flows[:, 0])
    ranking.insert(0, "rank", np.arange(1, len(ranking) + 1))
    return ranking, within[:, 0]


def read_scores(path: Path) -> pd.DataFrame:
    text = read_table(path)
    codes, names = levels(text[find_field(text, "classifier", str(path))])
    if (codes < 0).any():
        raise BiomarkError(f"{path}, row {text.index[codes < 0][0]} names no classifier. Fill it in.")
    scores = pd.DataFrame({"classifier": np.array(names)[codes]}, index=text.index)
    optional = [name for name in ("auc", "top") if name in map(str.lower, text.columns)]
    for name in ("p", "sensitivity", "specificity", *optional):
        cells = text[find_field(text, name, str(path))]
        decimal = decimal_mark(cells, str(path))
        for row, cell in cells.items():
            try:
                scores.loc[row, name] = value = to_number(cell, decimal)
            except ValueError:
                raise not_a_number(path, f"row {row}", name, cell) from None
            if name != "p" and not 0 <= value <= (100 if name != "top" else 1e9):
                raise BiomarkError(f"{path}, row {row}: {name} is '{cell}'. Give a share from 0 to 1, or a percentage.")
    return scores
