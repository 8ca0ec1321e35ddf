"""`run`, and the commands that run the pipeline as far as one stage."""

from typing import Any

import click

from biomark.cli import console, options

STAGES = {
    "fetch": "Read or download the cohort.",
    "transform": "Plan the folds and compute FRFT entropies.",
    "select": "Choose probes in each fold.",
    "evaluate": "Score the fixed model and every candidate on held-out samples.",
    "report": "Write the HTML report and its figures.",
}
EARLIER = "\n\nEarlier stages run first, if they are not up to date."


def run_until(stage: Any, **arguments: Any) -> None:
    from biomark import api

    console.outcome(api.run(until=stage, **arguments).folder, stage)


def _command(name: str, stage: str, text: str) -> click.Command:
    @click.command(name, help=text, epilog=options.example(f"{name} --config autism.yaml --set cv.repeats=3"))
    @options.config()
    @options.running
    def command(**arguments: Any) -> None:
        run_until(stage, **arguments)

    return command


COMMANDS = [
    _command(
        "run", "report", "Run a whole analysis.\n\nStages whose inputs and settings have not changed are skipped."
    ),
    *(_command(stage, stage, text if stage == "fetch" else text + EARLIER) for stage, text in STAGES.items()),
]
