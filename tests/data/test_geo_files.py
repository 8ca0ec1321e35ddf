import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import series_matrix, shared, simulate

from biomark import BiomarkError
from biomark.config.schema import Data
from biomark.data.characteristics import sample_table
from biomark.data.series_matrix import read_series_matrix
from biomark.data.soft import read_platform
from biomark.data.source import load

FAMILY = """\
^SERIES = GSE1
!Series_sample_id = GSM1
!Series_sample_id = GSM2
^PLATFORM = GPL1
!platform_table_begin
ID\tgene_assignment
007\tNM_1 // ABC // a gene // 7q36.1 // 1 /// NM_2 // DEF // another // 7q36.1 // 2
na\t---
!platform_table_end
^SAMPLE = GSM1
!Sample_characteristics_ch1 = time: 0:30
!Sample_platform_id = GPL1
!sample_table_begin
ID_REF\tVALUE
007\t1.5
NA\tnull
!sample_table_end
^SAMPLE = GSM2
!Sample_platform_id = GPL1
!sample_table_begin
ID_REF\tVALUE
NA\t4
007\t3
!sample_table_end
"""


def read(path, **settings):
    return load(Data(source=str(Path(path).resolve()), **settings), offline=True).cohort


ids = st.one_of(
    st.sampled_from(["NA", "007", "null", "1e5", "#a"]), st.from_regex(r"[A-Za-z0-9_.-]{1,8}", fullmatch=True)
)
words = st.text("abc é:'\"\r", max_size=8).map(lambda text: f"x{text}x")


