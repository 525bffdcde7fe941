r"""The closed-form solution of linear compartment models, for many draws at once.

Each phase (see `phases`) behaves as one compartment of its own. Its amount :math:`z` and the
depot's amount :math:`g` follow

.. math:: g' = -k_a g + \text{oral input}, \qquad z' = k_a g - \lambda z + \text{direct input},

and the concentration is :math:`\sum_j s_j z_j / V`. The steps of the method:

1. For each dose, and each step in which it may arrive, find what it leaves at the step's end.
2. Start from a steady state, if there is one, whose finished doses form a geometric series.
3. March through the steps: decay what was there, and add what arrived.

So the cost grows with doses plus times, not with their product. Arrays have the axes (step or
dose, phase, draw).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pkexamples.kinetics.phases import Phases
from pkexamples.kinetics.steps import SAME_TIME, Doses, Indices, Steps, Values, count_draws, during
from pkexamples.validation import Array

NOTHING = np.zeros(())


class Amounts(NamedTuple):
    """Drug (mg) in the depot and in each phase as a step ends, and given during it."""

    depot: Array
    phase: Array
    given: Array


class Arrivals(NamedTuple):
    """Doses with a row for each step in which one may arrive, and that step's ends (h)."""

    doses: Doses
    opens: Array
    closes: Array
    period: Indices
    steps: slice
    add_by_step: csr_array


def concentrations(steps: Steps, values: Values) -> Array:
    """Return the concentration (mg/L) as each step ends."""
    phases = Phases(values)
    return _in_central(_march(steps, phases, values, False).phase, steps, phases, values)


def areas(steps: Steps, values: Values) -> Array:
    """Return the area (mg·h/L) of each step: what left a phase is its rate times its area."""
    phases = Phases(values)
    depot, phase, given = _march(steps, phases, values, True)
    before = np.roll(phase, 1, axis=0)
    for step in 1 + np.flatnonzero(np.diff(steps.periods)):
        before[step] = phases.carry(before[step], steps.periods[step - 1], steps.periods[step])
    eliminated = given + before - phase + np.roll(depot, 1, axis=0) - depot
    eliminated[steps.lengths == 0] = 0
    return _in_central(eliminated / during(phases.rate, steps.periods), steps, phases, values)


def _in_central(per_phase: Array, steps: Steps, phases: Phases, values: Values) -> Array:
    per_phase *= during(phases.share / values["V"][:, None], steps.periods)
    return per_phase.sum(axis=1)


def _march(steps: Steps, phases: Phases, values: Values, tally_given: bool) -> Amounts:
    oral, count, draws = "ka" in values, len(steps.times), count_draws(values)
    depot, phase, given = (np.zeros((count, n, draws)) for n in (1, phases.rate.shape[1], 1))
    groups = list(steps.doses)
    if steps.steady:
        unfinished = steps.unfinished(values, oral)
        groups += [steps.earlier(range(unfinished))] if unfinished else []
        depot[:1], phase[:1] = _series(steps.earlier([unfinished]), steps.times[0], phases, values)
    totals = (depot, phase, given) if tally_given else (depot, phase)
    for doses in groups:
        arrivals = _arrivals(steps, doses, values)
        rate = during(phases.rate, arrivals.period)
        arrived = _arrived(
            arrivals.doses, arrivals.opens, arrivals.closes, rate, values, arrivals.period
        )
        for total, rows in zip(totals, arrived, strict=False):
            if rows.ndim:
                by_step = arrivals.add_by_step @ rows.reshape(len(rows), -1)
                total[arrivals.steps] += by_step.reshape(-1, *rows.shape[1:])

    rate, lengths = during(phases.rate, steps.periods), steps.lengths[:, None, None]
    phase_left = np.exp(-lengths * rate)
    if oral:
        ka = during(values["ka"], steps.periods)[:, None]
        depot_left = np.exp(-lengths * ka)
        absorbed = _absorbed(ka, rate, lengths, depot_left, phase_left)
    periods = steps.periods.tolist()
    for step in range(1, count):
        earlier = phase[step - 1]
        if periods[step] != periods[step - 1]:
            earlier = phases.carry(earlier, periods[step - 1], periods[step])
        phase[step] += phase_left[step] * earlier
        if oral:
            phase[step] += absorbed[step] * depot[step - 1]
            depot[step] += depot_left[step] * depot[step - 1]
    return Amounts(depot, phase, given)


