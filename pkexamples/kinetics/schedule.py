"""Cut a chart into steps, and list the doses that arrive in each.

None of this depends on the parameters, so one schedule serves every draw.
"""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pkexamples.patient import MAX_OVERLAP, CovariateChange, Dose, Patient, chart_order, tidy_time
from pkexamples.validation import Array

Moment = tuple[float, float, float]  # a place in the chart: see `chart_order`

# A step either lets time pass, empties the body, or switches to new covariates.
PASS, EMPTY, SWITCH = range(3)
DOSES_PER_STEP = 16  # short steps look alike, and so share their exponentials


class Route(NamedTuple):
    """What decides the formula for a dose."""

    into_depot: bool
    infused: bool
    adjusted: bool  # by lag and F
    history: bool = False  # implied by a steady state
    endless: bool = False  # stands for itself and all such doses before it


class Arrivals(NamedTuple):
    """Doses of one route, with a row for each step during which one may arrive."""

    route: Route
    time: Array
    amount: Array
    duration: Array
    interval: Array
    step_start: Array
    step_end: Array
    dose_period: NDArray[np.intp]
    step_period: NDArray[np.intp]
    add_by_step: csr_array


class Schedule:
    """The steps that lead through a chart to the moments of interest."""

    def __init__(
        self,
        patient: Patient,
        changes: Sequence[CovariateChange],
        moments: Sequence[Moment],
        oral: bool,
    ) -> None:
        self.doses, self.oral = patient.doses, oral
        self.longest_infusion = max((dose.duration for dose in patient.doses), default=0.0)
        self.history_starts = [_history_start(dose, patient) for dose in patient.doses]
        breaks = [(moment, EMPTY) for moment in self.history_starts if moment]
        breaks += [
            (chart_order(reset), EMPTY)
            for reset in patient.resets
            if patient.doses and chart_order(reset) > chart_order(patient.doses[0])
        ]
        breaks += [(chart_order(change), SWITCH) for change in changes]
        last = max(moments, default=(0.0, 0.0, 0.0))
        breaks = [(moment, kind) for moment, kind in breaks if moment < last]
        dosed = np.sort([time for dose in patient.doses for time in dose.times()])
        waypoints = forecast_moments(patient, dosed[DOSES_PER_STEP::DOSES_PER_STEP])
        # Time passes up to each break, which is then a step of no length.
        stops = {last, *moments, *waypoints, *(moment for moment, _ in breaks)}
        steps = sorted([*((moment, PASS) for moment in stops if moment <= last), *breaks])

        self.moments = [moment for moment, _ in steps]
        self.kinds = np.array([kind for _, kind in steps])
        self.times = np.array([moment[0] for moment in self.moments])
        self.lengths = np.diff(self.times, prepend=self.times[0])[:, None, None]
        self.periods = np.cumsum(self.kinds == SWITCH)
        index = {step: position for position, step in enumerate(steps)}
        self.wanted = np.array([index[moment, PASS] for moment in moments], dtype=int)
        self._arrivals: dict[float, list[Arrivals]] = {}

    def arrivals(self, delay: float) -> list[Arrivals]:
        """List every step in which each dose can arrive, if lag and F add at most `delay`."""
        bound = 4.0 ** math.ceil(math.log(max(delay, 4), 4)) if delay else 0.0  # to reuse lists
        if bound not in self._arrivals:
            routes = self._single_doses(bound)
            pairs = (self._pair_with_steps(route, np.array(rows)) for route, rows in routes.items())
            self._arrivals[bound] = [group for group in pairs if group.time.size]
        return self._arrivals[bound]

    def _single_doses(self, delay: float) -> dict[Route, list[tuple[float, ...]]]:
        """Expand runs and steady states into single doses, grouped by route."""
        routes: dict[Route, list[tuple[float, ...]]] = defaultdict(list)
        emptied = [*np.flatnonzero(self.kinds == EMPTY).tolist(), len(self.times)]
        for dose, history_start in zip(self.doses, self.history_starts, strict=True):
            first = bisect(self.moments, chart_order(dose))
            if first == len(self.times) and (history_start or (math.inf,)) > self.moments[-1]:
                break
            depot = self.oral and dose.compartment in (None, "depot", 1)
            route = Route(depot, dose.duration > 0, adjusted=depot == self.oral)
            reach = dose.duration + delay * route.adjusted
            interval = dose.interval or 0.0
            cancelled = emptied[bisect(emptied, first - 1)]
            shared = dose.amount, dose.duration, interval, reach, cancelled
            for repeat, time in enumerate(map(tidy_time, dose.times())):
                step = bisect(self.moments, (time, math.inf, math.inf)) if repeat else first
                routes[route].append((time, step, *shared))
            if history_start:
                # Earlier doses that may still be arriving are listed; the rest form a series.
                earlier = min(max(1, math.ceil(reach / interval)), 2 * MAX_OVERLAP + 1)
                step = bisect(self.moments, history_start) - 1
                for back in range(1, earlier + 1):
                    past = route._replace(history=True, endless=back == earlier)
                    routes[past].append((tidy_time(dose.time - back * interval), step, *shared))
        return routes

    def _pair_with_steps(self, route: Route, doses: Array) -> Arrivals:
        time, first, amount, duration, interval, reach, cancelled = doses.T
        last = np.maximum(np.searchsorted(self.times, time + reach), first)
        counts = np.maximum(np.minimum(last + 1, cancelled) - first, 0).astype(int)
        dose = np.repeat(np.arange(len(time)), counts)
        row = np.arange(len(dose))
        later = row - (np.cumsum(counts) - counts)[dose]
        step = first[dose].astype(int) + later
        step_start = np.where(later > 0, self.times[step - 1], -np.inf)
        columns = time[dose], amount[dose], duration[dose], interval[dose], step_start
        time, amount, duration, interval, step_start = (column[:, None, None] for column in columns)
        add_by_step = csr_array((np.ones(len(row)), (step, row)), (len(self.times), len(row)))
        return Arrivals(
            route,
            time,
            amount,
            duration,
            interval,
            step_start,
            self.times[step, None, None],
            self.periods[step - later],
            self.periods[step],
            add_by_step,
        )


def forecast_moments(patient: Patient, times: Array) -> list[Moment]:
    """Place each time just before any dose given then, except the dose that starts treatment."""
    opening = patient.doses[0] if patient.doses else None
    start = tidy_time(opening.time) if opening and not opening.steady_state else None
    return [
        (time, math.inf, math.inf) if time == start else (time, -math.inf, 0)
        for time in map(tidy_time, times.ravel().tolist())
    ]


def _history_start(dose: Dose, patient: Patient) -> Moment | None:
    """Return the moment at which a steady state takes over, if the dose declares one."""
    if not dose.steady_state:
        return None
    time, row, kind = chart_order(dose)
    # With no earlier dose, a sample at the same time can only be this regimen's trough.
    return (time, -math.inf, -1) if dose is patient.doses[0] else (time, row, kind - 0.5)
