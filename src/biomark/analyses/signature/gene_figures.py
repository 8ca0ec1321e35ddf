"""The figures of a signature's genes."""

import numpy as np
import pandas as pd

from biomark.data.annotation import gene_names
from biomark.interpret.genes import by_chromosome
from biomark.report.canvas import COLOURS, GREY, Figure, canvas, drawing, legend_below, look, row_labels, short
from biomark.report.figures import dots

NAMED_POINTS = 5
BACKING = {"fc": "white", "ec": "none", "alpha": 0.75, "pad": 0.5}
GRID = 130
"""Points of a volcano that share a cell of such a grid are drawn as one."""


@drawing
def volcano(table: pd.DataFrame, effect: str, marked: pd.DataFrame, labels: tuple[str, str]) -> Figure:
    """`marked` are some of the table's rows. `labels` are of the effect, and of those rows."""
    figure, (axes,) = canvas(3.3, margins=(0.65, 0.15, 0.5, 0.1))
    table, marked = (rows.dropna(subset=[effect, "p_value"]) for rows in (table, marked))
    points, own = (np.array([rows[effect], -np.log10(rows["p_value"].clip(1e-300))]) for rows in (table, marked))
    spans = np.maximum(np.ptp(points, axis=1), 1e-9) if len(table) else np.ones(2)
    cells = [1, 4 * GRID] @ (points / spans[:, None] * GRID).round()
    for supported, colour, label in ((False, GREY, "Not supported"), (True, COLOURS[0], "Supported")):
        if len(rows := np.flatnonzero(table["supported"] == supported)):
            x, y = points[:, rows[np.unique(cells[rows], return_index=True)[1]]]
            dots(axes, x, y, 3, color=colour, label=label)
    axes.plot(*own, linestyle="", label=labels[1], **look(1))
    named: list[np.ndarray] = []
    for name, point in zip(gene_names(marked), own.T, strict=True):
        if len(named) < NAMED_POINTS and all((np.abs(point - other) > spans * (0.3, 0.07)).any() for other in named):
            inward = "right" if point[0] > (points[0].min() + points[0].max()) / 2 else "left"
            axes.text(point[0], point[1] + 0.035 * spans[1], short(name, 14), ha=inward, size=9, bbox=BACKING)
            named.append(point)
    axes.set(xlabel=short(labels[0], 50), ylabel="−log10 p", ymargin=0.09)
    return legend_below(figure, axes)


@drawing
def heat_map(z: np.ndarray, names: list[str], y: np.ndarray, classes: list[str]) -> Figure:
    """`z` is (samples, probes), with the samples in class order."""
    figure, (axes,) = canvas(0.5 + 0.17 * max(len(names), 6), margins=(1.4, 0.1, 0.35, 0.1))
    axes.imshow(z.T, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto", interpolation="none")
    ends = np.cumsum(np.bincount(y))
    axes.vlines(ends[:-1] - 0.5, -0.5, len(names) - 0.5, color="black", linewidth=1.5)
    widths = np.maximum(36 * np.bincount(y) // len(y), 3)
    axes.set_xticks(ends - np.bincount(y) / 2 - 0.5, list(map(short, classes, widths)))
    row_labels(axes, names, 16)
    return figure


@drawing
def stability(biomarkers: pd.DataFrame) -> Figure:
    figure, (axes,) = canvas(2.4, margins=(0.65, 0.15, 0.5, 0.1))
    series = {"frequency": "Across halves", "reorder_frequency": "Across reorderings"}
    for at, (column, label) in enumerate(series.items()):
        if column in biomarkers:
            dots(
                axes,
                biomarkers["rank"].to_numpy(float),
                biomarkers[column].to_numpy(),
                3,
                color=COLOURS[at],
                label=label,
            )
    axes.set(xlabel="Rank", ylabel="Share of selections", ylim=(-0.04, 1.04), yticks=[0, 0.5, 1])
    axes.xaxis.get_major_locator().set_params(integer=True)
    return legend_below(figure, axes) if "reorder_frequency" in biomarkers else figure


@drawing
def _bars(tally: dict[str, int]) -> Figure:
    figure, (axes,) = canvas(2.4, margins=(0.65, 0.1, 0.55, 0.1))
    axes.vlines(range(len(tally)), 0, list(tally.values()), color=COLOURS[0], linewidth=8)
    for at, name in enumerate(tally):
        axes.text(at, -0.03, name, transform=axes.get_xaxis_transform(), ha="center", va="top", rotation=90, size=9)
    axes.set(ylabel="Probes", xticks=[], ylim=(0, None), xlim=(-1, len(tally)))
    axes.set_xlabel("Chromosome", labelpad=20)
    axes.yaxis.get_major_locator().set_params(integer=True)
    return figure


def chromosomes(biomarkers: pd.DataFrame) -> dict[str, str]:
    tally = by_chromosome(biomarkers)
    return {"chromosomes": _bars(tally)} if tally else {}


@drawing
def forest(genes: pd.DataFrame, each: pd.DataFrame, cohorts: list[str], label: str) -> Figure:
    """A band for each gene: its effect in each cohort, and under those the pooled one."""
    figure, (axes,) = canvas(0.7 + min(0.09 * len(cohorts) + 0.25, 1.5) * len(genes), margins=(1.2, 0.15, 0.5, 0.1))
    axes.axvline(0, color=GREY, linewidth=0.8)
    for at, name in enumerate(cohorts):
        own = each[each["cohort"] == name].set_index("probe").reindex(genes["probe"])
        rows = np.arange(len(genes)) - 0.35 + 0.55 * at / len(cohorts)
        axes.hlines(rows, own["low"], own["high"], color=look(at)["color"], linewidth=1)
        axes.plot(own["effect"], rows, linestyle="", ms=3.5, label=short(name, 18), **look(at))
    rows = np.arange(len(genes)) + 0.28
    axes.hlines(rows, genes["low"], genes["high"], color="black", linewidth=2.5)
    axes.plot(genes["effect"], rows, "kD", ms=6, label="All cohorts, pooled")
    row_labels(axes, gene_names(genes), 14)
    axes.set_xlabel(short(label, 40))
    return legend_below(figure, axes)