def _arrivals(steps: Steps, doses: Doses, values: Values) -> Arrivals:
    """Pair each dose with every step from its own to the last in which any draw takes it in."""
    delay = 0.0
    if values.keys() & {"lag", "F", "D"}:
        delay = (doses.reach(values, "ka" in values) - doses.time - doses.duration).max()
    bound = 2.0 ** math.ceil(math.log2(delay)) if delay > SAME_TIME else 0.0  # so as to recur
    if (
        key := (id(doses) if doses.interval == math.inf else 0, len(doses.time), bound)
    ) not in steps.memo:
        last = np.searchsorted(steps.times, doses.time + doses.duration + bound)
        counts = 1 + np.clip(last, doses.step, len(steps.times) - 1) - doses.step
        dose = np.repeat(np.arange(len(counts)), counts)
        row = np.arange(len(dose))
        later = row - (np.cumsum(counts) - counts)[dose]
        step = doses.step[dose] + later
        opens = np.where(later > 0, steps.times[step - 1], -np.inf)
        add_by_step = csr_array((np.ones(len(row)), (step - step.min(), row)))
        touched = slice(step.min(), step.max() + 1)
        ends = opens[:, None, None], steps.times[step, None, None]
        steps.memo[key] = Arrivals(
            doses.take(dose), *ends, steps.periods[step], touched, add_by_step
        )
    return steps.memo[key]


def _arrived(
    doses: Doses, opens: Array, closes: Array, rate: Array, values: Values, period: Indices
) -> Amounts:
    """Return what the part of each dose that arrives between two times leaves at the second."""
    start, duration, amount = (part[:, None] for part in doses.inputs(values, "ka" in values))
    given: Array
    if doses.route.infused:
        end = np.minimum(start + duration, closes)
        missed = np.maximum(opens - start, 0) + (start + duration - end)
        running, flow, wait = np.maximum(duration - missed, 0), amount / duration, closes - end
        given, filled = flow * running, _filled(flow, rate, running)
    else:
        landed = (start > opens + SAME_TIME) & (start <= closes + SAME_TIME)
        given, wait = amount * landed, np.maximum(closes - start, 0)
    if not doses.route.into_depot("ka" in values):
        direct = filled if doses.route.infused else given
        return Amounts(NOTHING, direct * np.exp(-wait * rate), given)
    ka = during(values["ka"], period)[:, None]
    depot = _filled(flow, ka, running) if doses.route.infused else given
    depot_left, absorbed, phase_left = _from_depot(ka, rate, wait)
    phase = depot * absorbed
    if doses.route.infused:
        phase = phase + (filled - flow / ka * _from_depot(ka, rate, running)[1]) * phase_left
    return Amounts(depot * depot_left, phase, given)


def _series(last: Doses, time: float, phases: Phases, values: Values) -> tuple[Array, Array]:
    """Return the depot and phases at `time`, from a finished dose and all those before it."""
    rate, interval = phases.rate[:1], np.array(last.interval)
    depot, phase, _ = _arrived(last, np.array(-np.inf), np.array(time), rate, values, last.period)
    if depot.ndim:
        ka = values["ka"][:1, None]
        depot = depot / -np.expm1(-interval * ka)
        phase = phase + depot * _from_depot(ka, rate, interval)[1]
    return depot, phase / -np.expm1(-interval * rate)


def _filled(flow: Array, rate: Array, time: Array) -> Array:
    """Return what a steady flow builds up: ``flow (1 - exp(-rate t)) / rate``."""
    return np.expm1(-time * rate) * (-1 / rate) * flow


def _from_depot(ka: Array, rate: Array, time: Array) -> tuple[Array, Array, Array]:
    """Return the fractions that stay in the depot, pass to a phase, and stay in a phase."""
    depot_left, phase_left = np.exp(-time * ka), np.exp(-time * rate)
    return depot_left, _absorbed(ka, rate, time, depot_left, phase_left), phase_left


def _absorbed(ka: Array, rate: Array, time: Array, depot_left: Array, phase_left: Array) -> Array:
    """Return ``ka (exp(-rate t) - exp(-ka t)) / (ka - rate)``, in a form that is right at 0/0."""
    gap = np.maximum(np.abs(ka - rate), 1e-100)
    return np.expm1(-time * gap) * np.maximum(depot_left, phase_left) * (-ka / gap)
