"""Refuse one patient's rows when each is valid alone, but together they would be misread."""

from itertools import accumulate, pairwise
from typing import Any

from pkexamples.patient import Level
from pkexamples.records.events import Record
from pkexamples.records.table import refusal

_KINDS = ("DVID", "YTYPE", "OBSID", "ANALYTE")
_LIMITS = ("LLOQ", "LOQ")
ASSAY_COLUMNS = _KINDS + _LIMITS


def check_clock_runs_on(records: list[Record]) -> None:
    """Refuse a clock that restarts at a reset, since sorting would shuffle the occasions."""
    latest_reset = None
    so_far = accumulate((record.time for record in records), max)
    for record, latest in zip(records, so_far, strict=True):
        if record.evid in (3, 4):
            latest_reset = latest
        if latest_reset is not None and record.time < latest_reset:
            raise refusal(
                record.row,
                "TIME",
                "the clock goes back across a reset (EVID 3 or 4). Let the time run on, or give "
                "each occasion its own ID",
            )


def check_occasions(records: list[Record]) -> None:
    """Refuse numbered occasions that overlap in time."""
    numbered = [record for record in records if isinstance(record.covariates.get("OCC"), float)]
    for before, record in pairwise(numbered):
        if 0 < record.covariates["OCC"] < before.covariates["OCC"]:
            cause = "occasions overlap in time. Let the time run on, or give each its own ID"
            raise refusal(record.row, "OCC", cause)


def check_assay(records: list[Record], levels: list[Level]) -> None:
    """Refuse levels that a column marks as another kind of measurement, or as below a limit."""
    by_row = {level.row: level for level in levels}
    current: dict[str, Any] = {}
    kinds: dict[str, Any] = {}
    for record in records:
        current.update(record.covariates)
        if not (level := by_row.get(record.row)):
            continue
        for name in current.keys() & _KINDS:
            if kinds.setdefault(name, current[name]) != current[name]:
                raise refusal(record.row, name, "keep only the rows for one kind of measurement")
        for name in current.keys() & _LIMITS:
            limit = current[name]
            if isinstance(limit, float) and max(level.value, 0) < limit and not level.below_limit:
                cause = f"{level.value:g} is below {name}: write <{limit:g}, or remove {name}"
                raise refusal(record.row, "DV", cause)
