"""The four figures of a panel run."""

import numpy as np
import pandas as pd

from biomark.report.canvas import COLOURS, GREY, Figure, canvas, drawing, legend_beside, look, short
from biomark.report.figures import roc_curves, scatter_groups

MOST_DOTS = 300


@drawing
def analytes(X: np.ndarray, y: np.ndarray, classes: list[str], tests: pd.DataFrame) -> Figure:
    columns = min(len(tests), 5 if len(tests) in (5, 9, 10) else 4)
    rows = -(-len(tests) // columns)
    figure, grid = canvas(
        0.3 + 2.2 * rows,
        rows,
        columns,
        width=min(2.4 * columns + 0.6, 9.6),
        margins=(0.7, 0.15, 0.35, 0.55),
        gaps=(0.55, 0.5),
    )
    rng = np.random.default_rng(0)
    for axes, values, (name, p) in zip(grid, X.T, tests[["variable", "p"]].to_numpy(), strict=False):
        for code in (0, 1):
            own = values[y == code]
            dots = rng.permutation(own)[:MOST_DOTS]
            axes.plot(code + rng.uniform(-0.22, 0.22, len(dots)), dots, linestyle="", alpha=0.5, ms=3, **look(code))
            axes.errorbar(code, own.mean(), own.std(ddof=1), color="black", marker="_", ms=22, capsize=5, linewidth=1)
        axes.set_xticks([0, 1], [short(label, 8) for label in classes])
        axes.set(title=f"{short(name, 20)}\np = {p:.2g}", xlim=(-0.5, 1.5))
        axes.locator_params("y", nbins=3)
    for axes in grid[len(tests) :]:
        axes.remove()
    return figure


@drawing
def components(points: np.ndarray, y: np.ndarray, classes: list[str], table: pd.DataFrame, shown: list[int]) -> Figure:
    figure, (left, right) = canvas(3.5, columns=2, margins=(0.7, 0.2, 0.55, 0.35), gaps=(0.62, 0))
    scatter_groups(left, points, y, classes)
    xlabel, ylabel = (f"PC{at + 1} ({table['share'][at]:.0%})" for at in shown)
    left.set(title="Scores", xlabel=xlabel, ylabel=ylabel)
    left.locator_params(nbins=4)
    legend_beside(left)
    first = table.head(15)
    for at, (column, label) in enumerate(
        {"eigenvalue": "Data", "random_p95": "Random, 95th percentile", "random_p50": "Random, median"}.items()
    ):
        right.plot(first["component"], first[column], label=label, **look(at))
    right.set(title="Parallel analysis", xlabel="Component", ylabel="Eigenvalue")
    right.xaxis.get_major_locator().set_params(integer=True)
    right.legend()
    return figure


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

    heights = [2.2, 0.2, 0.18 * len(names)]
    figure, (tree, strip, heat) = canvas(
        sum(heights) + 0.6, 3, margins=(1.7, 1.3, 0.15, 0.15), gaps=(0, 0.05), height_ratios=heights
    )
    leaves, lines = _branches(merges)
    tree.add_collection(LineCollection(list(lines), colors="#46505e", linewidths=0.7))
    tree.set(xlim=(-0.5, len(y) - 0.5), ylim=(0, 1.03 * merges[-1, 2] or 1), xticks=[], ylabel="Canberra distance")
    for code, name in enumerate(classes):
        tree.plot([], [], "s", color=COLOURS[code], label=short(name, 12))
    legend_beside(tree)
    strip.imshow(np.array([to_rgb(colour) for colour in COLOURS])[y[leaves]][None], aspect="auto", interpolation="none")
    strip.set(xticks=[], yticks=[0], yticklabels=["Class"])
    heat.imshow(pd.DataFrame(X[leaves]).rank().T, cmap="Greys", aspect="auto", interpolation="none")
    heat.set(xticks=[], yticks=range(len(names)), yticklabels=[short(name, 20) for name in names])
    heat.spines[:].set_color(GREY)
    return figure


@drawing
def curves(panels: dict[str, dict[str, tuple[np.ndarray, np.ndarray]]]) -> Figure:
    figure, grid = canvas(
        5.0, columns=len(panels), width=3.2 * len(panels), margins=(0.65, 0.15, 2.1, 0.35), gaps=(0.3, 0)
    )
    for axes, (title, markers) in zip(grid, panels.items(), strict=True):
        roc_curves(axes, markers)
        axes.set_title(title)
        axes.legend(loc="upper left", bbox_to_anchor=(-0.08, -0.2), fontsize=9)
    return figure
