"""One patient's write-up, and the command that makes it from a spreadsheet."""

from pkexamples.reporting.page import Report
from pkexamples.reporting.sections import report

__all__ = ["Report", "report"]
