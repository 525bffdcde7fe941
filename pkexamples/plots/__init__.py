"""Figures in one style. Matplotlib is imported only when one is drawn."""

from pkexamples.plots.decisions import regimens, value_of_level
from pkexamples.plots.forecasts import forecast
from pkexamples.plots.style import COLORS, LINES, figure, legend
from pkexamples.plots.summaries import distribution, prior_and_posterior

__all__ = [
    "COLORS",
    "LINES",
    "distribution",
    "figure",
    "forecast",
    "legend",
    "prior_and_posterior",
    "regimens",
    "value_of_level",
]
