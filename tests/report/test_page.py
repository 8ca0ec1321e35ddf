"""Every kind of report, in a real browser."""

import base64
import io
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support import simulate, studies

import biomark
from biomark.evaluation.curves import mean_curves
from biomark.outcomes.classes import Classes

HOSTILE = "<img src=x onerror=alert(1)>$\\x{$ 癌"
LONG = "a class whose name goes on and on and on"
KINDS = ("fixed", "search", "noise", "three", "survival", "cohorts", "trees", "panel", "published", "validation")
A4_WIDTH = 688


def make_reports(home):
    matrix, samples = simulate(effect=2)
    symbols = ["=HYPERLINK(1)", *(f"GENE{at}" for at in range(1, 199)), HOSTILE]
    annotation = pd.DataFrame({"symbol": symbols, "cytoband": "7q31"}, matrix.index)
    samples = samples.replace("case", HOSTILE).assign(batch=["a", "b"] * 20, ward=["x"] * 39 + ["y"], died=1)
    samples = samples.assign(months=np.arange(40.0, 0, -1), **{HOSTILE: np.arange(40) % 7})
    (home / "sets.gmt").write_text(
        "\t".join([HOSTILE, "", *symbols[:10]]) + "\n" + "\t".join(["B", "", *symbols[50:70]])
    )
    data = {"source": matrix, "samples": samples, "annotation": annotation}
    base = {"data": data, "labels": "class", "cv": {"folds": 3}, "permutations": 39, "headline": "fixed"}
    search = {"selection": {"orders": [0.5, 0.65], "top": 20, "sizes": [5]}, "classifiers": ["logistic", "knn"]}
    three = samples.assign(**{"class": np.where(np.arange(40) % 4 == 0, LONG, samples["class"])})
    second = {"source": simulate(effect=0.3, seed=1)[0], "samples": samples, "annotation": annotation}
    panel = studies.write("panel", *studies.cohort(), home / "inputs")
    table = Path(panel["data"]["source"])
    table.write_text(table.read_text().replace("p008", "PC"))
    configs = {
        "fixed": base
        | search
        | {"headline": "auto", "gene_sets": home / "sets.gmt", "data": data | {"where": {"ward": "x"}}},
        "search": base | search | {"headline": "search", "permutations": 0, "data": second},
        "noise": base | {"data": data | {"source": simulate(seed=2)[0]}},
        "three": base | {"data": data | {"samples": three}},
        "survival": base | {"labels": None, "outcome": {"time": "months", "event": "died"}, "clinical": HOSTILE},
        "cohorts": {"labels": "class", "cohorts": [{"name": HOSTILE, "data": data}, {"name": "b", "data": second}]},
        "trees": studies.write("trees", *studies.cohort(), home / "inputs"),
        "panel": panel,
        "published": {"data": data, "labels": "class", "protocol": "published", "classifiers": "knn"}
        | {"selection": search["selection"]},
    }
    found = {kind: biomark.run(config, home / kind) for kind, config in configs.items()}
    return found | {
        "validation": biomark.validate(home / "fixed", {"data": second, "labels": "class"}, home / "validation")
    }


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return make_reports(tmp_path_factory.mktemp("my reports"))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield (browser := playwright.chromium.launch(executable_path=chromium, args=flags))
        browser.close()


@pytest.fixture
def show(browser, results):
    """Opens a report, and fails the test if the page errs or asks for anything."""
    page, problems, requests = browser.new_page(viewport={"width": 1200, "height": 900}), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda request: requests.append(request.url))
    yield lambda kind: page.goto((results[kind].folder / "report.html").as_uri()) and page
    page.close()
    assert not problems and all(url.startswith(("data:", "blob:")) or url.endswith("/report.html") for url in requests)


def svg_text(result, name):
    return " ".join(ElementTree.parse(result.folder / f"figures/{name}.svg").getroot().itertext())


def table(page, name):
    box = page.locator(f"[data-name={name}]:has(table)")
    cells = box.locator("tr").evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")
    return pd.DataFrame(cells[1:], columns=cells[0])


def intervals(node):
    """Every interval in a summary, in each of the ways that a page spells one."""
    if isinstance(node, dict) and {"low", "high"} <= node.keys():
        value = next((node[key] for key in ("value", "cv_auc", "accuracy") if key in node), None)
        for spec in ("z.2f", "z.3f", ".0%") if value is not None else ():
            yield tuple(format(number, spec) for number in (value, node["low"], node["high"]))
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from intervals(child)


