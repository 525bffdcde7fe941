"""Normal error: additive, proportional or both."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr, ndtri

from pkexamples.residual.base import ALMOST_ZERO, LOG_ROOT_TWO_PI, ErrorModel, fraction, safe_log
from pkexamples.validation import Array, non_negative, one_of, settle


class BellShaped(ErrorModel):
    """Error that is normal on some scale, so that `residual` and `measure` say it all."""

    def cdf(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        return ndtr(self.residual(measured, predicted))

    def quantile(self, q: ArrayLike, predicted: ArrayLike) -> Array:
        return self.measure(predicted, ndtri(np.asarray(q, dtype=float)))

    def log_probability_below(self, limit: ArrayLike, predicted: ArrayLike) -> Array:
        return log_ndtr(self.residual(limit, predicted))


@dataclass(frozen=True, kw_only=True)
class NormalError(BellShaped):
    r"""Additive, proportional or combined error: :math:`Y \sim N(f, v)`.

    Like the model itself, forecasts of a measurement can reach below zero.

    Parameters
    ----------
    additive_sd : float
        The SD :math:`a` that doesn't depend on the concentration, in the concentration's unit.
    proportional_sd : float
        The SD :math:`b` as a fraction of the concentration: 0.15 for 15%.
    combine : {"variances", "sds"}
        Whether :math:`v = a^2 + (b f)^2` or :math:`v = (a + b f)^2`.

    Examples
    --------
    >>> float(pk.NormalError(additive_sd=3, proportional_sd=0.1).sd(40))
    5.0
    """

    additive_sd: float = 0.0
    proportional_sd: float = 0.0
    combine: Literal["variances", "sds"] = "variances"

    def __post_init__(self) -> None:
        one_of("combine", self.combine, "variances", "sds")
        additive = non_negative("additive_sd", self.additive_sd)
        proportional = fraction("proportional_sd", self.proportional_sd)
        if additive + proportional == 0:
            raise ValueError("additive_sd or proportional_sd must be positive")
        settle(self, additive_sd=additive, proportional_sd=proportional)

    def mean(self, predicted: ArrayLike) -> Array:
        return np.multiply(predicted, 1.0)

    def sd(self, predicted: ArrayLike) -> Array:
        additive = self.additive_sd or ALMOST_ZERO
        proportional = np.multiply(self.proportional_sd, predicted)
        if self.combine == "sds":
            return additive + proportional
        return np.sqrt(additive**2 + proportional**2)

    def residual(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        return np.subtract(measured, predicted) / self.sd(predicted)

    def measure(self, predicted: ArrayLike, residual: ArrayLike) -> Array:
        return np.add(predicted, np.multiply(self.sd(predicted), residual))

    def stabilise(self, concentration: Array) -> Array:
        # The integral of one over the SD.
        additive, proportional = self.additive_sd, self.proportional_sd
        if not proportional:
            return concentration / additive
        if not additive:
            return safe_log(concentration) / proportional
        ratio = concentration * (proportional / additive)
        if self.combine == "sds":
            return np.sign(ratio) * np.log1p(np.abs(ratio)) / proportional
        return np.arcsinh(ratio) / proportional

    def log_density(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        sd = self.sd(predicted)
        return -0.5 * (np.subtract(measured, predicted) / sd) ** 2 - np.log(sd) - LOG_ROOT_TWO_PI
