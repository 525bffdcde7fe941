"""Refuse one patient's rows when each is valid alone, but together they would be misread."""

import re
from collections import defaultdict
from itertools import accumulate, combinations, pairwise
from typing import Any

from pkexamples.patient import Dose, Level, Patient, tidy_time
from pkexamples.records.columns import LIMITS
from pkexamples.records.events import Record
from pkexamples.records.table import refusal

_KINDS = ("DVID", "YTYPE", "OBSID", "ANALYTE", "OUTEQ")
ASSAY_COLUMNS = _KINDS + LIMITS
_COUNTER = re.compile(
    r"(.*[\W_])?(OCC|OCCASION|DAY|PERIOD|VISIT|CYCLE|COURSE|WEEK|SESSION)([\W_].*)?"
)
MOST_AT_ONCE = 20  # doses at one time that are compared in pairs
_RUN_ON = "Let the time run on, or give each its own ID"


def check_clock_runs_on(records: list[Record]) -> None:
    """Refuse a clock that restarts, since sorting would shuffle the occasions together.

    The `records` are in the order of the file. Rows that are merely out of order are let be.
    """
    latest = list(accumulate((record.time for record in records), max))
    if all(record.time == time for record, time in zip(records, latest, strict=True)):
        return
    latest_reset = None
    for record, time in zip(records, latest, strict=True):
        if record.evid in (3, 4):
            latest_reset = time
        if latest_reset is not None and record.time < latest_reset:
            cause = f"the clock goes back across a reset (EVID 3 or 4). {_RUN_ON}"
            raise refusal(record.row, "TIME", cause)
    names = {name: None for record in records for name in record.covariates}
    named = [name for name in names if _COUNTER.fullmatch(name)]
    for counters in [named, *([name] for name in names if _counts_visits(records, name))]:
        spans = sorted(_blocks(records, counters).values(), key=lambda span: min(_times(span)))
        for earlier, later in pairwise(spans):
            if min(_times(later)) < max(_times(earlier)):
                cause = f"the clock restarts, so that occasions overlap in time. {_RUN_ON}"
                raise refusal(max(earlier[0].row, later[0].row), counters[0], cause)


def check_doses_differ(patient: Patient) -> None:
    """Refuse doses of one kind at one time that can't both be meant."""
    sampled = [(level.row or 0, level.time) for level in patient.levels]
    for spell in patient.dosing.spells:
        together = defaultdict(list)
        for moment, run in spell.doses:
            if run.amount:
                central = run.compartment in ("central", 2)
                together[moment.time, run.duration > 0, central].append(run)
        for (time, *_), runs in together.items():
            for pair in combinations(runs[:MOST_AT_ONCE], 2):
                first, second = sorted(pair, key=lambda run: (run.time, run.row))
                if cause := _clash(first, second, time, sampled):
                    where = f"this dose and row {first.row}'s both fall at {time:g} h"
                    raise refusal(second.row or 0, "AMT", f"{where}: {cause}")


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
        for name in current.keys() & LIMITS:
            limit = current[name]
            if isinstance(limit, float) and max(level.value, 0) < limit and not level.below_limit:
                cause = f"{level.value:g} is below {name}: write <{limit:g}, or remove {name}"
                raise refusal(record.row, "DV", cause)


def _blocks(records: list[Record], names: list[str]) -> dict[tuple[Any, ...], list[Record]]:
    """Group rows by their labels in some columns. A blank repeats the label above; zero is none."""
    blocks, labels = defaultdict(list), dict.fromkeys(names)
    for record in records:
        labels |= {name: record.covariates[name] for name in names if name in record.covariates}
        if any(labels.values()):
            blocks[(*labels.values(),)].append(record)
    return blocks


def _counts_visits(records: list[Record], name: str) -> bool:
    """Say whether a column, whatever its name, runs 1, 2, 3 over groups of doses and levels."""
    blocks = _blocks(records, [name])
    whole = (any(r.amt for r in rows) and any(r.dv for r in rows) for rows in blocks.values())
    return list(blocks) == [(n + 1,) for n in range(len(blocks))] and all(whole)


def _times(records: list[Record]) -> list[float]:
    return [tidy_time(record.time) for record in records]


def _clash(first: Dose, second: Dose, time: float, sampled: list[tuple[int, float]]) -> str | None:
    if (first.amount, first.duration) == (second.amount, second.duration):
        return "delete one if it was pasted twice, or write their sum on one row"
    if first.time < second.time and (second.count or 1) > 1:
        return "shorten the earlier run's ADDL if this replaces it, or write their sum"
    rows = sorted([first.row or 0, second.row or 0])
    if first.time == second.time and any(
        rows[0] < row < rows[1] and t > time for row, t in sampled
    ):
        return f"the clock seems to restart. {_RUN_ON}"
    return None
