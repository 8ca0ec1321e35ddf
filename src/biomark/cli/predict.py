"""`biomark predict`."""

from typing import Any

import click

from biomark.cli import console, options
from biomark.errors import count


@click.command(epilog=options.example("predict results/autism new_samples.tsv --out predictions.tsv"))
@click.argument("run_dir")
@options.source
@click.option("--out", metavar="FILE", required=True, help="The table to write: .tsv, .csv or .parquet.")
@options.compact
@options.standardise
@click.option(
    "--scale",
    type=click.Choice(["linear", "log2", "log10", "ln", "counts", "ct", "as_is"]),
    help="The source's scale. [default: the model's]",
)
@click.option("--batch", metavar="COLUMN", help="The column that names each sample's training batch.")
def predict(**arguments: Any) -> None:
    """Score new samples with a run's model."""
    from biomark import api

    scored = api.predict(**arguments).select_dtypes("number").notna().any(axis=1).sum()
    console.say(f"Wrote predictions for {count(int(scored), 'sample')} to {arguments['out']}")
