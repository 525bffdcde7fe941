"""Residual error: how a measured level scatters around the structural concentration."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from pkexamples.patient import Level, locate
from pkexamples.validation import Array, finite, non_negative, one_of, positive

# A concentration of zero counts as this, so that an impossible level scores hugely, not NaN.
ALMOST_ZERO = 1e-100
UNEXPLAINED = 8.0  # residual SDs that no measurement error accounts for
LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


class ErrorModel(ABC):
    """What the error models share. Concentrations are in mg/L, as numbers or arrays."""

    @abstractmethod
    def mean(self, predicted: ArrayLike) -> Array:
        """Return the mean measurement at a structural concentration."""

    @abstractmethod
    def sd(self, predicted: ArrayLike) -> Array:
        """Return the SD of a measurement at a structural concentration."""

    @abstractmethod
    def residual(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        """Return how many residual SDs a measurement lies above the prediction."""

    @abstractmethod
    def measure(self, predicted: ArrayLike, residual: ArrayLike) -> Array:
        """Return the measurement that lies `residual` SDs above the prediction."""

    @abstractmethod
    def stabilise(self, concentration: Array) -> Array:
        """Move to the scale on which the residual SD is about one at every concentration."""

    @abstractmethod
    def log_density(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        """Return the log density of a measurement, per mg/L."""

    @property
    def sd_at_zero(self) -> float:
        """The SD of a measurement on a sample that holds no drug."""
        return 0.0

    def log_likelihood(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        """Return the log likelihood of each predicted concentration, given a measured one."""
        measured, predicted = finite("measured", measured), finite("predicted", predicted)
        if (predicted < 0).any():
            raise ValueError(f"predicted must not be negative, but is {predicted.min():g}")
        if not self.sd_at_zero and (measured <= 0).any():
            raise ValueError(f"measured must be positive under {self}, not {measured.min():g}")
        return self.log_density(measured, predicted)

    def log_probability_below(self, limit: ArrayLike, predicted: ArrayLike) -> Array:
        """Return the log likelihood of a level reported as below a limit (the M3 method)."""
        return log_ndtr(self.residual(limit, predicted))

    def check(self, level: Level, before_any_dose: bool) -> None:
        """Refuse a level that no parameter values could explain."""
        where = f"{locate(level, 'DV')} is {level.value:g}"
        if level.below_limit:
            return
        if level.value <= -UNEXPLAINED * self.sd_at_zero:
            raise ValueError(
                f"{where}, too low for {self}. If it was below the assay's limit, give the limit"
            )
        if before_any_dose and level.value > UNEXPLAINED * self.sd_at_zero:
            raise ValueError(
                f"{where} before any dose, which {self} can't explain. Add the earlier doses, "
                "correct its time, or leave it out (MDV = 1)"
            )


@dataclass(frozen=True)
class LognormalError(ErrorModel):
    r"""Error that multiplies: :math:`\log Y = \log f + \varepsilon`.

    The structural concentration :math:`f` is the measurement's median; its mean is
    :math:`f e^{\sigma^2/2}`.

    Parameters
    ----------
    log_sd : float
        The SD :math:`\sigma` of :math:`\varepsilon` (not its variance).
    """

    log_sd: float

    def __post_init__(self) -> None:
        vars(self).update(log_sd=_fraction("log_sd", positive("log_sd", self.log_sd)))

    def mean(self, predicted: ArrayLike) -> Array:
        return np.multiply(predicted, np.exp(self.log_sd**2 / 2))

    def sd(self, predicted: ArrayLike) -> Array:
        return self.mean(predicted) * np.sqrt(np.expm1(self.log_sd**2))

    def residual(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        return (_log(measured) - _log(predicted)) / self.log_sd

    def measure(self, predicted: ArrayLike, residual: ArrayLike) -> Array:
        return np.multiply(predicted, np.exp(np.multiply(self.log_sd, residual)))

    def stabilise(self, concentration: Array) -> Array:
        return _log(concentration) / self.log_sd

    def log_density(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        constant = _log(measured) + np.log(self.log_sd) + LOG_ROOT_TWO_PI
        constant = np.where(np.greater(measured, 0), constant, np.inf)
        return -0.5 * self.residual(measured, predicted) ** 2 - constant


@dataclass(frozen=True, kw_only=True)
class NormalError(ErrorModel):
    r"""Additive, proportional or combined error: :math:`Y \sim N(f, v)`.

    Like the model itself, forecasts of a measurement can reach below zero.

    Parameters
    ----------
    additive_sd : float
        The SD :math:`a` that doesn't depend on the concentration, in mg/L.
    proportional_sd : float
        The SD :math:`b` as a fraction of the concentration: 0.15 for 15%.
    combine : {"variances", "sds"}
        Whether :math:`v = a^2 + (b f)^2` or :math:`v = (a + b f)^2`.
    """

    additive_sd: float = 0.0
    proportional_sd: float = 0.0
    combine: Literal["variances", "sds"] = "variances"

    def __post_init__(self) -> None:
        one_of("combine", self.combine, "variances", "sds")
        additive = non_negative("additive_sd", self.additive_sd)
        proportional = _fraction("proportional_sd", self.proportional_sd)
        if additive + proportional == 0:
            raise ValueError("additive_sd or proportional_sd must be positive")
        vars(self).update(additive_sd=additive, proportional_sd=proportional)

    @property
    def sd_at_zero(self) -> float:
        return self.additive_sd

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
        additive, proportional = self.additive_sd, self.proportional_sd
        if not proportional:
            return concentration / additive
        if not additive:
            return _log(concentration) / proportional
        ratio = concentration * (proportional / additive)
        if self.combine == "sds":
            return np.sign(ratio) * np.log1p(np.abs(ratio)) / proportional
        return np.log(ratio + np.sqrt(ratio**2 + 1)) / proportional  # asinh, but quicker

    def log_density(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        sd = self.sd(predicted)
        return -0.5 * (np.subtract(measured, predicted) / sd) ** 2 - np.log(sd) - LOG_ROOT_TWO_PI


def _fraction(name: str, value: float) -> float:
    """Return a relative SD, unless it is so large that it must be a percentage."""
    if (value := non_negative(name, value)) > 2:
        raise ValueError(f"{name} is a fraction (0.15 for 15%), not {value:g}")
    return value


def _log(concentration: ArrayLike) -> Array:
    return np.log(np.maximum(concentration, ALMOST_ZERO))
