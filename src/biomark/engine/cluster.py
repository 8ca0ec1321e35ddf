"""Running the same tasks on Dask."""

import logging
import tempfile
import time
import uuid
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from biomark.config.sections import Cluster
from biomark.engine.jobs import Jobs
from biomark.engine.pool import Pool
from biomark.errors import BiomarkError
from biomark.version import __version__

log = logging.getLogger("biomark")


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


def start_scheduler(host: str | None, secrets: Path) -> tuple[Any, list[str]]:
    """A scheduler that serves no web page and takes only this run's TLS keys, and a worker's arguments for those."""
    import dask
    from distributed import LocalCluster, Security
    from distributed.utils import get_ip

    security, arguments = Security.temporary(), []
    for name in ("ca_file", "cert", "key"):
        (secrets / name).write_text(security.get_tls_config_for_role("worker")[name])
        arguments += [f"--tls-{name.replace('_', '-')}", str(secrets / name)]
    with dask.config.set({"distributed.scheduler.http.routes": []}), warnings.catch_warnings(action="ignore"):
        cluster = LocalCluster(
            n_workers=0,
            host=host or get_ip(),
            security=security,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
    return cluster, arguments


class DaskPool(Pool):
    """Connects on first use, so that a run with nothing to do submits no job."""

    def __init__(self, address: str | None, settings: Cluster | None, scratch: Path) -> None:
        if not all(map(find_spec, ("distributed", "dask_jobqueue", "cryptography"))):
            raise BiomarkError("Clusters need the extra 'cluster': run pip install '.[cluster]' in biomark's folder.")
        super().__init__()
        self.address, self.settings, self.scratch = address, settings, scratch
        self._exits = ExitStack()
        self._client: Any = None
        self._jobs: Jobs | None = None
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
                cluster, keys = start_scheduler(self.settings.host, Path(secrets))
                target = self._exits.enter_context(cluster)
                self._jobs = self._exits.enter_context(closing(Jobs(self.settings, self.scratch / "worker-logs")))
                self._jobs.submit(cluster.scheduler_address, keys)
            self._client = self._exits.enter_context(Client(target, timeout=10, set_as_default=False))
            self._wait_for_a_worker()
        except (OSError, RuntimeError, ValueError) as error:
            remedy = "--scheduler" if self.address else "cluster.host"
            raise BiomarkError(f"No Dask scheduler could be reached: {error} Check {remedy}.") from None
        return self._client

    def _wait_for_a_worker(self) -> None:
        if self._client.nthreads():
            return
        log.info("Waiting for a Dask worker")
        started, patience = time.monotonic(), self.settings.wait if self.settings else 3600
        while not self._client.nthreads():
            if self._jobs:
                self._jobs.check()
            if time.monotonic() > started + patience:
                remedy = "Raise cluster.wait, or choose a freer queue" if self._jobs else "Start one"
                raise BiomarkError(f"No Dask worker came in {patience:g} s. {remedy}; the same command then resumes.")
            time.sleep(0.2)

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
        from distributed.comm import CommClosedError

        patience = 2
        try:
            while True:
                with suppress(TimeoutError):
                    future.exception(timeout=1)
                    # A finished result can die with its worker, and a large one is slow to come.
                    patience *= 2
                    return future.result(timeout=patience)
                self._wait_for_a_worker()
        except (KilledWorker, CancelledError, CommClosedError):
            raise BiomarkError(
                "The Dask cluster lost its scheduler, or its workers kept dying (often for lack of memory). "
                "Finished tasks are saved: run the same command again to resume."
            ) from None

    def close(self) -> None:
        _open_pools.discard(self)
        self._sent.clear()
        self._exits.close()
