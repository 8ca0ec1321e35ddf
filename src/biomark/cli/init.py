"""`biomark init`."""

import logging
import os
import sys
from pathlib import Path
from typing import Any

import click

from biomark.cli import options
from biomark.errors import BiomarkError
from biomark.files import atomic

log = logging.getLogger("biomark")


@click.command(epilog=options.example("init GSE28521", "init expression.tsv --samples samples.tsv --out study.yaml"))
@options.source
@click.option("--out", metavar="FILE", help="The config to write. [default: <source name>.yaml]")
def init(out: str | None, **arguments: Any) -> None:
    """Write and show a commented config for a source.

    It proposes the outcome, subject and batch fields that it sees. An existing file is never replaced.
    """
    from biomark import api
    from biomark.config.load import source_name
    from biomark.inspection.overview import suggest_config

    path = Path(out or f"{source_name(arguments['source'])}.yaml")
    redirected = path.exists() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    if path.exists() and not redirected:
        raise BiomarkError(f"{path} exists already. Name another file with --out.")
    overview = api.inspect(**arguments)
    text = suggest_config(overview, path.resolve().parent)
    if not redirected:
        with atomic(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    click.echo(text, nl=False)
    for warning in overview.remarks.warnings:
        log.warning("%s", warning)
    log.info("Wrote %s. Check it, then: biomark run --config %s", path, path)
