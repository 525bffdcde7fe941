"""What a nonlinear function does to a density and to a mean."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.distributions.base import Distribution, Summary, plain

Function = Callable[[Any], Any]


def change_scale(density: Function, *, inverse: Function, slope: Function) -> Function:
    r"""Return the density of :math:`Y = g(X)`, for a monotone :math:`g`.

    .. math:: p_Y(y) = p_X\bigl(g^{-1}(y)\bigr) \left|\frac{d}{dy} g^{-1}(y)\right|

    Parameters
    ----------
    density : function
        The density of :math:`X`.
    inverse : function
        :math:`g^{-1}`, which takes :math:`y` back to :math:`x`.
    slope : function
        The derivative of `inverse`. Its absolute value is the Jacobian.
    """

    def new_density(value: ArrayLike) -> Summary:
        value = np.asarray(value, dtype=float)
        return plain(density(inverse(value)) * np.abs(slope(value)))

    return new_density


def plug_in_gap(function: Function, distribution: Distribution) -> float:
    r"""Return the average forecast less the forecast at the mean, :math:`E[f(X)] - f(E[X])`."""
    mean = _single_mean(distribution)
    return float(distribution.expect(function) - function(mean))


def taylor_gap(function: Function, distribution: Distribution) -> float:
    r"""Return the second-order estimate of `plug_in_gap`, :math:`\tfrac12 f''(m) \mathrm{Var}(X)`.

    The curvature at the mean :math:`m` comes from finite differences. The estimate is good only
    if the distribution is narrow around its mean.
    """
    mean, sd = _single_mean(distribution), distribution.std()
    if sd == 0:
        return 0.0
    step = 2e-3 * (min(abs(mean), 10 * sd) if abs(mean) > sd / 100 else sd)
    values = [function(mean + shift * step) for shift in (-2, -1, 0, 1, 2)]
    curvature = np.dot([-1, 16, -30, 16, -1], values) / (12 * step**2)
    return float(curvature * sd**2 / 2)


def _single_mean(distribution: Distribution) -> float:
    if not isinstance(distribution, Distribution) or np.ndim(distribution.mean()):
        raise ValueError("distribution must be one quantity, such as posterior.parameter('CL')")
    return distribution.mean()
