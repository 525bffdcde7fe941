"""A positive quantity whose logarithm is normal."""

import math
from collections.abc import Callable

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, softmax

from pkexamples.distributions.base import Distribution, Summary, plain
from pkexamples.distributions.groups import NOT_SAMPLED
from pkexamples.distributions.transforms import change_scale
from pkexamples.distributions.weighted import Discrete, Draws
from pkexamples.validation import Array, Scale, finite, number, one_of, positive


class Lognormal(Distribution):
    r"""A quantity :math:`X` with :math:`\log X \sim N(\mu, s^2)`.

    Its mode is :math:`e^{\mu - s^2}`, its median :math:`e^\mu` and its mean
    :math:`e^{\mu + s^2/2}`.

    Parameters
    ----------
    median : float
        :math:`e^\mu`, in the quantity's unit.
    log_sd : float
        The SD :math:`s` of the logarithm (not its variance).
    """

    def __init__(self, *, median: float, log_sd: float) -> None:
        self.log_mean = float(np.log(positive("median", median)))
        self.log_sd = positive("log_sd", log_sd)
        if self.log_sd > 10:
            raise ValueError(f"log_sd is about 0.3 for a CV of 30%, and can't be {self.log_sd:g}")

    def mean(self) -> float:
        return float(np.exp(self.log_mean + self.log_sd**2 / 2))

    def variance(self) -> float:
        return self.mean() ** 2 * float(np.expm1(self.log_sd**2))

    def mode(self, *, scale: Scale) -> float:
        """Return the value at which a density peaks, in the quantity's own unit.

        Parameters
        ----------
        scale : {"natural", "log"}
            Whether to maximise the density of the quantity or that of its logarithm.
        """
        natural = one_of("scale", scale, "log", "natural") == "natural"
        return float(np.exp(self.log_mean - natural * self.log_sd**2))

    def pdf_of_log(self, log_value: ArrayLike) -> Summary:
        """Return the (normal) density of the logarithm."""
        score = (finite("log_value", log_value) - self.log_mean) / self.log_sd
        return plain(np.exp(-(score**2) / 2) / (self.log_sd * np.sqrt(2 * np.pi)))

    def pdf(self, value: ArrayLike) -> Summary:
        """Return the density of the quantity itself, per unit."""
        value = finite("value", value)
        density = change_scale(self.pdf_of_log, inverse=np.log, slope=np.reciprocal)
        return plain(np.where(value > 0, density(np.where(value > 0, value, 1.0)), 0))

    def expect(self, function: Callable[[Array], ArrayLike]) -> float:
        """Return the average of ``function(value)``, by numerical integration."""

        def integrand(score: float) -> float:
            result = function(np.exp(self.log_mean + self.log_sd * score))
            density = math.exp(-(score**2) / 2) / math.sqrt(2 * math.pi)
            return number("function's result", result) * density

        reach = 10 + 2 * self.log_sd  # enough for a squared loss
        pieces = np.linspace(-4, 4, 33)  # or a narrow target range could fall between the nodes
        return scipy.integrate.quad(integrand, -reach, reach, points=pieces, limit=500)[0]

    def map(self, function: Callable[[Array], ArrayLike]) -> Draws:
        scores = np.linspace(-1, 1, 40_001) * (8 + 2 * self.log_sd)
        values = np.exp(self.log_mean + self.log_sd * scores)
        return Draws(function(values), softmax(-(scores**2) / 2), np.full(len(scores), NOT_SAMPLED))

    def _quantiles(self, probabilities: Array) -> Array:
        return np.exp(self.log_mean + self.log_sd * ndtri(probabilities))

    def _chances(self, value: Array) -> Draws:
        return Discrete(self._cdf(value, inclusive=True)[..., None], [1])

    def _cdf(self, value: Array, inclusive: bool) -> Array:
        return ndtr((np.log(np.maximum(value, 1e-300)) - self.log_mean) / self.log_sd)
