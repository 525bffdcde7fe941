"""Tables and exercises that show in a notebook, on a web page and in print."""

from pkexamples.display.exercises import exercise
from pkexamples.display.output import Output
from pkexamples.display.tables import table

__all__ = ["Output", "exercise", "table"]
