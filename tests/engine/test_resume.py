import json
import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support import BIOMARK, cli, same_results, simulate, studies, write_study

import biomark
from biomark.engine import checkpoints
from biomark.engine.pool import allowed_cores
from biomark.files import digest

KILLS = int(os.environ.get("BIOMARK_TEST_KILLS", 1))


@pytest.fixture
def config():
    return write_study(".", *simulate(effect=1))


def redone(caplog, config, *overrides, until="report"):
    caplog.clear()
    with caplog.at_level("INFO", "biomark"):
        biomark.run(config, "out", until, overrides=overrides)
    return [message.split(":")[0] for message in caplog.messages if "done in" in message]


def test_only_what_changed_is_redone(caplog, config):
    assert len(redone(caplog, config)) == 6
    assert redone(caplog, config) == []
    assert redone(caplog, config, "selection.top=10") == ["select", "evaluate", "rank", "report"]
    assert redone(caplog, config, "selection.top=10", "title=New") == ["report"]
    simulate(seed=5)[0].to_csv("expression.tsv", sep="\t")
    assert len(redone(caplog, config)) == 6
    record = json.loads(Path("out/run.json").read_text())
    assert (
        digest(Path("expression.tsv")) in record["inputs"].values()
        and record["seed"] == 0
        and "numpy" in record["versions"]
    )


def test_a_damaged_artifact_is_rebuilt(caplog, config):
    redone(caplog, config)
    whole = Path("out/entropy.parquet").read_bytes()
    Path("out/entropy.parquet").write_bytes(whole[:2000] + b"oops" + whole[2004:])
    assert redone(caplog, config) == ["transform"]
    Path("out/.biomark/stages/selection.json").write_text("[")
    assert redone(caplog, config) == ["select"]
    assert Path("out/entropy.parquet").read_bytes() == whole


def test_outdated_results_go_but_a_mistake_loses_nothing(caplog, config):
    redone(caplog, config)
    for mistake in ("labels.case=typo", "covariates=typo", "data.source=absent.tsv"):
        with pytest.raises(biomark.BiomarkError):
            redone(caplog, config, mistake)
    assert redone(caplog, config) == []
    redone(caplog, config, "selection.top=7", until="select")
    assert not Path("out/model.json").exists() and not Path("out/report.html").exists()


def test_other_files_are_never_replaced(config):
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    assert "did not write" in cli("run", "--config", config, "--out", "out", code=2).stderr
    Path("out/report.html").rename("out/notes.html")
    biomark.run(config, "out")
    assert Path("out/notes.html").read_text() == "mine"
    with pytest.raises(biomark.BiomarkError, match="is an input"):
        biomark.run(config, "out", overrides=["data.source=out/expression.parquet"])


def test_checkpoints_skip_finished_tasks_and_ignore_damaged_ones(monkeypatch):
    monkeypatch.setattr(checkpoints, "SECONDS_BEFORE_SAVING", 0)
    asked = []

    def compute(items):
        asked.append(items)
        return ({"square": np.array(item**2)} for item in items)

    first = checkpoints.resumable(Path("saved"), range(5), compute)
    [next(first) for _ in range(3)]
    Path("saved/1.npz").write_bytes(b"cut")
    assert [result["square"] for result in checkpoints.resumable(Path("saved"), range(5), compute)] == [0, 1, 4, 9, 16]
    assert asked[1] == [1, 3, 4]


@pytest.mark.parametrize("kind", studies.KINDS)
def test_kills_at_random_moments(kind):
    config, started = studies.of_kind(kind), time.monotonic()
    biomark.run(config, "whole")
    duration, rng = time.monotonic() - started, random.Random(kind)
    for number in range(KILLS):
        with subprocess.Popen(
            [*BIOMARK, "run", "--config", config, "--out", f"o{number}"], stderr=subprocess.PIPE
        ) as job:
            job.stderr.readline()
            time.sleep(rng.uniform(0, duration))
            job.send_signal(rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT]))
            assert b"Traceback" not in job.stderr.read()
        ours, whole = studies.results(biomark.run(config, f"o{number}").folder), studies.results("whole")
        assert ours.keys() == whole.keys() and {name for name in ours if ours[name] != whole[name]} <= {"report.html"}


def test_a_full_disk(config):
    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "disk is full" in cli("run", "--config", config, "--out", "out", code=1, preexec_fn=small_files_only).stderr
    same_results(biomark.run(config, "out").folder, biomark.run(config, "whole").folder)


def test_two_runs_on_one_folder(config):
    jobs = [subprocess.Popen([*BIOMARK, "run", "--config", config, "--out", "out"]) for _ in range(2)]
    assert [job.wait() for job in jobs] == [0, 0]
    same_results("out", biomark.run(config, "whole").folder)


def test_workers_follow_the_schedulers_allowance(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert allowed_cores() == 1
