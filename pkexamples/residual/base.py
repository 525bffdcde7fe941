"""The contract that every error model keeps."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from pkexamples.patient import Level, locate
from pkexamples.validation import Array, finite, non_negative

# A concentration of zero counts as this, so that an impossible level scores hugely, not NaN.
ALMOST_ZERO = 1e-100
UNEXPLAINED = 8.0  # residual SDs that no measurement error accounts for
LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


class ErrorModel(ABC):
    """The distribution of a measurement, given the structural concentration that is `predicted`.

    To make your own, write a subclass with `log_density`, `cdf`, `quantile`, `mean`, `sd` and
    `stabilise`. Concentrations are in the model's unit, as numbers or as arrays that broadcast.
    """

    @abstractmethod
    def log_density(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        """Return the log density of a measurement."""

    @abstractmethod
    def cdf(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        """Return the probability of a measurement at or below `measured`."""

    @abstractmethod
    def quantile(self, q: ArrayLike, predicted: ArrayLike) -> Array:
        """Return the measurement that has the probability `q` below it."""

    @abstractmethod
    def mean(self, predicted: ArrayLike) -> Array:
        """Return the mean measurement."""

    @abstractmethod
    def sd(self, predicted: ArrayLike) -> Array:
        """Return the SD of a measurement, which may be infinite."""

    @abstractmethod
    def stabilise(self, concentration: Array) -> Array:
        """Move to the scale on which the error's width is about one at every concentration."""

    def stabilised_residual(self, measured: Array, predicted: Array) -> Array:
        """Return a smooth residual whose half square is about minus the log density.

        It only steers the search for the posterior, and has no effect on the result.
        """
        return self.stabilise(measured) - self.stabilise(predicted)

    def residual(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        """Return a measurement's residual in SDs: the normal score at the same percentile."""
        return ndtri(np.clip(self.cdf(measured, predicted), 1e-300, 1 - 1e-16))

    def measure(self, predicted: ArrayLike, residual: ArrayLike) -> Array:
        """Return the measurement that has this `residual`."""
        return self.quantile(ndtr(np.asarray(residual, dtype=float)), predicted)

    def log_probability_below(self, limit: ArrayLike, predicted: ArrayLike) -> Array:
        """Return the log likelihood of a level reported as below a limit (the M3 method)."""
        return np.log(np.maximum(self.cdf(limit, predicted), 1e-300))

    @property
    def sd_at_zero(self) -> float:
        """The SD of a measurement on a sample that holds no drug."""
        sd = float(self.sd(0.0))
        return sd if sd > ALMOST_ZERO**0.5 else 0.0

    def log_likelihood(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        """Return the log likelihood of each predicted concentration, given a measured one."""
        measured, predicted = finite("measured", measured), finite("predicted", predicted)
        if (predicted < 0).any():
            raise ValueError(f"predicted must not be negative, but is {predicted.min():g}")
        if not self.sd_at_zero and (measured <= 0).any():
            raise ValueError(f"measured must be positive under {self}, not {measured.min():g}")
        return self.log_density(measured, predicted)

    def check(self, level: Level, before_any_dose: bool) -> None:
        """Refuse a level that no parameter values could explain."""
        if level.below_limit or (level.value > 0 and not before_any_dose):
            return
        if self.sd_at_zero and abs(self.residual(level.value, 0.0)) <= UNEXPLAINED:
            return
        where = f"{locate(level, 'DV')} is {level.value:g}"
        if level.value <= 0:
            raise ValueError(
                f"{where}, too low for {self}. If it was below the assay's limit, give the limit"
            )
        raise ValueError(
            f"{where} before any dose, which {self} can't explain. Add the earlier doses, "
            "correct its time, or leave it out (MDV = 1)"
        )


def fraction(name: str, value: float) -> float:
    """Return a relative width, unless it is so large that it must be a percentage."""
    if (value := non_negative(name, value)) > 2:
        raise ValueError(f"{name} is a fraction (0.15 for 15%), not {value:g}")
    return value


def safe_log(concentration: ArrayLike) -> Array:
    """Return a logarithm that stays finite at zero."""
    return np.log(np.maximum(concentration, ALMOST_ZERO))
