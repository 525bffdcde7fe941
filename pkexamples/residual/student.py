"""Error with heavy tails, for levels that may be wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, ndtri, stdtr, stdtrit

from pkexamples.residual.base import ErrorModel, fraction
from pkexamples.residual.normal import NormalError
from pkexamples.validation import Array, non_negative, positive, settle


@dataclass(frozen=True, kw_only=True)
class StudentError(ErrorModel):
    r"""Student-t error: :math:`Y = f + \sqrt{a^2 + (b f)^2} \; t_\nu`.

    A level far from the rest then counts as probably wrong, and doesn't drag the fit with it.

    Parameters
    ----------
    additive_scale : float
        The scale :math:`a` that doesn't depend on the concentration, in the concentration's unit.
    proportional_scale : float
        The scale :math:`b` as a fraction of the concentration. A scale is not an SD, which is
        larger by the factor :math:`\sqrt{\nu / (\nu - 2)}`.
    degrees_of_freedom : float
        :math:`\nu`: the fewer, the heavier the tails. With 2 or fewer, a measurement's SD is
        infinite. With 1 or fewer it has no mean, and asking for one is refused.

    Examples
    --------
    >>> error = pk.StudentError(additive_scale=1, degrees_of_freedom=4)
    >>> error.quantile([0.005, 0.995], 10).round(1).tolist()
    [5.4, 14.6]
    """

    additive_scale: float = 0.0
    proportional_scale: float = 0.0
    degrees_of_freedom: float

    def __post_init__(self) -> None:
        settle(
            self,
            additive_scale=non_negative("additive_scale", self.additive_scale),
            proportional_scale=fraction("proportional_scale", self.proportional_scale),
            degrees_of_freedom=positive("degrees_of_freedom", self.degrees_of_freedom),
        )
        if self.additive_scale + self.proportional_scale == 0:
            raise ValueError("additive_scale or proportional_scale must be positive")

    def log_density(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        freedom, scale = self.degrees_of_freedom, self._normal.sd(predicted)
        t = np.subtract(measured, predicted) / scale
        constant = np.log(freedom) / 2 + betaln(freedom / 2, 0.5)
        return -(freedom + 1) / 2 * np.log1p(t**2 / freedom) - np.log(scale) - constant

    def cdf(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        return stdtr(self.degrees_of_freedom, self._normal.residual(measured, predicted))

    def quantile(self, q: ArrayLike, predicted: ArrayLike) -> Array:
        t = stdtrit(self.degrees_of_freedom, np.asarray(q, dtype=float))
        return self._normal.measure(predicted, t)

    def residual(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        t = self._normal.residual(measured, predicted)
        tail = stdtr(self.degrees_of_freedom, -np.abs(t))  # the lower one keeps its digits
        return -np.sign(t) * ndtri(np.maximum(tail, 1e-300))

    def mean(self, predicted: ArrayLike) -> Array:
        if self.degrees_of_freedom <= 1:
            raise ValueError("a measurement has no mean with 1 degree of freedom or fewer")
        return np.multiply(predicted, 1.0)

    def sd(self, predicted: ArrayLike) -> Array:
        if (freedom := self.degrees_of_freedom) <= 2:
            return np.where(np.greater(predicted, 0) | (self.additive_scale > 0), np.inf, 0.0)
        return self._normal.sd(predicted) * np.sqrt(freedom / (freedom - 2))

    def stabilise(self, concentration: Array) -> Array:
        return self._normal.stabilise(concentration)

    def stabilised_residual(self, measured: Array, predicted: Array) -> Array:
        t, freedom = super().stabilised_residual(measured, predicted), self.degrees_of_freedom
        return np.sign(t) * np.sqrt((freedom + 1) * np.log1p(t**2 / freedom))

    @cached_property
    def _normal(self) -> NormalError:
        """The normal error whose SD is our scale."""
        return NormalError(additive_sd=self.additive_scale, proportional_sd=self.proportional_scale)
