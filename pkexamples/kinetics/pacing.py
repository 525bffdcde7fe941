"""Integrate a small system of differential equations for many draws, each at its own pace.

SciPy's integrators take one step size for a whole system, so that the stiffest draw would set the
pace of all. Here each draw lengthens or shortens its own step by its own error. All start with
cheap explicit steps, and those that these hold back go on with implicit ones.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from pkexamples.kinetics.steppers import explicit, implicit
from pkexamples.validation import Array

#: From amounts (compartment, ..., draw) and each parameter's draws to their rates of change.
Rates = Callable[[Array, Mapping[str, Array]], Array]

TRACE = 0.03  # a compartment with a smaller share of the drug is judged as if it held this
# The error estimate can pass through zero by chance, so steps may grow only slowly.
SAFETY, SHRINK, GROW = 0.85, 0.1, 1.5  # the next step's share of the ideal, and its bounds
EXPLICIT_STEPS, MAX_STEPS = 40, 3000  # between two events
PATIENCE, SHORTEST_STEP = 100, 1e-12  # steps between two looks at the progress; and h


def advance(
    rates: Rates,
    amounts: Array,
    parameters: Mapping[str, Array],
    inflow: Array,
    hours: Array,
    pace: Array,
    tolerance: tuple[float, float],
) -> None:
    """Move `amounts` on by each draw's `hours`, in place, and leave its next step (h) in `pace`.

    `inflow` (mg/h) is steady, with a row for each compartment. Further rows of `amounts` are
    running totals, which don't act on the rest. `tolerance` is the error allowed in a step of
    the cruder order: relative, and the amount (mg) below which drug doesn't matter.
    A draw that can't be solved ends as NaN.
    """
    active = np.flatnonzero((hours > 0) & np.isfinite(amounts).all(axis=0))
    left, taken = hours[active], 0
    while active.size:
        y, h, flow = amounts.take(active, 1), pace[active], inflow.take(active, 1)
        own = {name: v[active] if len(v) > 1 else v for name, v in parameters.items()}
        slopes = partial(_with_inflow, rates, own, flow if flow.any() else None)
        while np.count_nonzero(left) > len(left) // 2:  # then drop the draws that have arrived
            step, order = (explicit, 5) if taken < EXPLICIT_STEPS else (implicit, 4)
            length = np.minimum(h, left)
            size = np.abs(y[: len(flow)]) + length * flow
            size += TRACE * size.sum(axis=0) + tolerance[1]
            with np.errstate(all="ignore"):  # a step that overflows is tried again, shorter
                trial, errors = step(slopes, y, length, size)
                error = (np.abs(errors[: len(flow)]) / size).max(axis=0) / tolerance[0]
                change = np.minimum(np.fmax(SAFETY * error ** (-1 / order), SHRINK), GROW)
            accepted = error <= 1
            y = np.where(accepted, trial, y)
            h = np.where(accepted & (length < h), h, length * change)
            left = left - length * accepted
            if (taken := taken + 1) % PATIENCE == 0:  # give up on a draw that can't arrive
                lost = (left > 0) & ((h < SHORTEST_STEP) | (taken >= MAX_STEPS))
                y[:, lost], left[lost] = np.nan, 0
        amounts[:, active], pace[active] = y, h
        active, left = active[left > 0], left[left > 0]


def _with_inflow(rates: Rates, own: Mapping[str, Array], flow: Array | None, y: Array) -> Array:
    slopes = rates(y, own)
    if flow is not None:
        slopes[: len(flow)] += flow if y.ndim == 2 else flow[:, None]
    return slopes
