"""A shift of every probe, or gaps that follow class, are no signature. benchmarks/flaws.py does this at length."""

import numpy as np
import pytest
from support import run_study, simulate

from biomark.registry import CLASSIFIERS


def with_flaw(flaw, effect, seed, probes=300):
    matrix, samples = simulate(25, 25, probes, effect, seed)
    rng, is_case = np.random.default_rng([seed, 1]), (samples["class"] == "case").to_numpy()
    if flaw in ("level", "floor"):
        matrix *= np.where(is_case, 1.6, 1)
    if flaw == "floor":
        matrix = (matrix / 100).clip(lower=1) * 100
    if flaw == "gaps":
        matrix = matrix.mask(rng.random(matrix.shape) < np.where(is_case, 0.4, 0.02))
    if flaw == "limit":
        matrix = matrix.mask(matrix < np.where(is_case, 150, 30))
    return matrix, samples


@pytest.mark.parametrize("headline", ["fixed", "search"])
@pytest.mark.parametrize("flaw", ["level", "floor", "gaps", "limit"])
def test_noise_is_no_signal_and_a_true_one_is_still_found(flaw, headline):
    settings = {
        "headline": headline,
        "classifiers": list(CLASSIFIERS),
        "data": {"floor": 100 if flaw == "floor" else 1},
    }
    runs = [run_study("a", *with_flaw(flaw, 0, seed), **settings, permutations=0).summary for seed in range(5)]
    assert np.mean([summary["estimate"]["auc"]["value"] for summary in runs]) < 0.6
    assert np.mean([summary["compact"]["estimate"]["auc"]["value"] for summary in runs]) < 0.62
    assert all("follow" in summary["warnings"][0] for summary in runs)
    assert run_study("a", *with_flaw(flaw, 2.5, 0), **settings).summary["verdict"] == "signal"


@pytest.mark.parametrize("settings", [{"headline": "fixed"}, {"variables": ["p00020", "p00021", "p00022"]}])
def test_a_shift_of_a_few_probes_or_of_a_named_panel(settings):
    summary = run_study("a", *with_flaw("level", 0, 0, probes=40), small=False, **settings).summary
    assert summary["verdict"] != "signal" and summary["supported"] == 0 and "level follows" in summary["warnings"][0]


def test_trees_do_not_read_the_level():
    matrix, samples = simulate(15, 15)
    matrix.iloc[:, 15:] *= 4
    summary = run_study("a", matrix, samples, small=False, analysis="trees", trees={"width": 1}).summary
    assert summary["verdict"] != "signal" and "level follows" in summary["warnings"][0]
