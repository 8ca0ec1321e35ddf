"""Survival statistics and slopes, against R's survival and limma, statsmodels and plain counting."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, r2_score
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight, survdiff
from support import shared

from biomark.evaluation.estimate import measure
from biomark.interpret.effects import effects
from biomark.interpret.risk_groups import risk_groups
from biomark.methods.cox import RiskSets
from biomark.methods.moderated import moderated_fit
from biomark.methods.ridge import weighted_ridge, weighted_ridges
from biomark.methods.survival import kaplan_meier, log_rank
from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.study.dataset import make_dataset
from biomark.study.values import Values


def reference(name):
    return pd.read_csv(shared(f"reference/{name}.tsv"), sep="\t", index_col=0)


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-9)


def lenz(stratified=False):
    samples, values = reference("survival/input_samples"), reference("survival/input_expression").T.to_numpy()
    outcome = Survival(samples["time"].to_numpy(), samples["event"].to_numpy() == 1)
    return samples, make_dataset(Values(values), outcome, batch=pd.factorize(samples["regimen"])[0] * stratified)


@pytest.mark.parametrize(("name", "stratified"), [("cox_efron", False), ("cox_efron_stratified", True)])
def test_cox_matches_r(name, stratified):
    (_, data), expected = lenz(stratified), reference(f"survival/{name}")
    fit = RiskSets(data.outcome.time, data.outcome.event, data.batch).fit(data.values.read())
    close([fit.coefficients, fit.errors, fit.score_chi2], expected[["coef", "se", "score_chisq"]].T)
    table = effects(data, in_log2=True)
    close(table[["hazard_ratio", "p_value"]].T, [np.exp(expected["coef"]), expected["wald_p"]])


def test_concordance_matches_r():
    (samples, data), expected = lenz(), reference("survival/concordance")["C"]
    scores = samples["score"].to_numpy()[None, None, :, None]
    found = measure(data, scores)
    close([found["concordance"].item(), found["uno_concordance"].item()], expected[["harrell", "uno"]])
    close(measure(lenz(True)[1], scores)["concordance"].item(), expected["harrell_within_regimen"])
    close(
        measure(data, scores, folds=lenz(True)[1].batch[None])["concordance"].item(), expected["harrell_within_regimen"]
    )


def test_risk_groups_match_r():
    (samples, data), expected = lenz(), reference("survival/logrank")["value"]
    scores = samples[["score"]].to_numpy()
    groups, curves = risk_groups(data.outcome, scores, data.subject, data.batch)
    close(
        [groups.high, groups.log_rank_chi2, np.log(groups.hazard_ratio.value)],
        expected[["n_high", "chisq", "log_hr_high"]],
    )
    close(
        risk_groups(data.outcome, scores, data.subject, lenz(True)[1].batch)[0].log_rank_chi2,
        expected["stratified_chisq"],
    )
    close(curves.sort_values(["group", "time"]).iloc[:, 1:], reference("survival/kaplan_meier").drop(columns="se_surv"))


def test_slopes_match_limma():
    samples, values = reference("continuous/input_samples"), reference("continuous/input_expression").T.to_numpy()
    table = effects(make_dataset(Values(values), Continuous(samples["log_rate"].to_numpy())), in_log2=True)
    close(table[["effect", "p_value", "p_adjusted"]], reference("continuous/limma_y")[["coef", "p", "p_bh"]])
    nuisance = samples[["hours"]].assign(one=1.0).to_numpy()
    fit = moderated_fit([(values, np.ones(values.shape[1], bool))], samples[["log_rate"]].to_numpy(), nuisance)
    close([fit.coefficients[0], fit.p_value], reference("continuous/limma_y_hours")[["coef", "p"]].T)


def tied(seed, n=50):
    rng = np.random.default_rng(seed)
    return rng, rng.integers(0, 12, n) * 1.0, rng.random(n) < 0.7, rng.integers(2, size=n)


@given(st.integers(0, 999))
def test_cox_curves_and_log_rank_match_statsmodels(seed):
    rng, time, event, stratum = tied(seed)
    x = rng.normal(size=(50, 1)) - time[:, None] / 6
    x[~event & (rng.random(50) < 0.3)] = np.nan
    fit, known = RiskSets(time, event, stratum).fit(x), ~np.isnan(x[:, 0])
    expected = PHReg(time[known] + 1, x[known], event[known], strata=stratum[known], ties="efron").fit()
    np.testing.assert_allclose([fit.coefficients, fit.errors], [expected.params, expected.bse], atol=1e-5)
    curve = kaplan_meier(time, event)
    close(curve.survival[curve.events > 0], SurvfuncRight(time + 1, event * 1).surv_prob)
    close(log_rank(time, event, stratum == 1, 0 * stratum), survdiff(time + 1, event * 1, stratum)[0])


@given(st.integers(0, 999))
def test_concordance_is_a_weighted_count_of_pairs(seed):
    rng, time, event, batch = tied(seed, 25)
    score, weight = rng.integers(5, size=25) * 1.0, rng.integers(1, 4, 25)
    pairs = [
        (weight[a] * weight[b], (np.sign(score[a] - score[b]) + 1) / 2)
        for a in np.flatnonzero(event)
        for b in np.flatnonzero(batch == batch[a])
        if (time[a], 0) < (time[b], 1 - event[b])
    ]
    assume(pairs)
    found = Survival(time, event).measure(score[None, :, None], batch, weight[:, None] * 1.0)["concordance"]
    close(found.item(), np.average([right for _, right in pairs], weights=[both for both, _ in pairs]))


def test_a_probe_that_orders_the_events_perfectly_stays_finite():
    time = np.arange(30.0)
    fit = RiskSets(time, time >= 0, 0 * time).fit(np.column_stack([-time, 0 * time]))
    assert fit.coefficients[0] > 1 and np.isfinite(fit.errors[0]) and np.isnan(fit.coefficients[1])


def test_errors_match_scikit_learn_and_a_batch_alone_explains_nothing():
    rng, batch = np.random.default_rng(0), np.arange(40) % 2
    y, once = rng.normal(size=40) + 5 * batch, np.ones((40, 1))
    guess = y + rng.normal(size=40)
    found = Continuous(y).measure(guess[None, :, None], 0 * batch, once)
    close([found["r2"].item(), found["mae"].item()], [r2_score(y, guess), mean_absolute_error(y, guess)])
    means = pd.Series(y).groupby(batch).transform("mean").to_numpy()
    close(Continuous(y).measure(means[None, :, None], batch, once)["r2"].item(), 0)


def test_ridges_solved_together_match_scikit_learn():
    rng = np.random.default_rng(0)
    z, t2 = rng.normal(size=(300, 40)).astype(np.float32), rng.chisquare(1, (3, 300)).astype(np.float32)
    targets, counts = rng.normal(size=(3, 40)), rng.uniform(0.5, 1.5, (3, 40))
    z, counts = (
        (z - z.mean(axis=1, keepdims=True)) / z.std(axis=1, keepdims=True),
        counts / counts.mean(axis=1)[:, None],
    )
    together = weighted_ridges(z, t2, targets, counts, np.full(3, 2.0))
    for found, own, target, count in zip(together, t2, targets, counts, strict=True):
        scale = np.sqrt(own / (own @ ((z.T - z @ count / 40) ** 2).mean(axis=0)))
        expected = Ridge(alpha=2).fit(z.T * scale, target, count).coef_ * scale
        np.testing.assert_allclose(found, expected, atol=1e-3)
        np.testing.assert_allclose(weighted_ridge(z.copy(), own, target, count, 2), expected, atol=1e-6)


def test_subjects_with_several_values_swap_them_whole_within_their_batch():
    subject = np.repeat(np.arange(12), [2, 3] * 6)
    drawn = Continuous(np.arange(30.0)).permutations(subject, subject // 6, np.random.default_rng(0))
    sources = [subject[next(drawn)] for _ in range(20)]
    for source in sources:
        assert (pd.Series(source).groupby(subject).nunique() == 1).all() and (source // 6 == subject // 6).all()
        assert (np.bincount(source) == np.bincount(subject)).all()
    assert np.mean(np.array(sources) != subject) > 0.5
