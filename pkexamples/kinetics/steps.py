"""Cut one spell of a chart into steps, which end where a result is wanted or a period opens.

None of this depends on the parameters, so one set of steps serves every draw.
"""

import math
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkexamples.patient import Dose, Moment, tidy_time
from pkexamples.patient.dosing import Spell
from pkexamples.patient.events import MAX_OVERLAP
from pkexamples.validation import Array

#: Actual parameter values by name, with the axes (period, draw). An axis of one is shared.
Values = Mapping[str, Array]
Indices = NDArray[np.intp]
GROUP = 48  # doses that are worked on at once, so that a long chart needs no long arrays
EXACT, FAIR, ROUGH = 1.0, 100.0, 2000.0  # slack: for a forecast, for a draw's weight, for a search
SIZE = "size of doses"  # among the values: a factor by which a draw's doses are multiplied
SAME_TIME = 1e-9  # h: a lagged bolus that lands this close to a sample counts in it


class Route(NamedTuple):
    """How doses enter the body."""

    compartment: str | int | None
    infused: bool
    keeps_rate: bool
    modelled_duration: bool

    @classmethod
    def of(cls, dose: Dose) -> "Route":
        """Return the route of a dose."""
        infused = dose.duration > 0 or dose.modelled_duration
        return cls(dose.compartment, infused, dose.keeps_rate, dose.modelled_duration)

    def into_depot(self, has_depot: bool) -> bool:
        """Say whether these doses pass through the depot."""
        return has_depot and self.compartment in (None, "depot", 1)


class Doses(NamedTuple):
    """Single doses of one route. `step` is the first that ends after each is given."""

    route: Route
    time: Array
    amount: Array
    duration: Array
    step: Indices
    period: Indices
    interval: float = math.inf  # of the steady state that implies them, if one does

    def take(self, rows: Indices) -> "Doses":
        """Return the doses at `rows`."""
        time, amount, duration = self.time[rows], self.amount[rows], self.duration[rows]
        step, period = self.step[rows], self.period[rows]
        return Doses(self.route, time, amount, duration, step, period, self.interval)

    def inputs(self, values: Values, has_depot: bool) -> tuple[Array, Array, Array]:
        """Return each dose's start (h), duration (h) and amount (mg), with the axes (dose, draw).

        ``lag``, ``F`` and ``D`` take their values at the time of the dose. The first two act
        only on doses into the default compartment.
        """
        start, duration, amount = self.time[:, None], self.duration[:, None], self.amount[:, None]
        longest = MAX_OVERLAP * self.interval  # only a far-fetched draw passes this
        if SIZE in values:
            amount = amount * during(values[SIZE], self.period)
        if self.route.modelled_duration:
            duration = np.minimum(during(values["D"], self.period), longest)
        if self.route.into_depot(has_depot) == has_depot:
            if "lag" in values:
                lag = during(values["lag"], self.period)
                start = start + np.where(lag > longest, longest + lag % self.interval, lag)
            if "F" in values:
                amount = amount * (share := during(values["F"], self.period))
                if self.route.keeps_rate:
                    duration = np.minimum(duration * share, longest)
        return start, duration, amount

    def reach(self, values: Values, has_depot: bool) -> Array:
        """Return the latest time (h) at which any draw still takes in each dose."""
        start, duration, _ = self.inputs(values, has_depot)
        return (start + duration).max(axis=1)


class Steps:
    """One spell of a chart, cut into steps. Step 0 is its start, and has no length.

    Attributes
    ----------
    times : array
        When each step ends, in h.
    periods : array
        The row of the parameters' values that holds during each step.
    given : list of (int, float, Dose)
        For each single dose: the first step that ends after it, its time (h), and its run.
    slack : float
        How many times its usual error a numerical solution may have: more, for a search.
    steady : Dose or None
        The regimen that had always been running before the spell. Its `time` is its last dose's.
    """

    def __init__(self, spell: Spell, wanted: Sequence[Moment], openings: Sequence[Moment]) -> None:
        last = max(wanted)
        self.rows = slice(bisect_left(openings, spell.start), bisect_left(openings, last) + 1)
        openings = openings[self.rows.start : self.rows.stop - 1]
        self.moments = sorted({spell.start, *wanted, *openings})
        self.times = np.array([moment.time for moment in self.moments])
        self.periods = np.array([bisect_left(openings, moment) for moment in self.moments])
        self.steady, self.slack = spell.steady, EXACT
        self.given = [
            (bisect(self.moments, moment), moment.time, run)
            for moment, run in spell.doses
            if moment < last
        ]
        self.memo: dict[Any, Any] = {}  # what a structure has worked out for all draws alike
        self.shared: dict[Any, Any] | None = None  # and what it may keep between forecasts

    @cached_property
    def lengths(self) -> Array:
        """The length of each step, in h."""
        return np.diff(self.times, prepend=self.times[0])

    @cached_property
    def doses(self) -> list[Doses]:
        """The single doses, in groups of one route."""
        routes = defaultdict(list)
        for step, time, run in self.given:
            routes[Route.of(run)].append((time, run.amount, run.duration, step))
        grouped = []
        for route, rows in routes.items():
            for start in range(0, len(rows), GROUP):
                time, amount, duration, step = np.transpose(rows[start : start + GROUP])
                first = step.astype(int)
                grouped.append(Doses(route, time, amount, duration, first, self.periods[first]))
        return grouped

    def earlier(self, intervals: Sequence[int]) -> Doses:
        """Return the steady state's doses from so many `intervals` before its last."""
        assert self.steady and self.steady.interval
        run, interval = self.steady, self.steady.interval
        time = np.array([tidy_time(run.time - back * interval) for back in intervals])
        amount, duration = np.full(len(time), run.amount), np.full(len(time), run.duration)
        first = np.zeros(len(time), dtype=int)
        return Doses(Route.of(run), time, amount, duration, first, first, interval)

    def unfinished(self, values: Values, has_depot: bool) -> int:
        """Count the steady state's doses that some draw is still taking in as the spell starts."""
        last = self.earlier([0])
        overrun = last.reach(values, has_depot)[0] - self.times[0] - SAME_TIME
        return max(0, math.ceil(overrun / last.interval))


def during(values: Array, periods: Indices) -> Array:
    """Pick a row for each of `periods`, unless one row serves them all."""
    return values if len(values) == 1 else values[periods]


def count_draws(values: Values) -> int:
    """Return the length of the draws' axis."""
    return max((array.shape[1] for array in values.values()), default=1)


def blocks(draws: int, size: int) -> Iterator[slice]:
    """Split the draws into even blocks of at most `size`."""
    count = math.ceil(draws / max(size, 1))
    return (slice(draws * n // count, draws * (n + 1) // count) for n in range(count))
