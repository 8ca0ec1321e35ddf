from pathlib import Path

import numpy as np
import pytest

import biomark
from biomark import BiomarkError
from biomark.data.cells import is_numeric
from biomark.data.subjects import numbers, read_subjects
from biomark.inspection.suggestion import suggest_config
from biomark.remarks import Remarks
from biomark.study.hints import control_value

HEADER, BODY = "id;group;K;Na\n", "P2;a;1;2\nP3;b;3;4\nP4;b;5;6\n"


def read(text, remarks=None):
    Path("p.csv").write_text(text)
    return read_subjects(Path("p.csv").resolve(), remarks)


def column(cells, beside="7"):
    table = read("group;K;LDH\n" + "".join(f"a;{beside};{cell}\n" for cell in cells))
    assert is_numeric(table["LDH"])
    return numbers(table, ["K", "LDH"], "p.csv")[:, 1].tolist()


@pytest.mark.parametrize(
    "extra", [";;mmol/L;mmol/L\n", "code;class;potassium;sodium\n", ";;potassium;sodium\n;;%;g/L\n"]
)
def test_further_headers_and_totals_are_left_out_and_named(extra):
    remarks = Remarks()
    table = read(HEADER + extra + BODY + "Total;;9;12\nMean;;3;4\n", remarks)
    assert table.index.tolist() == ["P2", "P3", "P4"]
    assert len(remarks.notes) == extra.count("\n") + 2 and "row 2" in remarks.notes[0]


@pytest.mark.parametrize(
    "first", [";a;ND;ND", ";;<LOD;n.d.", "P1;;clotted;clotted", ";a;clotted;clotted", ";;clotted;3", "P1;;;"]
)
def test_a_first_subject_is_never_taken_for_a_header(first):
    assert len(read(f"{HEADER}{first}\n{BODY}")) == 4


def test_a_class_named_like_a_summary_stays():
    assert len(read("risk,K\nhigh,1\naverage,2\nhigh,3\naverage,4\n")) == 4


@pytest.mark.parametrize(
    "cell", ["1 408,76", "1\u00a0408,76", "1\u202f408.76", "1'408.76", "1’408.76", "1.408,76", "1,408.76"]
)
def test_thousands_marks(cell):
    assert column([cell, "548"]) == [1408.76, 548]


def test_a_dash_among_numbers_is_missing():
    np.testing.assert_array_equal(column(["-", "–", "8"]), [np.nan, np.nan, 8])


def test_full_width_digits():
    assert column(["３．４", "－２"]) == [3.4, -2]


def test_the_rest_of_the_table_settles_a_mark():
    assert column(["548", "822", "1.065"], beside="9,1") == [548, 822, 1065]
    assert column(["548", "822", "1,065"], beside="9.1") == [548, 822, 1065]
    assert column(["1.065", "2.125", "999", "3"]) == [1.065, 2.125, 999, 3]


@pytest.mark.parametrize("cells", [["548", "822", "1.065"], ["548", "822", "1,065"], ["1,1", "0,98", "1.065"]])
def test_a_mark_that_could_be_either_is_named(cells):
    with pytest.raises(BiomarkError, match=f"column 'LDH'.*'{cells[-1]}'.*decimals or thousands"):
        column(cells)


@pytest.mark.parametrize("cells", [["ND", "ND", "1.5"], ["12 mg/L", "3 mg/L"], ["1.2×10^3", "<5"], ["12%", "5*"]])
def test_numbers_that_cannot_be_read_are_named_and_never_text(cells):
    with pytest.raises(BiomarkError, match="row 2, column 'LDH'"):
        column(cells)


def test_dates_and_codes_are_text():
    assert not any(is_numeric([cell]) for cell in ("01.02.2020", "2020-02-01", "1p36", "2a", "P01", "-"))


def test_unread_cells_can_be_collected():
    unread = []
    values = numbers(read(HEADER + "P1;a;ND;7\n" + BODY), ["K", "Na"], "p.csv", unread)
    assert unread == [(0, "K", "ND")] and np.isnan(values[0, 0]) and values[0, 1] == 7


@pytest.mark.parametrize(
    ("case", "control"),
    [
        ("AD", "HC"),
        ("MS", "HV"),
        ("AD", "CN"),
        ("AD", "nonAD"),
        ("not healthy", "healthy"),
        ("non-smoker COPD", "Ctrl"),
        ("MCAO", "sham"),
        ("drug", "placebo"),
        ("tumor", "adjacent"),
        ("krank", "Kontrolle"),
        ("1", "0"),
    ],
)
def test_controls_are_recognised(case, control):
    assert control_value([case, control]) == control_value([control, case]) == control


def test_init_says_when_it_cannot_tell_the_control():
    Path("p.csv").write_text("group,K\n" + "".join(f"{'AB'[at % 2]},{at}.5\n" for at in range(20)))
    assert "check which is which" in suggest_config(biomark.inspect("p.csv"), Path.cwd())
