"""An oracle for the kinetics: the differential equations, integrated numerically."""

import math
from itertools import pairwise

import numpy as np
from scipy.integrate import solve_ivp

import pkexamples as pk


def integrate(patient, parameters_at, times, also=(), moving=False):
    """Return concentrations at `times`, and the areas up to them.

    A concentration is left undefined at the very time of a dose or a reset, and in the lead-up to
    a steady state. `parameters_at` gives a dict for any time; it may jump at a change of covariates
    and at the times in `also`, and between those only if it is `moving`.
    """
    fresh = [r.time for r in patient.resets] + [d.time for d in patient.doses if d.steady_state]
    found, area = {}, 0.0
    for start, end in pairwise([-1.0, *sorted(fresh), max(*times, *fresh, 0) + 1]):

        def held_before_start(time, start=start):
            return parameters_at(max(time, start))

        runs = [dose for dose in patient.doses if start <= dose.time < end]
        stops = [start, end, *times, *also, *(change.time for change in patient.changes)]
        stops = [time for time in stops if start <= time <= end]
        inputs = list(_inputs(runs, held_before_start))
        curve = _from_empty(inputs, held_before_start, stops, moving)
        found |= {t: (curve[t][0], area + curve[t][1] - curve[start][1]) for t in stops}
        area = found[end][1]
    return np.transpose([found[time] for time in times])


def defined(patient, start, end):
    """Say whether a span of time is clear of the lead-up to every steady state."""
    first = min(patient.doses, key=lambda dose: dose.time)
    return not any(
        start <= dose.time and (dose is first or end >= dose.time - dose.interval)
        for dose in patient.doses
        if dose.steady_state
    )


def _inputs(runs, parameters_at):
    """Yield each single dose's start, end, amount and compartment (0 depot, 1 central)."""
    for run in runs:
        earlier = 0
        if run.steady_state:  # by brute force: until the first dose has decayed by e^-18
            p = parameters_at(run.time)
            rates = np.abs(np.linalg.eigvals(_matrix(p)))
            reach = 18 / rates[rates > 1e-12].min() + p.get("lag", 0) + 2 * run.duration
            earlier = math.ceil((reach + p.get("D", 0)) / run.interval)
        for repeat in range(-earlier, run.count):
            time = run.time + repeat * (run.interval or 0)
            p = parameters_at(time)
            bypass = "ka" in p and run.compartment == "central"
            lag, f = (0, 1) if bypass else (p.get("lag", 0), p.get("F", 1))
            duration = p["D"] if run.modelled_duration else run.duration * f**run.keeps_rate
            yield time + lag, time + lag + duration, f * run.amount, int(bypass or "ka" not in p)


def _matrix(p):
    """Return the linear rates of the depot, central and two peripheral amounts."""
    ka, out2, back2 = p.get("ka", 0), p.get("Q", 0) / p["V"], p.get("Q", 0) / p.get("V2", 1)
    out3, back3 = p.get("Q2", 0) / p["V"], p.get("Q2", 0) / p.get("V3", 1)
    return np.array(
        [
            [-ka, 0, 0, 0],
            [ka, -p.get("CL", 0) / p["V"] - out2 - out3, back2, back3],
            [0, out2, -back2, 0],
            [0, out3, 0, -back3],
        ]
    )


def _slopes(state, p, matrix, inflow):
    level = state[1] / p["V"]
    slopes = matrix @ state[:4] + inflow
    slopes[1] -= p.get("Vmax", 0) * level / (p.get("Km", 1) + level)
    return [*slopes, level]


def _from_empty(inputs, parameters_at, stops, moving):
    edges = {*stops, *(edge for dose in inputs for edge in dose[:2] if edge < max(stops))}
    state, curve = np.zeros(5), {min(edges): (0.0, 0.0)}
    for begin, finish in pairwise(sorted(edges)):
        middle, inflow = (begin + finish) / 2, np.zeros(4)
        for start, end, amount, where in inputs:
            if start == end == begin:
                state[where] += amount
            elif start < middle < end:
                inflow[where] += amount / (end - start)
        p = parameters_at(finish if moving else middle)

        def slopes(time, state, p=p, matrix=_matrix(p), inflow=inflow):  # noqa: B008
            if moving:
                p = parameters_at(time)
                matrix = _matrix(p)
            return _slopes(state, p, matrix, inflow)

        first = min(finish - begin, 0.5)
        options = {"method": "DOP853", "rtol": 1e-10, "atol": 1e-11, "first_step": first}
        state = solve_ivp(slopes, (begin, finish), state, **options).y[:, -1]
        curve[finish] = state[1] / p["V"], state[4]
    return curve


def as_equations(names):
    """Return the built-in structure with these parameters, written as a user's own equations."""
    compartments = ["central", *(c for c, p in _OPTIONAL.items() if p in names)]
    return pk.DifferentialEquations(_rates, compartments)


_OPTIONAL = {"depot": "ka", "second": "Q", "third": "Q2"}


def _rates(amounts, p):
    level = amounts["central"] / p["V"]
    rates = {"central": -(p.get("CL", 0) + p.get("Vmax", 0) / (p.get("Km", 1) + level)) * level}
    if "depot" in amounts:
        rates["depot"] = -p["ka"] * amounts["depot"]
    for name, clearance, volume in [("second", "Q", "V2"), ("third", "Q2", "V3")]:
        if name in amounts:
            rates[name] = p[clearance] * (level - amounts[name] / p[volume])
    others = sum(rate for name, rate in rates.items() if name != "central")
    return rates | {"central": rates["central"] - others}
