"""Tables that show in a notebook, on a web page and in print."""

from pkexamples.display.output import Output, Shown
from pkexamples.display.tables import table

__all__ = ["Output", "Shown", "table"]
