"""The figure that shows how well some scores did, for each kind of outcome."""

import numpy as np
import pandas as pd

from biomark.outcomes.continuous import Continuous
from biomark.outcomes.survival import Survival
from biomark.report.canvas import COLOURS, DASHES, GREY, Figure, canvas, drawing, legend_below, short
from biomark.report.figures import scatter_groups


def _named(outcome: Survival | Continuous) -> str:
    return short(outcome.name, 28) + (f" ({short(outcome.unit)})" if outcome.unit else "")


@drawing
def survival_curves(curves: pd.DataFrame, outcome: Survival) -> Figure:
    figure, (axes,) = canvas(4.0, margins=(1.0, 0.2, 1.15, 0.1))
    axes.set(xlabel=_named(outcome), ylabel="Share without the event", ylim=(0, 1.02), xlim=(0, outcome.time.max()))
    ticks, under = [at for at in axes.get_xticks() if at <= outcome.time.max()], axes.get_xaxis_transform()
    axes.text(-0.07, -0.22, "At risk", transform=axes.transAxes, ha="right")
    for at, name in enumerate(("low", "high")):
        own, colour = curves[curves["group"] == name], COLOURS[at]
        if own.empty:
            continue
        time, (survival, low, high) = (
            np.append(0, own["time"]),
            (np.append(1, own[key]) for key in ("survival", "low", "high")),
        )
        axes.fill_between(time, low, high, step="post", color=colour, alpha=0.12, linewidth=0)
        axes.step(time, survival, where="post", color=colour, linestyle=DASHES[at], label=f"{name.title()} risk")
        marked = own[own["censored"] > 0].iloc[:: 1 + len(own) // 1000]
        axes.plot(marked["time"], marked["survival"], "|", color=colour)
        row, at_risk = -0.29 - 0.07 * at, np.append(own["at_risk"], 0)
        axes.text(-0.07, row, f"{name.title()} risk", transform=axes.transAxes, ha="right", color=colour)
        for tick in ticks:
            axes.text(tick, row, str(at_risk[own["time"].searchsorted(tick)]), transform=under, ha="center")
    return legend_below(figure, axes)


@drawing
def observed_against_predicted(scores: np.ndarray, outcome: Continuous) -> Figure:
    figure, (axes,) = canvas(3.8, margins=(0.85, 0.2, 0.5, 0.1))
    axes.axline((outcome.values.mean(),) * 2, slope=1, color=GREY, linewidth=0.8)
    scatter_groups(axes, np.column_stack([scores[:, 0], outcome.values]), np.zeros(len(scores)), [""])
    axes.set(xlabel="Predicted", ylabel=f"Observed {_named(outcome)}")
    return figure
