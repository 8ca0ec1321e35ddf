"""Dates, plates, chips and sites as batches."""

import numpy as np
import pandas as pd
import pytest
from support.flawed import design_of, noise, repeated, same_groups, shifts

from biomark import BiomarkError
from biomark.study.dates import as_days, spelled

BATCH = np.arange(48) // 12
Y = (np.arange(48) % 12 < np.array([2, 3, 9, 10])[BATCH]).astype(int)
DAYS = pd.Timestamp("2011-02-03") + pd.to_timedelta(BATCH * 4, "D") + pd.to_timedelta(np.arange(48) * 7, "min")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def shifted(rng, *batches, probes=300, size=0.5):
    return noise(rng, len(batches[0]), probes) + size * sum(shifts(rng, codes, probes) for codes in batches)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y %H:%M:%S", "%d.%m.%Y", "%Y%m%d", "%Y-%m-%dT%H:%M:%SZ", "%d-%b-%y"),
        *("%b %d %Y", "%B %d, %Y %I:%M %p", "%d%b%Y", "%a %b %d %H:%M:%S %Y", "%Y/%m/%d", "hyb_%Y_%m_%d_%M.CEL"),
    ],
)
def test_dates_in_any_spelling_under_any_heading(form, rng):
    written = DAYS.strftime(form)
    assert list(map(spelled, as_days(pd.Series(written), False))) == DAYS.strftime("%Y-%m-%d").tolist()
    assert same_groups(design_of(shifted(rng, BATCH), Y, {"x": written}).batch, BATCH)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ScanDate", 40577 + BATCH * 4 + np.arange(48) / 100),
        ("Plate_ID", BATCH),
        ("Sentrix ID", BATCH + 5522887032),
        ("description", [f"{5522887032 + at // 12}_{'ABCDEFGHIJKL'[at % 12]}" for at in range(48)]),
        ("plate well", [f"P{at // 12}_A{at % 12 + 1}" for at in range(48)]),
        ("Centre", np.array(["Oslo", "Lund", "Graz", "Bonn"])[BATCH]),
        ("x", [f"plate{code}" for code in BATCH]),
    ],
)
def test_a_field_is_the_batch_only_if_expression_follows_it(name, values, rng):
    design = design_of(shifted(rng, BATCH), Y, {name: values})
    assert same_groups(design.batch, BATCH) and design.subjects.max() == 47
    assert f"'{name}'" in design.remarks.notes[-1] and "'batch: none'" in design.remarks.notes[-1]
    assert design_of(shifted(rng, Y), Y, {name: values}).batches == ["all"]
    assert design_of(shifted(rng, BATCH), Y, {name: values}, batch="none").batches == ["all"]


@pytest.mark.parametrize(
    ("name", "values"),
    [("subtype", BATCH), ("biopsy site", BATCH), ("date of birth", DAYS), ("site", np.where(Y, "case", "control"))],
)
def test_biology_and_restated_classes_are_no_batch(name, values, rng):
    assert design_of(shifted(rng, BATCH, Y), Y, {name: values}).batches == ["all"]


def test_several_fields_are_crossed(rng):
    plate, lane = np.arange(48) % 2, rng.integers(0, 3, 48)
    design = design_of(shifted(rng, BATCH, plate), Y, {"date": DAYS, "plate": plate, "lane": lane})
    assert same_groups(design.batch, BATCH * 2 + plate)


def test_many_dates_are_merged(rng):
    days = pd.Timestamp("2011-02-03") + pd.to_timedelta(np.arange(48) + 30 * BATCH, "D")
    design = design_of(shifted(rng, BATCH), Y, {"date": days})
    assert 4 <= len(design.batches) <= 9 and (pd.Series(BATCH).groupby(design.batch).nunique() == 1).all()
    assert design.batches[0].startswith("2011-02-03 to ") and "merged" in design.remarks.notes[-1]


def test_repeats_on_one_plate_do_not_make_it_a_batch(rng):
    subjects = np.arange(48) // 3
    design = design_of(repeated(rng, subjects, 300, 0.7), subjects % 2, {"donor": subjects, "plate": BATCH})
    assert design.batches == ["all"]


@pytest.mark.parametrize(
    "column", [{"plate": BATCH}, {"plate": BATCH // 2}, {"scanned": pd.date_range("2011-02-03", periods=48)}]
)
def test_a_difference_that_coincides_with_processing_is_refused(column, rng):
    y, values = BATCH // 2, noise(rng, 48, 300)
    assert "could not be told from an artefact" in design_of(values, y, column).remarks.warnings[0]
    values[:, :3] += 2 * y[:, None]
    with pytest.raises(BiomarkError, match="can't be told from an artefact.*'batch: none'"):
        design_of(values, y, column)


def test_a_panels_plate_does_not_vouch_for_itself(rng):
    followed, clean = shifted(rng, BATCH, probes=6, size=1), noise(rng, 48, 6)
    assert same_groups(design_of(followed, Y, {"plate": BATCH}, analysis="panel").batch, BATCH)
    assert design_of(np.c_[clean, BATCH], Y, {"plate": BATCH}, analysis="panel").batches == ["all"]
