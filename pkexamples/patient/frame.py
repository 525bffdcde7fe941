"""Write a chart out as a table, with a row for each thing that happened."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

import pandas as pd

from pkexamples.patient.events import Dose
from pkexamples.patient.order import FIRST_ROW, LAST_ROW, Moment

if TYPE_CHECKING:
    from pkexamples.patient.chart import Patient

# Brackets mark the columns that are worked out, and so are not covariates when read back.
CLOCK, SINCE_DOSE = "(Clock)", "(Hours since dose)"
COLUMNS = ["TIME", CLOCK, "EVID", "AMT", "DUR", "RATE", "II", "SS", "CMT", "DV", SINCE_DOSE]
MODELLED_RATE = -2
Row = dict[str, Any]


def chart_frame(patient: "Patient") -> pd.DataFrame:
    """Return the table of `Patient.to_frame`."""
    rows = _with_covariates(sorted(_events(patient), key=lambda event: event[0]), patient)
    used = {name for row in rows for name, value in row.items() if value is not None}
    used |= {"TIME", "AMT", "DV"} | ({"DUR"} if patient.doses else set())
    if not patient.resets and all(dose.amount for dose in patient.doses):
        used -= {"EVID"}
    names = [name for name in COLUMNS if name in used] + list(patient.readings)
    frame = pd.DataFrame(rows, columns=list(dict.fromkeys(names)))
    if patient.clock:
        frame.insert(1, CLOCK, pd.Series([clock_time(patient.clock, h) for h in frame["TIME"]]))
    return frame


def for_reading(frame: pd.DataFrame, most_rows: int) -> pd.DataFrame:
    """Return a chart's table with short clock times, and with the middle of a long one left out."""
    if CLOCK in frame:
        frame = frame.assign(**{CLOCK: [f"{time:%Y-%m-%d %H:%M}" for time in frame[CLOCK]]})
    if len(frame) <= most_rows:
        return frame
    gap = pd.DataFrame({"TIME": [f"({len(frame) - most_rows:,} more)"]})
    ends = frame.head(most_rows // 2), gap, frame.tail(most_rows // 2)
    return pd.concat([part.astype(object) for part in ends], ignore_index=True)


def clock_time(start: datetime, hours: float) -> datetime:
    """Return the date and time at so many elapsed `hours` after `start`, to the second."""
    elapsed = timedelta(seconds=round(hours * 3600))
    if start.tzinfo:
        return (start.astimezone(UTC) + elapsed).astimezone(start.tzinfo)
    return start + elapsed


def _events(patient: "Patient") -> Iterator[tuple[Moment, Row]]:
    for spell in patient.dosing.spells:
        for moment, run in spell.doses:
            yield moment, _dose(run, opens=moment == run.moment)
    for level in patient.levels:
        latest = patient.dosing.latest(level.moment)
        value = f"<{level.value!r}".removesuffix(".0") if level.below_limit else level.value
        row = {"EVID": 0, "DV": value, "CMT": level.compartment}
        yield level.moment, row | {SINCE_DOSE: latest and round(latest[0], 8)}
    for reset in patient.resets:
        yield reset.moment, {"EVID": 3}


def _dose(run: Dose, opens: bool) -> Row:
    row: Row = {"EVID": 1, "AMT": run.amount, "DUR": run.duration or None, "CMT": run.compartment}
    if run.modelled_duration:
        row["RATE"] = MODELLED_RATE
    elif run.keeps_rate and run.duration and run.amount:
        row["RATE"] = run.amount / run.duration
    return row | ({"SS": 1, "II": run.interval} if run.steady_state and opens else {})


def _with_covariates(events: list[tuple[Moment, Row]], patient: "Patient") -> list[Row]:
    """Put each reading on the row that it came from, or else on a row of its own."""
    rows = [(moment, {"TIME": moment.time} | row) for moment, row in events]
    at_time = defaultdict(list)
    for moment, row in rows:
        at_time[moment.time].append((moment, row))
    for name, readings in patient.readings.items():
        for moment, value, _ in (reading for reading in readings if reading.value is not None):
            here = at_time[moment.time]
            if moment.row == FIRST_ROW:  # a starting value
                hosts = (rows if len(readings) == 1 else here)[:1]
            elif moment.row == LAST_ROW:
                hosts = [host for host in here if host[0] == moment] or here[-1:]
            else:
                hosts = [host for host in here if host[0].row == moment.row]
            if not (free := [row for _, row in hosts if name not in row]):
                free = [{"TIME": moment.time, "EVID": 2}]
                here.append((moment, free[0]))
                rows.append(here[-1])
            free[0][name] = value
    return [row for _, row in sorted(rows, key=lambda row: row[0])]
