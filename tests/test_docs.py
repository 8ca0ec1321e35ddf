"""The docs' commands and examples run, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, platform_annotation, run_study, series_matrix, simulate

import biomark
from biomark import registry

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "docs/tutorial.md"], ids=lambda page: page.name)
def test_commands(page):
    shutil.copytree(ROOT / "data", "data")
    commands = [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("biomark")]
    assert [cli(*shlex.split(command)[1:]) for command in commands]


def test_python_examples():
    shutil.copytree(ROOT / "data", "data")
    names = {}
    for block in blocks(ROOT / "docs/api.md", "python"):
        exec(block, names)
    assert names["search"].verdict_ == "signal" and len(names["calls"]) == 38


def example(monkeypatch, number, module, table, name, attribute):
    Path(f"{module}.py").write_text(blocks(ROOT / "docs/architecture.md", "python")[number])
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setitem(table, name, f"{module}:{attribute}")
    return registry.find(name)


def test_the_example_step(monkeypatch):
    example(monkeypatch, 0, "centroid", registry.CLASSIFIERS, "centroid", "NearestCentroid")
    result = run_study("a", *simulate(effect=6), "report", classifiers="centroid")
    calls = biomark.predict(result.folder, "a/expression.tsv")
    assert result.summary["verdict"] == "signal" and calls["prediction"].tolist() == ["control"] * 20 + ["case"] * 20


def test_the_example_outcome(monkeypatch):
    quantity = example(monkeypatch, 1, "quantity", registry.OUTCOMES, "quantity", "Quantity")
    names = {"Quantity": quantity}
    exec(blocks(ROOT / "docs/architecture.md", "python")[2], names)
    assert names["estimate"]["r2"].low > 0.5 and names["probes"].tolist() == [7]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_configs_and_links(page):
    for block in blocks(page, "yaml"):
        Path("example.yaml").write_text(block)
        config = biomark.load_config("example.yaml")
        assert config.labels or config.outcome
    for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_make_paper(geo, tmp_path):
    matrix, samples = simulate(16, 20, 400)
    ages = {name: [str(at % 7) for at in range(36)] for name in ("subject age", "paternal age", "maternal age")}
    samples = samples.assign(
        group=samples["class"].replace("case", "autism"), **ages, **{"scan batch": ["a", "b"] * 18}
    )
    geo.files["/series/GSE25nnn/GSE25507/matrix/GSE25507_series_matrix.txt.gz"] = series_matrix(matrix, samples)
    geo.files["/platforms/GPLnnn/GPL9/annot/GPL9.annot.gz"] = platform_annotation(matrix.index, ["CD274", *["X"] * 399])
    flags = "FLAGS=--set selection.orders=[0,0.05] --set cv.folds=3"
    make = [
        "make",
        "-C",
        ROOT,
        "-o",
        f"{sys.prefix}/bin/biomark",
        f"VENV={sys.prefix}",
        f"RESULTS={tmp_path}",
        flags,
        "paper",
    ]
    subprocess.run([*make, "-j2"], check=True)
    written = {path.name for path in (tmp_path / "paper").glob("**/*")}
    assert written >= {"table2.tsv", "table3.tsv", "table4.tsv", *(f"figure{number}.svg" for number in range(2, 7))}
    page = (tmp_path / "paper/report.html").read_text()
    assert "<h1>Computed from GSE25507, beside" in page and "computed order" in page and "printed order" in page
    assert subprocess.run([*make, "--question"]).returncode == 0
    assert subprocess.run([*make, "--question", "SOURCE=other.txt"]).returncode == 1
    assert subprocess.run([*make[:-2], "FLAGS=--set selection.orders=[0.05]", "paper-control"]).returncode == 0
    assert "simulated noise, not from GSE25507" in (tmp_path / "paper-control/report.html").read_text()
