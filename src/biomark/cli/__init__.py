"""The command line. Each command parses, calls `biomark.api`, and prints."""

import errno
import gc
import logging
import os
import signal
import sys
from typing import Any

import click

from biomark.cli import demo, init, inspect, predict, rank, schema, stages, validate
from biomark.cli.console import LogLine, printable
from biomark.errors import BiomarkError
from biomark.version import __version__

EXAMPLE = "\b\nExamples:\n  biomark demo\n  biomark init GSE28521\n  biomark run --config GSE28521.yaml"


@click.group(epilog=EXAMPLE, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="biomark")
def cli() -> None:
    """From a GEO accession or an expression table to a biomarker signature you can defend."""


for command in (
    *stages.COMMANDS,
    rank.rank,
    demo.demo,
    inspect.inspect,
    init.init,
    predict.predict,
    validate.validate,
    schema.schema,
):
    cli.add_command(command)


def _stop(number: int, _: Any) -> None:
    """Leave at once: a run folder is sound at every moment, and an exception could land inside an import."""
    signal.signal(number, signal.SIG_DFL)
    show_cursor = "\x1b[?25h\n" if os.isatty(2) else ""
    os.write(2, f"{show_cursor}Stopped. Run the same command again to resume.\n".encode())
    try:
        for name in ("biomark.engine.cluster", "biomark.locks"):
            if module := sys.modules.get(name):
                module.close_all()
    finally:
        os._exit(128 + number)


def _failure(error: BaseException) -> tuple[str, int]:
    if isinstance(error, BiomarkError):
        return f"Error: {error}", error.exit_code
    if isinstance(error, MemoryError):
        return "Error: out of memory. Ask for more, or lower --jobs; the same command then resumes.", 1
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "Error: the disk is full or over quota. Free some space; the same command then resumes.", 1
    if isinstance(error, OSError):
        return (
            f"Error: {error.filename or 'a file'}: {error.strerror or error}. Check the path and its permissions.",
            2,
        )
    return "Error: a file name can't be written in this locale. Set LANG=C.UTF-8.", 2


def main() -> None:
    # biomark spreads its own tasks over the cores, so the numerical libraries need start no threads.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    gc.set_threshold(200_000)  # loading the libraries makes many objects and next to no garbage
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.getLogger("biomark").addHandler(LogLine())
    logging.getLogger("biomark").setLevel(logging.INFO)
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    try:
        cli(prog_name="biomark")
    except (BiomarkError, MemoryError, OSError, UnicodeEncodeError) as error:
        message, code = _failure(error)
        click.echo(printable(message), err=True)
        sys.exit(code)
    finally:
        gc.freeze()  # spares the collection of every loaded library at exit
