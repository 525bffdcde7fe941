"""One patient's chart: doses, measured levels, resets and covariates.

Nothing converts units. The course uses hours, mg and L, and so mg/L.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from pkexamples.validation import non_negative, number, positive

MAX_DOSES = 100_000
MAX_LEVELS = 100_000
MAX_OVERLAP = 200  # dosing intervals that a lag or an infusion may span, at steady state


@dataclass(frozen=True)
class Dose:
    """One dose, or a run of equal doses.

    Parameters
    ----------
    time : float
        When the (first) dose is given, in h.
    amount : float
        Size of each dose, in mg.
    duration : float
        Length of an infusion, in h; zero for a bolus or a tablet. If the model's ``F`` acts on
        the dose, the infusion keeps its rate and its duration scales, as in NONMEM.
    interval : float, optional
        Time from one dose to the next, in h.
    count : int, optional
        Number of doses, the first included (NONMEM's ADDL + 1). An `interval` with no count is
        an open-ended regimen, which only `compare_regimens` takes.
    steady_state : bool
        Whether this dose has been given every `interval` for a long time already. That
        history replaces all earlier doses. With no `count`, this dose is the last.
    compartment : {"depot", "central", 1, 2}, optional
        Where the dose goes: by default the depot (gut) if the model has ``ka``, and otherwise
        the central compartment. Numbers are NONMEM's CMT.
    row : int, optional
        The table row that it was read from, which orders events at equal times.
    """

    time: float
    amount: float
    _: KW_ONLY
    duration: float = 0.0
    interval: float | None = None
    count: int | None = None
    steady_state: bool = False
    compartment: str | int | None = None
    row: int | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        _check_flag("steady_state", self.steady_state)
        checked: dict[str, Any] = vars(self)  # the way in to a frozen dataclass
        checked["time"] = number("time", self.time)
        checked["amount"] = non_negative("amount", self.amount)
        checked["duration"] = non_negative("duration", self.duration)
        if self.count is not None or self.interval is None or self.steady_state:
            count = 1 if self.count is None else number("count", self.count)
            if count % 1 or not 1 <= count <= MAX_DOSES:
                raise ValueError(f"count must be a whole number from 1 to {MAX_DOSES:,}: {count:g}")
            checked["count"] = int(count)
        if self.interval is not None:
            checked["interval"] = positive("interval", self.interval)
        elif self.count != 1 or self.steady_state:
            raise ValueError("interval is needed for repeated doses and for steady state")
        if self.steady_state and self.duration > MAX_OVERLAP * (self.interval or 0):
            raise ValueError(f"duration must be at most {MAX_OVERLAP} intervals, at steady state")
        if self.compartment not in (None, "depot", "central", 1, 2):
            raise ValueError(
                f"compartment must be 'depot', 'central', 1 or 2, not {self.compartment!r}"
            )

    def times(self) -> list[float]:
        """Return the time of each dose in the run, in h."""
        return [self.time + repeat * (self.interval or 0.0) for repeat in range(self.count or 1)]


@dataclass(frozen=True)
class Level:
    """One measured concentration.

    A level at the very time of a dose is a trough, drawn before it, unless it was read from a
    later row of a table than that dose.

    Parameters
    ----------
    time : float
        When the sample was drawn, in h.
    value : float
        The concentration, in mg/L, or the assay's limit if `below_limit` is true.
    below_limit : bool
        Whether the laboratory reported only that the level is below `value`.
    compartment : int, optional
        NONMEM's CMT, which must be the model's central compartment.
    row : int, optional
        The table row that it was read from, which orders events at equal times.
    """

    time: float
    value: float
    _: KW_ONLY
    below_limit: bool = False
    compartment: int | None = field(default=None, repr=False)
    row: int | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        _check_flag("below_limit", self.below_limit)
        check = positive if self.below_limit else number
        vars(self).update(time=number("time", self.time), value=check("value", self.value))


@dataclass(frozen=True)
class Reset:
    """A fresh start: the body is emptied, and doses still to come from earlier runs are cancelled.

    Parameters
    ----------
    time : float
        When it happens, in h.
    row : int, optional
        The table row that it was read from, which orders events at equal times.
    """

    time: float
    _: KW_ONLY
    row: int | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        vars(self).update(time=number("time", self.time))


@dataclass(frozen=True)
class CovariateChange:
    """New covariate values, which hold after `time` until they next change.

    In a NONMEM table a row's values hold since the record before it, so `read_patients` dates
    each change at that earlier record.

    Parameters
    ----------
    time : float
        When the old values last hold, in h.
    values : dict
        The covariates that change, by name.
    row : int, optional
        The table row of the record at `time`, which orders events at equal times.
    source_row : int, optional
        The table row that holds the new values, for error messages.
    """

    time: float
    values: Mapping[str, Any]
    _: KW_ONLY
    row: int | None = field(default=None, repr=False)
    source_row: int | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        vars(self).update(time=number("time", self.time))


Event = Dose | Level | Reset | CovariateChange
_KIND_ORDER = {Level: 0, Reset: 1, Dose: 2, CovariateChange: 3}


def tidy_time(time: float) -> float:
    """Round off the noise of floating-point sums, so that 0.1 + 0.2 h is 0.3 h."""
    return (time * 1e8 + 0.5) // 1 / 1e8


def chart_order(event: Event) -> tuple[float, float, int]:
    """Return the key that sorts events by time, then by row, and then with levels first."""
    kind, row = _KIND_ORDER[type(event)], event.row
    return tidy_time(event.time), (math.inf if kind else -math.inf) if row is None else row, kind


def locate(event: Dose | Level, column: str) -> str:
    """Say where an event stands, to open an error message."""
    where = f"the {type(event).__name__.lower()} at {event.time:g} h"
    return where if event.row is None else f"row {event.row}, column {column}: {where}"


@dataclass(frozen=True)
class Patient:
    """One patient's doses, levels and covariates.

    Parameters
    ----------
    doses : list of Dose
        At most 100,000, with repeats counted.
    levels : list of Level
        At most 100,000.
    covariates : dict
        Values at the start, such as ``{"WT": 70}``. Names may be in any letter case.
    changes : list of CovariateChange
        Later values. The last ones hold for all forecasts.
    resets : list of Reset
        Times at which the body is emptied.

    Examples
    --------
    >>> patient = Patient(
    ...     doses=[Dose(0, 1000, duration=1, interval=12, count=4)],
    ...     levels=[Level(23.5, 11.2)],
    ...     covariates={"WT": 70, "CRCL": 80},
    ... )
    """

    doses: Sequence[Dose] = ()
    levels: Sequence[Level] = ()
    covariates: Mapping[str, Any] = field(default_factory=dict)
    changes: Sequence[CovariateChange] = ()
    resets: Sequence[Reset] = ()

    def __post_init__(self) -> None:
        vars(self).update(
            doses=_in_order("doses", self.doses, Dose),
            levels=_in_order("levels", self.levels, Level),
            changes=_in_order("changes", self.changes, CovariateChange),
            resets=_in_order("resets", self.resets, Reset),
            covariates=dict(self.covariates),
        )
        for dose in self.doses:
            if dose.count is None:
                raise ValueError(
                    f"count is missing: {locate(dose, 'ADDL')} repeats, how many times?"
                )
        if (total := sum(dose.count or 1 for dose in self.doses)) > MAX_DOSES:
            raise ValueError(f"doses: a patient can have {MAX_DOSES:,} at most, not {total:,}")
        if (total := len(self.levels)) > MAX_LEVELS:
            raise ValueError(f"levels: a patient can have {MAX_LEVELS:,} at most, not {total:,}")

    def with_levels(self, levels: Iterable[Level]) -> "Patient":
        """Return a copy with `levels` in place of the present ones."""
        return replace(self, levels=tuple(levels))

    def with_doses(self, doses: Iterable[Dose]) -> "Patient":
        """Return a copy with `doses` added to the present ones."""
        return replace(self, doses=(*self.doses, *_in_order("doses", doses, Dose)))

    def stopped_at(self, time: float) -> "Patient":
        """Return a copy without the doses that start at or after `time` (h)."""
        time = tidy_time(number("time", time))
        given = [sum(tidy_time(start) < time for start in dose.times()) for dose in self.doses]
        runs = zip(self.doses, given, strict=True)
        return replace(self, doses=[replace(dose, count=count) for dose, count in runs if count])


def _in_order(name: str, events: Any, kind: type) -> tuple[Any, ...]:
    events = tuple(events) if hasattr(events, "__iter__") else (events,)
    for event in events:
        if not isinstance(event, kind):
            raise ValueError(f"{name} must hold {kind.__name__} objects, not {event!r}")
    return tuple(sorted(events, key=chart_order))


def _check_flag(name: str, value: object) -> None:
    if value not in (False, True):
        raise ValueError(f"{name} must be True or False, not {value!r}")
