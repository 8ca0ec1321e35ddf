"""The figures of a trees run."""

from itertools import count as counter

import numpy as np
import pandas as pd

from biomark.methods.trees.nodes import Node, walk
from biomark.report.canvas import GREY, Figure, canvas, drawing, legend_below, short
from biomark.report.figures import scatter_groups
from biomark.report.tables import shown
from biomark.study.design import Design

DEPTH_DRAWN = 3


def spelled_limit(threshold: float) -> str:
    return f"{threshold:,.0f}" if abs(threshold) >= 1000 else f"{threshold:.4g}"


@drawing
def tree(root: Node, symbols: pd.Series, n_targets: int) -> Figure:
    boxes: list[tuple[float, int, str, bool]] = []
    edges: list[tuple[float, float, int, str]] = []
    places = counter()

    def place(node: Node, depth: int) -> float:
        is_test = "attribute" in node and depth < DEPTH_DRAWN
        if is_test:
            children = [place(node[branch], depth + 1) for branch in ("yes", "no")]
            x, probe = sum(children) / 2, node["attribute"]
            edges.extend((x, child, depth, label) for child, label in zip(children, ("yes", "no"), strict=True))
            lines = [short(symbols[probe] or probe, 13), f"> {spelled_limit(node['threshold'])}"]
        else:
            x, size = next(places), sum(each.get("n", 0) for each in walk(node))
            lines = [*(short(shown(value), 12) for value in node.get("prediction", ["more tests"])), f"n = {size}"]
        boxes.append((x, depth, "\n".join(lines), is_test))
        return x

    place(root, 0)
    leaves, depth = next(places), max(box[1] for box in boxes)
    step = 0.75 + 0.14 * n_targets
    figure, (axes,) = canvas(step * (depth + 1), width=max(1.15 * leaves, 3), margins=(0.1, 0.1, 0.02, 0.02))
    for x, child, level, label in edges:
        axes.plot([x, child], [level, level + 1], color=GREY)
        axes.text(
            (x + child) / 2,
            level + 0.48,
            label,
            ha="center",
            va="center",
            bbox={"fc": "white", "ec": "none", "pad": 1},
        )
    for x, level, text, is_test in boxes:
        style = {"boxstyle": "round", "fc": "#eaf3f9" if is_test else "#fdf6e7", "ec": GREY}
        axes.text(x, level, text, ha="center", va="center", bbox=style)
    axes.set(xlim=(-0.6, leaves - 0.4), ylim=(depth + 0.5, -0.5))
    axes.set_axis_off()
    return figure


@drawing
def runs(design: Design, before: np.ndarray, after: np.ndarray) -> Figure:
    figure, panels = canvas(2.7, columns=2, margins=(0.65, 0.1, 0.5, 0.3), gaps=(0.1, 0), sharey=True)
    position = np.argsort(np.argsort(design.batch, kind="stable")) + 1
    for axes, title, values in zip(panels, ("Before", "After"), (before, after), strict=True):
        points = np.column_stack([position, values / np.nanmean(values)])
        scatter_groups(axes, points, design.batch, design.batches)
        axes.set(title=title, xlabel="Sample, by run")
    panels[0].set_ylabel("Reference level, relative")
    return legend_below(figure, panels[1])
