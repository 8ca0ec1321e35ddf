"""A folder's results belong to one run, and no result is lost."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from support import ROOT, cli, simulate, studies, write_study

import biomark
from biomark import BiomarkError, api
from biomark.engine import runner, store


def test_two_studies_with_one_name_keep_their_own_results():
    configs = [write_study(name, *simulate(seed=seed)) for seed, name in enumerate("AB")]
    first = biomark.run(configs[0], until="rank").folder
    before = studies.results(first)
    assert "results/study-2" in cli("rank", "--config", configs[1]).stderr
    assert studies.results(first) == before
    assert biomark.run(configs[0], until="rank", overrides=["cv.seed=3"]).folder == Path("results/study")
    assert biomark.run(configs[0], until="fetch", overrides=["data.source=B/expression.tsv"]).folder.name == "study-3"
    shutil.rmtree(first)
    assert biomark.run(configs[1], until="fetch").folder.name == "study-2"


def test_mappings_and_validations_are_told_apart_too():
    mappings = [studies.write("signature", *studies.cohort(seed), name) for seed, name in enumerate("ABC")]
    runs = [biomark.run(mapping, until="rank").folder for mapping in mappings[:2]]
    checks = {biomark.validate(runs[0], mapping).folder for mapping in mappings[1:]}
    assert len(set(runs)) == len(checks) == 2


def test_a_moved_project_and_a_mended_typo_keep_their_folder(monkeypatch):
    write_study("project", *simulate())
    monkeypatch.chdir("project")
    with pytest.raises(BiomarkError):
        biomark.run("study.yaml", overrides=["data.source=typo.tsv"])
    assert biomark.run("study.yaml", until="fetch").folder.name == "study"
    os.rename("../project", "../moved")
    assert biomark.run("study.yaml", until="fetch").folder.name == "study"


def test_a_format_1_folder_of_another_study_is_left_alone():
    shutil.copytree(ROOT / "tests/formats/1/signature/run", "results/study")
    assert biomark.run(write_study(".", *simulate()), until="fetch").folder.name == "study-2"


@pytest.mark.parametrize("overrides", [[], ["cv.seed=4"], ["protocol=published"]])
def test_a_users_edit_is_kept_and_named(overrides, caplog):
    config = write_study(".", *simulate())
    for kept in ("biomarkers.edited.tsv", "biomarkers.edited-2.tsv"):
        biomark.run(config, "out", "rank")
        Path("out/biomarkers.tsv").write_text(f"my notes for {kept}")
        biomark.run(config, "out", "rank", overrides=overrides)
        assert Path("out", kept).read_text() == f"my notes for {kept}" and kept in caplog.text
        assert Path("out/biomarkers.tsv").read_text().startswith("rank\t")
    assert len(list(Path("out").glob("*edited*"))) == 2


@pytest.mark.parametrize("analysis", studies.ANALYSES)
def test_a_failure_in_any_stage_leaves_the_old_run_whole(analysis, monkeypatch):
    config = studies.write(analysis, *studies.cohort())
    old = studies.results(biomark.run(config, "out").folder), Path("out/run.json").read_bytes()
    studies.write(analysis, *studies.cohort(1))
    hold, failed = store.Store.hold, []

    def fail_once_in_each(self, stage, *arguments):
        if stage not in failed:
            failed.append(stage)
            raise KeyboardInterrupt
        return hold(self, stage, *arguments)

    monkeypatch.setattr(store.Store, "hold", fail_once_in_each)
    for _ in api._stages(biomark.load_config(config)):
        with suppress(KeyboardInterrupt):
            biomark.run(config, "out")
            break
        assert (studies.results("out"), Path("out/run.json").read_bytes()) == old
    monkeypatch.setattr(store.Store, "hold", hold)
    new = studies.results(biomark.run(config, "out").folder)
    assert len(failed) > 5 and new == studies.results(biomark.run(config, "fresh").folder) != old[0]


@pytest.mark.parametrize("moves", [0, 1, 5, 12, 20])
def test_a_stop_while_results_are_replaced_leaves_a_plainly_unfinished_folder(moves, monkeypatch):
    config = studies.write("signature", *studies.cohort())
    old = studies.results(biomark.run(config, "out", "rank").folder)
    studies.write("signature", *studies.cohort(1))
    new, replace, done = studies.results(biomark.run(config, "fresh", "rank").folder), os.replace, []

    def stop(source, target):
        if Path("out", store.UNFINISHED).exists():
            if len(done) == moves:
                raise KeyboardInterrupt
            done.append(target)
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", stop)
        biomark.run(config, "out", "rank")
    left = studies.results("out")
    assert left.pop(store.UNFINISHED) and left.items() <= new.items() != old.items()
    with pytest.raises(BiomarkError, match="unfinished"):
        biomark.validate("out", config)
    assert studies.results(biomark.run(config, "out", "rank").folder) == new


def test_an_early_stage_of_a_new_cohort_keeps_the_last_finished_results(caplog):
    config = studies.write("signature", *studies.cohort())
    old = studies.results(biomark.run(config, "out", "rank").folder)
    studies.write("signature", *studies.cohort(1))
    biomark.run(config, "out", "fetch")
    kept = Path("out/.biomark/last-finished")
    assert not Path("out/model.json").exists() and str(kept) in caplog.text
    assert all((kept / name).read_bytes() == content for name, content in old.items())


def test_provenance_records_what_made_each_result(monkeypatch):
    config = write_study(".", *simulate())
    biomark.run(config, "out", "evaluate")
    made, versions = Path("out/run.json").read_bytes(), runner.installed_versions()
    monkeypatch.setattr(runner, "installed_versions", lambda: versions | {"numpy": "99"})
    biomark.run(config, "out", "evaluate")
    assert Path("out/run.json").read_bytes() == made
    biomark.run(config, "out", "rank")
    record = json.loads(Path("out/run.json").read_bytes())
    assert [record["stages"][name]["numpy"] for name in ("fetch", "summary")] == [versions["numpy"], "99"]
    assert record["versions"]["numpy"] == f"{versions['numpy']}, 99"
