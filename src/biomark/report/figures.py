"""Figures that more than one analysis draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from biomark.methods import roc
from biomark.outcomes.classes import Classes
from biomark.report.canvas import COLOURS, DASHES, GREY, Figure, canvas, drawing, legend_beside, look, short

MOST_VECTOR_POINTS = 1500


def scatter_groups(axes: Any, points: np.ndarray, codes: np.ndarray, names: Sequence[str]) -> None:
    many = len(points) > MOST_VECTOR_POINTS
    for code, name in enumerate(names):
        x, y = points[codes == code].T
        axes.plot(
            x, y, linestyle="", alpha=0.75, label=short(name, 14), rasterized=many, ms=2 if many else 4.5, **look(code)
        )


def roc_curves(axes: Any, curves: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """`curves` maps a label to a marker and which samples are cases."""
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for at, (label, (marker, is_case)) in enumerate(curves.items()):
        _, sensitivity, specificity = roc.curve(marker, is_case)
        shown = np.unique(np.linspace(0, len(sensitivity) - 1, 400).astype(int))
        style = {"color": COLOURS[at % len(COLOURS)], "linestyle": DASHES[at % len(DASHES)]}
        axes.plot(1 - specificity[shown], sensitivity[shown], label=label, **style)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])


@drawing
def roc_and_confusion(scores: np.ndarray, outcome: Classes) -> Figure:
    """`scores` is (samples, classes)."""
    y, classes, called = outcome.codes, outcome.names, outcome.calls(scores)
    figure, (left, right) = canvas(3.9, columns=2, margins=(0.7, 0.3, 0.95, 0.35), gaps=(0.95, 0))
    roc_curves(left, {short(classes[code], 12): (scores[:, code], y == code) for code in outcome.contrasted})
    left.set_title("ROC")
    if len(classes) > 2:
        legend_beside(left)
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (y, called), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    right.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    for (true, predicted), number in np.ndenumerate(counts if len(classes) <= 10 else np.empty((0, 0))):
        colour = "white" if shares[true, predicted] > 0.6 else "black"
        right.text(predicted, true, str(number), ha="center", va="center", color=colour)
    names = [short(name, 12) for name in classes]
    right.set_xticks(
        range(len(classes)), names, rotation=0 if len(classes) < 4 else 35, ha="center" if len(classes) < 4 else "right"
    )
    right.set_yticks(range(len(classes)), names)
    right.set(title="Confusion matrix (rows are the true class)", xlabel="Predicted")
    return figure


@drawing
def calibration_curve(probabilities: np.ndarray, outcome: Classes) -> Figure:
    figure, (axes,) = canvas(3.6, width=4.2, margins=(0.7, 0.2, 0.55, 0.15))
    predicted, happened = probabilities[:, outcome.contrasted].ravel(), outcome.contrast().ravel()
    groups = np.array_split(np.argsort(predicted, kind="stable"), np.clip(len(predicted) // 15, 2, 10))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    axes.plot([predicted[rows].mean() for rows in groups], [happened[rows].mean() for rows in groups], **look(0))
    axes.set(xlabel="Predicted probability", ylabel="Observed share", xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return figure


@drawing
def bars(labels: Sequence[object], heights: Sequence[float], xlabel: str, ylabel: str) -> Figure:
    figure, (axes,) = canvas(2.5, margins=(0.7, 0.2, 0.55, 0.15))
    axes.bar([short(label) for label in labels], heights, color=COLOURS[0])
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.yaxis.get_major_locator().set_params(integer=True, nbins=4)
    return figure
