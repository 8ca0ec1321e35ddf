"""`biomark demo`."""

import click

from biomark.cli import console, options
from biomark.cli.stages import run_until
from biomark.files import shipped

DEMOS = {
    "signature": (
        "leukemia.yaml",
        "Real data: the leukaemia training set of Golub et al. (1999), from Bioconductor's multtest.",
    ),
    "survival": ("survival.yaml", "Simulated data. It says nothing about any disease."),
    "trees": (
        "huntington.yaml",
        "Simulated data, with the design of Slavkov et al. (2006). It says nothing about the disease.",
    ),
    "panel": ("panel.yaml", "Real data: the Pima diabetes table of Smith et al. (1988), from R's MASS."),
}


@click.command(epilog=options.example("demo", "demo panel --out pima"))
@click.argument("analysis", type=click.Choice(list(DEMOS)), default="signature")
@click.option("--out", metavar="DIR", help="The output folder. [default: results/demo-<analysis>]")
@options.jobs
def demo(analysis: str, out: str | None, jobs: int | None) -> None:
    """Run an analysis on bundled data, offline."""
    name, credit = DEMOS[analysis]
    console.say(credit)
    run_until(
        "report", config=shipped("configs") / name, out=out or f"results/demo-{analysis}", jobs=jobs, offline=True
    )
