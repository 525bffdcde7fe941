"""Read the TIME column, as hours or as clock times."""

import re
from datetime import datetime, timedelta
from typing import Any

from pkexamples.records.table import Table, refusal

_CLOCK_LIKE = re.compile(r"\d+[-/]|.*:|\d+\.\d+\.|0\d{3}$")
_ISO_CLOCK = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)[T ]+(\d\d?)(:\d\d.*)", re.ASCII)
_HOUR = timedelta(hours=1)
_ADVICE = "write hours, such as 8.5, or the date and time as 2025-03-14 08:30"
_SPREADSHEET_DAYS = (36_526, 54_789)  # a spreadsheet's day numbers for the years 2000 to 2050


def read_hours(table: Table, ids: list[str]) -> list[float]:
    """Return each row's time in h, with clock times counted from the patient's earliest."""

    def parse(cell: float | str) -> float | datetime:
        if isinstance(cell, float) or not _CLOCK_LIKE.match(cell):
            return table.number(cell)
        if match := _ISO_CLOCK.fullmatch(cell):
            year, month, day, hour, rest = match.groups()
            try:
                return datetime.fromisoformat(f"{year}-{month}-{day} {hour:0>2}{rest}")
            except ValueError:
                raise ValueError(f"{cell!r} is no ISO date and time: {_ADVICE}") from None
        if re.match(r"\d\d?[-/.]\d\d?[-/.]\d", cell):
            raise ValueError(f"{cell!r} could be day/month or month/day: {_ADVICE}")
        if re.match(r"\d+:\d\d|0\d{3}$", cell):
            raise ValueError(f"{cell!r} is a time of day with no date: {_ADVICE}")
        raise ValueError(f"{cell!r} is no ISO date and time of day: {_ADVICE}")

    times: list[Any] = _with_dates(table).read("TIME", parse, None)
    kind = _kind(times[0])
    for row, time in zip(table.rows, times, strict=True):
        if time is None:
            raise refusal(row, "TIME", "the time is missing")
        if _kind(time) != kind:
            raise refusal(row, "TIME", f"this is {_kind(time)}, but row {table.rows[0]} has {kind}")
    if isinstance(times[0], float):
        if _SPREADSHEET_DAYS[0] <= min(times) and max(times) <= _SPREADSHEET_DAYS[1]:
            raise refusal(table.rows[0], "TIME", f"this looks like a date's day number: {_ADVICE}")
        return times
    if len(times) > 1 and not any(time.hour or time.minute for time in times):
        raise refusal(table.rows[0], "TIME", f"the dates have no time of day: {_ADVICE}")
    starts: dict[str, datetime] = {}
    for key, time in zip(ids, times, strict=True):
        starts[key] = min(time, starts.get(key, time))
    return [(time - starts[key]) / _HOUR for key, time in zip(ids, times, strict=True)]


def _kind(time: object) -> str:
    if not isinstance(time, datetime):
        return "a number of hours"
    return "a clock time with a time zone" if time.tzinfo else "a clock time with no time zone"


def _with_dates(table: Table) -> Table:
    """Put a DATE column's day in front of each time of day."""
    if "DATE" not in table.columns:
        return table
    joined = []
    for row, date, time in zip(
        table.rows, table.columns["DATE"], table.columns["TIME"], strict=True
    ):
        if time is not None and not _ISO_CLOCK.fullmatch(str(time)):
            time = f"{str(date).removesuffix(' 00:00:00')} {time}"
            if not _ISO_CLOCK.fullmatch(time):
                raise refusal(
                    row,
                    "DATE",
                    "every row needs a DATE like 2025-03-14 (day/month dates are ambiguous) and a "
                    "TIME like 08:30. If TIME already counts the hours elapsed, remove DATE",
                )
        joined.append(time)
    return Table(table.columns | {"TIME": joined}, table.rows, table.separator)
