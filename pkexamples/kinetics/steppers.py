r"""Two ways to take one step along differential equations, for many draws at once.

Each returns the amounts (compartment, draw) after steps of length :math:`h`, and an estimate of
their error: the difference between a result of higher order and one of lower.
"""

from collections.abc import Callable

import numpy as np

from pkexamples.validation import Array

#: From amounts (compartment, ..., draw) to their rates of change.
Slopes = Callable[[Array], Array]

# Each row weighs the start and the stages so far. The last gives the result.
EXPLICIT_STAGES = [
    np.array([1, 1 / 5]),
    np.array([1, 3 / 40, 9 / 40]),
    np.array([1, 44 / 45, -56 / 15, 32 / 9]),
    np.array([1, 19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729]),
    np.array([1, 9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656]),
    np.array([1, 35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84]),
]
EXPLICIT_ERROR = np.array(
    [0, 71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40]
)

GAMMA = 1 / 2
A21, A31, A32 = 2, 48 / 25, 6 / 25
C21, C31, C32 = -8, 372 / 25, 12 / 5
C41, C42, C43 = -112 / 125, -54 / 125, -2 / 5
IMPLICIT_RESULT = np.array([19 / 9, 1 / 2, 25 / 108, 125 / 108])
IMPLICIT_ERROR = np.array([17 / 54, 7 / 36, 0, 125 / 108])
NUDGE = 1e-6  # relative, for the Jacobian's finite differences


def explicit(slopes: Slopes, y: Array, h: Array, size: Array) -> tuple[Array, Array]:
    r"""Take a Runge-Kutta step, whose stages are :math:`g_i = h f(y + \sum_j a_{ij} g_j)`.

    It is cheap, but can't be much longer than the fastest half-life. The coefficients are those
    of Dormand and Prince's pair of orders 5 and 4, as in SciPy's RK45.
    """
    g = np.empty((len(EXPLICIT_ERROR), *y.shape))
    g[0], g[1], flat = y, h * slopes(y), g.reshape(len(g), -1)
    for stage, weights in enumerate(EXPLICIT_STAGES, start=2):
        there = (weights @ flat[:stage]).reshape(y.shape)
        np.multiply(h, slopes(there), out=g[stage])
    return there, (EXPLICIT_ERROR @ flat).reshape(y.shape)


def implicit(slopes: Slopes, y: Array, h: Array, size: Array) -> tuple[Array, Array]:
    r"""Take a Rosenbrock step, which fast processes don't shorten once they have settled.

    With the Jacobian :math:`J`, found by nudging each compartment by a share of its `size`, each
    of four stages solves

    .. math:: (I - \gamma h J)\, g_i = \gamma \Big(h f\big(y + \sum_j a_{ij} g_j\big)
        + \sum_j c_{ij} g_j\Big).

    The coefficients are those of the A-stable pair of orders 4 and 3 in Shampine (1982),
    "Implementation of Rosenbrock methods", ACM Transactions on Mathematical Software 8:93-113.
    """
    rows, count = len(y), len(size)
    nudged = np.repeat(y[:, None], count + 1, axis=1)
    for row in range(count):
        nudged[row, row + 1] += NUDGE * size[row]
    around = slopes(nudged)
    matrix = np.zeros((rows, rows, len(h)))
    matrix[:, :count] = (around[:, :1] - around[:, 1:]) * (GAMMA / NUDGE * h / size)
    for row in range(rows):
        matrix[row, row] += 1
    inverse = GAMMA * inverted(matrix)

    g = np.empty((4, *y.shape))
    g[0] = apply(inverse, h * around[:, 0])
    g[1] = apply(inverse, h * slopes(y + A21 * g[0]) + C21 * g[0])
    late = h * slopes(y + A31 * g[0] + A32 * g[1])
    g[2] = apply(inverse, late + C31 * g[0] + C32 * g[1])
    g[3] = apply(inverse, late + C41 * g[0] + C42 * g[1] + C43 * g[2])
    flat = g.reshape(4, -1)
    return y + (IMPLICIT_RESULT @ flat).reshape(y.shape), (IMPLICIT_ERROR @ flat).reshape(y.shape)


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