@pytest.mark.parametrize("kind", KINDS)
def test_every_page(show, results, kind):
    page, result = show(kind), results[kind]
    figures = [svg_text(result, path.stem) for path in (result.folder / "figures").iterdir()]
    text, html = " ".join([page.inner_text("body"), *figures]), (result.folder / "report.html").read_text()
    number = r"(-?[\d.]+%?)"
    quoted = set(re.findall(rf"{number}(?: of held-out samples)? \((?:95% interval )?{number} to {number}\)", text))
    assert quoted <= set(intervals(result.summary)) and (quoted or kind == "published")
    assert "<img src=x" not in html and "my reports" not in html and str(result.folder.parents[1]) not in html
    assert not re.search(r"\bp = 0\.(5|65)\b", text) and f"biomark {biomark.__version__}" in page.inner_text(".methods")
    assert page.locator("figure:has(img)").count() == len(figures)

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for address, scale in page.evaluate(
        "[...document.images].map(image => [image.src, image.width / image.naturalWidth])"
    ):
        sizes = re.findall(r"font(?:-size)?: ([\d.]+)px", base64.b64decode(address.partition(",")[2]).decode())
        assert min(map(float, sizes)) * 4 / 3 * scale >= 9

    page.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    edges = page.evaluate(
        "[...document.querySelectorAll('table, img')].map(each => each.getBoundingClientRect().right)"
    )
    assert max(edges) <= A4_WIDTH + 0.5
    assert page.evaluate(
        "[...document.querySelectorAll('.scroll')].every(box => box.scrollHeight <= box.clientHeight + 1)"
    )


def test_one_list_of_genes_and_one_figure(show, results):
    page, summary = show("fixed"), results["fixed"].summary
    first, listed = table(page, "compact"), table(page, "biomarkers")
    assert page.locator("[data-name=compact]").bounding_box()["y"] < 600
    assert first["probe"].tolist() == summary["compact"]["probes"] and {"gene", "weight", "direction"} <= set(first)
    assert set(listed.query("`in the panel` == 'yes'")["probe"]) == set(first["probe"])
    assert "search" not in page.inner_text("header").lower() and "AUC" not in table(page, "ranking")
    assert "FRFT order" in svg_text(results["fixed"], "flows") and "p" not in table(page, "ranking")


def test_without_a_signal_no_gene_leads(show):
    page = show("noise")
    assert page.locator("header table").count() == 0 and "no evidence of an assay" in page.inner_text("body")


@pytest.mark.parametrize("kind", ["fixed", "search", "three", "cohorts"])
def test_the_roc_curves_area_is_the_auc_to_quote(results, kind):
    auc, drawn = results[kind].summary["estimate"]["auc"], (results[kind].folder / "figures/roc.svg").read_text()
    paths = re.findall(r'<path d="([^"]+)"[^>]*stroke: #0072b2', drawn)
    x, y = np.array(re.findall(r"[\d.]+", paths[0]), float).reshape(-1, 2).T
    assert np.trapezoid((y[0] - y) / (y[0] - y[-1]), (x - x[0]) / np.ptp(x)) == pytest.approx(auc["value"], abs=0.005)
    assert f"AUC {auc['value']:.2f}" in drawn and "Called" in svg_text(results[kind], "confusion")


def test_curves_follow_the_measures_within_batch():
    rng = np.random.default_rng(0)
    outcome, batch, scores = Classes(np.arange(90) % 3, list("abc")), np.arange(90) // 60, rng.random((90, 3))
    curves, measured = (
        mean_curves(outcome, batch, [(scores, np.arange(90))]),
        outcome.measure(scores[None], batch, np.ones((90, 1), "f")),
    )
    assert curves.roc.mean() == pytest.approx(measured["auc"].item(), abs=0.003)
    assert np.diag(curves.calls).mean() == pytest.approx(measured["sensitivity"].item())


def test_any_probe_can_be_looked_up_and_seen(show, results):
    page, effects = show("fixed"), results["fixed"].table("effects").set_index("symbol")
    assert "−log10 p" in svg_text(results["fixed"], "volcano")
    page.wait_for_selector(".lookup tbody tr")
    for gene in ("gene150", "gene3"):
        page.fill(".lookup input", gene)
        found = table(page, "effects").iloc[0]
        assert float(found["log2 fold change"]) == pytest.approx(effects["effect"][gene.upper()], rel=1e-3)
    assert page.locator(".lookup circle").count() == 39 and "GENE3" in page.text_content(".lookup svg")


