"""Simulated inputs for the benchmarks."""

import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv


def cohort(n_samples, n_probes, seed=0, planted=40):
    """Log-normal values (probes, samples) and labels: 44% controls, then the cases."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_samples) >= round(n_samples * 64 / 146)
    log2 = rng.standard_normal((n_probes, n_samples), np.float32)
    log2 *= rng.uniform(0.2, 1.6, (n_probes, 1))
    log2 += rng.normal(7, 1.8, (n_probes, 1))
    log2[:planted, y] += 0.6
    return np.exp2(log2, out=log2), np.where(y, "case", "control")


def _table(values, first="probe"):
    columns = {first: [f"{at}_at" for at in range(len(values))]}
    return pa.table(columns | {f"GSM{at + 1}": column.astype(float).round(3) for at, column in enumerate(values.T)})


def _write_rows(table, file):
    file.write(("\t".join(table.column_names) + "\n").encode())
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    pyarrow.csv.write_csv(table, file, options)


def matrix(folder, n_samples, n_probes):
    values, labels = cohort(n_samples, n_probes)
    table = _table(values)
    with (folder / "expression.tsv").open("wb") as file:
        _write_rows(table, file)
    pd.DataFrame({"sample": table.column_names[1:], "class": labels}).to_csv(
        folder / "samples.tsv", sep="\t", index=False
    )
    (folder / "config.yaml").write_text(
        "data: {source: expression.tsv, samples: samples.tsv}\nlabels: {column: class, case: case, control: control}\n"
    )


def outcomes(folder, n_samples, n_probes):
    """The matrix, with times that follow class, a clinical field, and 1,700 gene sets as Reactome has."""
    matrix(folder, n_samples, n_probes)
    rng, samples = np.random.default_rng(1), pd.read_csv(folder / "samples.tsv", sep="\t")
    samples["time"] = rng.exponential(np.where(samples["class"] == "case", 20, 60)).round(2) + 0.1
    samples["event"], samples["age"] = (rng.random(n_samples) < 0.6) * 1, rng.integers(30, 80, n_samples)
    samples.to_csv(folder / "samples.tsv", sep="\t", index=False)
    sets = (rng.choice(n_probes, min(int(rng.lognormal(3.5, 1)) + 5, n_probes), replace=False) for _ in range(1700))
    lines = ("\t".join([f"S{number}", "", *(f"{at}_at" for at in genes)]) for number, genes in enumerate(sets))
    (folder / "sets.gmt").write_text("\n".join(lines))


def counts(folder, n_samples, n_genes):
    matrix(folder, n_samples, 1)
    rng, rates = np.random.default_rng(1), cohort(n_samples, n_genes)[0]
    table = _table(rng.poisson(rates * rng.lognormal(-2, 0.3, n_samples)))
    with (folder / "expression.tsv").open("wb") as file:
        _write_rows(table.set_column(0, "gene", [[f"ENSG{at:011}" for at in range(n_genes)]]), file)


def series(folder, n_samples, n_probes):
    """One series, as a matrix file and as a family SOFT file."""
    values, labels = cohort(n_samples, n_probes)
    table = _table(values, "ID_REF")
    with gzip.open(folder / "series_matrix.txt.gz", "wb", compresslevel=3) as file:
        classes = "\t".join(f'"class: {label}"' for label in labels)
        file.write(
            f"!Series_title\tSimulated\n!Sample_characteristics_ch1\t{classes}\n!series_matrix_table_begin\n".encode()
        )
        _write_rows(table, file)
        file.write(b"!series_matrix_table_end\n")
    with gzip.open(folder / "GSE1_family.soft.gz", "wb", compresslevel=3) as file:
        file.write(b"^SERIES = GSE1\n!Series_title = Simulated\n")
        for name, label in zip(table.column_names[1:], labels, strict=True):
            head = f"^SAMPLE = {name}\n!Sample_characteristics_ch1 = class: {label}\n"
            head += "#ID_REF = \n#VALUE = \n!sample_table_begin\n"
            file.write(head.encode())
            _write_rows(table.select(["ID_REF", name]).rename_columns(["ID_REF", "VALUE"]), file)
            file.write(b"!sample_table_end\n")


def panel(folder, n_subjects, n_analytes):
    rng = np.random.default_rng(0)
    y = np.arange(n_subjects) % 2
    effects = np.where(np.arange(n_analytes) < max(4, n_analytes // 5), 0.7, 0)
    values = 50 + 5 * (
        rng.normal(size=(n_subjects, n_analytes)) + 0.5 * rng.normal(size=(n_subjects, 1)) + y[:, None] * effects
    )
    table = pd.DataFrame(values.round(3), columns=[f"A{at + 1}" for at in range(n_analytes)])
    table.assign(group=np.where(y, "case", "control")).to_csv(folder / "panel.csv", index=False)
    (folder / "config.yaml").write_text("analysis: panel\ndata: {source: panel.csv}\nlabels: {column: group}\n")
