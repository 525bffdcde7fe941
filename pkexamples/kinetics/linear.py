"""The closed-form solution of linear compartment models, for many draws at once.

Drug in the depot passes at the rate ``ka`` into each exponential phase, where it decays. Amounts
are carried from step to step, so the cost grows with doses plus times, not with their product.
Arrays have the axes (step or dose, phase, draw).
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkexamples.kinetics.disposition import Phases, carry_over
from pkexamples.kinetics.schedule import PASS, SWITCH, Arrivals, Schedule
from pkexamples.patient import MAX_OVERLAP
from pkexamples.validation import Array

SAME_TIME = 1e-9  # h: a lagged bolus that lands this close to a sample counts in it


class Amounts(NamedTuple):
    """Drug at the end of each step, and how much was given during it."""

    depot: Array
    phase: Array
    given: Array


def solve(
    schedule: Schedule,
    disposition: Callable[[Mapping[str, Array]], Phases],
    typical: Mapping[str, Array],
    factors: Mapping[str, Array],
    area: bool,
) -> Array:
    """Return concentrations at the schedule's moments, or the area of each of its steps."""
    draws = max(map(len, factors.values()), default=1)
    result = np.empty((len(schedule.times if area else schedule.wanted), draws))
    for part, arrivals in _blocks(schedule, typical, factors, draws):
        values = {
            name: by_period[:, None, None] * (factors[name][part] if name in factors else 1.0)
            for name, by_period in typical.items()
        }
        phases = disposition(values)
        amounts = _march(schedule, arrivals, phases, values, area)
        if area:
            per_phase, periods = _phase_areas(schedule, amounts, phases), schedule.periods
        else:
            per_phase, periods = amounts.phase[schedule.wanted], schedule.periods[schedule.wanted]
        per_phase *= _during(phases.share / values["V"], periods)
        result[:, part] = per_phase.sum(axis=1)
    return np.maximum(result, 0, out=result)  # rounding can leave -1e-18


