"""Solve a system of differential equations through a spell's doses, for many draws at once.

Each draw sorts its own events, since lags and durations differ: the start and end of each dose,
and the end of each step. All draws are then taken from one event to the next together.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pkexamples.kinetics.pacing import Rates, advance
from pkexamples.kinetics.steppers import apply, inverted
from pkexamples.kinetics.steps import ROUGH, SAME_TIME, Doses, Indices, Steps, Values, count_draws
from pkexamples.validation import Array

TOLERANCE = 2e-6  # for each step, which gives 1e-4 overall
FIRST_STEP = 0.01  # h
NEGLIGIBLE = 1e-8  # of the largest dose
UNBOUNDED = 1e6  # doses in the body, beyond which a regimen has no steady state
NEAR, SETTLED, NUDGE, MAX_ROUNDS = 0.02, 1e-4, 1e-3, 40  # for Newton's search for the steady state


class System(NamedTuple):
    """Equations for `size` compartments, and the rows that take doses and give levels."""

    rates: Rates
    size: int
    depot: int | None
    central: int
    observed: int
    # From a dosing rate (mg/h) and parameters to amounts near the steady state, or infinity.
    guess: Callable[[Array, Values], Array] | None = None
    tolerance: float = TOLERANCE


class Inputs(NamedTuple):
    """Doses as the body takes them in, with the axes (dose, draw), and the row that they enter."""

    row: int
    infused: bool
    step: Indices
    start: Array
    duration: Array
    amount: Array


def solve(system: System, steps: Steps, values: Values, area: bool) -> Array:
    """Return the observed amount (mg) as each step ends, or its integral over each (mg·h)."""
    system = system._replace(tolerance=TOLERANCE * steps.slack)
    groups, amounts = list(steps.doses), np.zeros((system.size, count_draws(values)))
    if steps.steady and steps.steady.amount:
        unfinished = steps.unfinished(values, system.depot is not None)
        groups.append(steps.earlier(range(unfinished + 1)))
        first = {name: rows[:1] for name, rows in values.items()}
        key = steps.steady, steps.times[0], hash(tuple(rows.tobytes() for rows in first.values()))
        known = {} if steps.shared is None else steps.shared  # a regimen's measures all start here
        if key not in known:
            known[key] = _steady_state(system, groups[-1], steps.times[0], first)
        amounts = known[key].copy()
    if area:
        amounts = np.vstack([amounts, np.zeros(amounts.shape[1])])
    inputs = [_inputs(system, doses, values, steps.times[0]) for doses in groups]
    unbounded = np.isinf(amounts[0]) & ~(area & (steps.lengths == 0))[:, None]
    return np.where(
        unbounded, np.inf, _run(system, amounts, inputs, steps.times, steps.periods, values)
    )


def _inputs(
    system: System, doses: Doses, values: Values, since: float, cycle: bool = False
) -> Inputs:
    """Return the doses' inputs, less what a steady state took in up to `since` (h)."""
    start, duration, amount = doses.inputs(values, system.depot is not None)
    if np.isfinite(doses.interval) and doses.route.infused:
        left = np.clip(start + duration - since, 0, duration)
        start, amount, duration = np.maximum(start, since), amount * left / duration, left
    elif np.isfinite(doses.interval):
        due = start > since + SAME_TIME
        due[0] |= cycle  # the last interval holds the last dose, even at its very start
        start, amount = np.maximum(start, since), amount * due
    row = system.depot if doses.route.into_depot(system.depot is not None) else system.central
    return Inputs(row or 0, doses.route.infused, doses.step, start, duration, amount)


def _steady_state(system: System, history: Doses, time: float, values: Values) -> Array:
    """Find the amounts at `time` that one more interval leaves unchanged, by Newton's method.

    It runs on rough solutions until it is near, and then keeps their Jacobian for exact ones.
    """
    count, draws, dose = system.size, count_draws(values), history.amount[0]
    times, periods = np.array([time - history.interval, time]), np.zeros(2, dtype=int)
    history = history._replace(step=history.step + 1)

    def gain(equations: System, amounts: Array, which: Indices) -> Array:
        own = {name: v[:, which] if v.shape[1] > 1 else v for name, v in values.items()}
        after, inputs = amounts.copy(), _inputs(system, history, own, times[0], cycle=True)
        _run(equations, after, [inputs], times, periods, own)
        return after - amounts

    amounts, inverse = np.zeros((count, draws)), np.zeros((count, count, draws))
    if system.guess:
        rate = history.inputs(values, system.depot is not None)[2][0] / history.interval
        amounts += system.guess(rate, {name: rows[0] for name, rows in values.items()})
    for equations, settled in [
        (system._replace(tolerance=TOLERANCE * ROUGH), NEAR),
        (system, SETTLED),
    ]:
        active = np.flatnonzero(np.isfinite(amounts[0]))
        for _ in range(MAX_ROUNDS if active.size else 0):
            here = amounts[:, active]
            size = here.sum(axis=0) + dose
            with np.errstate(all="ignore"):  # with no steady state, the gain has no slope
                if settled == NEAR:  # each draw is run as it is, and with each compartment nudged
                    nudged = here[:, None] + np.eye(count, count + 1, 1)[..., None] * NUDGE * size
                    gains = gain(equations, nudged.reshape(count, -1), np.tile(active, count + 1))
                    gains = gains.reshape(nudged.shape)
                    inverse[..., active] = inverted((gains[:, :1] - gains[:, 1:]) / (NUDGE * size))
                gained = gains[:, 0] if settled == NEAR else gain(equations, here, active)
                move = apply(inverse[..., active], gained)
            lost = np.where(np.isnan(gained).any(axis=0), np.nan, 0)
            distance = np.abs(move).max(axis=0)
            bounded = size + distance < UNBOUNDED * dose
            amounts[:, active] = np.where(bounded, np.maximum(here + move, 0), np.inf + lost)
            if not (active := active[bounded & (distance > settled * size)]).size:
                break
    return amounts


