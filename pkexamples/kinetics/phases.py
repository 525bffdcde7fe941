r"""Split a linear model of one to three compartments into exponential phases.

Drug leaves the central compartment at the rate :math:`k_{10} = CL / V`, and moves to and from
peripheral compartment :math:`i` at :math:`k_{1i} = Q_i / V` and :math:`k_{i1} = Q_i / V_i`. The
phases' rates :math:`\lambda_j` are the eigenvalues of that system, and a unit bolus leaves
:math:`\sum_j s_j e^{-\lambda_j t}` in the central compartment, with the shares

.. math:: s_j = 1 \Big/ \Big(1 + \sum_i \frac{k_{1i} k_{i1}}{(k_{i1} - \lambda_j)^2}\Big).
"""

from collections.abc import Sequence

import numpy as np

from pkexamples.kinetics.steps import Values
from pkexamples.validation import Array

PERIPHERAL = (("Q", "V2"), ("Q2", "V3"))  # each compartment's clearance and volume
ROUNDING = 1e-16
APART = 1e-7  # two equal peripheral rates would merge two phases, so one is moved by this share


class Phases:
    """The phases' `rate` (1/h) and `share`, with the axes (period, phase, draw)."""

    def __init__(self, values: Values) -> None:
        pairs = [(values[q], values[v]) for q, v in PERIPHERAL if q in values]
        k10, *exchange = np.broadcast_arrays(
            (values["CL"] / values["V"])[:, None],
            *((q / values["V"])[:, None] for q, _ in pairs),
            *((q / v)[:, None] for q, v in pairs),
        )
        self._out, self._back = exchange[: len(pairs)], exchange[len(pairs) :]
        if len(pairs) == 2:
            k21, k31 = self._back
            self._back = [k21, np.where(abs(k31 - k21) < APART * k21, (1 + APART) * k21, k31)]
        self.rate = np.concatenate(_eigenvalues(k10, self._out, self._back), axis=1)
        self._gaps = [_nonzero(back - self.rate, back) for back in self._back]
        terms = zip(self._out, self._back, self._gaps, strict=True)
        self.share = 1 / sum((out * back / gap**2 for out, back, gap in terms), np.ones((1, 1, 1)))

    def carry(self, amounts: Array, old: int, new: int) -> Array:
        """Split the same drug in each compartment among the phases of a new period."""
        if not self._gaps or len(self.rate) == 1:
            return amounts
        in_central = self.share[old] * amounts
        carried = in_central.sum(axis=0)
        for out, back, gap in zip(self._out, self._back, self._gaps, strict=True):
            peripheral = out[old] * (in_central / gap[old]).sum(axis=0)
            carried = carried + peripheral * back[new] / gap[new]
        return carried


def _eigenvalues(k10: Array, out: Sequence[Array], back: Sequence[Array]) -> list[Array]:
    """Return the rates, fastest first. Slow ones come from products, which keep their digits."""
    if not out:
        return [k10]
    if len(out) == 1:
        return _quadratic_roots(k10 + out[0] + back[0], k10 * back[0])
    (k12, k13), (k21, k31) = out, back
    total, product = k10 + k12 + k13 + k21 + k31, k10 * k21 * k31
    pairs = k10 * (k21 + k31) + k21 * k31 + k12 * k31 + k13 * k21
    # The largest root of x³ - total x² + pairs x - product, by the trigonometric formula.
    third = total / 3
    radius = np.sqrt(np.maximum(third**2 - pairs / 3, ROUNDING * third**2))
    cosine = (third * (third**2 - pairs / 2) + product / 2) / (radius * radius**2)
    fastest = third + 2 * radius * np.cos(np.arccos(np.clip(cosine, -1, 1)) / 3)
    rest = product / fastest
    return [fastest, *_quadratic_roots((pairs - rest) / fastest, rest)]


def _quadratic_roots(total: Array, product: Array) -> list[Array]:
    larger = (total + np.sqrt(np.maximum(total**2 - 4 * product, 0))) / 2
    return [larger, product / larger]


def _nonzero(gap: Array, size: Array) -> Array:
    return np.where(gap == 0, ROUNDING * size, gap)
