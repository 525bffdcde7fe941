"""Gather a table's rows into one patient for each ID."""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from pkexamples.patient import CovariateMeasurement, Dose, Level, Patient, Reset, tidy_time
from pkexamples.records.chart_checks import (
    ASSAY_COLUMNS,
    check_assay,
    check_clock_runs_on,
    check_doses_differ,
)
from pkexamples.records.clock import DAY_FIRST, MONTH_FIRST, read_hours
from pkexamples.records.columns import UNITS, check_columns, check_units
from pkexamples.records.events import Record, read_events, read_records
from pkexamples.records.sources import Source, open_table
from pkexamples.records.table import Table, refusal
from pkexamples.validation import dictionary, one_of

_ID_SAVED_AS_FLOAT = re.compile(r"(0|[1-9]\d*)([.,]0+|([.,]\d+)?[eE]\+\d+)", re.ASCII)


def read_patients(
    source: Source,
    *,
    dates: Literal["day first", "month first"] | None = None,
    columns: Mapping[str, str | None] | None = None,
    dv_on_dose_rows: Literal["trough", "ignore"] | None = None,
) -> dict[str, Patient]:
    """Read patients from a table in the NONMEM layout.

    The columns are ID, TIME (h, or dates and times), AMT (mg) and DV (the level), and optionally
    RATE (mg/h) or DUR (h), II (h), ADDL, SS, EVID, MDV and CMT. All others are measurements of
    covariates. Rows are taken in time order, and at equal times in file order.
    ``docs/records.md`` has the rules.

    Parameters
    ----------
    source : path, open file or pandas.DataFrame
        A UTF-8 CSV file or an xlsx workbook. A DataFrame's rows are numbered as they would be
        in a file: the header is row 1, so ``frame.iloc[0]`` is row 2.
    dates : {"day first", "month first"}, optional
        How to read a date such as 03/04/2025. It is needed only if both ways fit the whole file.
    columns : dict, optional
        Our name for each of yours, such as ``{"CONC": "DV"}``. None leaves a column out.
    dv_on_dose_rows : {"trough", "ignore"}, optional
        Whether a DV on a dose's row is a level drawn just before that dose, or is to be left out.
        By default it is refused.

    Returns
    -------
    dict of str to Patient
        Keyed by ID as text, in order of first appearance. With no ID column, the key is "1".

    Raises
    ------
    ValueError
        If anything is ambiguous or unsupported. The message names the row, column and cause.

    Examples
    --------
    >>> import pandas as pd
    >>> chart = pd.DataFrame({"TIME": [0, 8], "AMT": [500, None], "DV": [None, "<0.5"]})
    >>> pk.read_patients(chart)["1"].levels
    (Level(time=8.0, value=0.5, below_limit=True),)
    """
    if dates is not None:
        one_of("dates", dates, DAY_FIRST, MONTH_FIRST)
    if dv_on_dose_rows is not None:
        one_of("dv_on_dose_rows", dv_on_dose_rows, "trough", "ignore")
    renamed = {
        str(theirs).strip().upper(): ours and str(ours).strip().upper()
        for theirs, ours in dictionary("columns", {} if columns is None else columns).items()
    }
    table = open_table(source, renamed)
    check_columns(table)
    ids = _read_ids(table)
    hours, clocks = read_hours(table, ids, dates)
    check_units(table, clock_times=bool(clocks))
    charts = defaultdict(list)
    for key, record in zip(ids, read_records(table, hours), strict=True):
        charts[key].append(record)
    return {
        key: _patient(table, key, records, clocks.get(key), dv_on_dose_rows)
        for key, records in charts.items()
    }


def _read_ids(table: Table) -> list[str]:
    def as_text(cell: float | str) -> str:
        if (text := str(cell)).upper() in ("TOTAL", "SUM", "MEAN", "AVERAGE"):
            raise ValueError(f"{text!r} looks like a summary row: delete it")
        if not _ID_SAVED_AS_FLOAT.fullmatch(text):
            return text
        value = table.number(cell)
        if value >= 1e11 and "+" in text:
            raise ValueError(f"{text} may have lost digits in a spreadsheet: save IDs as text")
        return str(int(value)) if value.is_integer() else text

    ids = table.read("ID", as_text, "" if "ID" in table.columns else "1")
    if "" in ids:
        raise refusal(table.rows[ids.index("")], "ID", "the ID is missing; every row needs one")
    return ids


def _patient(
    table: Table, key: str, records: list[Record], clock: datetime | None, on_dose_row: str | None
) -> Patient:
    check_clock_runs_on(records)
    records = sorted(records, key=lambda record: tidy_time(record.time))  # ties keep file order
    events = read_events(table, records, on_dose_row)
    if table.columns.keys() & ASSAY_COLUMNS:
        check_assay(records, events[Level])
    opening = max([records[0].time, *(dose.time for dose in events[Dose][:1])])
    start, measurements = _covariates(records, tidy_time(opening))
    units = {name: unit for name, unit in table.units.items() if name not in UNITS and unit != "-"}
    try:
        patient = Patient(
            events[Dose],
            events[Level],
            start,
            measurements,
            events[Reset],
            clock=clock,
            units=units,
        )
    except ValueError as cause:
        raise ValueError(f"ID {key}: {cause}") from None
    times = [tidy_time(time) for dose in patient.doses for time in dose.times()]
    if len(set(times)) < len(times):
        check_doses_differ(patient)
    return patient


def _covariates(
    records: list[Record], opening: float
) -> tuple[dict[str, Any], list[CovariateMeasurement]]:
    """Return the values known by the first dose, and the measurements of all but the constant."""
    first: dict[str, Any] = {}
    start, dated = {}, set()
    for record in records:
        for name, value in record.covariates.items():
            if name not in first:
                first[name] = value
                if tidy_time(record.time) <= opening:
                    start[name] = value
            if value != first[name] or name not in start:
                dated.add(name)
    return start, [
        CovariateMeasurement(record.time, values, row=record.row)
        for record in (records if dated else ())
        if (values := {name: v for name, v in record.covariates.items() if name in dated})
    ]
