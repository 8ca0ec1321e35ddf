"""One cohort, written in many layouts, is always read as that cohort."""

import csv
import gzip
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biomark import BiomarkError
from biomark.config.schema import Data
from biomark.data.source import load

SAMPLES = ["ctl_1", "ctl_2", "S 03", "NA", "007", "case-6"]
PROBES = ["1007_s_at", "NA", "0042", "TP53", "MAX", "C-reactive protein", "AGER", "ID1", "GC", "SET", "p11", "p12"]
VALUES = np.round(2 ** np.random.default_rng(0).normal(9, 2, (len(PROBES), len(SAMPLES))), 2)
VALUES[4, 2] = np.nan

COMPANIONS = {
    "none": [("{}", None)],
    "GenomeStudio": [
        ("{}.AVG_Signal", None),
        ("{}.Detection Pval", 0.01),
        ("{}.BEAD_STDERR", 7.5),
        ("{}.Avg_NBEADS", 30),
    ],
    "BeadStudio": [("MIN_Signal-{}", 3.5), ("AVG_Signal-{}", None), ("Detection-{}", 0.99)],
    "GEO's raw Illumina": [("{}", None), ("Detection Pval", 0.02)],
    "Affymetrix": [("{}_Signal", None), ("{}_Detection", "P"), ("{}_Detection p-value", 0.04)],
    "Agilent": [("{}.gProcessedSignal", None), ("{}.gIsWellAboveBG", 1), ("{}.DetectionPval", 0.5)],
    "flags": [("{}", None), ("{} flag", 0), ("{} SD", 1.25)],
    "MaxQuant": [("Peptides {}", 4), ("Intensity {}", 1e5), ("iBAQ {}", 2e4), ("LFQ intensity {}", None)],
    "unheard of": [("{}:Signal", None), ("{}:Wobble", 2.5)],
}
PROBE_FACTS = {
    "none": {},
    "symbols": {"Symbol": "ABC", "Description": 'kinase, 5" form; partial'},
    "featureCounts": {"Chr": 1, "Start": 100, "End": 900, "Strand": "+", "Length": 801},
    "Entrez": {"Entrez Gene ID": 7157},
}
PREAMBLES = {
    "none": [],
    "title": [["Results of the study"], []],
    "comment": [["# Program:featureCounts v2; Command:a, b, c"]],
    "GCT": [["#1.2"], ["12", "6"]],
    "many": [[f"!key{at} = value"] for at in range(150)],
    "scanner": [["[Header]"], *([f"Setting {at}", "on"] for at in range(30)), ["[Data]"]],
}
NOTATIONS = {
    "point": (".", ""),
    "comma": (",", ""),
    "English": (".", ","),
    "German": (",", "."),
    "French": (",", "\u202f"),
    "Swiss": (".", "'"),
}


@dataclass
class Layout:
    container: str
    transposed: bool
    companions: str
    two_headers: bool
    facts: str
    preamble: str
    notation: str
    corner: str
    row_numbers: bool
    total: bool
    footer: bool
    gap: str
    order: list[int]


layouts = st.builds(
    Layout,
    container=st.sampled_from(["\t", ",", ";", "|", "gzip", "xlsx"]),
    companions=st.sampled_from(list(COMPANIONS)),
    facts=st.sampled_from(list(PROBE_FACTS)),
    preamble=st.sampled_from(list(PREAMBLES)),
    notation=st.sampled_from(list(NOTATIONS)),
    corner=st.sampled_from(["ID_REF", "", "Geneid", "Name", "#probe", "Protein IDs", "Hybridization REF"]),
    gap=st.sampled_from(["", "NA", "null", "NaN", "#N/A"]),
    order=st.permutations(range(len(SAMPLES))),
)


