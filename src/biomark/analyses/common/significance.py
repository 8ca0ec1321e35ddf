"""The permutation test of a model that was fixed beforehand, as a stage stores it."""

import numpy as np

from biomark.engine.stage import Artifacts, Run
from biomark.evaluation.permutation import USUAL, Permutations, permutation_test
from biomark.steps.base import Procedure
from biomark.study.dataset import Dataset

TEST = "parts/permutations.json"


def permute_procedure(
    run: Run, procedure: Procedure, data: Dataset, folds: np.ndarray, together: int, slow: bool
) -> Artifacts:
    """A `slow` procedure stops once its signal is beyond doubt, unless the config asks for a number."""
    asked, test = run.config.permutations, None
    if asked != 0:
        eager = slow and asked is None
        test = permutation_test([procedure], data, folds, asked or USUAL, run.map, together=together, eager=eager)
    return {TEST: [test]}


def stored_test(run: Run) -> Permutations | None:
    return run.load(TEST, list[Permutations | None])[0]
