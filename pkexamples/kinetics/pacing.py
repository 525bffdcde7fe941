"""Integrate a small system of differential equations for many draws, each at its own pace.

SciPy's integrators take one step size for a whole system, so that the stiffest draw would set the
pace of all. Here each draw lengthens or shortens its own step by its own error. All start with
cheap explicit steps, and those that these hold back go on with implicit ones.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from pkexamples.kinetics.steppers import Slopes, explicit, implicit
from pkexamples.kinetics.steps import blocks
from pkexamples.validation import Array

#: From amounts (compartment, ..., draw) and each parameter's draws to their rates of change.
Rates = Callable[[Array, Mapping[str, Array]], Array]

TRACE = 0.03  # a compartment with a smaller share of the drug is judged as if it held this
# The error estimate can pass through zero by chance, so steps may grow only slowly.
SAFETY, SHRINK, GROW = 0.85, 0.1, 1.5  # the next step's share of the ideal, and its bounds
# Between two events: the explicit steps that accuracy alone might need, at a tolerance of one,
# beyond which it must be stiffness that holds a draw back; and the most steps of either kind.
EXPLICIT_STEPS, MAX_STEPS = 10, 3000
CACHED_NUMBERS = 2**14  # amounts at once, so that a step's arrays fit the processor's cache
PATIENCE, SHORTEST_STEP = 200, 1e-12  # steps before we look at the progress; and h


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
    left, taken = np.where(np.isfinite(amounts).all(axis=0), hours, 0), 0
    while (active := np.flatnonzero(left > 0)).size:  # the draws that have arrived drop out
        before = taken
        for part in blocks(active.size, CACHED_NUMBERS // len(amounts)):
            some = active[part]
            own = {name: v[some] if len(v) > 1 else v for name, v in parameters.items()}
            y, flow = amounts.take(some, axis=1), inflow.take(some, axis=1)
            slopes = partial(_with_inflow, rates, own, flow if flow.any() else None)
            *moved, count = _until_half(slopes, flow, y, pace[some], left[some], before, tolerance)
            (amounts[:, some], pace[some], left[some]), taken = moved, max(taken, count)


def _until_half(
    slopes: Slopes,
    flow: Array,
    y: Array,
    h: Array,
    left: Array,
    taken: int,
    tolerance: tuple[float, float],
) -> tuple[Array, Array, Array, int]:
    """Step on until half the draws have no hours `left`. Return `y`, `h`, `left` and `taken`."""
    (relative, negligible), rows = tolerance, len(flow)
    while np.count_nonzero(left) > len(left) // 2:
        stiff = taken > EXPLICIT_STEPS * relative ** (-1 / 5)
        step, order = (implicit, 4) if stiff else (explicit, 5)
        length = np.minimum(h, left)
        size = np.abs(y[:rows]) + length * flow
        size += TRACE * size.sum(axis=0) + negligible
        with np.errstate(all="ignore"):  # a step that overflows is tried again, shorter
            trial, errors = step(slopes, y, length, size)
            error = (np.abs(errors[:rows]) / size).max(axis=0) / relative
            change = np.minimum(np.fmax(SAFETY * error ** (-1 / order), SHRINK), GROW)
        accepted = error <= 1
        y = np.where(accepted, trial, y)
        h = np.where(accepted & (length < h), h, length * change)
        left = left - length * accepted
        if (taken := taken + 1) > PATIENCE:  # give up on a draw that can't arrive
            lost = (left > 0) & ((h < SHORTEST_STEP) | (taken >= MAX_STEPS))
            y[:, lost], left[lost] = np.nan, 0
    return y, h, left, taken


def _with_inflow(rates: Rates, own: Mapping[str, Array], flow: Array | None, y: Array) -> Array:
    slopes = rates(y, own)
    if flow is not None:
        slopes[: len(flow)] += flow if y.ndim == 2 else flow[:, None]
    return slopes
