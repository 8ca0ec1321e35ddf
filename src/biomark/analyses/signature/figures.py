"""The figures of a signature run."""

from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

from biomark import registry
from biomark.evaluation.estimate import Interval
from biomark.interpret.genes import by_chromosome
from biomark.report.canvas import COLOURS, GREY, Figure, canvas, drawing, legend_beside, look, short
from biomark.report.figures import bars, scatter_groups


def classifier_label(name: str) -> str:
    return registry.find(name).label


def labelled(scores: pd.DataFrame) -> pd.DataFrame:
    """A table of candidates as a reader sees it."""
    return scores.assign(classifier=scores["classifier"].map(classifier_label)).rename(columns={"p": "order"})


def chromosomes(biomarkers: pd.DataFrame) -> dict[str, str]:
    tally = by_chromosome(biomarkers)
    return {"chromosomes": bars(list(tally), list(tally.values()), "Chromosome", "Probes")} if tally else {}


@drawing
def components(points: np.ndarray, shares: np.ndarray, groupings: dict[str, tuple[np.ndarray, list[str]]]) -> Figure:
    figure, panels = canvas(
        3.4,
        columns=len(groupings),
        width=4.8 * len(groupings) + 0.8 * (len(groupings) == 1),
        margins=(0.75, 1.5, 0.55, 0.35),
        gaps=(0.85, 0),
    )
    for axes, (title, (codes, names)) in zip(panels, groupings.items(), strict=True):
        scatter_groups(axes, points, codes, names)
        axes.set(title=title, xlabel=f"PC1 ({shares[0]:.0%})", ylabel=f"PC2 ({shares[1]:.0%})")
        axes.locator_params(nbins=4)
        legend_beside(axes, 12)
    return figure


def _rates_against_order(axes: Any, rows: pd.DataFrame) -> None:
    axes.axhline(0.5, color=GREY, linewidth=0.8)
    for at, measure in enumerate(("sensitivity", "specificity")):
        axes.plot(*rows.sort_values("p")[["p", measure]].to_numpy().T, label=measure.capitalize(), ms=3, **look(at))
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])


@drawing
def orders(panels: dict[str, pd.DataFrame]) -> Figure:
    """Sensitivity and specificity against p, a panel for each table of scores."""
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = -(-len(panels) // columns)
    figure, grid = canvas(
        0.9 + 1.85 * rows,
        rows,
        columns,
        width=max(3.2 * columns, 4.4),
        margins=(0.5, 0.2, 0.55, 0.65),
        gaps=(0.18, 0.5),
    )
    for at, (axes, (title, scores)) in enumerate(zip(grid, panels.items(), strict=False)):
        _rates_against_order(axes, scores)
        axes.set(title=title, xlabel="FRFT order" if at + columns >= len(panels) else "")
    for axes in grid[len(panels) :]:
        axes.remove()
    figure.legend(*grid[0].get_legend_handles_labels(), loc="upper center", ncols=2)
    return figure


@drawing
def lines_by_classifier(scores: pd.DataFrame, x: str, y: str, labels: tuple[str, str]) -> Figure:
    figure, (axes,) = canvas(2.9, margins=(0.75, 1.7, 0.55, 0.15))
    for at, (name, rows) in enumerate(scores.sort_values(x, kind="stable").groupby("classifier", sort=False)):
        axes.plot(np.log(rows[x]) if x == "top" else rows[x], rows[y], label=classifier_label(name), ms=4, **look(at))
    if x == "top":
        sizes = np.unique(scores[x])
        axes.set_xticks(np.log(sizes), [str(size) for size in sizes])
    axes.set(xlabel=labels[0], ylabel=labels[1])
    axes.locator_params("y", nbins=4)
    legend_beside(axes)
    return figure


@drawing
def heat_map(z: np.ndarray, names: list[str], y: np.ndarray, classes: list[str]) -> Figure:
    """`z` is (samples, probes), with the samples in class order."""
    figure, (axes,) = canvas(1.2 + 0.16 * max(len(names), 6), margins=(1.7, 0.1, 0.45, 0.15))
    image = axes.imshow(z.T, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto", interpolation="none")
    ends = np.cumsum(np.bincount(y))
    for end in ends[:-1]:
        axes.axvline(end - 0.5, color="black", linewidth=1.5)
    axes.set_xticks(ends - np.bincount(y) / 2 - 0.5, [short(name, max(60 // len(classes), 4)) for name in classes])
    # Plain text draws several times faster than tick labels.
    for row, name in enumerate(names):
        axes.text(-0.008, row, short(name), transform=axes.get_yaxis_transform(), ha="right", va="center", size=8)
    axes.set_yticks([])
    figure.colorbar(
        image, ax=axes, fraction=0.07, pad=0.015, ticks=[-2, 0, 2], label="z-score", aspect=max(len(names), 8)
    )
    return figure


@drawing
def stability(biomarkers: pd.DataFrame) -> Figure:
    figure, (axes,) = canvas(2.6, margins=(0.75, 2.2, 0.55, 0.15))
    series = {"frequency": "Across halves", "reorder_frequency": "Across reorderings"}
    for at, (column, label) in enumerate(series.items()):
        if column in biomarkers:
            axes.plot(biomarkers["rank"], biomarkers[column], linestyle="", alpha=0.7, ms=3.5, label=label, **look(at))
    axes.set(xlabel="Biomarker's rank", ylabel="Share of selections", ylim=(-0.04, 1.04), yticks=[0, 0.5, 1])
    axes.xaxis.get_major_locator().set_params(integer=True)
    legend_beside(axes)
    return figure


@drawing
def compact_sizes(aucs: dict[int, Interval], full: float, measure: str) -> Figure:
    figure, (axes,) = canvas(2.6, margins=(0.75, 1.7, 0.55, 0.15))
    places, (value, low, high) = np.log(list(aucs)), np.transpose([astuple(auc) for auc in aucs.values()])
    axes.fill_between(places, low, high, color=COLOURS[0], alpha=0.12, linewidth=0)
    axes.plot(places, value, label="Compact panel", **look(0))
    axes.axhline(full, color=COLOURS[1], linestyle="--", label="Fixed model")
    axes.set_xticks(places, [str(size) for size in aucs])
    axes.set(xlabel="Probes in the panel", ylabel=measure)
    axes.locator_params("y", nbins=4)
    legend_beside(axes)
    return figure


@drawing
def permutations(aucs: list[float], observed: float, measure: str) -> Figure:
    figure, (axes,) = canvas(2.4, margins=(0.75, 1.7, 0.55, 0.15))
    axes.hist(aucs, np.linspace(min(0, *aucs), 1, 51), color=GREY, label="Permuted labels")
    axes.axvline(observed, color=COLOURS[1], label="True labels")
    axes.set(xlabel=measure, ylabel="Permutations")
    legend_beside(axes)
    return figure
