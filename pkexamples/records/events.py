"""Decide what each row is: a dose, a level, a reset, or only a carrier of covariates."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pkexamples.patient import MAX_DOSES, Dose, Level, Reset
from pkexamples.records.columns import RESERVED
from pkexamples.records.table import Cell, Table, refusal

_BELOW = re.compile(r"(?:<=?|≤)\s*([\d.,].*)")
_MISSING_CODES = (-99, -999, -9999)


class Record(NamedTuple):
    """One row's NONMEM items, each checked on its own, and the covariates written on it."""

    row: int
    time: float
    covariates: dict[str, Any]
    amt: float | None
    dv: Cell
    rate: float
    dur: float
    ii: float
    addl: int
    ss: int
    evid: int | None
    mdv: int | None
    cmt: int


def read_records(table: Table, hours: list[float]) -> list[Record]:
    """Return the record on each row of `table`."""

    def size(cell: float | str) -> float:
        if (value := table.number(cell)) < 0:
            raise ValueError(f"a negative value ({value:g}) is not supported")
        return value

    def up_to(most: int) -> Callable[[float | str], int]:
        def whole(cell: float | str) -> int:
            if (value := table.number(cell)) != int(value) or not 0 <= value <= most:
                raise ValueError(f"{value:g} is not supported, only whole numbers 0 to {most:,}")
            return int(value)

        return whole

    covariates: list[dict[str, Any]] = [{} for _ in hours]
    for name in table.columns:
        if name not in RESERVED:
            values = table.read(name, table.number_or_text, None)
            for given, value in zip(covariates, values, strict=True):
                if value is not None:
                    given[name] = value
    columns: list[list[Any]] = [
        table.rows,
        hours,
        covariates,
        table.read("AMT", size, None),
        table.read("DV", lambda cell: cell, None),  # read later, since MDV may set it aside
        *(table.read(name, size, 0.0) for name in ("RATE", "DUR", "II")),
        table.read("ADDL", up_to(MAX_DOSES - 1), 0),
        table.read("SS", up_to(1), 0),
        table.read("EVID", up_to(4), None),
        table.read("MDV", up_to(1), None),
        table.read("CMT", up_to(99), 0),
    ]
    return list(map(Record._make, zip(*columns, strict=True)))


def read_events(table: Table, records: list[Record], seen: dict[Any, Any]) -> dict[type, list[Any]]:
    """Return the doses, levels and resets. Rows that differ only in time are checked just once."""
    events: dict[type, list[Any]] = {Dose: [], Level: [], Reset: []}
    for record in records:
        if (items := (not record.covariates, record[3:])) not in seen:
            seen[items] = _row_events(table, record)
        for event in seen[items]:
            twin = object.__new__(type(event))  # a copy, without the cost of checking it again
            vars(twin).update(vars(event), time=record.time, row=record.row)
            events[type(event)].append(twin)
    return events


def _row_events(table: Table, record: Record) -> list[Dose | Level | Reset]:
    """Return what happens on one row."""
    row = record.row
    evid = record.evid if record.evid is not None else 1 if record.amt else 0
    level = None if record.dv is None or record.mdv else _level(table, record)
    if evid and level and level.value:
        raise refusal(
            row,
            "DV",
            f"{record.dv} stands on a row for a dose or another event. Give the level its own "
            "row (above the dose if it is a trough), or set MDV to 1 to leave it out",
        )
    resets = [Reset(record.time, row=row)] if evid >= 3 else []
    if evid in (1, 4):
        return [*resets, _dose(table, record)]
    if record.amt:
        raise refusal(row, "AMT", f"an amount is given, but EVID {evid} is not a dose")
    if record.addl or record.ss:
        raise refusal(row, "ADDL" if record.addl else "SS", "this belongs on a row with a dose")
    if evid or record.mdv:
        return [*resets]
    if level and level.value:
        return [level]
    if record.evid is None and (record.rate or record.dur or record.ii):
        raise refusal(row, "AMT", "the row describes a dose but has no amount")
    if level:
        return [level]
    if record.mdv == 0:
        raise refusal(row, "DV", "the level is missing, but MDV is 0")
    for name in ("AMT", "DV"):
        if name not in table.columns:
            raise refusal(row, name, f"the row has no dose or level, and no column is named {name}")
    if record.evid is None and record.amt is None and not record.covariates:
        raise refusal(
            row, "DV", "the row has no dose, level or covariate: fill it in, or set MDV to 1"
        )
    return []


def _level(table: Table, record: Record) -> Level:
    cell: Any = record.dv
    try:
        below = None
        if isinstance(cell, str) and not cell[0].isdigit():
            if below := _BELOW.fullmatch(cell):
                cell = below[1]
            elif cell.startswith((">", "≥")):
                raise ValueError(f"{cell!r}: a level above a limit is not supported")
            elif re.search("BLQ|BQL|LOQ|LOD|^N[DQ]$|<", cell.upper()):
                raise ValueError(f"{cell!r} needs the assay's limit, written like <0.5")
        if (value := table.number(cell)) in _MISSING_CODES:
            raise ValueError(f"{value:g} looks like a code for a missing level: leave it blank")
        cmt = record.cmt or None
        return Level(record.time, value, below_limit=bool(below), compartment=cmt, row=record.row)
    except ValueError as cause:
        raise refusal(record.row, "DV", cause) from None


def _dose(table: Table, record: Record) -> Dose:
    row, amount, duration = record.row, record.amt, record.dur
    if amount is None:
        raise refusal(row, "AMT", "the dose has no amount")
    if record.rate:
        if not amount or not math.isfinite(amount / record.rate):
            raise refusal(row, "RATE", "an infusion with no end is not supported: give its AMT")
        if duration and not math.isclose(duration, amount / record.rate, rel_tol=0.01):
            cause = f"{duration:g} h disagrees with AMT / RATE, which is {amount / record.rate:g} h"
            raise refusal(row, "DUR", cause)
        duration = duration or amount / record.rate
    if (record.addl or record.ss) and not record.ii:
        raise refusal(row, "II", "ADDL and SS need the interval between doses")
    if record.ii and "ADDL" not in table.columns and "SS" not in table.columns:
        raise refusal(row, "II", "an interval needs an ADDL or SS column to say what repeats")
    if record.cmt > 2:
        raise refusal(row, "CMT", f"a dose goes into compartment 1 or 2, not {record.cmt}")
    return Dose(
        record.time,
        amount,
        duration=duration,
        interval=record.ii or None,
        count=record.addl + 1,
        steady_state=bool(record.ss),
        compartment=record.cmt or None,
        row=row,
    )
