"""Gather a table's rows into one patient for each ID."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import Any

from pkexamples.patient import CovariateChange, Dose, Level, Patient, Reset, tidy_time
from pkexamples.records.chart_checks import check_assay, check_clock_runs_on, check_occasions
from pkexamples.records.clock import hours, read_times
from pkexamples.records.columns import RESERVED, check_columns
from pkexamples.records.events import Entry, read_records, row_events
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
    table = open_table(source)
    check_columns(table)
    times, records = read_times(table), read_records(table)
    covariates: list[dict[str, Any]] = [{} for _ in records]
    for name in table.columns:
        if name not in RESERVED:
            values = table.read(name, table.number_or_text, None)
            for given, value in zip(covariates, values, strict=True):
                if value is not None:
                    given[name] = value
    patients = {}
    for key, places in _places_by_id(table).items():
        elapsed = hours([times[place] for place in places])
        entries = [
            Entry(time, records[place], covariates[place])
            for time, place in zip(elapsed, places, strict=True)
        ]
        patients[key] = _patient(table, key, entries)
    return patients


def _places_by_id(table: Table) -> dict[str, list[int]]:
    def as_text(cell: float | str) -> str:
        if not _ID_SAVED_AS_FLOAT.fullmatch(text := str(cell)):
            return text
        value = table.number(cell)
        if value >= 1e11 and "+" in text:
            raise ValueError(f"{text} may have lost digits in a spreadsheet: save IDs as text")
        return str(int(value)) if value.is_integer() else text

    places = defaultdict(list)
    for place, key in enumerate(table.read("ID", as_text, "" if "ID" in table.columns else "1")):
        if not key:
            raise refusal(table.rows[place], "ID", "the ID is missing; every row needs one")
        places[key].append(place)
    return places


def _patient(table: Table, key: str, entries: list[Entry]) -> Patient:
    check_clock_runs_on(entries)
    entries = sorted(entries, key=lambda entry: tidy_time(entry.time))  # ties keep file order
    check_occasions(entries)
    events: dict[type, list[Any]] = {Dose: [], Level: [], Reset: []}
    for time, record, given in entries:
        for event in row_events(table, record, time, has_covariates=bool(given)):
            events[type(event)].append(event)
    check_assay(entries, events[Level])
    start, changes = _covariate_history(entries)
    try:
        return Patient(events[Dose], events[Level], start, changes, events[Reset])
    except ValueError as cause:
        raise ValueError(f"ID {key}: {cause}") from None


def _covariate_history(entries: list[Entry]) -> tuple[dict[str, Any], list[CovariateChange]]:
    """Apply NONMEM's rule: a record's values hold since the record before it."""
    start: dict[str, Any] = {}
    for entry in entries:
        if entry.time != entries[0].time:
            break
        start = entry.covariates | start
    current, changes = dict(start), []
    for before, (_, record, given) in pairwise(entries):
        if new := {name: value for name, value in given.items() if current.get(name) != value}:
            current.update(new)
            changes.append(
                CovariateChange(before.time, new, row=before.record.row, source_row=record.row)
            )
    return start, changes
