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


@click.command(
    epilog=options.example("init GSE28521", "init expression.tsv --samples samples.tsv", "init GSE6919 GSE3933")
)
@click.argument("sources", nargs=-1, required=True)
@options.beside_source
@click.option("--out", metavar="FILE", help="The config to write. [default: <source name>.yaml]")
def init(sources: tuple[str, ...], out: str | None, **arguments: Any) -> None:
    """Write and show a commented config for a source, or for several as cohorts.

    It proposes the outcome, subject and batch fields that it sees. An existing file is never replaced.
    """
    from biomark import api
    from biomark.config.load import source_name
    from biomark.inspection.suggestion import suggest_cohorts, suggest_config

    if len(sources) > 1 and (arguments["samples"] or arguments["platform"]):
        raise click.UsageError("--samples and --platform suit one source. Put a samples.tsv beside each matrix.")
    path = Path(out or f"{source_name(sources[0]) if len(sources) == 1 else 'cohorts'}.yaml")
    redirected = path.exists() and os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno()))
    if path.exists() and not redirected:
        raise BiomarkError(f"{path} exists already. Name another file with --out.")
    overviews, folder = [api.inspect(source, **arguments) for source in sources], path.resolve().parent
    text = suggest_config(overviews[0], folder) if len(sources) == 1 else suggest_cohorts(overviews, folder)
    if not redirected:
        with atomic(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    click.echo(text, nl=False)
    for warning in (warning for overview in overviews for warning in overview.remarks.warnings):
        log.warning("%s", warning)
    log.info("Wrote %s. Check it, then: biomark run --config %s", path, path)