@given(
    data=st.data(),
    probes=st.lists(ids, min_size=1, max_size=8, unique=True),
    n=st.integers(1, 4),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_series_matrix_round_trip(tmp_path_factory, data, probes, n, end):
    cell = st.one_of(st.floats(-1e9, 1e9).map(repr), st.sampled_from(["", "NA", "null", "NULL", "Null", "NaN"]))
    cells = [[data.draw(cell) for _ in range(n)] for _ in probes]
    traits = [data.draw(st.dictionaries(st.sampled_from(["age", "sex", "site"]), words)) for _ in range(n)]
    shifted = [[f"{key}: {value}" for key, value in own.items()] + [""] * 3 for own in traits]
    lines = [
        "!Series_title\tx",
        *("\t".join(["!Sample_characteristics_ch1", *(f'"{own[at]}"' for own in shifted)]) for at in range(3)),
    ]
    lines += ["!series_matrix_table_begin", "\t".join(['"ID_REF"', *(f'"GSM{at}"' for at in range(n))])]
    lines += ["\t".join([f'"{probe}"', *row]) for probe, row in zip(probes, cells, strict=True)]
    path = tmp_path_factory.mktemp("matrix") / "m.txt"
    path.write_bytes(end.join([*lines, "!series_matrix_table_end", ""]).encode())
    cohort = read_series_matrix(path)
    assert cohort.probes.tolist() == probes
    np.testing.assert_array_equal(
        cohort.values.T, [[float(c) if c[-1:].isdigit() else np.nan for c in row] for row in cells]
    )
    for own, (_, row) in zip(traits, cohort.samples.iterrows(), strict=True):
        assert {key: value for key, value in row.items() if value} == {
            key: " ".join(v.split()) for key, v in own.items()
        }


@given(share=st.floats(0.01, 0.98), packed=st.booleans(), family=st.booleans())
def test_a_cut_file_is_never_read_as_a_smaller_one(tmp_path_factory, share, packed, family):
    whole = FAMILY.encode() if family else gzip.decompress(series_matrix(*simulate(3, 3, 20)))
    whole = gzip.compress(whole) if packed else whole
    path = tmp_path_factory.mktemp("cut") / "file"
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(BiomarkError):
        read(path)


def test_family_ids_stay_text_and_rows_match_by_id():
    Path("family.csv").write_text(FAMILY)
    cohort = read("family.csv")
    assert cohort.probes.tolist() == ["007", "NA"]
    np.testing.assert_array_equal(cohort.values, [[1.5, np.nan], [3, 4]])
    assert cohort.annotation.loc["007"].tolist() == ["ABC /// DEF", "7q36.1"]
    assert cohort.samples["time"].tolist() == ["0:30", ""]


def series(listed, columns, groups="a b c"):
    rows = [
        f"!Sample_geo_accession {listed}",
        f"!Sample_characteristics_ch1 {groups}",
        "!Sample_data_processing log10 log10 log10",
        "!series_matrix_table_begin",
        f"ID_REF {columns}",
        "p1" + " 1" * len(columns.split()),
        "!series_matrix_table_end",
    ]
    Path("m.txt").write_text("\n".join(rows).replace(" ", "\t"))
    return read("m.txt")


def test_a_series_table_is_matched_to_its_samples_by_id():
    cohort = series("GSM1 GSM2 GSM3", "GSM3 GSM1")
    assert cohort.samples["characteristics_ch1"].to_dict() == {"GSM3": "c", "GSM1": "a"}
    assert "GSM2" in cohort.remarks.warnings[0] and cohort.scale == "log10"
    with pytest.raises(BiomarkError, match="does not list: GSM9"):
        series("GSM1 GSM2 GSM3", "GSM1 GSM2 GSM9")
    with pytest.raises(BiomarkError, match="2 cells for 3 samples"):
        series("GSM1 GSM2 GSM3", "GSM1 GSM2 GSM3", "a c")


def test_a_family_declares_its_scale():
    Path("family").write_text(FAMILY.replace("!sample_table_begin", "#VALUE = ln signal\n!sample_table_begin"))
    assert read("family").scale == "ln"


@pytest.mark.parametrize(
    "cell", ["age: 4; site: arm, left", "age:4;site:arm, left;", "age: 4, site: arm, left", "age=4|site=arm, left"]
)
def test_packed_characteristics(cell):
    assert sample_table({"s": {"characteristics_ch1": [cell]}}).loc["s"].to_dict() == {"age": "4", "site": "arm, left"}


def test_a_web_page_is_named_as_one():
    Path("GSE1_series_matrix.txt").write_text("<!DOCTYPE html><html>Sign in</html>")
    with pytest.raises(BiomarkError, match="web page"):
        read("GSE1_series_matrix.txt")


@pytest.mark.parametrize(
    ("name", "shape", "field"),
    [
        ("GSE28521_series_matrix.txt.gz", (79, 10793), "disease status"),
        ("GSE108395_series_matrix.txt.gz", (233, 822), "diagnosis"),
        ("GSE42872_series_matrix.txt.gz", (6, 33297), "cell line"),
        ("GSE28475-GPL13388_series_matrix.txt.gz", None, "assay"),
        ("GSE12080_family.soft.gz", None, "ER"),
        ("GSE3434.soft.gz", None, "title"),
        ("GDS507.soft.gz", (17, 22645), "disease state"),
        ("GDS858.soft.gz", (19, 22283), "infection"),
        ("GDS2047.soft.gz", None, "time"),
    ],
)
def test_real_files_load(name, shape, field):
    cohort = read(shared(f"data/geo/{name}"))
    assert cohort.values.shape == (shape or (len(cohort.samples), len(cohort.probes)))
    assert cohort.samples[field].any() and np.isfinite(cohort.values).mean() > 0.5


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("GSE108396_series_matrix.txt", "sequencing"),
        ("GSE99709_series_matrix.txt.gz", "sequencing"),
        ("GSE235534_family.soft.gz", "sequencing"),
        ("GSE781_family.soft.gz", "data.platform.*GPL96, GPL97"),
        ("GDS100.soft.txt.gz", "2003"),
        ("GSE993_family.soft.txt.gz", "2003"),
        ("GPL97.annot.gz", "data.annotation"),
        ("GPL96.txt.gz", "data.annotation"),
    ],
)
def test_real_files_are_refused_with_their_cause(name, cause):
    with pytest.raises(BiomarkError, match=cause):
        read(shared(f"data/geo/{name}"))


def test_one_platform_of_a_real_family():
    cohort = read(shared("data/geo/GSE781_family.soft.gz"), platform="gpl97")
    assert cohort.values.shape == (17, 22645) and cohort.annotation.loc["200000_s_at", "symbol"] == "PRPF8"


def test_both_forms_of_a_real_series_agree():
    matrix, family = (read(shared(f"data/geo/GSE19161_{form}.gz")) for form in ("series_matrix.txt", "family.soft"))
    pd.testing.assert_frame_equal(matrix.samples, family.samples)
    np.testing.assert_allclose(matrix.values, family.values[:, family.probes.get_indexer(matrix.probes)])


def test_real_annotation():
    assert read_platform(shared("data/geo/GPL97.annot.gz")).loc["200000_s_at"].tolist() == ["PRPF8", "17p13.3"]
    assert read_platform(shared("data/geo/GPL96.txt.gz"))["symbol"].str.contains(" /// ").any()


def test_real_shifted_characteristics():
    raw = pd.read_csv(shared("data/geo/GSE18123-GPL570_characteristics.tsv"), sep="\t", index_col=0, dtype=str).fillna(
        ""
    )
    table = sample_table({name: {"characteristics_ch1": row.tolist()} for name, row in raw.iterrows()})
    for name, row in raw.iterrows():
        for key in ("race", "allergies", "psychiatric disorder"):
            cells = [cell.split(":", 1)[1].strip() for cell in row if cell.startswith(f"{key}:")]
            assert table.loc[name, key] == (cells or [""])[0]
