"""Decide what each row is: a dose, a level, a reset, or only a carrier of covariates."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pkexamples.patient import MAX_DOSES, Dose, Level, Reset
from pkexamples.records.table import Cell, Table, refusal

_BELOW = re.compile(r"(?:<=?|≤)\s*([\d.,].*)")
_MISSING_CODES = (-99, -999, -9999)


class Record(NamedTuple):
    """One row's NONMEM items, each checked on its own."""

    row: int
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


class Entry(NamedTuple):
    """A record with its time (h), and the covariates written on its row."""

    time: float
    record: Record
    covariates: dict[str, Any]


def read_records(table: Table) -> list[Record]:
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

    columns: list[list[Any]] = [
        table.rows,
        table.read("AMT", size, None),
        table.read("DV", lambda cell: cell, None),  # read later, since MDV may set it aside
        *(table.read(name, size, 0.0) for name in ("RATE", "DUR", "II")),
        table.read("ADDL", up_to(MAX_DOSES - 1), 0),
        table.read("SS", up_to(1), 0),
        table.read("EVID", up_to(4), None),
        table.read("MDV", up_to(1), None),
        table.read("CMT", up_to(99), 0),
    ]
    return list(map(Record, *columns))


def row_events(
    table: Table, record: Record, time: float, has_covariates: bool
) -> list[Dose | Level | Reset]:
    """Return what happens on one row, at `time` (h)."""
    row = record.row
    evid = record.evid if record.evid is not None else 1 if record.amt else 0
    level = None if record.dv is None or record.mdv else _level(table, record, time)
    if evid and level and level.value:
        raise refusal(
            row,
            "DV",
            f"{record.dv} stands on a row for a dose or another event. Give the level its own "
            "row (above the dose if it is a trough), or set MDV to 1 to leave it out",
        )
    resets = [Reset(time, row=row)] if evid >= 3 else []
    if evid in (1, 4):
        return [*resets, _dose(table, record, time)]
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
    if record.evid is None and record.amt is None and not has_covariates:
        raise refusal(
            row, "DV", "the row has no dose, level or covariate: fill it in, or set MDV to 1"
        )
    return []


def _level(table: Table, record: Record, time: float) -> Level:
    cell: Any = record.dv
    try:
        if below := isinstance(cell, str) and _BELOW.fullmatch(cell):
            cell = below[1]
        elif isinstance(cell, str) and cell.startswith((">", "≥")):
            raise ValueError(f"{cell!r}: a level above a limit is not supported")
        elif isinstance(cell, str) and re.search("BLQ|BQL|LOQ|LOD|^N[DQ]$|<", cell.upper()):
            raise ValueError(f"{cell!r} needs the assay's limit, written like <0.5")
        if (value := table.number(cell)) in _MISSING_CODES:
            raise ValueError(f"{value:g} looks like a code for a missing level: leave it blank")
        return Level(
            time, value, below_limit=bool(below), compartment=record.cmt or None, row=record.row
        )
    except ValueError as cause:
        raise refusal(record.row, "DV", cause) from None


def _dose(table: Table, record: Record, time: float) -> Dose:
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
        time,
        amount,
        duration=duration,
        interval=record.ii or None,
        count=record.addl + 1,
        steady_state=bool(record.ss),
        compartment=record.cmt or None,
        row=row,
    )
