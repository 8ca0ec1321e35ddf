import signal
import subprocess
import sys
from pathlib import Path

import pytest

WITHOUT_FLOCK = """
import errno, fcntl, signal, socket, sys, time
from pathlib import Path
def flock(*_):
    raise OSError(getattr(errno, sys.argv[2]), "no locks here")
fcntl.flock, socket.gethostname = flock, lambda: sys.argv[1]
from biomark import cli, locks
locks.LEASE_SECONDS = 1
signal.signal(signal.SIGTERM, cli._stop)
with locks.locked(Path("lock"), "the folder"):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize(("ending", "error"), [(signal.SIGTERM, "ENOSYS"), (signal.SIGKILL, "ENOLCK")])
def test_without_flock_another_node_gets_a_dead_runs_lock(ending, error):
    def node(name):
        command = [sys.executable, "-c", WITHOUT_FLOCK, name, error]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    with node("first") as first:
        assert first.stdout.readline() == "held\n"
        with node("second") as second:
            assert "Another run is using the folder" in second.stderr.readline()
            first.send_signal(ending)
            assert second.communicate(timeout=120)[0] == "held\n"
    assert not Path("lock.lease").exists()
