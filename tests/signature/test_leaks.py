"""No held-out sample may influence anything that scores it."""

import numpy as np
import pandas as pd
import pytest
from support import run_study, same_results, simulate

from biomark.registry import CLASSIFIERS

EVERY_CLASSIFIER = {"classifiers": list(CLASSIFIERS)}


def test_file_order_and_jobs_change_no_result():
    matrix, samples = simulate(effect=0.7, probes=1200)
    first = run_study("a", matrix, samples, jobs=1, **EVERY_CLASSIFIER)
    shuffled = matrix.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)
    second = run_study("b", shuffled, samples[::-1], jobs=3, **EVERY_CLASSIFIER)
    same_results(first.folder, second.folder, ("entropy", "selection", "predictions", "scores", "biomarkers"))
    assert first.summary == second.summary


def test_sample_names_change_no_fitted_selector():
    matrix, samples = simulate()
    names = dict(zip(samples.index, np.random.default_rng(0).permutation(samples.index), strict=True))
    runs = (
        run_study("a", matrix, samples, "select"),
        run_study("b", matrix.rename(columns=names), samples.rename(names), "select"),
    )
    pd.testing.assert_frame_equal(*(run.table("selection").query("fold == 0") for run in runs), check_exact=True)


def three_samples_each(controls, cases, seed, **settings):
    own, samples = simulate(3 * controls, 3 * cases, 200, seed=seed)
    subject = np.arange(len(samples)) // 3
    matrix = (own.iloc[:, 3 * subject].set_axis(own.columns, axis=1) * np.sqrt(own)).round(3)
    return run_study(f"n{seed}", matrix, samples.assign(donor=subject), **settings)


def calibrated(runs, lowest, highest):
    """benchmarks/calibration.py does this at length."""
    aucs = [run.summary["estimate"]["auc"] for run in runs]
    assert lowest < np.mean([auc["value"] for auc in aucs]) < highest
    assert np.mean([auc["low"] <= 0.5 <= auc["high"] for auc in aucs]) >= 0.9
    assert np.mean([run.summary["verdict"] == "signal" for run in runs]) <= 0.1


def test_noise_is_calibrated():
    settings = {"headline": "auto", "permutations": 39}
    calibrated([run_study(f"n{seed}", *simulate(26, 34, seed=seed), **settings) for seed in range(30)], 0.45, 0.55)


def test_noise_is_calibrated_with_three_samples_to_a_subject():
    calibrated([three_samples_each(21, 27, seed, headline="auto", permutations=39) for seed in range(20)], 0.44, 0.56)


def test_the_search_is_calibrated_on_noise():
    """`benchmarks/calibration.py` does this with every order and ten folds, given `search`."""
    search = {"headline": "search", "selection": {"orders": [0.05, 0.3, 0.5, 0.75, 1]}, "cv": {"folds": 5}}
    runs = [run_study(f"n{seed}", *simulate(64, 82, 2000, seed=seed), small=False, **search) for seed in range(20)]
    accuracy = [run.summary["estimate"]["balanced_accuracy"]["value"] for run in runs]
    assert np.mean(accuracy) == pytest.approx(0.5, abs=0.03)
    calibrated(runs, 0.45, 0.55)


def test_noise_whose_class_follows_a_batch_is_no_biomarker():
    aucs = []
    for seed in range(6):
        matrix, samples = simulate(50, 50, 500, seed=seed)
        batch = np.repeat([0, 1, 0, 1], [42, 8, 8, 42])
        matrix *= 2 ** (np.random.default_rng(seed).normal(size=(500, 1)) * batch)
        summary = run_study(f"n{seed}", matrix, samples.assign(batch=batch), **EVERY_CLASSIFIER).summary
        assert summary["verdict"] != "signal" and "confounded with batch" in " ".join(summary["warnings"])
        aucs.append(summary["estimate"]["auc"]["value"])
    assert np.mean(aucs) < 0.57
    assert run_study("blind", matrix, samples).summary["verdict"] == "signal"


def test_duplicate_arrays_share_a_fold():
    matrix, samples = simulate()
    matrix["s001"] = matrix["s017"] * 1.01
    result = run_study("a", matrix, samples, cv={"repeats": 3})
    folds = result.table("folds").pivot(index="repeat", columns="sample", values="fold")
    assert folds["s001"].equals(folds["s017"]) and "s001 = s017" in result.summary["warnings"][0]
