"""Figures that more than one analysis draws."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from biomark.methods.arrays import mean_of_known
from biomark.outcomes.classes import Classes
from biomark.report.canvas import COLOURS, DASHES, GREY, Figure, canvas, drawing, legend_below, look, row_labels, short

MOST_POINTS = 1500
MOST_IN_A_STRIP = 80


def dots(axes: Any, x: np.ndarray, y: np.ndarray, size: float, **style: Any) -> None:
    """Many round dots as one path, which is far smaller and quicker than a marker for each."""
    width = 1e-4 * (np.ptp(x) if len(x) else 0) + 1e-9
    path = np.column_stack([x, x + width, x * np.nan]).ravel(), y.repeat(3)
    axes.plot(*path, linewidth=size, solid_capstyle="round", **style)


def scatter_groups(axes: Any, points: np.ndarray, codes: np.ndarray, names: Sequence[str]) -> None:
    for code, name in enumerate(names):
        x, y = points[codes == code].T
        if len(points) > MOST_POINTS:
            dots(axes, x, y, 2, label=short(name, 18), color=look(code)["color"])
        else:
            axes.plot(x, y, linestyle="", alpha=0.75, label=short(name, 18), **look(code))


@drawing
def roc_curves(curves: Mapping[str, np.ndarray], point: tuple[float, float] | None = None) -> Figure:
    """Each curve is the sensitivity at even steps of 1 - specificity. `point` is a sensitivity and a specificity."""
    figure, (axes,) = canvas(3.5, margins=(0.9, 0.8, 0.5, 0.1))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for at, (label, curve) in enumerate(curves.items()):
        style = {"color": COLOURS[at % len(COLOURS)], "linestyle": DASHES[at % len(DASHES)]}
        axes.plot(np.append(0, np.linspace(0, 1, len(curve))), np.append(0, curve), label=label, **style)
    if point:
        axes.plot(1 - point[1], point[0], "ko", label=f"Sensitivity {point[0]:.2f}, specificity {point[1]:.2f}")
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return legend_below(figure, axes)


@drawing
def confusion(shares: np.ndarray, classes: list[str]) -> Figure:
    """`shares` is (true, called)."""
    many = len(classes) > 3
    figure, (axes,) = canvas(2.4 + 1.5 * many, margins=(1.4, 0.3, 0.5 + 0.55 * many, 0.1))
    edges = np.arange(len(classes) + 1) - 0.5
    axes.pcolormesh(edges, edges, np.nan_to_num(shares), cmap="Blues", vmin=0, vmax=1)
    for (true, called), share in np.ndenumerate(shares if len(classes) <= 7 else np.empty((0, 0))):
        colour = "white" if share > 0.6 else "black"
        axes.text(called, true, f"{share:.2f}", ha="center", va="center", color=colour)
    shown = range(0, len(classes), 1 + len(classes) // 16)
    names = [short(classes[code], 12) for code in shown]
    axes.set_xticks(shown, names, rotation=45 * many, ha="right" if many else "center", rotation_mode="anchor")
    axes.set_yticks(shown, names)
    axes.set(xlabel="Called", ylabel="True class", ylim=edges[[-1, 0]])
    return figure


def class_figures(roc: np.ndarray, calls: np.ndarray, estimate: Mapping[str, Any], outcome: Classes) -> dict[str, str]:
    """The ROC curve and the confusion matrix that go with an estimate."""
    found, cleared, classes = estimate["sensitivity"].value, estimate["specificity"].value, outcome.names
    if len(classes) == 2:
        curve = roc_curves({f"AUC {estimate['auc']}": roc[0]}, (found, cleared))
        return {"roc": curve, "confusion": confusion(np.array([[cleared, 1 - cleared], [1 - found, found]]), classes)}
    each = {short(name, 24): own for name, own in zip(classes[:7], roc, strict=False)}
    curves = {f"Average: AUC {estimate['auc']}": mean_of_known(roc), **each}
    return {"roc": roc_curves(curves), "confusion": confusion(calls, classes)}


@drawing
def intervals(rows: Mapping[str, Any], measure: str, chance: float) -> Figure:
    """A row for each Interval. The last is their summary."""
    figure, (axes,) = canvas(0.75 + 0.23 * len(rows), margins=(1.7, 0.2, 0.5, 0.1))
    value, low, high = np.transpose([astuple(each) for each in rows.values()])
    axes.axvline(chance, color=GREY, linewidth=0.8)
    axes.hlines(range(len(rows)), low, high, color=COLOURS[0])
    axes.plot(value[:-1], range(len(rows) - 1), linestyle="", **look(0))
    axes.plot(value[-1], len(rows) - 1, "D", color=COLOURS[1], ms=7)
    row_labels(axes, list(rows))
    axes.set_xlabel(measure)
    return figure


@drawing
def strips(values: np.ndarray, names: list[str], y: np.ndarray, classes: list[str]) -> Figure:
    """A row for each column of `values`, with each class's samples and their median."""
    step = min(0.2 + 0.09 * len(classes), 0.8)
    figure, (axes,) = canvas(0.7 + step * len(names), margins=(1.5, 0.15, 0.5, 0.1))
    centred, rng = values - mean_of_known(values), np.random.default_rng(0)
    z, band = centred / np.maximum(np.sqrt(mean_of_known(centred**2)), 1e-12), 0.75 / len(classes)
    for code, name in enumerate(classes):
        own, rows = np.nan_to_num(z[y == code]), np.arange(len(names)) + band * (code + 0.5) - 0.375
        some = rng.permutation(own)[:MOST_IN_A_STRIP].clip(-4, 4)
        heights = rows + rng.uniform(-0.3, 0.3, some.shape) * band
        dots(axes, some.ravel(), heights.ravel(), 3, color=look(code)["color"], alpha=0.7, label=short(name, 18))
        axes.vlines(np.median(own, axis=0), rows - band / 2, rows + band / 2, color="black", zorder=3)
    row_labels(axes, names, 18)
    axes.set_xlabel("Standard deviations from the mean")
    return legend_below(figure, axes)


@drawing
def components(points: np.ndarray, labels: Sequence[str], codes: np.ndarray, names: list[str]) -> Figure:
    figure, (axes,) = canvas(3.0, margins=(0.75, 0.15, 0.5, 0.1))
    scatter_groups(axes, points, codes, names)
    axes.set(xlabel=labels[0], ylabel=labels[1])
    return legend_below(figure, axes)


@drawing
def calibration_curve(probabilities: np.ndarray, outcome: Classes) -> Figure:
    figure, (axes,) = canvas(3.5, margins=(0.9, 0.8, 0.5, 0.1))
    predicted, happened = probabilities[:, outcome.contrasted].ravel(), outcome.contrast().ravel()
    groups = np.array_split(np.argsort(predicted, kind="stable"), np.clip(len(predicted) // 15, 2, 10))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    axes.plot([predicted[rows].mean() for rows in groups], [happened[rows].mean() for rows in groups], **look(0))
    axes.set(xlabel="Predicted probability", ylabel="Observed share", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return figure
