"""The figures that only a panel run has."""

import numpy as np
import pandas as pd

from biomark.report.canvas import COLOURS, GREY, Figure, canvas, drawing, legend_below, look, row_labels, short


@drawing
def scree(table: pd.DataFrame) -> Figure:
    figure, (axes,) = canvas(2.8, margins=(0.65, 0.15, 0.5, 0.1))
    first, series = table.head(15), {"eigenvalue": "Data", "random_p95": "Random, 95%", "random_p50": "Random, median"}
    for at, (column, label) in enumerate(series.items()):
        axes.plot(first["component"], first[column], label=label, **look(at))
    axes.set(xlabel="Component", ylabel="Eigenvalue")
    axes.xaxis.get_major_locator().set_params(integer=True)
    return legend_below(figure, axes)


def _branches(merges: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The leaves in drawing order, and each merge's line. SciPy's recursion overflows on a chained tree."""
    n = len(merges) + 1
    leaves, waiting = [], [2 * n - 2]
    while waiting:
        node = waiting.pop()
        if node < n:
            leaves.append(node)
        else:
            waiting += merges[node - n, 1::-1].astype(int).tolist()
    x, height = np.append(np.argsort(leaves), np.zeros(n - 1)), np.append(np.zeros(n), merges[:, 2])
    lines = []
    for node, (a, b) in enumerate(merges[:, :2].astype(int), n):
        x[node] = (x[a] + x[b]) / 2
        lines.append([(x[a], height[a]), (x[a], height[node]), (x[b], height[node]), (x[b], height[b])])
    return leaves, np.array(lines)


@drawing
def dendrogram(merges: np.ndarray, X: np.ndarray, y: np.ndarray, classes: list[str], names: list[str]) -> Figure:
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_rgb

    heights = [1.8, 0.2, 0.18 * len(names)]
    figure, (tree, strip, heat) = canvas(
        sum(heights) + 0.6, 3, margins=(1.4, 0.1, 0.1, 0.1), gaps=(0, 0.05), height_ratios=heights
    )
    leaves, lines = _branches(merges)
    tree.add_collection(LineCollection(list(lines), colors="#46505e", linewidths=0.7))
    tree.set(xlim=(-0.5, len(y) - 0.5), ylim=(0, 1.03 * merges[-1, 2] or 1), xticks=[], ylabel="Canberra distance")
    for code, name in enumerate(classes):
        tree.plot([], [], "s", color=COLOURS[code], label=short(name, 12))
    strip.imshow(np.array([to_rgb(colour) for colour in COLOURS])[y[leaves]][None], aspect="auto", interpolation="none")
    strip.set(xticks=[], yticks=[0], yticklabels=["Class"])
    heat.imshow(pd.DataFrame(X[leaves]).rank().T, cmap="Greys", aspect="auto", interpolation="none")
    heat.set_xticks([])
    row_labels(heat, names, 16)
    heat.spines[:].set_color(GREY)
    return legend_below(figure, tree)
