"""Read the TIME column, as hours or as clock times."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache, partial
from typing import Any

from pkexamples.patient.frame import CLOCK
from pkexamples.records.table import Table, refusal

DAY_FIRST, MONTH_FIRST = "day first", "month first"
_CLOCK_LIKE = re.compile(r"\d+[-/]|.*:|\d+\.\d+\.|0\d{3}$|.*\d.*[A-Za-z]{3}.*\d|[A-Za-z]{3,}\.? \d")
_DATE_AND_TIME = re.compile(r"(.*?\d)(?:T|,? +)(\d\d?:\d\d.*)", re.ASCII)
# Formats for strptime, once a date's separators have all become spaces.
_UNAMBIGUOUS = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%d%b%Y"]
_ORDERS = {DAY_FIRST: ["%d %m %Y", "%d %m %y"], MONTH_FIRST: ["%m %d %Y", "%m %d %y"]}
_HOUR = timedelta(hours=1)
_ADVICE = "write hours, such as 8.5, or the date and time as 2025-03-14 08:30"
_SPREADSHEET_DAYS = (36_526, 54_789)  # a spreadsheet's day numbers for the years 2000 to 2050


def read_hours(
    table: Table, ids: list[str], dates: str | None
) -> tuple[list[float], dict[str, datetime]]:
    """Return each row's time in h, and for clock times the date and time of each patient's zero."""
    times = _in_the_order_that_fits(_with_dates(table), dates)
    kind = _kind(times[0])
    for row, value in zip(table.rows, times, strict=True):
        if value is None:
            raise refusal(row, "TIME", "the time is missing")
        if _kind(value) != kind:
            cause = f"this is {_kind(value)}, but row {table.rows[0]} has {kind}"
            raise refusal(row, "TIME", cause)
    if isinstance(times[0], float):
        if _SPREADSHEET_DAYS[0] <= min(times) and max(times) <= _SPREADSHEET_DAYS[1]:
            raise refusal(table.rows[0], "TIME", f"this looks like a date's day number: {_ADVICE}")
        return times, _written_clock(
            table, ids, times, dates
        ) if CLOCK.upper() in table.columns else {}
    if len(times) > 1 and not any(value.hour or value.minute for value in times):
        raise refusal(table.rows[0], "TIME", f"the dates have no time of day: {_ADVICE}")
    starts: dict[str, datetime] = {}
    for key, value in zip(ids, times, strict=True):
        starts[key] = min(value, starts.get(key, value))
    return [(value - starts[key]) / _HOUR for key, value in zip(ids, times, strict=True)], starts


def _in_the_order_that_fits(table: Table, dates: str | None) -> list[Any]:
    """Read the times, with day and month in the order that is stated, or the only one possible."""
    readings, failures = {}, []
    cells = table.columns["TIME"]
    in_doubt = any(isinstance(x, str) and re.match(r"\d\d?[-/. ]+\d\d?[-/. ]", x) for x in cells)
    for order in [dates] if dates else list(_ORDERS) if in_doubt else [DAY_FIRST]:
        try:
            readings[order] = table.read("TIME", partial(_parse, table, order=order), None)
        except ValueError as error:
            failures.append(f"{error} (with dates={order!r})" if in_doubt else str(error))
    if not readings:
        raise ValueError("; ".join(failures))
    first, last = [*readings.values()][0], [*readings.values()][-1]
    for row, cell, one, other in zip(table.rows, cells, first, last, strict=True):
        if one != other:
            cause = f"{cell!r} could be day/month or month/day: pass dates={DAY_FIRST!r} or "
            raise refusal(row, "TIME", f"{cause}dates={MONTH_FIRST!r}, or {_ADVICE}")
    if in_doubt and not dates:
        _check_years(table, first)
    return first


def _check_years(table: Table, times: list[Any]) -> None:
    """Refuse 25/03/14 and 25/03/15, which are a year apart unless the year comes first."""
    pairs = zip(table.columns["TIME"], times, strict=True)
    short = [value for cell, value in pairs if re.match(r"\d\d[-/.]\d\d[-/.]\d\d\b", str(cell))]
    if len({value.year for value in short}) > len({value.day for value in short}):
        cause = f"the year may come first: write it in full, or pass dates={DAY_FIRST!r}"
        raise refusal(table.rows[0], "TIME", cause)


def _parse(table: Table, cell: float | str, order: str) -> float | datetime:
    if isinstance(cell, float) or not _CLOCK_LIKE.match(cell):
        return table.number(cell)
    if match := _DATE_AND_TIME.fullmatch(cell):
        day, hour = _date(match[1], order), _time_of_day(match[2])
        if day is None or hour is None:
            raise ValueError(f"{cell!r} is no date and time: {_ADVICE}")
        return datetime.combine(day, hour)
    if re.match(r"\d+:\d\d|0\d{3}$", cell):
        raise ValueError(f"{cell!r} is a time of day with no date: {_ADVICE}")
    raise ValueError(f"{cell!r} is no date with a time of day: {_ADVICE}")


@cache
def _date(text: str, order: str) -> date | None:
    found = _first_fit(re.sub(r"[-/., ]+", " ", text), _UNAMBIGUOUS + _ORDERS[order])
    return found and found.date()


@cache
def _time_of_day(text: str) -> time | None:
    try:
        return time.fromisoformat(text if text[2] == ":" else f"0{text}")
    except ValueError:
        found = _first_fit(re.sub(r"[\s.]", "", text), ["%I:%M%p", "%I:%M:%S%p"])
        return found.time() if found else None


def _first_fit(text: str, formats: list[str]) -> datetime | None:
    for form in formats:
        try:
            return datetime.strptime(text, form)
        except ValueError:
            continue
    return None


def _kind(value: object) -> str:
    if not isinstance(value, datetime):
        return "a number of hours"
    return "a clock time with a time zone" if value.tzinfo else "a clock time with no time zone"


def _with_dates(table: Table) -> Table:
    """Put a DATE column's day in front of each time of day."""
    if "DATE" not in table.columns:
        return table
    joined = []
    for row, day, hour in zip(
        table.rows, table.columns["DATE"], table.columns["TIME"], strict=True
    ):
        if hour is not None and not _DATE_AND_TIME.fullmatch(str(hour)):
            hour = f"{str(day).removesuffix(' 00:00:00')} {hour}"
            if not _DATE_AND_TIME.fullmatch(hour) or isinstance(day, float) or str(day).isdigit():
                raise refusal(
                    row,
                    "DATE",
                    "every row needs a DATE like 2025-03-14 and a TIME like 08:30. If TIME already "
                    "counts the hours elapsed, pass columns={'DATE': None}",
                )
        joined.append(hour)
    return Table(table.columns | {"TIME": joined}, table.rows, table.separator)


def _written_clock(
    table: Table, ids: list[str], hours: list[float], dates: str | None
) -> dict[str, datetime]:
    """Recover hour zero from the clock column that `Patient.to_frame` writes beside the hours."""
    cells = Table({"TIME": table.columns[CLOCK.upper()]}, table.rows)
    for order in [dates] if dates else _ORDERS:
        with suppress(ValueError, TypeError, OverflowError):
            rows = zip(ids, _in_the_order_that_fits(cells, order), hours, strict=True)
            zeros = [(key, clock - elapsed * _HOUR) for key, clock, elapsed in rows if clock]
            starts = dict(reversed(zeros))
            if all(abs(zero - starts[key]) < timedelta(minutes=2) for key, zero in zeros):
                return starts
    raise ValueError(f"column {CLOCK} disagrees with TIME: correct one of them, or remove it")
