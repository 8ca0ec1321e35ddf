"""From a GEO accession or an expression table to a biomarker signature you can defend.

The public names load on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from biomark.errors import BiomarkError, DownloadError
from biomark.version import __version__

if TYPE_CHECKING:
    from biomark.api import Result, inspect, predict, rank_scores, run, validate
    from biomark.config.load import load_config
    from biomark.estimators.fixed import FixedSignature
    from biomark.estimators.measured import FixedRegressor, FixedSurvival
    from biomark.estimators.search import SignatureSearch
    from biomark.estimators.selectors import FrftEntropySelector, ModeratedTSelector
    from biomark.estimators.tree import PredictiveClusteringTree

__all__ = [
    "BiomarkError",
    "DownloadError",
    "FixedRegressor",
    "FixedSignature",
    "FixedSurvival",
    "FrftEntropySelector",
    "ModeratedTSelector",
    "PredictiveClusteringTree",
    "Result",
    "SignatureSearch",
    "__version__",
    "inspect",
    "load_config",
    "predict",
    "rank_scores",
    "run",
    "validate",
]

_HOMES = {
    "FixedSignature": "estimators.fixed",
    "FixedRegressor": "estimators.measured",
    "FixedSurvival": "estimators.measured",
    "FrftEntropySelector": "estimators.selectors",
    "ModeratedTSelector": "estimators.selectors",
    "PredictiveClusteringTree": "estimators.tree",
    "SignatureSearch": "estimators.search",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'biomark' has no attribute '{name}'")
    return getattr(import_module(f"biomark.{_HOMES.get(name, 'api')}"), name)