def test_figures_and_tables_can_be_downloaded(show, results):
    page = show("fixed")
    assert page.locator("[data-save=png]").count() == page.locator("figure").count()
    assert page.locator("[data-save=tsv]").count() == page.locator("table").count()
    page.wait_for_selector(".lookup svg")

    def saved(name, kind):
        with page.expect_download() as download:
            page.click(f"[data-name={name}] [data-save={kind}]")
        assert download.value.suggested_filename == f"{name}.{kind}"
        return Path(download.value.path()).read_bytes()

    assert saved("roc", "svg") == (results["fixed"].folder / "figures/roc.svg").read_bytes()
    assert saved("roc", "png").startswith(b"\x89PNG") and saved("gene", "png").startswith(b"\x89PNG")
    weights = pd.read_csv(io.BytesIO(saved("compact", "tsv")), sep="\t")["weight"]
    np.testing.assert_allclose(weights, results["fixed"].table("compact")["weight"], rtol=1e-12)
    assert saved("effects", "tsv").count(b"\n") == 201 and b"\t'=HYPERLINK(1)\t" in saved("biomarkers", "tsv")


def test_methods_name_the_classes_exclusions_model_and_sources(show):
    page = show("fixed")
    methods = page.inner_text(".methods")
    assert all(part in methods for part in ("control, 20", "left out 1 sample whose ward", "ridge", "Smyth 2004"))
    assert (
        "Smyth 2004. Statistical" in page.inner_text(".references") and "23a" in table(page, "tripod")["item"].tolist()
    )


def test_each_of_three_classes_has_its_named_contrast(show, results):
    page = show("three")
    listed, effects = table(page, "biomarkers").set_index("probe"), results["three"].table("effects").set_index("probe")
    shown = listed[f"{LONG} against control"].astype(float)
    np.testing.assert_allclose(shown, effects[f"effect_{LONG}"][listed.index], atol=6e-4)
    assert (shown < 0).any() and "averages over the 3 classes" in page.inner_text(".verdict")


def test_sorting_and_a_filter_that_is_stated_in_print(show):
    page = show("noise")
    box = page.locator("[data-name=biomarkers]")
    for expected in (range(1, 201), range(200, 0, -1)):
        box.get_by_role("button", name="rank").click()
        assert table(page, "biomarkers")["rank"].tolist() == list(map(str, expected))
    box.locator("input").fill("hyperlink")
    page.emulate_media(media="print")
    assert box.locator("tbody tr:visible").count() == 1 and 'Filtered by "hyperlink": 1 of 200' in box.inner_text()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")
def test_headers_repeat_in_a_pdf(show):
    show("noise").pdf(path="report.pdf", format="A4")
    pages = subprocess.check_output(["pdftotext", "-layout", "report.pdf", "-"], text=True).split("\f")
    full = [text for text in pages if len(re.findall(r"p00\d{3}", text)) > 35]
    assert len(full) >= 2 and all("adjusted" in text and "frequency" in text for text in full)


def test_the_papers_protocol_says_whose_figures_are_whose(show):
    page = show("published")
    assert (
        "is not the paper's GSE25507" in page.inner_text(".verdict h2") and "as published" not in page.content().lower()
    )


def test_a_validation_names_both_sides_in_fitting_words(show, results):
    page, auc = show("validation"), results["validation"].summary["estimate"]["auc"]["value"]
    assert page.inner_text("h1") == "Validation of fixed on source.parquet" and "the run fixed" in page.inner_text(
        ".methods"
    )
    assert (
        0.65 < auc < 0.8
        and "modest discrimination" in page.inner_text(".verdict")
        and "well" not in page.inner_text("header")
    )


def test_trees_state_their_rule_once(show, results):
    page, tree = show("trees"), json.loads((results["trees"].folder / "trees.json").read_text())["validated"]
    rules = page.locator(".rules li").all_inner_texts()
    assert len(rules) == json.dumps(tree).count("prediction") and f"({tree['attribute']}) is above" in rules[0]
    assert page.locator("figure[data-name*=tree], figure[data-name*=beam]").count() == 1
    sides = table(page, "itemsets")[["one side", "the other side"]].to_numpy().tolist()
    assert any(
        {first.split(",")[0], second.split(",")[0]} == {"class = case", "class = control"} for first, second in sides
    )


def test_a_panels_analytes_stand_with_their_intervals_and_cut_offs(show, results):
    markers = table(show("panel"), "markers").set_index("marker")
    assert markers.index.is_unique and markers["kind"][["PC", "PC (analyte)"]].tolist() == ["combined", "analyte"]
    assert markers["held-out AUC"].str.contains(" to ").all() and (markers["cut-off"] != "").all()
    assert results["panel"].table("scores")["marker"].is_unique
