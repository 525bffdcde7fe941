"""Decide what each row is: a dose, a level, a reset, or only a carrier of covariates."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pkexamples.patient import Dose, Level, Reset
from pkexamples.patient.events import MAX_DOSES
from pkexamples.patient.frame import MODELLED_RATE
from pkexamples.records.columns import FLAGS, LIMITS, RESERVED, WORKED_OUT
from pkexamples.records.table import Cell, Table, refusal

_BELOW = re.compile(r"(?:<=?|≤)\s*([\d.,].*)")
_NO_LIMIT = re.compile("BLQ|BQL|LOQ|LOD|^N[DQ]$|<")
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
    cmt: int | str
    flagged: bool  # as below the assay's limit
    limit: Cell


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

    def rate(cell: float | str) -> float:
        return MODELLED_RATE if table.number(cell) == MODELLED_RATE else size(cell)

    def compartment(cell: float | str) -> int | str:
        return name if (name := str(cell).lower()) in ("depot", "central") else up_to(99)(cell)

    def flag(cell: float | str) -> bool:
        value = {"Y": 1, "YES": 1, "N": 0, "NO": 0}.get(
            str(cell).upper(), table.number_or_text(cell)
        )
        if value not in (0, 1):
            raise ValueError(
                f"{value!r} is not supported: 1 marks a level below a limit, and 0 not"
            )
        return bool(value)

    flags = [table.read(name, flag, False) for name in FLAGS if name in table.columns]
    limit = next((name for name in LIMITS if name in table.columns), LIMITS[0])
    covariates: list[dict[str, Any]] = [{} for _ in hours]
    for name in table.columns:
        if name not in RESERVED + WORKED_OUT:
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
        table.read("RATE", rate, 0.0),
        *(table.read(name, size, 0.0) for name in ("DUR", "II")),
        table.read("ADDL", up_to(MAX_DOSES - 1), 0),
        table.read("SS", up_to(1), 0),
        table.read("EVID", up_to(4), None),
        table.read("MDV", up_to(1), None),
        table.read("CMT", compartment, 0),
        list(map(any, zip(*flags, strict=True))) if flags else [False] * len(hours),
        table.read(limit, table.number_or_text, None),
    ]
    return list(map(Record._make, zip(*columns, strict=True)))


def read_events(
    table: Table, records: list[Record], on_dose_row: str | None
) -> dict[type, list[Any]]:
    """Return the doses, levels and resets. `on_dose_row` says what a dose's own DV is."""
    events: dict[type, list[Any]] = {Dose: [], Level: [], Reset: []}
    limit = None
    for record in records:
        limit = record.limit or limit
        for event in _row_events(table, record, limit, on_dose_row):
            events[type(event)].append(event)
    return events


def _row_events(
    table: Table, record: Record, limit: Cell, on_dose_row: str | None
) -> list[Dose | Level | Reset]:
    """Return what happens on one row."""
    row, dosed = record.row, record.amt or record.ss and record.rate
    evid = record.evid if record.evid is not None else 1 if dosed else 0
    level = None
    if (record.dv is not None or record.flagged and not evid) and not record.mdv:
        level = None if evid and on_dose_row == "ignore" else _level(table, record, limit, evid)
    troughs = [level] if evid and level and level.value else []
    if troughs and on_dose_row != "trough":
        raise refusal(
            row,
            "DV",
            f"{record.dv} stands on a row for a dose or another event. Pass dv_on_dose_rows="
            "'trough' if such levels were drawn just before, or 'ignore' to leave them out; "
            "or give each its own row",
        )
    resets = [Reset(record.time, row=row)] if evid >= 3 else []
    if evid in (1, 4):
        return [*troughs, *resets, _dose(table, record)]
    if record.amt:
        raise refusal(row, "AMT", f"an amount is given, but EVID {evid} is not a dose")
    if record.addl or record.ss:
        raise refusal(row, "ADDL" if record.addl else "SS", "this belongs on a row with a dose")
    if evid or record.mdv:
        return [*troughs, *resets]
    if level and level.value:
        return [level]
    if record.evid is None and (record.rate or record.dur or record.ii):
        raise refusal(row, "AMT", "the row describes a dose but has no amount")
    if level:
        return [level]
    if record.mdv == 0:
        raise refusal(row, "DV", "the level is missing, but MDV is 0")
    for name in ("AMT", "DV"):
        if name not in table.columns and record.covariates:
            cause = f"the row has no dose or level, and no column is named {name}. If another"
            raise refusal(row, name, f"{cause} stands for it, pass columns={{'OTHER': {name!r}}}")
    return []


def _level(table: Table, record: Record, limit: Cell, evid: int) -> Level:
    cell: Any = record.dv
    below = record.flagged and not evid
    try:
        if written := isinstance(cell, str) and _BELOW.fullmatch(cell):
            cell, below = written[1], True
        elif below and limit:
            cell = limit
        elif isinstance(cell, str) and cell.startswith((">", "≥")):
            raise ValueError(f"{cell!r}: a level above a limit is not supported")
        elif cell is None or isinstance(cell, str) and _NO_LIMIT.search(cell.upper()):
            raise ValueError(f"{cell or 'the flag'!r} needs the assay's limit, written like <0.5")
        if (value := table.number(cell)) in _MISSING_CODES:
            raise ValueError(f"{value:g} looks like a code for a missing level: leave it blank")
        if below and value <= 0:
            raise ValueError(
                f"the assay's limit must be positive, not {value:g}: write it like <0.5"
            )
        if record.cmt == "depot" and not evid:
            raise ValueError("a level can't come from the depot")
        cmt = record.cmt if isinstance(record.cmt, int) and not evid else None
        return Level(record.time, value, below_limit=below, compartment=cmt or None, row=record.row)
    except ValueError as cause:
        raise refusal(record.row, "DV", cause) from None


def _dose(table: Table, record: Record) -> Dose:
    row, time, amount, duration, interval = (
        record.row,
        record.time,
        record.amt,
        record.dur,
        record.ii,
    )
    rate = max(record.rate, 0)
    if record.ss and rate and not (amount or interval or record.addl):
        # A constant infusion, which ends here as in NONMEM, is an unbroken chain of hourly ones.
        time, amount, duration, interval, rate = time - 1, rate, 1.0, 1.0, 0
    if amount is None:
        raise refusal(row, "AMT", "the dose has no amount")
    if rate:
        if not amount or not math.isfinite(amount / rate):
            raise refusal(row, "RATE", "an infusion with no end needs its AMT, or SS 1 and no II")
        if duration and not math.isclose(duration, amount / rate, rel_tol=0.01):
            cause = f"{duration:g} h disagrees with AMT / RATE, which is {amount / rate:g} h"
            raise refusal(row, "DUR", cause)
    if (record.addl or record.ss) and not interval:
        raise refusal(row, "II", "ADDL and SS need the interval between doses")
    if interval and "ADDL" not in table.columns and "SS" not in table.columns:
        raise refusal(row, "II", "an interval needs an ADDL or SS column to say what repeats")
    if isinstance(record.cmt, int) and record.cmt > 2:
        raise refusal(row, "CMT", f"a dose goes into compartment 1 or 2, not {record.cmt}")
    try:
        return Dose(
            time,
            amount,
            duration=duration or (amount / rate if rate else 0),
            interval=interval or None,
            count=record.addl + 1,
            steady_state=bool(record.ss),
            compartment=record.cmt or None,
            keeps_rate=rate > 0,
            modelled_duration=record.rate == MODELLED_RATE,
            row=row,
        )
    except ValueError as cause:
        raise refusal(row, "AMT", cause) from None
