"""What a chart can record. Times are in h and amounts in mg."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from pkexamples.patient.order import FIRST_ROW, LAST_ROW, Moment, Stage, tidy_time
from pkexamples.validation import dictionary, flag, non_negative, number, positive, settle

MAX_DOSES = 100_000
MAX_OVERLAP = 200  # dosing intervals that a lag or an infusion may span, at steady state
MAX_SIZE = 1e50  # of a time, an amount or a level; sums and squares of them stay finite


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
        Length of an infusion, in h; zero for a bolus or a tablet.
    interval : float, optional
        Time from one dose to the next, in h.
    count : int, optional
        Number of doses, the first included (NONMEM's ADDL + 1). An `interval` with no count is
        an open-ended regimen, which is for comparing and not for a chart.
    steady_state : bool
        Whether this dose has been given every `interval` for a long time already. That
        history replaces all earlier doses. In a chart, with no `count`, this dose is the last.
    compartment : {"depot", "central", 1, 2}, optional
        Where the dose goes: by default the depot (gut) if the model has one, and otherwise
        the central compartment. Numbers are NONMEM's CMT.
    keeps_rate : bool
        Whether the infusion was stated by its rate. The model's ``F`` then scales its duration
        along with its amount, as it does for NONMEM's RATE.
    modelled_duration : bool
        Whether the duration is the model's parameter ``D`` (NONMEM's RATE of -2).
    row : int, optional
        The table row that it was read from, which orders events at equal times.

    Examples
    --------
    >>> pk.Dose(0, 1000, duration=2, interval=12, count=3).times()
    [0.0, 12.0, 24.0]
    """

    time: float
    amount: float
    _: KW_ONLY
    duration: float = 0.0
    interval: float | None = None
    count: int | None = None
    steady_state: bool = False
    compartment: str | int | None = None
    keeps_rate: bool = field(default=False, repr=False)
    modelled_duration: bool = field(default=False, repr=False)
    row: int | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        settle(
            self,
            time=_sized("time", self.time),
            amount=non_negative("amount", _sized("amount", self.amount)),
            duration=non_negative("duration", _sized("duration", self.duration)),
        )
        for name in ("steady_state", "keeps_rate", "modelled_duration"):
            flag(name, getattr(self, name))
        if self.count is not None or self.interval is None:
            count = 1 if self.count is None else number("count", self.count)
            if count % 1 or not 1 <= count <= MAX_DOSES:
                raise ValueError(f"count must be a whole number from 1 to {MAX_DOSES:,}: {count:g}")
            settle(self, count=int(count))
        if self.interval is not None:
            settle(self, interval=positive("interval", _sized("interval", self.interval)))
        elif self.count != 1 or self.steady_state:
            raise ValueError("interval is needed for repeated doses and for steady state")
        if self.steady_state and self.duration > MAX_OVERLAP * (self.interval or 0):
            raise ValueError(f"duration must be at most {MAX_OVERLAP} intervals, at steady state")
        if self.modelled_duration and self.duration:
            raise ValueError("duration can't be stated for a dose whose duration is modelled")
        if self.compartment not in (None, "depot", "central", 1, 2):
            raise ValueError(
                f"compartment must be 'depot', 'central', 1 or 2, not {self.compartment!r}"
            )

    def times(self) -> list[float]:
        """Return the time of each dose in the run, in h."""
        return [self.time + repeat * (self.interval or 0.0) for repeat in range(self.count or 1)]

    @property
    def moment(self) -> Moment:
        """The (first) dose's place in the order of the chart."""
        return _place(self.time, self.row, Stage.DOSE)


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
        The concentration, in the model's unit, or the assay's limit if `below_limit` is true.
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
        settle(self, time=_sized("time", self.time), value=_sized("value", self.value))
        if flag("below_limit", self.below_limit):
            positive("value", self.value)

    @property
    def moment(self) -> Moment:
        """The sample's place in the order of the chart."""
        return _place(self.time, self.row, Stage.LEVEL)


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
        settle(self, time=_sized("time", self.time))

    @property
    def moment(self) -> Moment:
        """The reset's place in the order of the chart."""
        return _place(self.time, self.row, Stage.RESET)


@dataclass(frozen=True)
class CovariateChange:
    """A step in covariates, such as the start of dialysis: the old values hold until `time`.

    Parameters
    ----------
    time : float
        When the old values last hold, in h.
    values : dict
        The new values, by name.
    row : int, optional
        The table row at `time`, which orders events at equal times.
    source_row : int, optional
        The table row that holds the values, if it is another, for error messages.
    """

    time: float
    values: Mapping[str, Any]
    _: KW_ONLY
    row: int | None = field(default=None, repr=False)
    source_row: int | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        settle(self, time=_sized("time", self.time), values=named("values", self.values))

    @property
    def moment(self) -> Moment:
        """Its place in the order of the chart."""
        return _place(self.time, self.row, Stage.CLOSE)


class CovariateMeasurement(CovariateChange):
    """Covariates as measured at `time`. The model's ``covariate_rule`` says how they got there.

    It takes the arguments of `CovariateChange`, and goes in the same list. `read_patients` makes
    these.
    """


def locate(event: Dose | Level, column: str) -> str:
    """Say where an event stands, to open an error message."""
    where = f"the {type(event).__name__.lower()} at {event.time:g} h"
    return where if event.row is None else f"row {event.row}, column {column}: {where}"


def named(argument: str, covariates: Any) -> dict[str, Any]:
    """Return a copy of a dict of covariates, if its keys are names that differ in any case."""
    values = dictionary(argument, covariates)
    if not all(isinstance(name, str) for name in values):
        raise ValueError(f"{argument} must be keyed by names such as 'WT', not {list(values)}")
    if len({name.upper() for name in values}) < len(values):
        raise ValueError(f"covariates name one twice, in different case: {', '.join(values)}")
    return values


def _place(time: float, row: int | None, stage: Stage) -> Moment:
    if row is None:
        row = FIRST_ROW if stage == Stage.LEVEL else LAST_ROW
    return Moment(tidy_time(time), row, stage)


def _sized(name: str, value: Any) -> float:
    if abs(result := number(name, value)) > MAX_SIZE:
        raise ValueError(f"{name} is too large: {result:g}")
    return result
