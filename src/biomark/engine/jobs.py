"""Worker jobs in a batch system: their scripts, their submission and their fate."""

import math
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from biomark.config.sections import Cluster
from biomark.errors import BiomarkError

STATUS = {
    "slurm": (
        "squeue --noheader --format=%T --jobs",
        r"\A\s*\Z|Invalid job id|COMPLETED|FAILED|CANCELLED|TIMEOUT|OUT_OF",
    ),
    "pbs": ("qstat", r"Unknown Job|has finished| [CF] \S+\s*\Z"),
    "lsf": ("bjobs", r"is not found| (EXIT|DONE) "),
    "sge": ("qstat -j", r"do not exist"),
}
"""The command that tells of a job, and what it says of one that has ended."""
JOB_ID = re.compile(r"^(?:Submitted batch job |Your job |Job <)(\d+)|^(\d+(?:\.\S+)?)$", re.MULTILINE)
"""Strict, so that a number in a site's notice is never taken for a job to cancel."""
LONGEST_PAUSE = 60
"""Seconds between questions to the batch system, which are asked only while no worker is connected."""


def _walltime(settings: Cluster) -> str:
    """Only Slurm takes days, and LSF takes no seconds."""
    found = re.fullmatch(r"(?:(\d+)-)?(\d+):(\d+):(\d+)", settings.walltime)
    if not found or settings.kind == "slurm":
        return settings.walltime
    days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
    if settings.kind == "lsf":
        return "{}:{:02}".format(*divmod(1440 * days + 60 * hours + minutes + math.ceil(seconds / 60), 60))
    return f"{24 * days + hours:02}:{minutes:02}:{seconds:02}"


def _directives(settings: Cluster) -> list[str]:
    """What dask-jobqueue leaves out. Paths are relative, as each system quotes them in its own way."""
    from dask.utils import parse_bytes

    each_core = math.ceil(parse_bytes(settings.memory) / settings.cores / 2**20)
    slots = [] if any(line.startswith("-pe ") for line in settings.directives) else [f"-pe smp {settings.cores}"]
    own = {
        "slurm": ["-N 1", "-o slurm-%j.log"],
        "pbs": ["-j oe", "-S /bin/bash"],
        "lsf": ["-o lsf-%J.log"],
        "sge": ["-S /bin/bash", *slots, f"-l mem_free={each_core}M"],
    }
    return [*own[settings.kind], *settings.directives]


class Jobs:
    def __init__(self, settings: Cluster, logs: Path) -> None:
        self.settings, self.logs = settings, logs
        self._ids: dict[str, str] = {}
        self._cancel = ""
        self._asked, self._pause = time.monotonic(), 2.0

    def _job(self, name: str, address: str, keys: list[str]) -> Any:
        from dask_jobqueue import lsf, pbs, sge, slurm

        settings, own = self.settings, shlex.quote(str(self.logs / name))
        kind = {"slurm": slurm.SLURMJob, "pbs": pbs.PBSJob, "lsf": lsf.LSFJob, "sge": sge.SGEJob}[settings.kind]
        opening = [f"exec >>{own}.log 2>&1", f"ended={own}.ended", """trap 'touch "$ended"' EXIT"""]
        return kind(
            scheduler=address,
            name=name,
            cores=settings.cores,
            processes=1,
            memory=settings.memory,
            walltime=_walltime(settings),
            queue=settings.queue,
            job_name="biomark",
            python=shlex.quote(sys.executable),
            job_extra_directives=_directives(settings),
            job_script_prologue=[*opening, f"cd {shlex.quote(str(Path.cwd()))}", *settings.prologue],
            worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0", *map(shlex.quote, keys)],
            **{"account" if settings.kind in ("slurm", "pbs") else "project": settings.account},
        )

    def _call(self, command: list[str], text: str = "") -> tuple[int, str]:
        done = subprocess.run(
            command,
            input=text,
            cwd=self.logs,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        return done.returncode, done.stdout.strip()

    def submit(self, address: str, keys: list[str]) -> None:
        """`keys` are the arguments that admit a worker to the scheduler at `address`."""
        shutil.rmtree(self.logs, ignore_errors=True)
        self.logs.mkdir()
        for name in (f"worker-{number + 1}" for number in range(self.settings.workers)):
            job, script = self._job(name, address, keys), self.logs / f"{name}.sh"
            script.write_text(job.job_script())
            command, self._cancel = job.submit_command, job.cancel_command
            if not shutil.which(command):
                raise BiomarkError(
                    f"This machine has no {command}. Run where jobs are submitted, or check cluster.kind."
                )
            # bsub reads directives only from its input.
            code, said = (
                self._call([command], job.job_script()) if command == "bsub" else self._call([command, str(script)])
            )
            found = JOB_ID.search(said)
            if code or not found:
                raise BiomarkError(f"{command} refused the job:\n{said}\nCheck the cluster block. The job is {script}.")
            self._ids[name] = found[1] or found[2]

    def _is_gone(self, number: str) -> bool:
        command, ended = STATUS[self.settings.kind]
        with suppress(OSError):
            return bool(re.search(ended, self._call([*command.split(), number])[1]))
        return False

    def check(self) -> None:
        """Stop if no job is left. A job that was killed outright leaves no mark, so the batch system is asked too."""
        living = [number for name, number in self._ids.items() if not (self.logs / f"{name}.ended").exists()]
        if living and time.monotonic() < self._asked + self._pause:
            return
        self._asked, self._pause = time.monotonic(), min(1.5 * self._pause, LONGEST_PAUSE)
        if all(map(self._is_gone, living)):
            logs = (self.logs / "worker-1.log", *sorted(self.logs.glob("slurm-*.log"))[:1])
            lines = [line for log in logs if log.exists() for line in log.read_text(errors="replace").splitlines()[-5:]]
            raise BiomarkError(
                "\n".join(["Every worker job has ended. The first one's last words:", *(lines or ["(none)"])])
                + f"\nThe logs are in {self.logs}. Finished tasks are saved: run the same command again to resume."
            )

    def close(self) -> None:
        if self._ids:
            with suppress(OSError):
                self._call([self._cancel, *self._ids.values()])
        self._ids.clear()
