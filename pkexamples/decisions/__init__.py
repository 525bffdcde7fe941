"""From a posterior to a choice of dose, and of the time for the next level."""

from pkexamples.decisions.choice import Choice, choose_regimen
from pkexamples.decisions.comparison import compare_regimens
from pkexamples.decisions.information import value_of_level
from pkexamples.decisions.regimens import charted_regimen
from pkexamples.decisions.targets import LevelAt, TimeAbove

__all__ = [
    "Choice",
    "LevelAt",
    "TimeAbove",
    "charted_regimen",
    "choose_regimen",
    "compare_regimens",
    "value_of_level",
]