def table_of(layout):
    """The header rows, and the rows under them."""
    samples, values = [SAMPLES[at] for at in layout.order], VALUES[:, layout.order]
    if layout.transposed:
        rows = [[name, 100 + at, *values[:, at].tolist()] for at, name in enumerate(samples)]
        return [["sample", "Patient ID", *PROBES]], rows
    facts, kinds = PROBE_FACTS[layout.facts], COMPANIONS[layout.companions]
    headers = [[layout.corner, *facts, *(form.format(name) for name in samples for form, _ in kinds)]]
    if layout.two_headers and layout.companions != "GEO's raw Illumina":
        quantities = [form.format("").strip(" .:_-") or "value" for form, _ in kinds]
        headers = [
            [layout.corner, *facts, *(name for name in samples for _ in kinds)],
            ["", *("" for _ in facts), *quantities * len(samples)],
        ]
    rows = [
        [probe, *facts.values(), *(value if other is None else other for value in own.tolist() for _, other in kinds)]
        for probe, own in zip(PROBES, values, strict=True)
    ]
    return headers, rows


def write(layout, path):
    headers, rows = table_of(layout)
    if layout.total:
        rows.append(["Total", *(cell if isinstance(cell, float) else "" for cell in rows[0][1:])])
    if layout.row_numbers and not layout.corner.startswith("#"):
        headers = [["", *row] for row in headers]
        rows = [[at, *row] for at, row in enumerate(rows, 1)]
    rows = [*PREAMBLES[layout.preamble], *headers, *rows]
    if layout.footer:
        rows += [[], ["# end of export"]]
    rows = [[layout.gap if cell != cell else cell for cell in row] for row in rows]
    if layout.container == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
        return
    marks = str.maketrans(dict(zip(".,", NOTATIONS[layout.notation], strict=True)))
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if layout.container == "gzip" else layout.container)
    writer.writerows(
        [f"{cell:,}".translate(marks) if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    content = text.getvalue().encode()
    path.write_bytes(gzip.compress(content) if layout.container == "gzip" else content)


@settings(max_examples=300)
@given(layout=layouts, with_table=st.booleans())
def test_every_layout_gives_the_same_cohort(tmp_path_factory, layout, with_table):
    folder = tmp_path_factory.mktemp("layout")
    write(layout, folder / "matrix")
    (folder / "s.csv").write_text(
        "sample,class\n" + "".join(f"{name},{'ab'[at % 2]}\n" for at, name in enumerate(SAMPLES))
    )
    cohort = load(Data(source=str(folder / "matrix"), samples=str(folder / "s.csv") if with_table else None)).cohort
    assert cohort.probes.tolist() == PROBES
    assert cohort.samples.index.tolist() == [SAMPLES[at] for at in layout.order]
    np.testing.assert_array_equal(cohort.values, VALUES.T[layout.order])


def read(text, samples=None):
    Path("m.txt").write_text(text)
    if samples:
        Path("s.txt").write_text(samples)
    data = Data(source=str(Path("m.txt").resolve()), samples=str(Path("s.txt").resolve()) if samples else None)
    return load(data).cohort


TABLE = "sample,class\nS1,x\nS2,y\n"


def test_two_plausible_quantities_are_asked_about_and_the_sample_table_settles_it():
    text = "gene,S1_TPM,S1_count,S2_TPM,S2_count\na,1.5,10,2.5,20\nb,3.5,30,4.5,40\n"
    with pytest.raises(BiomarkError, match="TPM, count.*full names"):
        read(text, TABLE)
    cohort = read(text, "sample,class\nS1_count,a\nS2_count,b\n")
    assert cohort.values.tolist() == [[10, 30], [20, 40]] and cohort.scale == "counts"


@pytest.mark.parametrize(
    "names",
    [
        ["P1_tumor", "P1_normal", "P2_tumor", "P2_normal"],
        ["SD_1", "SE_1", "SD_2", "SE_2"],
        ["raw_1", "norm_1", "QC_1", "Ct_1"],
        ["Ct_1", "Tr_1", "Ct_2", "Tr_2"],
        ["a_high_intensity", "a_rest", "b_high_intensity", "b_rest"],
    ],
)
def test_samples_that_only_look_like_companions_stay(names):
    cohort = read(f"gene,{','.join(names)}\n" + "".join(f"g{at},1.5,2,3,4\n" for at in range(5)))
    assert cohort.samples.index.tolist() == names and cohort.scale is None


def test_sample_ids_are_found_inside_file_names():
    cohort = read("Geneid,Length,bam/S2.sorted.bam,bam/S1.sorted.bam\na,700,1,2\nb,800,3,4\n", TABLE)
    assert cohort.samples["class"].to_dict() == {"S2": "y", "S1": "x"}
    assert "not samples: Length" in " ".join(cohort.remarks.notes) and not cohort.remarks.about("excluded")


def test_sample_names_in_merged_cells():
    cohort = read(",S1,,,S2,,\nprobe,Ct,flag,SD,Ct,flag,SD\na,21.5,0,1,22.5,0,1\nb,31.5,0,1,32.5,0,1\n", TABLE)
    assert cohort.values.tolist() == [[21.5, 31.5], [22.5, 32.5]] and cohort.scale == "ct"


@pytest.mark.parametrize(
    "text",
    [
        "gene,S1,S2\ngroup,ill,well\na,1,2\nb,3,4\n",
        "group,ill,well\ngene,S1,S2\na,1,2\nb,3,4\n",
        "gene,S1,S2\na,1,2\nb,3,4\ngroup,ill,well\n",
    ],
)
def test_a_row_of_words_describes_the_samples(text):
    cohort = read(text, TABLE)
    assert cohort.samples["group"].to_dict() == {"S1": "ill", "S2": "well"} and cohort.probes.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("head", "scale"),
    [
        ("gene,S1_log2,S2_log2", "log2"),
        ("# values are log10\ngene,S1,S2", "log10"),
        ("gene,S1,S2\n,Cq,Cq", "ct"),
        ("#1.3\n2,2,0\ngene,S1,S2", None),
        ("gene,S1,S2\n,-,-", None),
    ],
)
def test_what_stands_around_the_header(head, scale):
    cohort = read(f"{head}\na,1,2\nb,3,4\n", TABLE)
    assert cohort.values.tolist() == [[1, 3], [2, 4]] and cohort.scale == scale


def test_a_single_sample_under_two_headers():
    assert read("Hybridization REF,S1\ngene_id,normalized_count\na,1\nb,2\n").values.tolist() == [[1, 2]]


def test_a_total_of_intensities_is_no_sample():
    assert read("Protein IDs,Intensity,Intensity A,Intensity B\na,3,1,2\nb,7,3,4\n").values.tolist() == [[1, 3], [2, 4]]


def test_companions_with_unknown_names_show_by_their_range():
    text = "gene,S1,S1.dp,S2,S2.dp\n" + "".join(f"g{at},100,0.1,200,0.2\n" for at in range(30))
    with pytest.raises(BiomarkError, match="S1.dp, S2.dp lie between 0 and 1"):
        read(text)
    assert read(text, TABLE).samples.index.tolist() == ["S1", "S2"]


def test_a_column_is_judged_by_all_its_rows():
    rows = "".join(f"g{at},{'ABC' if at > 1500 else ''},1,{2 if at > 1500 else ''}\n" for at in range(2000))
    cohort = read("probe,Symbol,S1,S2\n" + rows)
    assert cohort.samples.index.tolist() == ["S1", "S2"] and cohort.values[1, -1] == 2
    assert cohort.annotation["symbol"].iloc[-1] == "ABC"


def test_a_listed_sample_full_of_text_is_named():
    with pytest.raises(BiomarkError, match="row 2, column 'S2': 'failed'"):
        read("gene,S1,S2\na,1,failed\nb,3,failed\n", TABLE)


@pytest.mark.parametrize(
    ("text", "probes"),
    [
        (",ID_REF,S1,S2\n1,a,1,2\n2,b,3,4\n", ["a", "b"]),
        ("X,feature,S1,S2\n900,a,1,2\n17,b,3,4\n", ["a", "b"]),
        ("No.,Entrez ID,S1,S2\n1,7157,1,2\n2,672,3,4\n", ["7157", "672"]),
        (",whatever,S1,S2\n0,a,1,2\n1,b,3,4\n", ["a", "b"]),
        (",Symbol,S1,S2\n7157,TP53,1,2\n672,BRCA1,3,4\n", ["7157", "672"]),
        ("ID_REF,Symbol,S1,S2\n1,TP53,1,2\n2,BRCA1,3,4\n", ["1", "2"]),
        ("Description,Accession,S1,S2\na kinase,P1,1,2\na factor,P2,3,4\n", ["P1", "P2"]),
    ],
)
def test_the_id_column(text, probes):
    cohort = read(text)
    assert cohort.probes.tolist() == probes and cohort.values.tolist() == [[1, 3], [2, 4]]


def test_row_numbers_in_parquet():
    pd.DataFrame({"index": [0, 1], "gene": ["a", "b"], "S1": [1.5, 2], "S2": [3, 4]}).to_parquet("m.parquet")
    cohort = load(Data(source=str(Path("m.parquet").resolve()))).cohort
    assert cohort.probes.tolist() == ["a", "b"] and cohort.samples.index.tolist() == ["S1", "S2"]


@pytest.mark.parametrize(
    "date",
    ["1-Mar", "01.Mrz", "01-mars", "2-sept.", "Sep-07", "1-dic", "3/1/2021", "2021-03-01", "44256", "3月1日", "01.мар"],
)
def test_genes_that_became_one_date_stay_apart(date):
    cohort = read(f"gene;S1;S2\n{date};1;2\n{date};3;4\n" + "".join(f"g{at};5;6\n" for at in range(9)))
    assert cohort.values[0, :2].tolist() == [1, 3] and date in cohort.remarks.warnings[0]


def test_genes_that_resemble_dates_pass():
    assert not read("gene,S1,S2\n5-HTT,1,2\nOct-4,1,2\nSEPT7,1,2\n14-3-3,1,2\nDEC1,1,2\n").remarks.warnings


def test_what_describes_the_samples_is_no_probe_but_a_gene_of_the_same_name_is():
    rng, ids = np.random.default_rng(0), [f"S{at}" for at in range(12)]
    weight, er = rng.normal(70, 5, 12).round(1), np.arange(12) % 2
    matrix = pd.DataFrame(rng.normal(8, 1, (12, 3)).round(2), ids, ["TP53", "Esr1", "RIN1"])
    extras = {"Subject_No": er + 7, "Age (years)": er + 40, "whatever": range(101, 113), "weight": weight, "ER": er}
    table = pd.DataFrame({"TP53": "wt", "Esr1": er, "weight": weight, "ER": np.where(er, "pos", "neg")}, ids)
    cohort = read(matrix.assign(**extras).T.to_csv(), table.to_csv())
    assert cohort.probes.tolist() == ["TP53", "Esr1", "RIN1"] and set(extras) <= set(cohort.samples)


def test_a_matrix_with_no_header_is_pointed_out():
    assert "'g0' was taken as the header" in read("g0,1.5,2.5\ng1,3.5,4.5\ng2,5.5,6.5\n").remarks.warnings[0]


@pytest.mark.parametrize("separator", ["\t", ","])
def test_stray_quotes_never_swallow_rows(separator):
    text = 'probe,note,S1,S2\np1,x,1,2\np2,"open,3,4\np3,x,5,6\np4,shut",7,8\n'.replace(",", separator)
    with pytest.raises(BiomarkError, match="row 3 has a quotation mark"):
        read(text)


def test_a_quoted_cell_may_hold_a_line_break():
    assert read('probe,note,S1,S2\np1,"two\nlines",1,2\np2,x,3,4\n').values.tolist() == [[1, 3], [2, 4]]
