"""`biomark rank`."""

from typing import Any

import click

from biomark.cli import console, options
from biomark.cli.stages import run_until


@click.command(epilog=options.example("rank --config autism.yaml", "rank --scores table3.csv"))
@options.config(required=False)
@click.option("--scores", metavar="TABLE", help="Rank this table of classifier, p, sensitivity and specificity.")
@options.running
def rank(scores: str | None, **arguments: Any) -> None:
    """Test the fixed model, pick the search's winner, and export the headline model.

    With --scores, rank any table of scores instead.
    """
    if (scores is None) == (arguments["config"] is None):
        raise click.UsageError("Give either --config or --scores.")
    if scores is None:
        run_until("rank", **arguments)
        return
    from biomark import api

    console.table(api.rank_scores(scores).to_dict("records"))
