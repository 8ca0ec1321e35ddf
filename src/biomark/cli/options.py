"""Options that several commands take."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Any], Any]


def combined(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def example(*lines: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  biomark {line}" for line in lines)


def config(required: bool = True) -> Decorator:
    return click.option("--config", metavar="FILE", required=required, help="A YAML config, or a shipped one's name.")


offline = click.option("--offline", is_flag=True, help="Use only the download cache.")
overrides = click.option("--set", "overrides", metavar="KEY=VALUE", multiple=True, help="Override one setting.")
jobs = click.option("--jobs", metavar="N", type=click.IntRange(1, 1024), help="Threads. [default: the cores allowed]")
compact = click.option("--compact", is_flag=True, help="Use the compact panel instead of the headline model.")
standardise = click.option(
    "--standardise", is_flag=True, help="Standardise the cohort on its own, as another platform needs."
)
running = combined(
    click.option("--out", metavar="DIR", help="The output folder. [default: results/<config name>]"),
    jobs,
    overrides,
    offline,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler."),
)
beside_source = combined(
    click.option("--samples", metavar="FILE", help="The sample table of a matrix, or a series that has one."),
    click.option("--annotation", metavar="FILE", help="A table of probe, symbol and cytoband."),
    click.option("--platform", metavar="GPL", help="One of a series' platforms."),
    offline,
)
source = combined(click.argument("source"), beside_source)
