import gzip
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import cli, sequenced, series_matrix, shared, simulate

import biomark
from biomark.data.source import load

TABLE, SAMPLES = sequenced.counts(n=12, genes=120, fold=4)
TALLIES = ["__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"]


def read(source, samples=SAMPLES, **data):
    if isinstance(samples, pd.DataFrame):
        samples.to_csv("samples.csv")
        samples = "samples.csv"
    return load(biomark.load_config({"data": {"source": source, "samples": samples, **data}}).data, False).cohort


def htseq(header=False):
    Path("in").mkdir()
    for name, column in TABLE.items():
        rows = pd.concat([column, pd.Series(10**7, TALLIES)]).rename("count")
        rows.to_csv(f"in/{name}.htseq.counts.txt", sep="\t", header=header, index_label="feature")
    Path("in/log.txt").write_text("100000 GFF lines processed.\n")
    return "in"


def star(nested=False):
    for name, column in TABLE.items():
        path = Path(f"in/{name}/ReadsPerGene.out.tab" if nested else f"in/{name}_ReadsPerGene.out.tab")
        path.parent.mkdir(parents=True, exist_ok=True)
        head = "".join(f"N_{kind}\t9\t999999\t9\n" for kind in ("unmapped", "multimapping", "noFeature", "ambiguous"))
        body = pd.concat([column + column // 20, column // 20, column], axis=1).to_csv(sep="\t", header=False)
        path.write_text(head + body)
    return "in" if nested else "in/*.out.tab"


def feature_counts():
    facts = pd.DataFrame({"Chr": "1;1", "Start": "5;90", "End": "50;200", "Strand": "+;+", "Length": 157}, TABLE.index)
    table = facts.join(TABLE.rename(columns="/data/run 1/{}Aligned.sortedByCoord.out.bam".format))
    Path("x.txt").write_text("# Program:featureCounts v2.0.1\n" + table.to_csv(sep="\t", index_label="Geneid"))
    return "x.txt"


def gct(version):
    head, table = f"#{version}\n120\t12\n", TABLE.copy()
    table.insert(0, "Description", [f"G{at}" for at in range(120)])
    if version == "1.3":
        table.insert(1, "gc_share", 41)
        table = pd.concat([pd.DataFrame([["na", "na", *range(50, 62)]], ["weight"], table.columns), table])
        head = "#1.3\n120\t12\t2\t1\n"
    Path("x.gct").write_text(head + table.to_csv(sep="\t", index_label="Name"))
    return "x.gct"


def h5ad(kind=None):
    with h5py.File("x.h5ad", "w") as file:
        for name, ids in (("obs", TABLE.columns), ("var", TABLE.index)):
            file.create_group(name).attrs.update({"_index": "_index", "column-order": []})
            file[name]["_index"] = ids.tolist()
        file["X"] = np.log1p(TABLE.T) if kind else TABLE.T
        if kind:
            matrix, layer = getattr(sparse, kind)(TABLE.T), file.create_group("layers/counts")
            layer.attrs.update({"encoding-type": kind, "shape": matrix.shape})
            layer.update({part: getattr(matrix, part) for part in ("data", "indices", "indptr")})
    return "x.h5ad"


def each_sample(path, source, text):
    for name, column in TABLE.items():
        Path(path.format(name)).parent.mkdir(parents=True, exist_ok=True)
        Path(path.format(name)).write_text(text(column))
    return source


def quantified(path, header, source="in"):
    """`header` names the ids, two lengths, TPM and the counts."""
    rows = "{}\t1500\t1322.5\t{:.3f}\t{}\n".format
    return each_sample(
        path, source, lambda own: "\t".join(header.split()) + "\n" + "".join(map(rows, own.index, own / 7, own))
    )


def gdc(counts):
    head = "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\tstranded_first\tstranded_second\t"
    head += "tpm_unstranded\tfpkm_unstranded\tfpkm_uq_unstranded\nN_unmapped\t\t\t9\t9\t9\t\t\t\n"
    row = "{0}\tG{0}\tprotein_coding\t{1}\t{2}\t{2}\t1.5\t0.5\t0.7\n".format
    return head + "".join(map(row, counts.index, counts, counts // 2))


LAYOUTS = {
    "GDC": lambda: each_sample("in/{}.tsv", "in", gdc),
    "Salmon": lambda: quantified("in/{}/quant.sf", "Name Length EffectiveLength TPM NumReads"),
    "kallisto": lambda: quantified(
        "in/{}/k/abundance.tsv", "target_id length eff_length tpm est_counts", source="in/*/k/*.tsv"
    ),
    "RSEM": lambda: quantified("in/{}.genes.results", "gene_id length effective_length TPM expected_count"),
    "HTSeq, saved again": lambda: each_sample(
        "in/{}.csv", "in", lambda own: own.astype(float).to_csv(header=False, quoting=2) + "\n\n"
    ),
    "as deposited": lambda: each_sample("in/GSM1_{}_raw.txt", "in", lambda own: own.to_csv(header=False, sep="\t")),
    "HTSeq": htseq,
    "HTSeq with a header": lambda: htseq(True),
    "STAR": star,
    "STAR in folders": lambda: star(True),
    "featureCounts": feature_counts,
    "GCT 1.2": lambda: gct("1.2"),
    "GCT 1.3": lambda: gct("1.3"),
    "dense": h5ad,
    "CSR": lambda: h5ad("csr_matrix"),
    "CSC": lambda: h5ad("csc_matrix"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tools_files_give_the_same_counts(layout):
    cohort = read(LAYOUTS[layout]())
    assert (cohort.scale, cohort.samples["class"].to_dict()) == ("counts", SAMPLES["class"].to_dict())
    assert cohort.probes.tolist() == TABLE.index.tolist() and (cohort.values == TABLE.T.to_numpy()).all()


def test_rs_names_and_versions_match_only_if_unambiguous():
    names = [f"{at}-a" for at in range(10)] + ["b-1", "b 1"]
    TABLE.set_axis([f"X{at}.a" for at in range(10)] + ["b.1", "c"], axis=1).rename(index="{}.2".format).to_csv("x.csv")
    pd.DataFrame({"symbol": range(120)}, TABLE.index).to_csv("genes.csv")
    cohort = read("x.csv", SAMPLES.set_axis(pd.Index(names, name="sample")), annotation="genes.csv")
    assert cohort.samples.index.tolist() == names[:10] and "X0.a as 0-a" in " ".join(cohort.remarks.notes)
    assert cohort.annotation["symbol"].tolist() == list(map(str, range(120)))


def test_a_new_file_in_the_folder_is_read():
    config = sequenced.config(htseq(), SAMPLES)
    Path("in/S-11.htseq.counts.txt").rename("aside")
    assert len(biomark.run(config, "out", "fetch").table("samples")) == 11
    Path("aside").rename("in/S-11.htseq.counts.txt")
    assert len(biomark.run(config, "out", "fetch").table("samples")) == 12


def test_an_empty_file_among_the_samples_is_named():
    Path(htseq(), f"{TABLE.columns[3]}.htseq.counts.txt").write_text("\n")
    with pytest.raises(biomark.BiomarkError, match=f"{TABLE.columns[3]}.htseq.*without counts"):
        read("in")


def test_a_stated_scale_is_that_of_x():
    np.testing.assert_allclose(read(h5ad("csr_matrix"), scale="ln").values, np.log1p(TABLE.T))


def test_counts_with_no_ids_keep_their_first_sample():
    assert "12 samples" in str(biomark.inspect(TABLE.reset_index(drop=True)))


def test_a_file_that_is_cut_short_is_named():
    path = Path(htseq(), "S-03.htseq.counts.txt")
    path.write_text("".join(path.read_text().splitlines(True)[:60]))
    with pytest.raises(biomark.BiomarkError, match="S-03.*different genes"):
        read("in")


WIDE = sequenced.counts(genes=2000)[0]
LENGTHS = np.random.default_rng(0).uniform(0.5, 8, (2000, 1))
KINDS = {
    "counts": (WIDE, True),
    "filtered": (WIDE[WIDE.mean(axis=1) > 10], True),
    "estimated": (WIDE + (np.random.default_rng(0).random(WIDE.shape) < 0.5) * (WIDE > 0) * 0.372, True),
    "CPM": (WIDE / WIDE.sum() * 1e6, False),
    "rounded CPM": ((WIDE / WIDE.sum() * 1e6).round(), False),
    "FPKM": ((WIDE / WIDE.sum() * 1e5 / LENGTHS).round(2), False),
    "logged": (np.log2(WIDE + 1), False),
    "intensities": (simulate(probes=2000)[0].round(), False),
    "clipped intensities": ((simulate(probes=2000)[0] - 60).round().clip(0), False),
}


@pytest.mark.parametrize("kind", KINDS)
def test_counts_are_told_from_other_values(kind):
    table, expected = KINDS[kind]
    scale = biomark.inspect(table.rename(index=lambda name: f"g{name[4:]}")).facts["Scale"]
    assert scale.startswith("counts") == expected


def test_logs_are_refused_as_counts():
    with pytest.raises(biomark.BiomarkError, match="no raw counts"):
        biomark.run(sequenced.config(np.log2(TABLE + 1.5), SAMPLES), overrides=["data.scale=counts"])


def test_tables_in_memory_give_what_files_give(caplog):
    TABLE.to_csv("x.csv")
    SAMPLES.to_csv("s.csv")
    layers = {"counts": sparse.csr_matrix(TABLE.T)}
    annotated = SimpleNamespace(X=np.log1p(TABLE.T), layers=layers, obs=SAMPLES, var=TABLE[[]])
    sources = [("x.csv", "s.csv"), (TABLE, SAMPLES), (TABLE.T.join(SAMPLES), None), (annotated, None)]
    results = [biomark.run(sequenced.config(*source), f"out{at}", "rank") for at, source in enumerate(sources)]
    expected = biomark.predict("out0", "x.csv")
    for result, (source, _) in zip(results, sources, strict=True):
        pd.testing.assert_frame_equal(result.table("effects"), results[0].table("effects"))
        pd.testing.assert_frame_equal(biomark.predict(result.folder, source), expected)
    caplog.set_level("INFO")
    biomark.run(sequenced.config(TABLE.copy(), SAMPLES), "out1", "rank")
    assert "fetch: up to date" in caplog.text


COUNTS = "/download/?type=rnaseq_counts&acc={0}&format=file&file={0}_raw_counts_GRCh38.p13_NCBI.tsv.gz"
SYMBOLS = "/download/?format=file&type=rnaseq_counts&file=Human.GRCh38.p13.annot.tsv.gz"
GENE_LIST = "/gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz"
CAPTCHA = b"<html><body>Are you a robot?</body></html>"
SERIES = {"data": {"source": "GSE7"}, "labels": "class", "headline": "fixed"}


@pytest.fixture
def ncbi(geo):
    ids = [f"GSM{at}" for at in range(12)]
    table = TABLE.set_axis(ids, axis=1).set_axis(pd.Index(range(100, 220), name="GeneID"))
    described = series_matrix(table[:0], SAMPLES.assign(title=SAMPLES.index).set_axis(ids))
    own = b'!Series_supplementary_file\t"ftp://example.org/suppl/GSE7_counts.csv.gz"\n'
    geo.files["/series/GSEnnn/GSE7/matrix/GSE7_series_matrix.txt.gz"] = gzip.compress(own + gzip.decompress(described))
    geo.files[COUNTS.format("GSE7")] = gzip.compress(table.iloc[:, :0:-1].to_csv(sep="\t").encode())
    genes = "".join(f"{at}\tG{at}\n" for at in table.index)
    geo.files[SYMBOLS] = gzip.compress(f"GeneID\tSymbol\n{genes}".encode())
    geo.files[GENE_LIST] = gzip.compress(b"#tax_id\tGeneID\tSymbol\n9606\t100\tG100\n")
    return geo


@pytest.mark.parametrize("guarded", [False, True])
def test_an_accession_gives_annotated_counts(ncbi, guarded):
    if guarded:
        ncbi.files[SYMBOLS] = CAPTCHA
    result = biomark.run(SERIES, "out", "rank")
    assert (result.summary["samples"], result.summary["scale"]) == (11, "counts")
    assert "no counts for 1 sample" in result.summary["warnings"][0] and "GSM0" in result.summary["warnings"][0]
    assert result.table("effects").set_index("symbol").loc["G100", "log2_fold_change"] > 1
    assert biomark.run(SERIES, "again", "rank", offline=True).summary == result.summary


def test_a_captcha_is_never_taken_for_counts(ncbi):
    counts, ncbi.files[COUNTS.format("GSE7")] = ncbi.files[COUNTS.format("GSE7")], CAPTCHA
    assert "CAPTCHA" in cli("inspect", "GSE7", code=3).stderr
    ncbi.files[COUNTS.format("GSE7")] = counts
    assert "120 probes x 11 samples" in cli("inspect", "GSE7").stdout


def test_without_ncbis_counts_the_config_shown_works(ncbi):
    del ncbi.files[COUNTS.format("GSE7")]
    said = cli("inspect", "GSE7", code=2).stderr
    assert "https://example.org/suppl/GSE7_counts.csv.gz" in said
    TABLE.iloc[:, ::-1].to_csv("GSE7_counts.csv.gz")
    Path("c.yaml").write_text(said[said.index("  data:") :] + "  labels: class\n")
    samples = biomark.run("c.yaml", "out", "fetch").table("samples").set_index("sample")
    assert samples["class"].to_dict() == SAMPLES["class"].to_dict()


@pytest.mark.parametrize(
    ("name", "size"),
    {
        "anndata/cervical_dense.h5ad": (58, 714),
        "anndata/cervical_sparse_layer.h5ad": (58, 714),
        "featurecounts/counts.txt": (24, 500),
        "gct/rnaseqc.gene_reads.gct": (1, 300),
        "htseq/bacterial_additional_attr.tsv": (1, 300),
        "htseq/human_plain.txt": (1, 300),
        "htseq/mouse_with_header.tsv": (1, 300),
        "salmon/salmon.merged.gene_counts.tsv": (48, 300),
        "star/ERR458837_subsamp_1ReadsPerGene.out.tab": (1, 500),
        "submitter/GSE91061_BMS038109Sample.hg19KnownGene.raw.csv.gz": (109, 300),
        "featurecounts/counts.txt.summary": "counts beside it",
        "ncbi/annot_first_3_columns.tsv.gz": "data.annotation",
        "ncbi/GSE63966_family.soft.gz": "GSE63966_ProcessedDataMatrix_Final.txt.gz",
    }.items(),
)
def test_real_files(name, size):
    if isinstance(size, str):
        with pytest.raises(biomark.BiomarkError, match=size):
            read(shared(f"data/counts/files/{name}"), None)
        return
    cohort = read(shared(f"data/counts/files/{name}"), None)
    assert (cohort.values.shape, cohort.scale) == (size, "counts")


def test_a_submitters_table_takes_the_series_labels():
    folder = shared("data/counts/files/submitter")
    cohort = read(folder / "GSE68086_TEP_data_matrix.txt.gz", folder / "GSE68086_series_matrix.headless.txt.gz")
    truth = pd.read_csv(shared("data/counts/platelets/samples.tsv"), sep="\t", index_col=0)
    assert cohort.samples["geo_accession"].to_dict() == truth["gsm"].to_dict()


def test_a_real_series_from_a_mirror(geo):
    folder = shared("data/counts/files/ncbi")
    counts = folder / "GSE164073_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    samples = read(counts, folder / "GSE164073_family.soft.gz").samples[["title", "tissue", "infection"]]
    matrix = series_matrix(pd.DataFrame(columns=samples.index), samples)
    geo.files["/series/GSE164nnn/GSE164073/matrix/GSE164073_series_matrix.txt.gz"] = matrix
    geo.files[COUNTS.format("GSE164073")] = counts.read_bytes()
    geo.files[SYMBOLS] = (folder / "annot_first_3_columns.tsv.gz").read_bytes()
    result = biomark.run(
        {"data": {"source": "GSE164073"}, "labels": "infection", "batch": "tissue", "headline": "fixed"}
    )
    assert result.summary["verdict"] == "signal" and "SOD2" in result.table("biomarkers")["symbol"].tolist()
