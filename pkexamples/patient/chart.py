"""The chart itself."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any

import pandas as pd

from pkexamples.display import Output, table
from pkexamples.patient.covariates import Reading, list_readings
from pkexamples.patient.dosing import Dosing, stop_runs
from pkexamples.patient.events import MAX_DOSES, CovariateChange, Dose, Level, Reset, locate, named
from pkexamples.patient.frame import chart_frame, for_reading
from pkexamples.patient.order import Moment, tidy_time
from pkexamples.validation import Array, dictionary, instance, number, settle

MAX_LEVELS = 100_000
MAX_SHOWN = 200  # rows of a chart in a notebook


@dataclass(frozen=True)
class Patient:
    """One patient's doses, levels and covariates. In a notebook it shows as `to_frame` does.

    Parameters
    ----------
    doses : list of Dose
        At most 100,000, with repeats counted.
    levels : list of Level
        At most 100,000.
    covariates : dict
        Values at the start, such as ``{"WT": 70}``. Names may be in any letter case.
    changes : list of CovariateMeasurement or CovariateChange
        Later values, measured or as steps. The last ones hold for all forecasts.
    resets : list of Reset
        Times at which the body is emptied.
    clock : datetime, optional
        The date and time of hour zero.
    units : dict, optional
        The units that the chart states for ``DV`` and for covariates. A model refuses others
        than its own.

    Examples
    --------
    >>> patient = pk.Patient(
    ...     doses=[pk.Dose(0, 1000, duration=1, interval=12, count=4)],
    ...     levels=[pk.Level(23.5, 11.2)],
    ...     covariates={"WT": 70, "CRCL": 80},
    ... )
    >>> len(patient.to_frame())
    5
    """

    doses: Sequence[Dose] = ()
    levels: Sequence[Level] = ()
    covariates: Mapping[str, Any] = field(default_factory=dict)
    changes: Sequence[CovariateChange] = ()
    resets: Sequence[Reset] = ()
    _: KW_ONLY
    clock: datetime | None = field(default=None, compare=False)
    units: Mapping[str, str] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        settle(
            self,
            doses=tuple(map(_counted, in_order("doses", self.doses, Dose))),
            levels=in_order("levels", self.levels, Level),
            changes=in_order("changes", self.changes, CovariateChange),
            resets=in_order("resets", self.resets, Reset),
            covariates=named("covariates", self.covariates),
            units=dictionary("units", self.units),
        )
        if self.clock is not None:
            instance("clock", self.clock, datetime)
        if (total := sum(dose.count or 1 for dose in self.doses)) > MAX_DOSES:
            raise ValueError(f"doses: a patient can have {MAX_DOSES:,} at most, not {total:,}")
        if (total := len(self.levels)) > MAX_LEVELS:
            raise ValueError(f"levels: a patient can have {MAX_LEVELS:,} at most, not {total:,}")

    def with_levels(self, levels: Iterable[Level]) -> "Patient":
        """Return a copy with `levels` in place of the present ones."""
        return replace(self, levels=in_order("levels", levels, Level))

    def with_doses(self, doses: Iterable[Dose]) -> "Patient":
        """Return a copy with `doses` added to the present ones."""
        return replace(self, doses=(*self.doses, *in_order("doses", doses, Dose)))

    def stopped_at(self, time: float) -> "Patient":
        """Return a copy in which all dosing stops at `time` (h), a running infusion included."""
        return replace(self, doses=list(stop_runs(self.doses, tidy_time(number("time", time)))))

    def to_frame(self) -> pd.DataFrame:
        """Return the chart as it was understood, in a table that `read_patients` reads back.

        Returns
        -------
        DataFrame
            A row for every single dose, level, reset and measurement of covariates, with ``TIME``
            in h. ``(Clock)`` has the clock times, if the chart had them, and
            ``(Hours since dose)`` the time from the start of the last dose to each level.
        """
        return chart_frame(self)

    @cached_property
    def dosing(self) -> Dosing:
        """The doses, expanded into single ones, as structures see them."""
        return Dosing(self.doses, self.resets)

    @cached_property
    def readings(self) -> dict[str, list[Reading]]:
        """Each covariate's dated values, by upper-case name, as models see them."""
        return list_readings(self.covariates, self.changes, self.first_dose)

    @property
    def first_dose(self) -> float:
        """The time of the first dose, in h, or zero if there is none."""
        return self.doses[0].moment.time if self.doses else 0.0

    def forecast_moments(self, times: Array) -> list[Moment]:
        """Place each time just before any dose then, except the dose that starts treatment."""
        start = self.doses[0].moment.time if self.doses and not self.doses[0].steady_state else None
        moments = map(Moment.before, times.ravel().tolist())
        return [Moment.after(start) if moment.time == start else moment for moment in moments]

    def _table(self) -> Output:
        return table(for_reading(self.to_frame(), MAX_SHOWN), digits=5, missing="")

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return self._table()._repr_mimebundle_()


def in_order(name: str, events: Any, kind: type) -> tuple[Any, ...]:
    """Return one event or several, all of one kind, in the order of the chart."""
    events = tuple(events) if hasattr(events, "__iter__") else (events,)
    for event in events:
        if not isinstance(event, kind):
            raise ValueError(f"{name} must hold {kind.__name__} objects, not {event!r}")
    return tuple(sorted(events, key=attrgetter("moment")))


def _counted(dose: Dose) -> Dose:
    if dose.count is None and not dose.steady_state:
        raise ValueError(f"count is missing: {locate(dose, 'ADDL')} repeats, how many times?")
    return dose if dose.count else replace(dose, count=1)