def _run(
    system: System,
    amounts: Array,
    inputs: Sequence[Inputs],
    times: Array,
    periods: Indices,
    values: Values,
) -> Array:
    """Take `amounts` through the steps, in place. A further row makes it integrate the observed."""
    count, area = amounts.shape[1], len(amounts) > system.size
    when, row, bolus, flow, pumps, closes = _events(inputs, times)
    # Mostly all draws share their events, and then whole rows are far quicker to index.
    draws = np.arange(count) if when.shape[1] > 1 else slice(None)
    inflow, running = np.zeros((2, system.size, count))
    result = np.zeros((len(times) + 1, count))  # the spare row is for events that close none
    pace, now, step = np.full(count, FIRST_STEP), times[0], np.zeros(1, dtype=int)
    negligible = NEGLIGIBLE * max([1e-9, *(part.amount.mean() for part in inputs)])

    def rates(amounts: Array, parameters: Values) -> Array:
        slopes = system.rates(amounts[: system.size], parameters)
        return np.concatenate([slopes, amounts[None, system.observed]]) if area else slopes

    own = {name: rows[0] for name, rows in values.items()}
    for event in range(len(when)):
        period = periods[np.minimum(step, len(times) - 1)]
        own |= {
            n: v[period, draws if v.shape[1] > 1 else 0].ravel()
            for n, v in values.items()
            if len(v) > 1
        }
        hours = np.broadcast_to(when[event] - now, count)
        advance(rates, amounts, own, inflow, hours, pace, (system.tolerance, negligible))
        now, closed = when[event], closes[event] >= 0
        result[closes[event], draws] = amounts[-1 if area else system.observed]
        if area:
            amounts[-1] = np.where(closed, 0, amounts[-1])
        step = step + closed
        amounts[row[event], draws] += bolus[event]
        inflow[row[event], draws] += flow[event]
        running[row[event], draws] += pumps[event]
        inflow *= running > 0  # so that no rounding error flows on
    return result[:-1]


def _events(inputs: Sequence[Inputs], times: Array) -> list[Array]:
    """Return each event's time, row, bolus, change in flow and in pumps, and the step it closes."""
    closes = np.arange(len(times))[:, None]
    # The first item orders events at equal times: a dose comes just before the end of its step.
    kinds: list[tuple] = [(2 * closes, times[:, None], 0, 0.0, 0.0, 0, closes)]
    for row, infused, step, start, duration, amount in inputs:
        turn: NDArray = 2 * step[:, None] - 1
        if infused:
            flow = amount / np.maximum(duration, SAME_TIME)
            kinds += [(turn, start, row, 0.0, flow, 1, -1)]
            kinds += [(turn, start + np.maximum(duration, SAME_TIME), row, 0.0, -flow, -1, -1)]
        else:
            nearest = times[np.searchsorted(times[:-1], start - SAME_TIME)]
            start = np.where(abs(start - nearest) <= SAME_TIME, nearest, start)
            kinds += [(turn, start, row, amount * (start <= times[-1]), 0.0, 0, -1)]
    columns = [[np.atleast_2d(part) for part in column] for column in zip(*kinds, strict=True)]
    sizes = [len(kind[0]) for kind in kinds]

    def joined(parts: list[Array], width: int) -> Array:
        shapes = ((size, max(width, *(part.shape[1] for part in parts))) for size in sizes)
        return np.concatenate(list(map(np.broadcast_to, parts, shapes)))

    width = max(part.shape[1] for part in columns[1])  # one, if the draws share their times
    turn, when, *effects = (joined(parts, width) for parts in columns)
    order = np.lexsort((turn, when), axis=0)
    when, *effects = (np.take_along_axis(part, order, axis=0) for part in (when, *effects))
    return [np.minimum(when, times[-1]), *effects]
