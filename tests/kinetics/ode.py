"""An oracle for the kinetics: the differential equations, integrated numerically."""

import math
from itertools import pairwise

import numpy as np
from scipy.integrate import solve_ivp


def integrate(patient, parameters_at, times):
    """Return concentrations at `times`, and the areas up to them.

    A concentration is left undefined at the very time of a dose or a reset.
    `parameters_at` gives a dict for any time.
    """
    fresh = [r.time for r in patient.resets] + [d.time for d in patient.doses if d.steady_state]
    found, area = {}, 0.0
    for start, end in pairwise([-1.0, *sorted(fresh), max(*times, *fresh, 0) + 1]):

        def held_before_start(time, start=start):
            return parameters_at(max(time, start))

        runs = [dose for dose in patient.doses if start <= dose.time < end]
        stops = [start, end, *times, *(change.time for change in patient.changes)]
        stops = [time for time in stops if start <= time <= end]
        curve = _from_empty(list(_inputs(runs, held_before_start)), held_before_start, stops)
        found |= {t: (curve[t][0], area + curve[t][1] - curve[start][1]) for t in stops}
        area = found[end][1]
    return np.transpose([found[time] for time in times])


def _inputs(runs, parameters_at):
    """Yield each single dose's start, end, amount and compartment (0 depot, 1 central)."""
    for run in runs:
        earlier = 0
        if run.steady_state:  # by brute force: until the first dose has decayed by e^-18
            p = parameters_at(run.time)
            rates = np.abs(np.linalg.eigvals(_rates(p)[:3, :3]))
            reach = 18 / rates[rates > 0].min() + p.get("lag", 0) + 2 * run.duration
            earlier = math.ceil(reach / run.interval)
        for repeat in range(-earlier, run.count):
            time = run.time + repeat * (run.interval or 0)
            p = parameters_at(time)
            bypass = "ka" in p and run.compartment == "central"
            lag, f = (0, 1) if bypass else (p.get("lag", 0), p.get("F", 1))
            where = int(bypass or "ka" not in p)
            yield time + lag, time + lag + f * run.duration, f * run.amount, where


def _rates(p):
    """Return the rate matrix of depot, central and peripheral amounts, and of the area."""
    ka, out, back = p.get("ka", 0), p.get("Q", 0) / p["V"], p.get("Q", 0) / p.get("V2", 1)
    return np.array(
        [
            [-ka, 0, 0, 0],
            [ka, -p["CL"] / p["V"] - out, back, 0],
            [0, out, -back, 0],
            [0, 1 / p["V"], 0, 0],
        ]
    )


def _from_empty(inputs, parameters_at, stops):
    edges = {*stops, *(edge for dose in inputs for edge in dose[:2] if edge < max(stops))}
    state, curve = np.zeros(4), {min(edges): (0.0, 0.0)}
    for begin, finish in pairwise(sorted(edges)):
        middle, inflow = (begin + finish) / 2, np.zeros(4)
        for start, end, amount, where in inputs:
            if start == end == begin:
                state[where] += amount
            elif start < middle < end:
                inflow[where] += amount / (end - start)
        p = parameters_at(middle)
        state = solve_ivp(
            lambda _, amounts, rates, inflow: rates @ amounts + inflow,
            (begin, finish),
            state,
            args=(_rates(p), inflow),
            method="DOP853",
            rtol=1e-10,
            atol=1e-11,
            first_step=min(finish - begin, 0.5),
        ).y[:, -1]
        curve[finish] = state[1] / p["V"], state[3]
    return curve
