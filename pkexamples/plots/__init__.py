"""Figures in one style. Matplotlib is imported only when one is drawn."""

from pkexamples.plots.marks import (
    Axis,
    Band,
    Curve,
    HLine,
    Mark,
    Panel,
    Points,
    Readout,
    Stems,
    VLine,
)
from pkexamples.plots.slider import slider
from pkexamples.plots.style import COLORS, LINES, figure, legend

__all__ = [
    "COLORS",
    "LINES",
    "Axis",
    "Band",
    "Curve",
    "HLine",
    "Mark",
    "Panel",
    "Points",
    "Readout",
    "Stems",
    "VLine",
    "figure",
    "legend",
    "slider",
]
