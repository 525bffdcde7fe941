r"""Integrate a small system of differential equations for many draws, each at its own pace.

SciPy's integrators take one step size for a whole system, so that the stiffest draw would set the
pace of all. Here each draw has its own step, and the method is linearly implicit, so stiffness
doesn't shorten it. With the Jacobian :math:`J`, each of four stages solves

.. math:: (I - \gamma h J)\, g_i = \gamma \Big(h f\big(y + \sum_j a_{ij} g_j\big)
    + \sum_j c_{ij} g_j\Big).

The coefficients are those of the A-stable pair of orders 4 and 3 in Shampine (1982),
"Implementation of Rosenbrock methods", ACM Transactions on Mathematical Software 8:93-113.
"""

from collections.abc import Callable, Mapping

import numpy as np

from pkexamples.validation import Array

#: From amounts (compartment, ..., draw) and each parameter's draws to their rates of change.
Rates = Callable[[Array, Mapping[str, Array]], Array]

GAMMA = 1 / 2
A21, A31, A32 = 2, 48 / 25, 6 / 25
C21, C31, C32 = -8, 372 / 25, 12 / 5
C41, C42, C43 = -112 / 125, -54 / 125, -2 / 5
ADVANCE = np.array([19 / 9, 1 / 2, 25 / 108, 125 / 108])
ERROR = np.array([17 / 54, 7 / 36, 0, 125 / 108])

TRACE = 0.03  # a compartment with a smaller share of the drug is judged as if it held this
NUDGE = 1e-6  # relative, for the Jacobian's finite differences
# The error estimate can pass through zero by chance, so steps may grow only slowly.
SAFETY, SHRINK, GROW = 0.85, 0.1, 1.5  # the next step's share of the ideal, and its bounds
MAX_STEPS, PATIENCE = 3000, 100  # between two events; and between two looks at the progress
SHORTEST_STEP = 1e-12  # h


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
        y, h, flow = amounts[:, active], pace[active], inflow[:, active]
        own = {name: v[active] if len(v) > 1 else v for name, v in parameters.items()}
        while np.count_nonzero(left) > len(left) // 2:  # then drop the draws that have arrived
            length = np.minimum(h, left)
            with np.errstate(all="ignore"):  # a step that overflows is tried again, shorter
                trial, error = _step(rates, y, own, flow, length, tolerance)
                change = np.minimum(np.fmax(SAFETY / np.sqrt(np.sqrt(error)), SHRINK), GROW)
            accepted = error <= 1
            y = np.where(accepted, trial, y)
            h = np.where(accepted & (length < h), h, length * change)
            left = left - length * accepted
            if (taken := taken + 1) % PATIENCE == 0:  # give up on a draw that can't arrive
                lost = (left > 0) & ((h < SHORTEST_STEP) | (taken >= MAX_STEPS))
                y[:, lost], left[lost] = np.nan, 0
        amounts[:, active], pace[active] = y, h
        active, left = active[left > 0], left[left > 0]


def _step(
    rates: Rates,
    y: Array,
    own: Mapping[str, Array],
    flow: Array,
    h: Array,
    tolerance: tuple[float, float],
) -> tuple[Array, Array]:
    """Return the amounts after one step, and its error over the error allowed."""
    rows, count = len(y), len(flow)
    size = np.abs(y[:count]) + h * flow
    size += TRACE * size.sum(axis=0) + tolerance[1]
    nudged = np.repeat(y[:, None], count + 1, axis=1)
    for row in range(count):
        nudged[row, row + 1] += NUDGE * size[row]
    slopes = rates(nudged, own)
    matrix = np.zeros((rows, rows, len(h)))
    matrix[:, :count] = (slopes[:, :1] - slopes[:, 1:]) * (GAMMA / NUDGE * h / size)
    for row in range(rows):
        matrix[row, row] += 1
    inverse = GAMMA * inverted(matrix)

    def change(slope: Array) -> Array:
        slope[:count] += flow
        return h * slope

    g = np.empty((4, *y.shape))
    g[0] = apply(inverse, change(slopes[:, 0]))
    g[1] = apply(inverse, change(rates(y + A21 * g[0], own)) + C21 * g[0])
    late = change(rates(y + A31 * g[0] + A32 * g[1], own))
    g[2] = apply(inverse, late + C31 * g[0] + C32 * g[1])
    g[3] = apply(inverse, late + C41 * g[0] + C42 * g[1] + C43 * g[2])
    stages = g.reshape(4, -1)
    error = np.abs(ERROR @ stages).reshape(y.shape)[:count] / size
    return y + (ADVANCE @ stages).reshape(y.shape), error.max(axis=0) / tolerance[0]


def inverted(matrices: Array) -> Array:
    """Invert (row, column, draw) in place, by Gauss-Jordan: for tiny matrices it beats LAPACK."""
    for pivot, row in enumerate(matrices):
        scale = 1 / row[pivot]
        row[pivot] = 1
        row *= scale
        for other in (*matrices[:pivot], *matrices[pivot + 1 :]):
            factor = other[pivot].copy()
            other[pivot] = 0
            other -= factor * row
    return matrices


def apply(matrices: Array, vectors: Array) -> Array:
    """Multiply each draw's vector by its matrix."""
    return np.einsum("ijd,jd->id", matrices, vectors)
