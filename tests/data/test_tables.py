import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from biomark import BiomarkError
from biomark.config.schema import Data
from biomark.data.source import load
from biomark.data.tables import read_table
from biomark.data.text import blocks, open_text
from biomark.files import MAX_BYTES

MATRIX = pd.DataFrame(
    [[1.5, 2.25, 3.0], [4.5, np.nan, 6.75], [7.0, 8.5, 9.5]],
    pd.Index(["NA", "007", "g3"], name="probe"),
    ["01005", "NA", "s3"],
)
SAMPLES = "sample,class\ns3,c\n01005,a\nNA,b\n"
TEXT = MATRIX.to_csv()


def read(content, samples=SAMPLES, name="m.dat"):
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    Path("s.csv").write_text(samples)
    return load(Data(source=str(Path(name).resolve()), samples=str(Path("s.csv").resolve()))).cohort


def assert_clean(cohort):
    assert cohort.values.shape == MATRIX.shape
    frame = pd.DataFrame(cohort.values.T, cohort.probes, cohort.samples.index).loc[MATRIX.index, MATRIX.columns]
    np.testing.assert_array_equal(frame, MATRIX)
    assert cohort.samples["class"].to_dict() == {"01005": "a", "NA": "b", "s3": "c"}


SAVED_AS = {
    "plain": TEXT,
    "tabs, gzipped": gzip.compress(MATRIX.to_csv(sep="\t").encode()),
    "European": MATRIX.to_csv(sep=";", decimal=","),
    "transposed": MATRIX.T.to_csv(index_label="id"),
    "R's short header": MATRIX.to_csv(sep="\t", index_label=False),
    "R's write.table": MATRIX.to_csv(sep=" ", index_label=False, na_rep="NA", quoting=2),
    "unnamed corner": MATRIX.to_csv(index_label=""),
    "Windows": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "old Mac": TEXT.replace("\n", "\r"),
    "title": "Results, final\n\n" + TEXT,
    "padded title": "Results,,,\n,,,\n" + TEXT,
    "empty rows": TEXT.replace("\n007", "\n\n,,,\n  \n007") + ",,,\n\n",
    "total row": TEXT + "Total,13,10.75,19.25\n",
    "spaces": TEXT.replace(",", " , "),
    "trailing column": TEXT.replace("\n", ",\n"),
    "ids last": MATRIX.reset_index().iloc[:, ::-1].to_csv(index=False),
    "symbol column": MATRIX.assign(Symbol=["A", "B", "C"]).to_csv(),
    "parquet": MATRIX.to_parquet(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_matrix_however_it_was_saved(form):
    assert_clean(read(SAVED_AS[form]))


def test_xlsx():
    with pd.ExcelWriter("m.xlsx") as book:
        pd.DataFrame(["Exported from the lab"]).to_excel(book, sheet_name="Notes")
        MATRIX.to_excel(book, sheet_name="Data", startrow=2, startcol=2)
    assert_clean(read(None, name="m.xlsx"))


@pytest.mark.parametrize(
    "samples",
    [
        "class;Sample \nc;S3\na;01005\n\nb; NA\n",
        "Study 12\n" + SAMPLES,
        "Exported by:,lab\n\n" + SAMPLES,
        "class\ns3\tc\n01005\ta\nNA\tb\n",
    ],
)
def test_a_sample_table_however_it_was_saved(samples):
    assert_clean(read(TEXT, samples))


def test_repeated_probes_are_averaged():
    cohort = read(TEXT + "g3,9,9.5,10.5\n")
    assert cohort.values[:, 2].tolist() == [8, 9, 10] and "g3" in cohort.remarks.notes[0]


def test_unmatched_samples_are_named():
    cohort = read(TEXT, SAMPLES.replace("s3", "s4"))
    assert len(cohort.samples) == 2 and "s3" in cohort.remarks.warnings[0] and "s4" in cohort.remarks.warnings[1]


@pytest.mark.parametrize(
    ("matrix", "samples", "message"),
    [
        (TEXT.replace("8.5", "<0.5"), SAMPLES, "row 4, column 'NA': '<0.5'"),
        (TEXT.replace("9.5", "oops"), SAMPLES, "row 4, column 's3': 'oops'"),
        (TEXT + "g4,1\n", SAMPLES, "row 5 has 2 cells"),
        (TEXT.replace("s3", "NA"), SAMPLES, "repeats the sample id NA"),
        (TEXT, SAMPLES + "s3,a\n", "repeats the sample id s3"),
        (TEXT, "sample,class\nx,a\ny,b\n", "No column .* holds the matrix's sample ids"),
        ("probe;s3;NA\ng1;1,234;5,678\n", SAMPLES, "decimals or thousands"),
        (TEXT.replace("g3", "gé").encode("cp1252"), SAMPLES, "not UTF-8"),
        ("", SAMPLES, "is empty"),
        (b"PK\x03\x04 broken", SAMPLES, "xlsx"),
        (b"PAR1 broken", SAMPLES, "parquet"),
    ],
)
def test_refusals_name_the_cause(matrix, samples, message):
    with pytest.raises(BiomarkError, match=message):
        read(matrix, samples)


def test_an_unclosed_quote_does_not_swallow_rows():
    Path("t.csv").write_text('id,note\na,"5 inch\nb,x\nc,y\n')
    with pytest.raises(BiomarkError, match="quotation mark"):
        read_table(Path("t.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "#SampleID\tclass\ns1\ta\ns2\tb\n",
        "# exported by lab, 2020\nSampleID,class\ns1,a\n# a remark, in passing\ns2,b\n",
        '// a 5" disk\n% more\nSampleID,class\ns1,a\nSampleID,class\ns2,b\n',
        "#Identifier\tClass\n#STRING\tSTRING\n#1\t1\nSampleID\tclass\ns1\ta\ns2\tb\n",
        "SampleID,class,class\ns1,a,a\ns2,b,b\n",
    ],
)
def test_comments_and_copies_in_a_table(text):
    Path("t.csv").write_text(text)
    assert read_table(Path("t.csv")).to_dict("list") == {"SampleID": ["s1", "s2"], "class": ["a", "b"]}


def test_columns_of_one_name_that_differ_are_both_renamed():
    Path("t.csv").write_text("id,class,class\n#1,a,x\n#2,b,y\n")
    assert read_table(Path("t.csv")).to_dict("list") == {
        "id": ["#1", "#2"],
        "class (1)": ["a", "b"],
        "class (2)": ["x", "y"],
    }


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_very_long_cell(quote):
    Path("t.tsv").write_text(f"id\tgenes\np1\t{quote}{'A, B; ' * 50_000}C{quote}\np2\tD\n")
    assert read_table(Path("t.tsv"))["genes"].str.len().tolist() == [300_001, 1]


def workbook(**cells):
    book = openpyxl.Workbook()
    for row in (["probe", "s3", "NA"], ["g1", 1.5, 2], ["g2", 3, 4.5]):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0.00"
    for place, value in cells.items():
        book.active[place] = value
    book.save("m.xlsx")
    return read(None, name="m.xlsx")


def test_a_workbooks_formatted_corner_is_ignored():
    assert workbook().values.tolist() == [[1.5, 3], [2, 4.5]]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"C2": "=LOG(8,2)"}, "cell C2 holds a formula"),
        ({"C2": "#DIV/0!"}, "row 2, column 'NA': '#DIV/0!'"),
        ({"XFD1048576": "stray"}, "stray cell"),
    ],
)
def test_a_workbooks_faults_are_named(cells, message):
    with pytest.raises(BiomarkError, match=message):
        workbook(**cells)


def test_a_file_past_the_limit_is_refused():
    with Path("huge.tsv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(BiomarkError, match="too large"):
        read(None, name="huge.tsv")


def test_a_compressed_file_past_the_limit_is_refused_in_bounded_memory():
    path = Path("bomb.gz")
    path.write_bytes(gzip.compress(b"g\t1\t2\n" * 2**20) * 100)
    tracemalloc.start()
    with pytest.raises(BiomarkError, match="too large"), open_text(path, limit=2**29) as stream:
        list(blocks(stream, path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**26
