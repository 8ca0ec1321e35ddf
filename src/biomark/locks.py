"""Locks between processes, which may be on different nodes."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

log = logging.getLogger("biomark")

LEASE_SECONDS = 30
"""Where there is no flock, a lock that its holder has not renewed for this long is free."""

_held: set[BaseFileLock] = set()


def _acquired(lock: BaseFileLock, guarded: object) -> BaseFileLock:
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        log.warning("Another run is using %s; waiting for it to finish", guarded)
        lock.acquire(poll_interval=0.2)
    return lock


@contextmanager
def locked(path: Path, guarded: object) -> Iterator[None]:
    """Wait for the lock at `path`. `guarded` is what a waiting user is told is in use."""
    try:
        lock = _acquired(FileLock(path, fallback_to_soft=False, thread_local=False), guarded)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        lock = _acquired(SoftFileLease(f"{path}.lease", lease_duration=LEASE_SECONDS, thread_local=False), guarded)
    _held.add(lock)
    try:
        yield
    finally:
        _held.discard(lock)
        lock.release()


def close_all() -> None:
    """Free the locks of a process that is about to be ended."""
    for lock in list(_held):
        lock.release()
