import operator
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from support import BIOMARK, cli, simulate, studies, write_study

import biomark
from biomark.config.sections import Cluster
from biomark.engine.cluster import DaskPool, start_scheduler
from biomark.engine.jobs import Jobs

pytest.importorskip("dask_jobqueue")

WORKER = """
import asyncio, sys, distributed
async def main():
    async with distributed.Worker(sys.argv[1], nthreads=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as worker:
        await worker.finished()
asyncio.run(main())
"""


def until(condition):
    for _ in range(24_000):
        if condition():
            return
        time.sleep(0.005)
    pytest.fail("waited two minutes")


@pytest.fixture(scope="module")
def scheduler():
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
        worker_of(cluster.scheduler_address),
    ):
        yield client


@contextmanager
def worker_of(address):
    with subprocess.Popen([sys.executable, "-c", WORKER, address]) as worker:
        try:
            yield worker
        finally:
            worker.kill()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", studies.KINDS)
def test_a_worker_killed_on_the_way_changes_nothing(kind, scheduler):
    config, address = studies.of_kind(kind), scheduler.scheduler.address
    with worker_of(address) as doomed:
        until(lambda: len(scheduler.nthreads()) == 2)
        with subprocess.Popen([*BIOMARK, "rank", "--config", config, "--out", "dask", "--scheduler", address]) as job:
            until(lambda: sum(map(bool, scheduler.processing().values())) == 2)
            doomed.kill()
    assert job.returncode == 0
    biomark.run(config, "local", "rank")
    assert studies.results("dask") == studies.results("local")


@pytest.fixture
def batch_system(monkeypatch):
    """Makes commands that stand in for a batch system's, and gives a config that uses them."""
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}")

    def make(settings=None, **commands):
        for name, body in ({"scancel": "true", "squeue": "echo RUNNING"} | commands).items():
            Path("bin", name).write_text(f"#!/bin/bash\n{body}\n")
            Path("bin", name).chmod(0o755)
        cluster = {"kind": "slurm", "host": "127.0.0.1", "workers": 1, "cores": 1, "memory": "2GB"} | (settings or {})
        return write_study(".", *simulate(effect=2), headline="fixed", cluster=cluster)

    return make


RUN_IT = 'setsid bash "$1" >/dev/null 2>&1 & echo "2 notices for job 3"; echo "Submitted batch job $!"'


def test_a_job_runs_from_a_folder_with_any_name(batch_system):
    config, out = batch_system(sbatch=RUN_IT, scancel='kill -- "-$1" && touch cancelled'), "my $HOME; `touch x` 'run'"
    cli("rank", "--config", config, "--out", out)
    biomark.run(config, "local", "rank", overrides=["cluster="])
    assert studies.results(out) == studies.results("local")
    assert Path(out, ".biomark/worker-logs/cancelled").exists() and not list(Path().rglob("x"))


@pytest.mark.parametrize(
    ("settings", "commands", "said"),
    [
        ({}, {"sbatch": "echo 'invalid partition specified: 7' >&2; exit 1"}, "invalid partition specified"),
        ({"kind": "lsf"}, {"bsub": "echo 'No such queue.' >&2; exit 255"}, "No such queue"),
        ({"prologue": ["echo no such module; exit 1"]}, {"sbatch": RUN_IT}, "no such module"),
        ({}, {"sbatch": "echo Submitted batch job 7", "squeue": "true"}, "Every worker job has ended"),
        ({"wait": 1}, {"sbatch": "echo Submitted batch job 7"}, "Raise cluster.wait"),
    ],
)
def test_jobs_that_give_no_worker_are_explained(batch_system, settings, commands, said):
    error = cli("rank", "--config", batch_system(settings, **commands), code=2).stderr
    assert said in error and "Traceback" not in error


@pytest.mark.filterwarnings("ignore")
def test_a_result_that_dies_with_the_last_worker_is_not_waited_for(batch_system):
    settings = biomark.load_config(batch_system(sbatch=f"{RUN_IT}; echo $! > ../pid")).cluster
    with closing(DaskPool(None, settings, Path.cwd())) as pool:
        (future := pool.submit(operator.add, 1, 2)).exception()
        os.killpg(int(Path("pid").read_text()), signal.SIGTERM)
        until(Path("worker-logs/worker-1.ended").exists)
        until(lambda: not pool.client().nthreads())
        future._state.finish()  # as the client believes until it hears of the loss
        with pytest.raises(biomark.BiomarkError, match="Every worker job has ended"):
            pool.result(future)


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("slurm", ["#SBATCH -t 1-01:30:10", "#SBATCH --cpus-per-task=4", "#SBATCH --mem=8G", "#SBATCH -A lab"]),
        ("pbs", ["#PBS -l walltime=25:30:10", "#PBS -l select=1:ncpus=4:mem=8192MB", "#PBS -q short"]),
        ("lsf", ["#BSUB -W 25:31", "#BSUB -n 4", '#BSUB -R "span[hosts=1]"', "#BSUB -x"]),
        ("sge", ["#$ -l h_rt=25:30:10", "#$ -pe smp 4", "#$ -l mem_free=2048M", "#$ -S /bin/bash", "#$ -x"]),
    ],
)
def test_each_script_asks_in_its_systems_terms(batch_system, kind, lines):
    batch_system(sbatch="echo 1", qsub="echo 1.head", bsub="grep -q BSUB && echo 'Job <1> is submitted'")
    settings = Cluster(kind=kind, account="lab", queue="short", walltime="1-01:30:10", memory="8GiB", directives=["-x"])
    Jobs(settings, Path("logs").resolve()).submit("tls://127.0.0.1:1", [])
    assert set(lines) <= set(Path("logs/worker-2.sh").read_text().splitlines())


@pytest.mark.parametrize("setting", [{"queue": "a\nrm x"}, {"directives": ["-x\nrm x"]}, {"memory": "lots"}])
def test_a_setting_can_add_no_line_to_a_script(setting):
    with pytest.raises(biomark.BiomarkError, match=next(iter(setting))):
        biomark.load_config({"data": {"source": "GSE1"}, "cluster": {"kind": "slurm", **setting}})


@pytest.mark.filterwarnings("ignore")
def test_a_started_scheduler_takes_only_its_own_keys():
    from distributed import Client

    with start_scheduler("127.0.0.1", Path())[0] as cluster, pytest.raises(OSError):
        Client(cluster.scheduler_address.replace("tls", "tcp"), timeout=1)


def test_an_absent_scheduler_is_named():
    config = write_study(".", *simulate())
    assert "--scheduler" in cli("run", "--config", config, "--scheduler", "nonsense://127.0.0.1:1", code=2).stderr
