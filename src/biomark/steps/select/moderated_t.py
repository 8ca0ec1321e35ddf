"""Selection by limma's moderated t."""

from collections.abc import Sequence

import numpy as np

from biomark.steps.normalise.scaling import adjusted_blocks
from biomark.steps.select.base import Selector
from biomark.study.dataset import Dataset


class ModeratedT(Selector):
    """Keeps the probes with the largest absolute moderated t, or for more classes the root of the moderated F."""

    label = "moderated t"

    @staticmethod
    def rate(data: Dataset, orders: Sequence[float]) -> np.ndarray:
        from biomark.methods.moderated import moderated_fit

        batches = (data.batch[:, None] == np.unique(data.batch)).astype(float)
        return np.sqrt(moderated_fit(adjusted_blocks(data), data.outcome.contrast(), batches).f)[None]
