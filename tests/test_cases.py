"""Small simulated inputs that once gave a wrong result, through whole runs."""

import numpy as np
import pandas as pd
import pytest
from support import shared

import biomark


def run(name, *overrides, until="rank"):
    return biomark.run(shared(f"cases/{name}/c.yaml"), name, until, overrides=overrides, offline=True)


def said(result):
    return " ".join(result.summary["warnings"] + result.summary["notes"])


def effects(result):
    return result.table("effects").set_index("probe")


def test_row_numbers_are_no_ids():
    calls = biomark.predict(run("row-numbers").folder, shared("cases/row-numbers/one_row_fewer.csv"))
    truth = pd.read_csv(shared("cases/row-numbers/s.tsv"), sep="\t")["group"]
    assert (calls["prediction"] == truth).mean() > 0.9


def test_no_subject_is_dropped_and_another_unit_is_named(caplog):
    folder = run("first-subject-dropped").folder
    assert len(biomark.predict(folder, shared("cases/first-subject-dropped/new.csv"))) == 40 and "'ND'" in caplog.text
    with pytest.raises(biomark.BiomarkError, match="'K'"):
        biomark.predict(folder, shared("cases/first-subject-dropped/other_unit.csv"))


def test_one_odd_cell_decides_nothing():
    result = run("one-odd-cell")
    assert effects(result).loc["G16", "effect"] == pytest.approx(-1.03, abs=0.03) and "999" in said(result)


def test_a_declared_scale_is_believed():
    assert effects(run("declared-log10")).loc["p1", "log2_fold_change"] == pytest.approx(3.3, abs=0.1)


@pytest.mark.parametrize("name", ["natural-log", "methylation"])
def test_no_claim_of_log2_that_the_data_cannot_support(name):
    result = run(name, until="report")
    assert result.summary["scale"] == "as_is" and effects(result)["log2_fold_change"].isna().all()
    assert "log2 fold" not in (result.folder / "report.html").read_text().lower()


def test_a_stated_natural_log_gives_log2_changes():
    stated, unstated = effects(run("natural-log", "data.scale=ln")), effects(run("natural-log"))
    np.testing.assert_allclose(stated["log2_fold_change"][:5], unstated["effect"][stated.index[:5]] / np.log(2))


def test_zeros_among_huge_values_are_missing():
    assert effects(run("zero-means-missing"))["log2_fold_change"].abs().max() < 2


@pytest.mark.parametrize(("name", "probes"), [("id-as-probe", 500), ("gene-like-column", 500), ("detection-p", 500)])
def test_every_probe_and_no_other(name, probes):
    summary = run(name).summary
    assert (summary["probes"], summary["samples"]) == (probes, 40)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing-follows-class", "Missing values follow class"),
        ("level-follows-class", "level follows class"),
        ("count-depth", "depth follows class"),
        ("panel-age", "not as analytes: age, sex"),
        ("panel-serial-number", "S.No"),
        ("panel-plate", "plate"),
        ("trees-noise", ""),
    ],
)
def test_noise_with_a_flaw_is_no_signal(name, cause):
    result = run(name)
    assert result.summary["verdict"] != "signal" and cause in said(result)


def test_trees_refuse_a_batch_that_is_the_class():
    with pytest.raises(biomark.BiomarkError, match="coincide"):
        run("trees-batch-is-class")


def test_trees_find_a_signal_in_log_ratios():
    assert run("trees-log-ratios").summary["verdict"] == "signal"


def test_noise_is_not_stable():
    assert abs(run("noise-stability").summary["stability"]["nogueira"]) < 0.1


def test_pairs_get_paired_statistics():
    supported = effects(run("paired")).query("supported").index
    assert len(supported) >= 12 and set(supported) <= {f"G{at}" for at in range(20)}
