"""One look for every figure: its size, and colours that each keep one meaning."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A narrow figure, enlarged on screen, makes Matplotlib's 10-point text legible on a phone.
WIDTH_INCHES = 4.5
DOTS_PER_INCH = 200
BAND_OPACITY = 0.25

# From the Okabe-Ito and Tol palettes. Roles that share a figure differ in their dashes too.
_ROLES = {
    "prior": ("#767676", "--"),
    "likelihood": ("#882255", "-."),
    "posterior": ("#0072B2", "-"),
    "predictive": ("#56B4E9", "-"),
    "mean": ("#D55E00", "-"),
    "median": ("#009E73", "--"),
    "map": ("#AA4499", ":"),
    "plug-in": ("#E69F00", "-."),
    "level": ("#000000", "-"),
    "target": ("#999933", "--"),
    "reference": ("#444444", ":"),
    "first": ("#332288", "-"),
    "second": ("#CC6677", "--"),
    "third": ("#44AA99", "-."),
}

#: The colour of each role, as in ``ax.bar(x, y, color=COLORS["prior"])``.
COLORS: dict[str, str] = {role: color for role, (color, _) in _ROLES.items()}

#: The colour and dashes of each role, as in ``ax.plot(x, y, **LINES["prior"])``.
LINES: dict[str, dict[str, Any]] = {
    role: {"color": color, "linestyle": dashes} for role, (color, dashes) in _ROLES.items()
}


def figure(
    rows: int = 1,
    columns: int = 1,
    *,
    height: float | None = None,
    sharex: bool = False,
    sharey: bool = False,
    **labels: Any,
) -> tuple[Figure, Any]:
    """Start a figure in the course's style. End the notebook cell with the figure to show it.

    Parameters
    ----------
    rows, columns : int
        The grid of panels. Rows read better than columns on a phone.
    height : float, optional
        Height in inches, for a width of 4.5. The default grows with `rows`.
    sharex, sharey : bool
        Whether the panels share that axis.
    **labels
        Settings for every panel, such as ``xlabel``, ``ylabel``, ``xlim`` and ``xscale``.

    Returns
    -------
    fig : matplotlib.figure.Figure
        The figure. Matplotlib's global settings are left alone.
    ax : matplotlib.axes.Axes or array of them
        The panel, or the panels if there are several.
    """
    from pkexamples.plots.picture import Picture

    size = (WIDTH_INCHES, height or 1.1 + 1.8 * rows)
    fig = Picture(figsize=size, dpi=DOTS_PER_INCH, layout="constrained", facecolor="white")
    axes = fig.subplots(rows, columns, sharex=sharex, sharey=sharey)
    for ax in fig.axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="#EBEBEB", linewidth=0.6)
        ax.set_axisbelow(True)
        ax.set_prop_cycle(color=[COLORS[role] for role in ("first", "second", "third")])
        ax.set(**labels)
    return fig, axes


def plain_text(text: str) -> str:
    """Keep Matplotlib from reading a user's dollar signs as maths."""
    return str(text).replace("$", r"\$")


def show_concerns(fig: Figure, concerns: Sequence[str]) -> None:
    """Write a posterior's concerns under its picture, and make room for them."""
    if concerns:
        lines = fill(f"Caution: {' '.join(concerns)}", 78, max_lines=5, placeholder=" ...")
        fig.set_figheight(fig.get_figheight() + 0.14 * (lines.count("\n") + 2))
        fig.supxlabel(plain_text(lines), fontsize=7.5, color=COLORS["likelihood"])


def legend(fig: Figure, columns: int | None = None) -> None:
    """Put one legend above the panels, where it hides nothing, with each label once.

    Parameters
    ----------
    fig : matplotlib.figure.Figure
        A figure whose lines and bands have labels.
    columns : int, optional
        Entries in a row. The default is as many as fit.
    """
    entries = {
        label: handle
        for ax in fig.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    if not entries:
        raise ValueError("fig has nothing with a label to put in a legend")
    fig.legends.clear()
    fig.legend(
        list(entries.values()),
        list(entries),
        loc="outside upper center",
        ncols=columns or max(1, 58 // (max(map(len, entries)) + 7)),
        frameon=False,
        fontsize=9.5,
        columnspacing=1.2,
        handletextpad=0.5,
    )
