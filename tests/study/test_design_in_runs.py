"""The refined design in whole runs, in `init`, and on real cohorts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import run_study, shared, simulate, write_study
from support.flawed import repeated, shifts

import biomark
from biomark import BiomarkError, load_config
from biomark.inspection.suggestion import suggest_config


def ranked(config, name="out"):
    return biomark.run(config, name, "rank", offline=True).summary


@pytest.mark.parametrize(
    ("name", "subjects"),
    [("subject-in-id", 20), ("subject-as-pid", 20), ("panel-repeated-name", 14), ("panel-duplicate-rows", 14)],
)
def test_repeated_noise_gives_no_signal(name, subjects):
    summary = ranked(shared(f"cases/{name}/c.yaml"))
    assert summary["subjects"] == subjects and summary["estimate"]["auc"]["low"] < 0.5


def test_a_scan_date_is_the_batch():
    summary = ranked(shared("cases/date-follows-class/c.yaml"))
    assert "Batch is 'scan date'" in " ".join(summary["notes"]) and summary["estimate"]["auc"]["low"] < 0.5


def test_the_published_protocol_is_never_refused_for_its_design():
    matrix, samples = simulate(effect=2)
    samples = samples.assign(donor=np.arange(40) // 10, batch=np.arange(40) // 20, plate=np.arange(40) // 20)
    config = write_study("a", matrix, samples, protocol="published", selection={"orders": [0.5], "top": 10})
    assert biomark.run(config, "out", "rank").summary["subjects"] == 40


def test_trees_refuse_a_batch_that_is_the_class():
    with pytest.raises(BiomarkError, match="coincide"):
        ranked(shared("cases/trees-batch-is-class/c.yaml"))


@pytest.mark.parametrize(
    ("kept", "lines"),
    [
        (["zz", "plate"], ["groups: zz\n", "batch: plate\n"]),
        (["when"], ["groups: auto ", "batch: auto    # from 'when'"]),
    ],
)
def test_init_proposes_what_a_run_uses(kept, lines):
    rng, subjects, plate = np.random.default_rng(0), np.arange(40) // 2, np.arange(40) % 4
    matrix, samples = simulate(probes=400)
    matrix[:] = 2 ** (repeated(rng, subjects, 400, 0.6) + shifts(rng, plate, 400)).T
    fields = {"zz": subjects, "plate": plate, "when": [f"2011-02-0{at % 4 + 1} 10:{at:02}" for at in range(40)]}
    summary = run_study("a", matrix, samples.assign(**{name: fields[name] for name in kept})).summary
    text = suggest_config(biomark.inspect("a/expression.tsv", samples="a/samples.tsv"), Path.cwd())
    assert summary["subjects"] == 20 and all(line in text for line in lines)


def test_init_sees_a_panels_names():
    assert "groups: Name\n" in suggest_config(biomark.inspect(shared("cases/panel-repeated-name/p.csv")), Path.cwd())


@pytest.mark.parametrize(
    ("folder", "label", "subjects"),
    [
        ("sets/all_chiaretti", "lineage", 128),
        ("sets/golub_leukemia", "class", 72),
        ("sets/subramanian_p53", "class", 50),
        ("sets/prostate_cohorts/yu", "class", 108),
        ("outcomes/lenz_dlbcl", "event", 414),
    ],
)
def test_real_cohorts_gain_nothing(folder, label, subjects):
    from biomark.study.design import make_design
    from biomark.study.refine import refine_expression

    seen = biomark.inspect(shared(f"data/{folder}/expression.tsv.gz"), samples=shared(f"data/{folder}/samples.tsv"))
    config = load_config({"data": {"source": "m.tsv"}, "labels": label})
    design = make_design(config, seen.samples)
    design = refine_expression(config, design, seen.values[pd.Index(seen.samples.index).get_indexer(design.ids)])
    assert (design.subjects.max() + 1, design.batches) == (subjects, ["all"])


def test_trees_need_no_reference_genes_for_runs_that_only_the_values_show():
    rng, plate = np.random.default_rng(0), np.arange(40) % 4
    matrix, samples = simulate(probes=400)
    matrix[:] = 2 ** (8 + rng.normal(size=(40, 400)) + shifts(rng, plate, 400)).T
    summary = biomark.run(write_study("a", matrix, samples.assign(plate=plate), small=False, analysis="trees")).summary
    assert "Batch is 'plate'" in " ".join(summary["notes"]) and summary["verdict"] != "signal"


def test_a_panel_column_that_turns_out_to_be_a_batch_is_no_analyte():
    rng, shelf = np.random.default_rng(0), np.arange(60) % 4
    table = pd.DataFrame(rng.normal(size=(60, 12)) + 3 * rng.normal(size=(4, 12))[shelf]).add_prefix("m").round(3)
    table.assign(group=np.repeat(["case", "control"], 30), run=shelf + 1).to_csv("p.csv", index=False)
    result = biomark.run({"analysis": "panel", "data": {"source": "p.csv"}, "labels": "group"}, "out", "rank")
    assert "Batch is 'run'" in " ".join(result.summary["notes"])
    assert sorted(json.loads(Path("out/model.json").read_text())["inputs"]["probes"]) == sorted(table.columns)


def test_a_second_cohort_is_searched_for_subjects_and_batches_too():
    rng, subjects, plate = np.random.default_rng(0), np.arange(40) // 2, np.arange(40) % 4
    matrix, samples = simulate(probes=400)
    matrix[:] = 2 ** rng.normal(8, 1.5, (400, 40))
    trained = run_study("a", matrix, samples, headline="fixed", permutations=0)
    matrix[:] = 2 ** (repeated(rng, subjects, 400, 0.6) + shifts(rng, plate, 400)).T
    config = write_study("b", matrix, samples.assign(zz=subjects, plate=plate), small=False)
    summary = biomark.validate(trained.folder, config).summary
    assert summary["subjects"] == 20 and "Batch is 'plate'" in " ".join(summary["notes"])
