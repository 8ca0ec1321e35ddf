"""Running the same tasks on Dask."""

import logging
import tempfile
import uuid
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from biomark.config.sections import Cluster
from biomark.engine.pool import Pool
from biomark.errors import BiomarkError
from biomark.version import __version__

log = logging.getLogger("biomark")

JOB_CLASSES = {"slurm": "SLURMCluster", "pbs": "PBSCluster", "lsf": "LSFCluster", "sge": "SGECluster"}


_open_pools: set["DaskPool"] = set()


def close_all() -> None:
    """Cancel the batch jobs of a process that is about to be ended."""
    for pool in list(_open_pools):
        pool.close()


def _hold(boxed: "_Box") -> "_Box":
    return boxed


class _Box:
    """Keeps Dask from searching or hashing the matrix."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _work(task: Callable[[Any, Any], Any], boxed: _Box, item: _Box, version: str) -> Any:
    from threadpoolctl import threadpool_limits

    if version != __version__:
        raise BiomarkError(f"A worker has biomark {__version__}, not {version}. Install the same release on all.")
    threadpool_limits(1)
    return task(boxed.value, item.value)


def start_cluster(settings: Cluster, secrets: Path) -> Any:
    """A scheduler that takes only workers holding this run's TLS keys, and serves no web page."""
    import dask
    import dask_jobqueue

    charge = {"account" if settings.kind in ("slurm", "pbs") else "project": settings.account}
    with dask.config.set({"distributed.scheduler.http.routes": []}), warnings.catch_warnings(action="ignore"):
        return getattr(dask_jobqueue, JOB_CLASSES[settings.kind])(
            cores=settings.cores,
            processes=1,
            memory=settings.memory,
            walltime=settings.walltime,
            queue=settings.queue,
            job_name="biomark",
            job_script_prologue=settings.prologue,
            log_directory=str(secrets.parent / "worker-logs"),
            worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
            security=True,
            shared_temp_directory=str(secrets),
            scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0", "host": settings.host},
            **charge,
        )


class DaskPool(Pool):
    """Connects on first use, so that a run with nothing to do submits no job."""

    def __init__(self, address: str | None, settings: Cluster | None, scratch: Path) -> None:
        if not all(map(find_spec, ("distributed", "dask_jobqueue", "cryptography"))):
            raise BiomarkError("Clusters need the extra 'cluster': run pip install '.[cluster]' in biomark's folder.")
        super().__init__()
        self.address, self.settings, self.scratch = address, settings, scratch
        self._exits = ExitStack()
        self._client: Any = None
        self._sent: dict[int, tuple[Any, Any]] = {}

    def client(self) -> Any:
        if self._client is not None:
            return self._client
        import dask
        from distributed import Client

        _open_pools.add(self)
        self._exits.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
        try:
            target = self.address
            if target is None and self.settings:
                secrets = self._exits.enter_context(tempfile.TemporaryDirectory(dir=self.scratch))
                target = self._exits.enter_context(start_cluster(self.settings, Path(secrets)))
                target.scale(jobs=self.settings.workers)
            client = self._exits.enter_context(Client(target, timeout=10, set_as_default=False))
            log.info("Waiting for a Dask worker")
            client.wait_for_workers(1, timeout=self.settings.wait if self.settings else 3600)
        except (OSError, RuntimeError, ValueError) as error:
            remedy = (
                "Check --scheduler." if self.address else f"Check the cluster block and {self.scratch}/worker-logs."
            )
            raise BiomarkError(f"No Dask worker could be reached: {error} {remedy}") from None
        self._client = client
        return client

    def width(self) -> int:
        return max(1, sum(self.client().nthreads().values()))

    def submit(self, task: Callable[[Any, Any], Any], shared: Any, item: Any) -> Any:
        # The scheduler keeps the shared data as a task, so it outlives any worker; each worker fetches it once.
        if id(shared) not in self._sent:
            held = self.client().submit(_hold, _Box(shared), key=f"shared-{uuid.uuid4().hex}")
            self._sent[id(shared)] = (shared, held)
        return self.client().submit(_work, task, self._sent[id(shared)][1], _Box(item), __version__, pure=False)

    def result(self, future: Any) -> Any:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            return future.result()
        except (KilledWorker, CancelledError):
            raise BiomarkError(
                "The Dask cluster lost its scheduler, or its workers kept dying (often for lack of memory). "
                "Finished tasks are saved: run the same command again to resume."
            ) from None

    def close(self) -> None:
        _open_pools.discard(self)
        self._sent.clear()
        self._exits.close()
