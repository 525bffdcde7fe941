"""Refuse one patient's rows when each is valid alone, but together they would be misread."""

from itertools import accumulate, pairwise
from typing import Any

from pkexamples.patient import Level
from pkexamples.records.events import Entry
from pkexamples.records.table import refusal

_KINDS = ("DVID", "YTYPE", "OBSID", "ANALYTE")
_LIMITS = ("LLOQ", "LOQ")


def check_clock_runs_on(entries: list[Entry]) -> None:
    """Refuse a clock that restarts at a reset, since sorting would shuffle the occasions."""
    latest_reset = None
    so_far = accumulate((entry.time for entry in entries), max)
    for (time, record, _), latest in zip(entries, so_far, strict=True):
        if record.evid in (3, 4):
            latest_reset = latest
        if latest_reset is not None and time < latest_reset:
            raise refusal(
                record.row,
                "TIME",
                "the clock goes back across a reset (EVID 3 or 4). Let the time run on, or give "
                "each occasion its own ID",
            )


def check_occasions(entries: list[Entry]) -> None:
    """Refuse numbered occasions that overlap in time."""
    numbered = [entry for entry in entries if isinstance(entry.covariates.get("OCC"), float)]
    for before, entry in pairwise(numbered):
        if 0 < entry.covariates["OCC"] < before.covariates["OCC"]:
            cause = "occasions overlap in time. Let the time run on, or give each its own ID"
            raise refusal(entry.record.row, "OCC", cause)


def check_assay(entries: list[Entry], levels: list[Level]) -> None:
    """Refuse levels that a column marks as another kind of measurement, or as below a limit."""
    by_row = {level.row: level for level in levels}
    current: dict[str, Any] = {}
    kinds: dict[str, Any] = {}
    for _, record, given in entries:
        current.update(given)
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
