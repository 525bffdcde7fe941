"""Figures in one style. Matplotlib is imported only when one is drawn."""

from pkexamples.plots.forecasts import forecast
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
from pkexamples.plots.summaries import distribution, prior_and_posterior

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
    "distribution",
    "figure",
    "forecast",
    "legend",
    "prior_and_posterior",
    "slider",
]
