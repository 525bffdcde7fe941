"""A chart's covariates, as a list of readings for each name."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from pkexamples.patient.events import CovariateChange, CovariateMeasurement
from pkexamples.patient.order import FIRST_ROW, Moment, Stage


class Reading(NamedTuple):
    """A covariate's value at a moment, or None if it had none, and the row that says so."""

    moment: Moment
    value: Any
    row: int | None


def list_readings(
    starting: Mapping[str, Any], changes: Sequence[CovariateChange], first_dose: float
) -> dict[str, list[Reading]]:
    """Return the readings by upper-case name. A step is two readings at one moment.

    Starting values count as read at the `first_dose` (h), unless the chart dates one earlier.
    """
    readings: dict[str, list[Reading]] = {}
    starting = {name.upper(): value for name, value in starting.items() if _known(value)}
    opening = Moment(first_dose, FIRST_ROW, Stage.OPEN)
    for change in changes:
        moment, row = change.moment, change.source_row or change.row
        measured = isinstance(change, CovariateMeasurement)
        for name, value in change.values.items():
            if measured and not _known(value):
                continue
            series = readings.setdefault(name.upper(), [])
            start = starting.get(name.upper())
            if not series and start is not None and (moment.time > first_dose or value != start):
                series.append(Reading(min(opening, moment), start, None))
            if not measured:
                series.append(Reading(moment, series[-1].value if series else None, None))
            series.append(Reading(moment, value if _known(value) else None, row))
    return {name: [Reading(opening, value, None)] for name, value in starting.items()} | readings


def _known(value: Any) -> bool:
    return pd.isna(value) is not True
