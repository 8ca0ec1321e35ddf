import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import REFERENCE, dataset

from biomark.methods.moderated import moderated_fit
from biomark.steps.normalise.scaling import adjusted_blocks


def fitted(values, y, batch=None):
    data = dataset(values, y, batch=batch)
    return moderated_fit(adjusted_blocks(data), data.outcome.contrast(), np.eye(data.batch.max() + 1)[data.batch])


def read(name):
    return pd.read_csv(REFERENCE / f"limma/{name}.tsv", sep="\t", index_col=0)


@pytest.mark.parametrize("model", ["group", "group_batch"])
def test_matches_limma(model):
    samples, expected, prior = read("samples"), read(f"limma_{model}"), read("prior").loc[model]
    y, batch = (samples["group"] != "control").to_numpy(int), pd.factorize(samples["batch"])[0]
    fit = fitted(read("expression")[samples.index].to_numpy().T, y, batch if "batch" in model else None)
    (change,) = fit.coefficients
    for ours, theirs in ((np.sign(change) * np.sqrt(fit.f), "t"), (fit.p_value, "p"), (change, "logFC")):
        np.testing.assert_allclose(ours, expected[theirs], rtol=1e-6)
    assert [fit.df_prior, fit.variance_prior] == pytest.approx(prior[["df_prior", "s2_prior"]].tolist())


def test_one_probe_has_no_prior_and_gives_the_ordinary_f():
    values, y = np.random.default_rng(0).normal(size=(30, 1)), np.arange(30) % 3
    fit = fitted(values, y)
    assert (fit.f[0], fit.p_value[0]) == pytest.approx(
        tuple(stats.f_oneway(*(values[y == code, 0] for code in range(3))))
    )
