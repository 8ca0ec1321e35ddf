import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import REFERENCE, dataset, simulate

from biomark import FrftEntropySelector
from biomark.methods.frft import amplitudes, frft_matrix
from biomark.registry import PAPER_ORDERS
from biomark.steps.select.base import best_probes
from biomark.steps.select.frft_entropy import entropies


def training(log2, floor=-np.inf):
    return dataset(log2, np.arange(len(log2)) % 2, floor).arranged()


def float64_entropy(log2, order):
    return stats.entropy(amplitudes(2**log2, order), base=len(log2))


def test_matches_direct_sums():
    for (n, p), rows in pd.read_csv(REFERENCE / "frft/expected.tsv", sep="\t").groupby(["n", "p"]):
        expected = (rows["real"] + 1j * rows["imag"]).to_numpy()
        np.testing.assert_allclose(frft_matrix(n, p) @ rows["x"].to_numpy(), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("order", PAPER_ORDERS)
def test_keeps_a_gaussian(order):
    gaussian = np.exp(-np.pi * (np.arange(146) - 73) ** 2 / 146)
    np.testing.assert_allclose(frft_matrix(146, order) @ gaussian, gaussian, atol=1e-9)


@given(st.integers(2, 70), st.integers(1, 140), st.floats(0, 1))
def test_fused_entropy_matches_scipy(size, probes, order):
    rows = training(np.random.default_rng(size).normal(6, 1.5, (size, probes)))
    expected = float64_entropy(rows.values.read(), order)
    np.testing.assert_allclose(entropies(rows, [order])[0], expected, atol=2e-5)


@pytest.mark.parametrize("size", [131, 132])
def test_float32_picks_the_float64_top_300(size):
    rows = training(np.log2(simulate(60, size - 60, 4000)[0].to_numpy().T))
    for order, fast in zip(PAPER_ORDERS, entropies(rows, PAPER_ORDERS), strict=True):
        exact = float64_entropy(rows.values.read(), order)
        assert exact[best_probes(-fast, 300)].max() <= np.sort(exact)[299] + 1e-6


def test_weights_follow_equation_6():
    log2 = np.random.default_rng(0).normal(6, 1, (20, 50))
    entropy = float64_entropy(training(log2).values.read(), 0.25)
    weights = FrftEntropySelector(0.25).fit(log2, np.arange(20) % 2).scores_
    np.testing.assert_allclose(weights, (1 - entropy) / (50 - entropy.sum()), rtol=1e-4)


def test_constant_floored_and_missing_probes_are_never_chosen():
    log2 = np.random.default_rng(0).normal(6, 1, (20, 5))
    log2[:, 0], log2[:17, 1], log2[:17, 2], log2[:16, 3] = 3, 0, np.nan, 0
    assert np.isnan(entropies(training(log2, floor=0), [0.5])[0]).tolist() == [True, True, True, False, False]


def test_ties_go_to_the_earlier_probe():
    assert best_probes(np.array([1, 2, np.nan, 2, 2]), 2).tolist() == [1, 3]
