import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from support import run_study, simulate

HOSTILE = "<img src=x onerror=alert(1)>$\\x{$ 癌"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("report")
    matrix, samples = simulate(effect=2)
    symbols = ["=HYPERLINK(1)", *(f"GENE{at}" for at in range(1, 200))]
    pd.DataFrame({"symbol": symbols, "cytoband": "7q31"}, matrix.index).to_csv(home / "probes.csv")
    settings = {
        "labels": {"column": "class"},
        "data": {"annotation": "probes.csv"},
        "known_genes": ["gene3"],
        "permutations": 3,
    }
    settings["selection"] = {"methods": "moderated_t", "top": 20, "sizes": []}
    return run_study(
        home, matrix, samples.replace("case", HOSTILE).assign(batch=["a", "b"] * 20), "report", **settings
    ).folder


def test_users_text_stays_text(folder):
    html = (folder / "report.html").read_text(encoding="utf-8")
    assert "<img src=x" not in html and "&lt;img src=x" in html and str(folder.parent) not in html
    assert "\t'=HYPERLINK(1)\t" in (folder / "biomarkers.tsv").read_text()


def test_each_figure_is_also_an_svg_file(folder):
    figures = {path.stem: ElementTree.parse(path) for path in Path(folder, "figures").iterdir()}
    assert set(figures) == {
        "pca",
        "roc",
        "permutations",
        "panel_size",
        "heat_map",
        "stability",
        "chromosomes",
        "compact_size",
    }


def test_in_a_browser(folder):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking", "--disable-component-update"]
        )
        page, problems, requests = browser.new_page(), [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda problem: problems.append(problem))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())
        table = page.locator(".table:has(input)")
        for expected in (range(1, 21), range(20, 0, -1)):
            table.get_by_role("button", name="rank").click()
            assert table.locator("td:first-child").all_inner_texts() == list(map(str, expected))
        table.locator("input").fill("hyperlink")
        assert table.locator("tbody tr:visible").count() == 1
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        browser.close()
    assert not problems and [url for url in requests if not url.startswith("data:")] == [
        (folder / "report.html").as_uri()
    ]
