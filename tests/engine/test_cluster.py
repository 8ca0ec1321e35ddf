import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import BIOMARK, cli, same_results, simulate, write_study

import biomark

pytest.importorskip("dask_jobqueue")

WORKER = """
import asyncio, sys, distributed
async def main():
    async with distributed.Worker(sys.argv[1], nthreads=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as worker:
        await worker.finished()
asyncio.run(main())
"""


def until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("waited two minutes")


@pytest.mark.filterwarnings("ignore")
def test_a_worker_killed_during_permutations_changes_nothing():
    from distributed import Client, LocalCluster

    config = write_study(".", *simulate(effect=2), permutations=60)
    with ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"))
        client = stack.enter_context(Client(cluster))
        workers = [subprocess.Popen([sys.executable, "-c", WORKER, cluster.scheduler_address]) for _ in range(2)]
        for worker in workers:
            stack.callback(worker.wait)
            stack.callback(worker.kill)
        client.wait_for_workers(2, timeout=120)
        with subprocess.Popen(
            [*BIOMARK, "rank", "--config", config, "--out", "dask", "--scheduler", cluster.scheduler_address]
        ) as job:
            until(
                lambda: (
                    Path("dask/.biomark/waiting/fixed_test.json").exists()
                    and sum(map(len, client.processing().values())) >= 3
                )
            )
            workers[0].kill()
            assert not Path("dask/summary.json").exists()
        assert job.returncode == 0
    local = biomark.run(config, "local", "rank")
    same_results("dask", "local")
    assert biomark.Result(Path("dask")).summary == local.summary and local.summary["permutation"]["run"] == 60


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["slurm", "pbs", "lsf", "sge"])
def test_a_started_scheduler_takes_only_its_own_workers(kind, tmp_path):
    from distributed import Client

    from biomark.config.sections import Cluster
    from biomark.engine.cluster import start_cluster

    (tmp_path / "keys").mkdir()
    with start_cluster(
        Cluster(kind=kind, host="127.0.0.1", account="lab", queue="short"), tmp_path / "keys"
    ) as cluster:
        script = cluster.job_script()
        assert cluster.scheduler_address.startswith("tls://127.0.0.1") and all(
            part in script for part in ("--tls-key", "lab", "short")
        )
        if kind == "slurm":
            with pytest.raises(OSError):
                Client(cluster.scheduler_address.replace("tls", "tcp"), timeout=1)


def test_an_absent_scheduler_is_named():
    config = write_study(".", *simulate())
    assert "--scheduler" in cli("run", "--config", config, "--scheduler", "nonsense://127.0.0.1:1", code=2).stderr
