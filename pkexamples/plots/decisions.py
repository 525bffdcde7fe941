"""Pictures of a choice: regimens against a target, and the value of a level by its time."""

from __future__ import annotations

from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pkexamples.plots.style import COLORS, LINES, figure, legend, plain_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_REGIMENS = 30
_SIDES = {
    "below": ("predictive", "black"),
    "within": ("target", "black"),
    "above": ("likelihood", "white"),
}


def regimens(comparison: pd.DataFrame) -> Figure:
    """Plot each regimen's chance of falling below, within and above a target.

    Parameters
    ----------
    comparison : DataFrame
        Up to 30 rows from `compare_regimens`, or from the ``table`` of a `Choice`. With several
        measures, each has a panel, and a last one has the chance of meeting them all.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not isinstance(comparison, pd.DataFrame) or "P(within)" not in comparison:
        raise ValueError("comparison must be a posterior's table from compare_regimens")
    if not 0 < len(comparison) <= MOST_REGIMENS:
        raise ValueError(f"comparison must have 1 to {MOST_REGIMENS} rows; take its .head(10)")
    plain = zip(comparison["Dose"], comparison["Interval"], strict=True)
    names = comparison.get("Regimen", [f"{mg:g} mg every {hours:g} h" for mg, hours in plain])
    labels = [plain_text(fill(name, 30)) for name in names]
    measures = [name[2:-6] for name in comparison.columns if name.endswith("below)")]
    panels = measures + [""] * (len(measures) > 1)
    lines = max(label.count("\n") for label in labels) + 1
    height = 0.9 + len(panels) * (0.35 + len(labels) * (0.1 + 0.13 * lines))
    fig, _ = figure(len(panels), height=height, sharex=True, xlim=(0, 100))
    for ax, measure in zip(fig.axes, panels, strict=True):
        left = np.zeros(len(labels))
        for side, (role, ink) in _SIDES.items():
            if (column := f"P({measure}{side})") in comparison:
                share = 100 * comparison[column].to_numpy()
                style = {"color": COLORS[role], "edgecolor": "white", "label": side.capitalize()}
                bars = ax.barh(range(len(labels)), share, left=left, **style)  # type: ignore[arg-type]
                numbers = [f"{value:.0f}" if value > 8 else "" for value in share]
                ax.bar_label(bars, numbers, label_type="center", color=ink, fontsize=9)
                left = left + share
        title = measure.strip() or "all at once" * (len(panels) > 1)
        ax.set_title(title[:1].upper() + title[1:], loc="left", fontsize="medium")
        ax.set_yticks(range(len(labels)), labels, fontsize=8.5)
        ax.invert_yaxis()
        ax.grid(False)
    fig.axes[-1].set_xlabel("Probability (%)")
    legend(fig, columns=3)
    return fig


def value_of_level(values: pd.DataFrame) -> Figure:
    """Plot what one more level is worth, by the time at which it is drawn.

    Parameters
    ----------
    values : DataFrame
        From `value_of_level`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if not isinstance(values, pd.DataFrame) or not {"Time", "Value"} <= set(values) or values.empty:
        raise ValueError("values must be the table from value_of_level")
    values = values.sort_values("Time")
    best = values.iloc[values["Value"].argmax()]
    fig, ax = figure(xlabel="Time of the level (h)", ylabel="Expected fall in risk")
    ax.plot(values["Time"], values["Value"], **LINES["first"], marker="o", markersize=3)
    ax.set_ylim(0, 1.1 * best["Value"] or 1)
    if best["Value"] > 0:
        label = f"Best: {best['Time']:.4g} h"
        ax.plot(best["Time"], best["Value"], "D", color=COLORS["mean"], label=label)
        legend(fig)
    return fig
