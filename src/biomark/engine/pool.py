"""Running tasks on this machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# What a batch system grants to one task, where it does not enforce that through CPU affinity.
ALLOWANCES = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NCPUS", "PBS_NUM_PPN", "NSLOTS", "LSB_DJOB_NUMPROC")


def allowed_cores() -> int:
    from joblib import cpu_count

    granted = [int(value) for name in ALLOWANCES if (value := os.environ.get(name, "")).isdigit()]
    return max(1, min([cpu_count(), *granted]))


class Pool:
    """Threads that share one matrix. The heavy kernels release the GIL."""

    def __init__(self, jobs: int | None = None) -> None:
        self.jobs = jobs
        self._threads: ThreadPoolExecutor | None = None

    def width(self) -> int:
        """How many tasks can run at once."""
        self.jobs = self.jobs or allowed_cores()
        return self.jobs

    def submit(self, task: Callable[[Any, Any], Any], shared: Any, item: Any) -> Any:
        self._threads = self._threads or ThreadPoolExecutor(self.width())
        return self._threads.submit(task, shared, item)

    def result(self, future: Any) -> Any:
        return future.result()

    def map(self, task: Callable[[Any, Any], Any], shared: Any, items: Sequence[Any]) -> Iterator[Any]:
        """Results in order. Only a few tasks run ahead, so a caller that stops early wastes little."""
        waiting, running = deque(items), deque[Any]()
        try:
            while waiting or running:
                ahead = 2 * self.width()
                while waiting and len(running) < ahead:
                    running.append(self.submit(task, shared, waiting.popleft()))
                yield self.result(running.popleft())
        finally:
            for future in running:
                future.cancel()

    def titled_map(
        self, title: str, task: Callable[[Any, Any], Any], shared: Any, items: Sequence[Any]
    ) -> Iterator[Any]:
        """`map`, called as `Run.map` is, for work outside a run folder."""
        return self.map(task, shared, items)

    def close(self) -> None:
        if self._threads:
            self._threads.shutdown(wait=False, cancel_futures=True)
