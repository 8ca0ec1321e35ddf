"""`biomark validate`."""

from typing import Any

import click

from biomark.cli import console, options


@click.command(epilog=options.example("validate results/autism --config second_cohort.yaml --standardise"))
@click.argument("run_dir")
@options.config()
@click.option("--out", metavar="DIR", help="The output folder. [default: results/<run name>-on-<config name>]")
@options.compact
@options.standardise
@options.overrides
@options.offline
def validate(standardise: bool, overrides: tuple[str, ...], **arguments: Any) -> None:
    """Score a labelled second cohort with a run's model."""
    from biomark import api

    if standardise:
        overrides += ("standardise=true",)
    console.outcome(api.validate(overrides=overrides, **arguments).folder)
