"""Printing results and log lines."""

import json
import logging
import math
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

import click

SHOWN = {"log2_fold_change": "log2 FC", "p_adjusted": "adj. p", "net_flow": "net flow", "p": "order"}
SHOWN |= {"hazard_ratio": "hazard ratio", "hazard_low": "low", "hazard_high": "high"}
OF_A_PROBE = ("rank", "probe", "symbol", "contrast")
OF_A_HAZARD = ("hazard_ratio", "hazard_low", "hazard_high")
OF_ITS_SUPPORT = ("p_adjusted", "supported", "frequency")

Row = dict[str, object]


def printable(text: str) -> str:
    """Text from a user's file, with nothing that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


class LogLine(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        lead = "Warning: " if record.levelno >= logging.WARNING else ""
        print(printable(lead + record.getMessage()), file=sys.stderr)


def say(text: str = "", lead: str = "") -> None:
    """A paragraph, wrapped only on a terminal so that logs stay searchable."""
    text = printable(lead + text)
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 110)
        text = textwrap.fill(
            text, width, subsequent_indent=" " * min(len(lead), 2), break_long_words=False, break_on_hyphens=False
        )
    click.echo(text)


def _cell(value: object, column: str) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}" if column == "p" else f"{value:.2g}" if 0 < abs(value) < 0.01 else f"{value:.2f}"
    return " ".join(printable(str(value)).split())[:32]


def table(rows: list[Row]) -> None:
    columns = [[SHOWN.get(name, name), *(_cell(row[name], name) for row in rows)] for name in rows[0]]
    columns = [cells for cells in columns if any(cells[1:])]
    widths = [max(map(len, cells)) for cells in columns]
    for line in zip(*columns, strict=True):
        click.echo("  " + "  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def _probes(rows: list[Row], has_signal: bool) -> None:
    supported = any(row.get("supported", True) for row in rows)
    say()
    say("Top biomarkers:" if has_signal and supported else "Top probes (not supported as biomarkers):")
    if "effect" in rows[0]:
        effect = ("effect" if rows[0].get("log2_fold_change") is None else "log2_fold_change", "low", "high")
        shown = (*OF_A_PROBE, *(OF_A_HAZARD if "hazard_ratio" in rows[0] else effect), *OF_ITS_SUPPORT)
        rows = [{name: row[name] for name in shown if name in row} for row in rows]
    table(rows)


def remarks(notes: Iterable[str], warnings: Iterable[str]) -> None:
    for note in notes:
        say(note, "- ")
    for warning in warnings:
        say(warning, "Warning: ")


def outcome(folder: Path, stage: str = "report") -> None:
    """What a command that reached `stage` has to show."""
    if stage not in ("rank", "report"):
        said = json.loads((folder / "source.json").read_bytes())["remarks"]["items"]
        remarks((each["text"] for each in said if not each["warns"]), (each["text"] for each in said if each["warns"]))
        say(f"Results: {folder}")
        return
    summary = json.loads((folder / "summary.json").read_bytes())
    remarks(summary["notes"], summary["warnings"])
    if summary.get("ranking") and summary.get("headline") != "fixed":
        say()
        say("Classifiers, by their uncorrected scores:" if summary["analysis"] == "signature" else "Models:")
        table(summary["ranking"])
    say()
    for line in (f"{summary['conclusion']}.", summary["explanation"], *summary["details"]):
        say(line)
    if summary.get("top_biomarkers"):
        _probes(summary["top_biomarkers"], summary["verdict"] == "signal")
    say()
    say(f"Report: {folder / 'report.html'}" if stage == "report" else f"Results: {folder}")
