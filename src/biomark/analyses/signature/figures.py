"""The figures of a signature's test, its panel's size and its search."""

from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

from biomark import registry
from biomark.evaluation.estimate import Interval
from biomark.report.canvas import COLOURS, GREY, Figure, canvas, drawing, legend_below, look


def classifier_label(name: str) -> str:
    return registry.find(name).label


def labelled(scores: pd.DataFrame) -> pd.DataFrame:
    """A table of candidates as a reader sees it."""
    named = {name: scores[name].map(classifier_label) for name in ("classifier", "method") if name in scores}
    scores = scores.assign(**named).rename(columns={"p": "order"})
    return scores.assign(order=scores["order"].map("{:g}".format, "ignore"))


def _rates_against_order(axes: Any, rows: pd.DataFrame) -> None:
    axes.axhline(0.5, color=GREY, linewidth=0.8)
    for at, measure in enumerate(("sensitivity", "specificity")):
        axes.plot(*rows.sort_values("p")[["p", measure]].to_numpy().T, label=measure.capitalize(), ms=3, **look(at))
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))


@drawing
def orders(panels: dict[str, pd.DataFrame]) -> Figure:
    """Sensitivity and specificity against the order, a panel for each table of scores."""
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    figure, grid = canvas(0.55 + 1.5 * rows, rows, columns, margins=(0.45, 0.15, 0.5, 0.3), gaps=(0.12, 0.3))
    for at, (axes, (title, scores)) in enumerate(zip(grid, panels.items(), strict=False)):
        _rates_against_order(axes, scores)
        is_last = at + columns >= len(panels)
        axes.set(xticks=[0, 0.5, 1] * is_last, yticks=[] if at % columns else [0, 0.5, 1])
        axes.set(title=title, xlabel="FRFT order" * is_last)
    for axes in grid[len(panels) :]:
        axes.remove()
    return legend_below(figure, grid[0])


@drawing
def net_flows(scores: pd.DataFrame, x: str, label: str) -> Figure:
    figure, (axes,) = canvas(2.4, margins=(0.75, 0.15, 0.5, 0.1))
    for at, (name, rows) in enumerate(scores.sort_values(x, kind="stable").groupby("classifier", sort=False)):
        places = np.log(rows[x]) if x == "top" else rows[x]
        axes.plot(places, rows["net_flow"], label=classifier_label(name), ms=3, linewidth=1, **look(at))
    if x == "top":
        sizes = np.unique(scores[x])
        axes.set_xticks(np.log(sizes), [str(size) for size in sizes])
    axes.set(xlabel=label, ylabel="Net flow")
    return legend_below(figure, axes)


@drawing
def compact_sizes(aucs: dict[int, Interval], full: float, measure: str) -> Figure:
    figure, (axes,) = canvas(2.4, margins=(0.75, 0.15, 0.5, 0.1))
    places, (value, low, high) = np.log(list(aucs)), np.transpose([astuple(auc) for auc in aucs.values()])
    axes.fill_between(places, low, high, color=COLOURS[0], alpha=0.12, linewidth=0)
    axes.plot(places, value, label="Panel", **look(0))
    axes.axhline(full, color=COLOURS[1], linestyle="--", label="Fixed model")
    axes.set_xticks(places, [str(size) for size in aucs])
    axes.set(xlabel="Probes in the panel", ylabel=measure)
    return legend_below(figure, axes)


@drawing
def permutations(aucs: list[float], observed: float, measure: str) -> Figure:
    figure, (axes,) = canvas(2.4, margins=(0.75, 0.15, 0.5, 0.1))
    axes.stairs(*np.histogram(aucs, np.linspace(min(0, *aucs), 1, 51)), fill=True, color=GREY, label="Permuted")
    axes.axvline(observed, color=COLOURS[1], label="True outcome")
    axes.set(xlabel=measure, ylabel="Permutations")
    return legend_below(figure, axes)