def _blocks(
    schedule: Schedule, typical: Mapping[str, Array], factors: Mapping[str, Array], draws: int
) -> Iterator[tuple[slice | NDArray[np.intp], list[Arrivals]]]:
    """Split the draws into blocks that fit the processor's cache, or at least its memory."""
    delays = np.zeros(draws)
    if "lag" in typical:
        delays += typical["lag"].max() * factors.get("lag", 1.0)
    if "F" in typical:
        stretch = typical["F"].max() * factors.get("F", 1.0) - 1
        delays += np.maximum(stretch, 0) * schedule.longest_infusion
    # A long delay spreads a dose over many steps, so such draws get blocks of their own.
    order = np.argsort(-delays) if delays.min() < delays.max() else None
    start = 0
    while start < draws:
        arrivals = schedule.arrivals(delays[start if order is None else order[start]])
        rows = len(schedule.times) + sum(len(group.time) for group in arrivals)
        fewest = min(256, 2**21 // rows, 2**10 * len(schedule.times) // rows)
        part = slice(start, start := start + max(2**15 // rows, fewest, 1))
        yield part if order is None else order[part], arrivals


def _march(
    schedule: Schedule,
    arrivals: list[Arrivals],
    phases: Phases,
    parameters: Mapping[str, Array],
    tally_given: bool,
) -> Amounts:
    """Add up what arrives in each step, then what is left from the step before."""
    steps, draws = len(schedule.times), max(values.shape[-1] for values in parameters.values())
    depot, phase, given = (np.zeros((steps, n, draws)) for n in (1, phases.rate.shape[1], 1))
    totals = (depot, phase, given) if tally_given else (depot, phase)
    for group in arrivals:
        for total, rows in zip(totals, _arrived(group, phases, parameters), strict=False):
            if rows.ndim:
                by_step = group.add_by_step @ rows.reshape(len(rows), -1)
                total += by_step.reshape(steps, *rows.shape[1:])

    rate = _during(phases.rate, schedule.periods)
    phase_left = _over(schedule.lengths, rate)
    if schedule.oral:
        ka = _during(parameters["ka"], schedule.periods)
        depot_left = _over(schedule.lengths, ka)
        absorbed = _absorbed(ka, rate, schedule.lengths, depot_left, phase_left)
    for step, kind in enumerate(schedule.kinds.tolist()[1:], start=1):
        if kind == PASS:
            phase[step] += phase_left[step] * phase[step - 1]
            if schedule.oral:
                phase[step] += absorbed[step] * depot[step - 1]
                depot[step] += depot_left[step] * depot[step - 1]
        elif kind == SWITCH:
            phase[step] += carry_over(phase[step - 1], phases, schedule.periods[step])
            depot[step] += depot[step - 1]
    return Amounts(depot, phase, given)


def _arrived(doses: Arrivals, phases: Phases, parameters: Mapping[str, Array]) -> Amounts:
    """Return what each dose, arriving within a step, leaves at the step's end."""
    route, amount, duration = doses.route, doses.amount, doses.duration
    lag: Array = np.zeros(())
    if route.adjusted and "lag" in parameters:
        lag = _during(parameters["lag"], doses.dose_period)
    if route.adjusted and "F" in parameters:
        f = _during(parameters["F"], doses.dose_period)
        amount, duration = f * amount, f * duration
    if route.history:  # a far-fetched draw may overlap more doses than the schedule lists
        longest = MAX_OVERLAP * doses.interval
        lag = np.where(lag > longest, longest + lag % doses.interval, lag)
        duration = np.minimum(duration, longest)
    start = doses.time + lag
    rate = _during(phases.rate, doses.step_period)
    depot: Array = np.zeros(())
    phase: Array = np.zeros(())
    given: Array

    if route.infused:
        end = np.minimum(start + duration, doses.step_end)
        running = duration - np.maximum(doses.step_start - start, 0) - (start + duration - end)
        running = np.maximum(running, 0)
        flow = amount / duration
        given, wait = flow * running, doses.step_end - end
        phase = _over(running, rate, np.expm1) * (-flow / rate)
    else:
        landed = (start > doses.step_start + SAME_TIME) & (start <= doses.step_end + SAME_TIME)
        given, wait = amount * landed, np.maximum(doses.step_end - start, 0)

    if not route.into_depot:
        phase = (phase if route.infused else given) * _over(wait, rate)
        if route.endless:
            phase = phase / -np.expm1(-doses.interval * rate)  # a geometric series
        return Amounts(depot, phase, given)

    ka = _during(parameters["ka"], doses.step_period)
    depot = given
    if route.infused:
        depot = _over(running, ka, np.expm1) * (-flow / ka)
        phase = phase - flow / ka * _from_depot(ka, rate, running)[1]
    if route.endless:
        depot = depot / -np.expm1(-doses.interval * ka)
        phase = phase + depot * _from_depot(ka, rate, doses.interval)[1]
        phase = phase / -np.expm1(-doses.interval * rate)
    depot_left, absorbed, phase_left = _from_depot(ka, rate, wait)
    return Amounts(depot * depot_left, depot * absorbed + phase * phase_left, given)


def _from_depot(ka: Array, rate: Array, time: Array) -> tuple[Array, Array, Array]:
    """Return the fractions that stay in the depot, pass to a phase, and stay in a phase."""
    depot_left, phase_left = _over(time, ka), _over(time, rate)
    return depot_left, _absorbed(ka, rate, time, depot_left, phase_left), phase_left


def _absorbed(ka: Array, rate: Array, time: Array, depot_left: Array, phase_left: Array) -> Array:
    """Return ``ka (exp(-rate t) - exp(-ka t)) / (ka - rate)``, in a form that is right at 0/0."""
    gap = np.maximum(np.abs(ka - rate), 1e-100)
    return _over(time, gap, np.expm1) * np.maximum(depot_left, phase_left) * (-ka / gap)


def _over(time: Array, rate: Array, function: np.ufunc = np.exp) -> Array:
    """Return ``function(-time * rate)``. Most of the work is here, so equal times share it."""
    if time.shape[-1] > 1 or len(rate) > 1 or len(time) == 1 or time.size * rate.size < 4000:
        return function(-time * rate)
    distinct, which = np.unique(time.ravel(), return_inverse=True)
    return function(-distinct[:, None, None] * rate)[which]


def _phase_areas(schedule: Schedule, amounts: Amounts, phases: Phases) -> Array:
    """Integrate each phase over each step: what left it equals its rate times its area."""
    present = amounts.depot + amounts.phase
    eliminated = amounts.given - np.diff(present, axis=0, prepend=0)
    eliminated[schedule.lengths.ravel() == 0] = 0
    return eliminated / _during(phases.rate, schedule.periods)


def _during(values: Array, periods: NDArray[np.intp]) -> Array:
    """Pick each row's covariate period, or broadcast when there is only one."""
    return values if len(values) == 1 else values[periods]
