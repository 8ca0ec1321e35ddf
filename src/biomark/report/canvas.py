"""The look of every figure, and turning one into SVG.

Margins are fixed and labels are shortened to fit, because automatic layout draws each figure twice.
"""

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec

if TYPE_CHECKING:
    from matplotlib.figure import Figure
else:
    Figure = Any  # matplotlib is loaded only once something is drawn

P = ParamSpec("P")

# Okabe and Ito's palette, which stays distinct under colour blindness. Shapes and dashes back it up.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "o^sDvPX*p"
DASHES = ("-", "--", "-.", ":")
GREY = "#9aa3ad"
WIDTH = 4.6
"""In inches. A phone shows this at four fifths of its size, and a wide page has room for two."""

STYLE: Any = {
    "font.size": 9.5,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "biomark",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "legend.frameon": False,
    "path.simplify": False,
    "lines.markersize": 4.5,
}


def look(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def short(text: object, most: int = 22) -> str:
    clean = re.sub(r"[\x00-\x1f\x7f]", " ", str(text)).lstrip("_")
    return clean if len(clean) <= most else clean[: most - 1] + "…"


def canvas(
    height: float,
    rows: int = 1,
    columns: int = 1,
    width: float = WIDTH,
    margins: tuple[float, float, float, float] = (0.7, 0.2, 0.55, 0.35),
    gaps: tuple[float, float] = (0.3, 0.5),
    **options: Any,
) -> tuple[Figure, list[Any]]:
    """A figure and its axes. Sizes are in inches; margins go left, right, bottom, top."""
    import matplotlib.figure

    figure = matplotlib.figure.Figure(figsize=(width, height))
    left, right, bottom, top = margins
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height, *gaps)
    grid = list(figure.subplots(rows, columns, squeeze=False, **options).ravel())
    for axes in grid:
        axes.locator_params(nbins=4)
    return figure, grid


def legend_below(figure: Figure, axes: Any, most: int = 15) -> Figure:
    """Lengthen the figure by a legend of the axes' labelled lines."""
    handles, labels = (items[:most] for items in axes.get_legend_handles_labels())
    columns = min(max(54 // (max(map(len, labels), default=0) + 5), 1), max(len(labels), 1))
    (width, height), extra, edges = (
        figure.get_size_inches(),
        0.2 * -(-len(labels) // columns) + 0.08,
        figure.subplotpars,
    )
    figure.set_size_inches(width, height + extra)
    figure.subplots_adjust(
        **{side: (getattr(edges, side) * height + extra) / (height + extra) for side in ("bottom", "top")}
    )
    figure.legend(
        handles,
        labels,
        loc="lower center",
        ncols=columns,
        handletextpad=0.4,
        columnspacing=1,
        handlelength=1.6,
        borderaxespad=0,
    )
    return figure


def row_labels(axes: Any, names: list[str], most: int = 20) -> None:
    """Rows from the top down. Plain text draws several times faster than tick labels."""
    axes.set(yticks=[], ylim=(len(names) - 0.5, -0.5))
    for row, name in enumerate(names):
        axes.text(-0.02, row, short(name, most), transform=axes.get_yaxis_transform(), ha="right", va="center", size=9)


def drawing(draw: Callable[P, Figure]) -> Callable[P, str]:
    """Make a function that builds a figure return its SVG text."""

    @wraps(draw)
    def as_svg(*args: P.args, **kwargs: P.kwargs) -> str:
        from matplotlib import rc_context, rcParamsDefault

        text = io.StringIO()
        usual = {
            key: value for key, value in rcParamsDefault.items() if key.startswith(("figure.", "savefig.", "text."))
        }
        with rc_context(usual | STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's fonts draw the text
            draw(*args, **kwargs).savefig(text, format="svg", metadata={"Date": None})
        return text.getvalue().replace("'DejaVu Sans', sans-serif", "'DejaVu Sans', Arial, Helvetica, sans-serif")

    return as_svg
