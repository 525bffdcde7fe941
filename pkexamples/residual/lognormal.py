"""Error that multiplies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.residual.base import LOG_ROOT_TWO_PI, fraction, safe_log
from pkexamples.residual.normal import BellShaped
from pkexamples.validation import Array, positive, settle


@dataclass(frozen=True)
class LognormalError(BellShaped):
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
        settle(self, log_sd=fraction("log_sd", positive("log_sd", self.log_sd)))

    def mean(self, predicted: ArrayLike) -> Array:
        return np.multiply(predicted, np.exp(self.log_sd**2 / 2))

    def sd(self, predicted: ArrayLike) -> Array:
        return self.mean(predicted) * np.sqrt(np.expm1(self.log_sd**2))

    def residual(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        return (safe_log(measured) - safe_log(predicted)) / self.log_sd

    def measure(self, predicted: ArrayLike, residual: ArrayLike) -> Array:
        return np.multiply(predicted, np.exp(np.multiply(self.log_sd, residual)))

    def stabilise(self, concentration: Array) -> Array:
        return safe_log(concentration) / self.log_sd

    def log_density(self, measured: ArrayLike, predicted: ArrayLike) -> Array:
        constant = safe_log(measured) + np.log(self.log_sd) + LOG_ROOT_TWO_PI
        constant = np.where(np.greater(measured, 0), constant, np.inf)
        return -0.5 * self.residual(measured, predicted) ** 2 - constant
