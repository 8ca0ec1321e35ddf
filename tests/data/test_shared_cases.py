"""Inputs that are easily misread, where they lie beside the checkout."""

from pathlib import Path

import numpy as np
import pytest
from support import shared

import biomark
from biomark import BiomarkError
from biomark.config.schema import Data
from biomark.data.scale import settle_scale, to_log2
from biomark.data.source import load
from biomark.data.subjects import numbers, read_subjects
from biomark.inspection.suggestion import suggest_config


def read(case, source, **others):
    files = {key: str(shared(f"cases/{case}/{name}")) for key, name in {"source": source, **others}.items()}
    return load(Data(**files), offline=True).cohort


def settled(cohort):
    given = {"setting": "auto", "declared": cohort.scale, "floor": 1, "remarks": cohort.remarks}
    scale = settle_scale(cohort.values, cohort.probes, cohort.samples.index, **given)
    return scale, to_log2(cohort.values, scale, 1)


def changes(cohort):
    values, is_case = settled(cohort)[1], (cohort.samples["group"] == "case").to_numpy()
    change = np.nanmean(values[is_case], axis=0) - np.nanmean(values[~is_case], axis=0)
    return dict(zip(cohort.probes, change, strict=True))


@pytest.mark.parametrize(
    ("case", "source", "samples", "shape"),
    [
        ("row-numbers", "m.csv", "s.tsv", (40, 500)),
        ("detection-p", "m.tsv", None, (40, 500)),
        ("featurecounts", "x.tsv", "s.tsv", (8, 20)),
        ("featurecounts", "x.tsv", None, (8, 20)),
        ("second-header", "x.tsv", "s.tsv", (12, 40)),
        ("id-as-probe", "m.tsv", None, (40, 500)),
        ("gene-like-column", "m.tsv", "s.tsv", (40, 500)),
        ("genes-as-dates", "m.tsv", "s.tsv", (40, 500)),
        ("workbooks", "empty_fill.xlsx", None, (12, 40)),
    ],
)
def test_sizes(case, source, samples, shape):
    assert read(case, source, **({"samples": samples} if samples else {})).values.shape == shape


def test_ids():
    assert read("row-numbers", "one_row_fewer.csv").probes[0] == "G1"
    assert read("long-cell", "x.tsv", annotation="a.tsv.gz").annotation["symbol"].all()
    warning = read("genes-as-dates", "m.tsv").remarks.warnings[0]
    assert all(date in warning for date in ("01.Mrz", "3/2/2021", "44256", "2-Sep", "Sep-07", "1-Mar (2)"))


@pytest.mark.parametrize(
    ("case", "source", "cause"), [("stray-quote", "x.tsv", "row 4"), ("workbooks", "uncalculated.xlsx", "formula")]
)
def test_refusals(case, source, cause):
    with pytest.raises(BiomarkError, match=cause):
        biomark.inspect(shared(f"cases/{case}/{source}"))


def test_scales():
    odd = read("one-odd-cell", "m.tsv", samples="s.tsv")
    assert changes(odd)["G16"] == pytest.approx(-1.03, abs=0.01) and "G100 in S003" in odd.remarks.warnings[0]
    assert changes(read("declared-log10", "d.soft"))["p1"] == pytest.approx(3.3, abs=0.05)
    assert max(map(abs, changes(read("zero-means-missing", "x.tsv", samples="s.tsv")).values())) < 3
    assert {settled(read(case, "m.tsv"))[0] for case in ("natural-log", "methylation")} == {"as_is"}


def test_panels():
    assert len(read_subjects(shared("cases/first-subject-dropped/new.csv"))) == 40
    assert len(read_subjects(shared("cases/workbooks/far_corner.xlsx"))) == 40
    assert numbers(read_subjects(shared("cases/thousands-space/p.csv")), ["LDH"], "p.csv")[0, 0] == 1408.76
    with pytest.raises(BiomarkError, match=r"'LDH'.*'1\.\d{3}'"):
        numbers(read_subjects(shared("cases/thousands-dot/p.csv")), ["K", "LDH"], "p.csv")


def test_proposals():
    def proposal(name, **settings):
        return suggest_config(biomark.inspect(shared(f"cases/{name}"), **settings), Path.cwd())

    assert "column: Status" in proposal("packed-characteristics/m.txt", offline=True)
    assert "case: AD" in proposal("healthy-controls/m.tsv", samples=shared("cases/healthy-controls/s.tsv"))
