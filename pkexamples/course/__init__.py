"""Exercises and sliders, which only the course's notebooks use."""

from pkexamples.course.exercises import exercise
from pkexamples.course.marks import (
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
from pkexamples.course.sliders import slider

__all__ = [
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
    "exercise",
    "slider",
]
