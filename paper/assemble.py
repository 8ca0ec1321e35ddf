"""Sets a published-protocol run beside the numbers that Antovski et al. (2019) printed.

Usage: python assemble.py OUT PUBLISHED_RUN [IN_FOLD_RUN]
"""

import json
import re
import sys
from pathlib import Path

import pandas as pd

from biomark import Result, rank_scores
from biomark.analyses.published.controls import ARMS
from biomark.analyses.signature import figures, gene_figures
from biomark.engine.formats import write
from biomark.engine.provenance import Provenance
from biomark.files import atomic
from biomark.interpret.genes import by_chromosome
from biomark.registry import PAPER_CLASSIFIERS
from biomark.report.page import render
from biomark.report.prose import environment

HERE = Path(__file__).parent
RATES = ["sensitivity", "specificity"]


def beside(printed, ours, keys, columns):
    sides = [
        table.set_index(keys)[columns].add_prefix(f"{side} ") for side, table in (("printed", printed), ("our", ours))
    ]
    return sides[0].join(sides[1]).reset_index()


def headings(table):
    """The stored column `p` is the FRFT order, which a reader would take for a p value."""
    return {name: re.sub(r"\bp$", "order", re.sub(r"^ours?\b", "computed", name)) for name in table.columns}


def main(out, published, in_fold=None):
    run, printed = Result(Path(published)), pd.read_csv(HERE / "table3.csv")
    summary, scores, controls, biomarkers = run.summary, *map(run.table, ("scores", "controls", "biomarkers"))
    counts = pd.read_csv(HERE / "table4.csv", dtype={"chromosome": str}, index_col=0)["biomarkers"]
    located = pd.DataFrame({"printed": counts, "ours": pd.Series(by_chromosome(biomarkers), dtype=float)})
    tables = {
        "table2": beside(rank_scores(HERE / "table3.csv"), run.table("ranking"), "classifier", ["rank", "p", *RATES]),
        "table3": beside(printed, scores, ["classifier", "p"], RATES),
        "table4": located.fillna(0).astype(int).sort_values("printed", ascending=False).reset_index(names="chromosome"),
    }
    sources = {"Printed in the paper": printed, "Computed here": scores}
    sources |= {f"Here, {ARMS[arm].lower()}": rows for arm, rows in controls.groupby("control", sort=False)}
    drawn = gene_figures.chromosomes(biomarkers)
    for number, name in enumerate(PAPER_CLASSIFIERS, 2):
        drawn[f"figure{number}"] = figures.orders(
            {title: rows[rows["classifier"] == name] for title, rows in sources.items()}
        )
    record = Provenance(**json.loads((run.folder / "run.json").read_bytes()))
    data = Path(record.config["data"]["source"]).name
    used = data if "GSE25507" in data.upper() else f"{data.split('.')[0].replace('_', ' ')}, not from GSE25507"
    record.config["title"] = f"Computed from {used}, beside what Antovski et al. (2019) printed"
    facts = {"results": summary, "classifiers": PAPER_CLASSIFIERS, "headings": headings}
    facts["held_out"] = Result(Path(in_fold)).summary if in_fold else None
    source = environment().from_string((HERE / "report.html").read_text(encoding="utf-8"))
    files = {f"{name}.tsv": table for name, table in tables.items()} | render(
        source, record, drawn, summary, **facts, **tables
    )
    for name in sorted(files, key=lambda name: name == "report.html"):  # make takes the report to mean "finished"
        with atomic(Path(out, name)) as temporary:
            write(temporary, Path(name).suffix, files[name])
    print(f"{summary['conclusion']}.\n{summary['explanation']}\nReport: {Path(out, 'report.html')}")


if __name__ == "__main__":
    main(*sys.argv[1:])
