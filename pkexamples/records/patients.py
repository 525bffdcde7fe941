"""Gather a table's rows into one patient for each ID."""

import gc
import re
from collections import defaultdict
from itertools import pairwise
from typing import Any

from pkexamples.patient import CovariateChange, Dose, Level, Patient, Reset, tidy_time
from pkexamples.records.chart_checks import (
    ASSAY_COLUMNS,
    check_assay,
    check_clock_runs_on,
    check_occasions,
)
from pkexamples.records.clock import read_hours
from pkexamples.records.columns import check_columns
from pkexamples.records.events import Record, read_events, read_records
from pkexamples.records.sources import Source, open_table
from pkexamples.records.table import Table, refusal

_ID_SAVED_AS_FLOAT = re.compile(r"(0|[1-9]\d*)([.,]0+|([.,]\d+)?[eE]\+\d+)", re.ASCII)


def read_patients(source: Source) -> dict[str, Patient]:
    """Read patients from a table in the NONMEM layout.

    The columns are ID, TIME (h, or ISO clock times), AMT (mg) and DV (mg/L), and optionally RATE
    (mg/h) or DUR (h), II (h), ADDL, SS, EVID, MDV and CMT. All others are covariates. Rows are
    taken in time order, and at equal times in file order. ``docs/records.md`` has the rules.

    Parameters
    ----------
    source : path, open file or pandas.DataFrame
        A UTF-8 CSV file or an xlsx workbook. A DataFrame's rows are numbered as they would be
        in a file: the header is row 1, so ``frame.iloc[0]`` is row 2.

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
    >>> read_patients(chart)["1"].levels
    (Level(time=8.0, value=0.5, below_limit=True),)
    """
    collecting = gc.isenabled()
    gc.disable()  # reading makes no cycles, and looking for them would take a third of the time
    try:
        return _patients(open_table(source))
    finally:
        if collecting:
            gc.enable()


def _patients(table: Table) -> dict[str, Patient]:
    check_columns(table)
    ids = _read_ids(table)
    charts = defaultdict(list)
    for key, record in zip(ids, read_records(table, read_hours(table, ids)), strict=True):
        charts[key].append(record)
    seen: dict[Any, Any] = {}
    return {key: _patient(table, key, records, seen) for key, records in charts.items()}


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


def _patient(table: Table, key: str, records: list[Record], seen: dict[Any, Any]) -> Patient:
    if "EVID" in table.columns:
        check_clock_runs_on(records)
    records = sorted(records, key=lambda record: tidy_time(record.time))  # ties keep file order
    if "OCC" in table.columns:
        check_occasions(records)
    events = read_events(table, records, seen)
    if table.columns.keys() & ASSAY_COLUMNS:
        check_assay(records, events[Level])
    start, changes = _covariate_history(records)
    try:
        return Patient(events[Dose], events[Level], start, changes, events[Reset])
    except ValueError as cause:
        raise ValueError(f"ID {key}: {cause}") from None


def _covariate_history(records: list[Record]) -> tuple[dict[str, Any], list[CovariateChange]]:
    """Apply NONMEM's rule: a record's values hold since the record before it."""
    start: dict[str, Any] = {}
    for record in records:
        if tidy_time(record.time) != tidy_time(records[0].time):
            break
        start = record.covariates | start
    current, changes = dict(start), []
    for before, record in pairwise(records):
        if not record.covariates.items() <= current.items():
            new = {name: v for name, v in record.covariates.items() if current.get(name) != v}
            current.update(new)
            changes.append(CovariateChange(before.time, new, row=before.row, source_row=record.row))
    return start, changes
