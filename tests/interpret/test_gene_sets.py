from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import shared, simulate

import biomark
from biomark.data.gmt import read_gmt


def run(matrix, samples, sets, symbols=None, **settings):
    Path("sets.gmt").write_text("".join("\t".join([name, "about", *genes]) + "\r\n" for name, genes in sets.items()))
    annotation = pd.DataFrame({"symbol": symbols or [f"G{at}" for at in range(len(matrix))]}, matrix.index)
    data = {"source": matrix, "samples": samples, "annotation": annotation}
    config = {"data": data, "labels": "class", "headline": "fixed", "permutations": 0, "gene_sets": "sets.gmt"}
    return biomark.run(config | settings, "out", "rank").table("gene_sets").set_index("set")


SETS = {f"set {at}, with spaces": [f"g{gene}" for gene in range(10 * at, 10 * at + 10)] for at in range(15)}


@pytest.mark.parametrize(
    ("settings", "direction"),
    [({}, "up"), ({"outcome": "time"}, "down"), ({"outcome": {"time": "time", "event": "died"}}, "up")],
)
def test_a_planted_set_is_found_with_its_direction(settings, direction):
    matrix, samples = simulate(effect=1.2)
    found = run(
        matrix,
        samples.assign(time=np.arange(40, 0, -1), died=1),
        SETS,
        labels=None if settings else "class",
        **settings,
    )
    assert (
        found.index[0] == "set 0, with spaces"
        and found["supported"].sum() in (1, 2)
        and found["direction"].iloc[0] == direction
    )
    assert set(found["leading_genes"].iloc[0].split(", ")) <= {f"G{at}" for at in range(10)}


def test_a_gene_counts_once_and_only_if_measured():
    matrix, samples = simulate()
    symbols = ["G0"] * 6 + [f"G{at}" for at in range(6, 200)]
    assert run(matrix, samples, {"a": [*SETS["set 0, with spaces"], "ABSENT"]}, symbols)["size"].item() == 5


def test_sets_that_move_together_within_subjects_and_batches_are_no_finding():
    rng, subject = np.random.default_rng(0), np.arange(120) // 4
    y, batch = subject % 2, (subject % 2) ^ (subject % 5 == 0)
    shared_by_set = rng.normal(size=(20, 30))[:, subject] + 3 * rng.normal(size=(20, 1)) * batch
    ids = [f"s{at}" for at in range(120)]
    matrix = pd.DataFrame(
        shared_by_set.repeat(10, axis=0) + rng.normal(size=(200, 120)), [f"p{at}" for at in range(200)], ids
    )
    samples = pd.DataFrame({"class": np.array(["control", "case"])[y], "patient": subject, "batch": batch}, ids)
    found = run(matrix, samples, SETS)
    assert not found["supported"].any() and 0.5 < found["z"].std() < 1.5


def test_other_ids_are_shown_beside_the_datas_before_any_work():
    with pytest.raises(biomark.BiomarkError, match=r"ids look like 1\d\d.*data's like G\d"):
        run(*simulate(), {"entrez": list(map(str, range(100, 120)))})
    assert not Path("out/.biomark/waiting/fixed_scores").exists()


def test_directions_agree_with_camera():
    folder = shared("data/counts/nivolumab")
    data = {"source": "counts.tsv.gz", "samples": "samples.tsv", "annotation": "genes.tsv.gz"}
    data = {key: folder / name for key, name in data.items()} | {"where": {"visit": "on"}}
    config = {"data": data, "labels": "response", "headline": "fixed", "permutations": 0}
    result = biomark.run(config | {"gene_sets": shared("data/gene_sets/h.all.v2026.1.Hs.symbols.gmt")}, "out", "rank")
    ours = result.table("gene_sets").set_index("set")["direction"]
    theirs = pd.read_csv(shared("reference/gene_sets/camera_estimated_cor.tsv"), sep="\t", index_col=0)["Direction"]
    assert all(ours[name] == theirs[name].lower() for name in {*ours.index[:15], *theirs.index[:15]})


def test_genes_are_read_with_versions_commas_and_weights():
    Path("x.gmt").write_text(
        "a\t\tA1BG\tENSG01.7\nb\tna\tTP53, MYC,EGFR\nc\tna\tTP53,1.0\tMYC,0.25\nd\tna\t7157,4609\n"
    )
    expected = {"a": {"A1BG", "ENSG01"}, "b": {"TP53", "MYC", "EGFR"}, "c": {"TP53", "MYC"}, "d": {"7157", "4609"}}
    assert read_gmt(Path("x.gmt")) == expected
