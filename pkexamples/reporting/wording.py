"""Times and counts, as a report words them."""

from pkexamples.patient import Patient
from pkexamples.patient.frame import clock_time

NOTICEABLE = 0.005  # the least probability that the draws can tell from none


def when(patient: Patient, hours: float) -> str:
    """Name a time, by the clock if the chart had one."""
    if patient.clock is None:
        return f"{round(hours, 1):g} h"
    moment = clock_time(patient.clock, hours)
    return f"{moment:%H:%M} on {moment.day} {moment:%b %Y}"


def counted(number: int, noun: str) -> str:
    """Write "no levels", "1 level" or "2 levels"."""
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"
