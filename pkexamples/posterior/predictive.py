"""A future measurement: residual error on top of an uncertain concentration."""

import math

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from pkexamples.distributions.base import Distribution, Summary, plain
from pkexamples.distributions.weighted import TIE, Discrete, Draws
from pkexamples.residual import ALMOST_ZERO, ErrorModel
from pkexamples.validation import Array, finite

# Quantiles pool draws that lie within 1/32 of a residual SD, which moves them by about 1e-4 SD.
POOLS_PER_SD = 32
MANY_DRAWS = 512
DRAWS_PER_PEAK = 30  # among many draws, a bump made of fewer is sampling noise


class Predictive(Distribution):
    r"""The distribution of a future measurement, in mg/L: a mixture of error distributions.

    .. math:: p(y) = \sum_i w_i \, p(y \mid f_i)

    Parameters
    ----------
    structural : Discrete or Draws
        The structural concentrations :math:`f_i`, with their probabilities :math:`w_i`.
    error : LognormalError or NormalError
        The residual error around each.
    """

    def __init__(self, structural: Draws, error: ErrorModel) -> None:
        if not isinstance(structural, Draws) or not isinstance(error, ErrorModel):
            raise ValueError("structural must be a Discrete or Draws, and error an error model")
        if structural.values.min(initial=0) < 0:
            raise ValueError("structural must not hold negative concentrations")
        self.structural, self.error = structural, error

    def mean(self) -> Summary:
        return plain(self.error.mean(self.structural.mean()))  # the error's mean is linear

    def variance(self) -> Summary:
        weights = self.structural.probabilities
        within = [self.error.sd(row) ** 2 @ weights for row in self._rows()]
        between = self.structural.variance() * self.error.mean(1.0) ** 2
        return plain(between + np.reshape(within, np.shape(between)))

    def pdf(self, value: ArrayLike) -> Summary:
        """Return the density at `value`, per mg/L."""
        value = finite("value", value)
        log_densities = self.error.log_density(value[..., None], self.structural.values)
        spread = self._spread(self.structural.values)
        return plain(np.where(spread, np.exp(log_densities), 0) @ self.structural.probabilities)

    def modes(self) -> Array:
        """Return every peak of the density, the highest first.

        Bumps with under a thousandth of the main peak's probability nearby are left out, and so
        are those that a few stray draws make.
        """
        return self._turning_points(sign=1)

    def troughs(self) -> Array:
        """Return the lowest point between each pair of neighbouring peaks, in increasing order."""
        return self._turning_points(sign=-1)

    def _turning_points(self, sign: int) -> Array:
        if self.structural.values.ndim != 1:
            raise ValueError("modes and troughs need a single time")
        centres, weights = self._pooled(self.structural.values)
        spread = self._spread(centres) & (weights > 0)
        if not spread.any():
            raise ValueError(
                "structural holds no drug, so the measurement is zero, with no density"
            )
        centres, log_weights = centres[spread], np.log(weights[spread])

        def log_height(value: float) -> float:  # in logs, as a deep trough underflows
            terms = self.error.log_density(value, centres) + log_weights
            return terms.max() + np.log(np.exp(terms - terms.max()).sum())

        # A grid that resolves every component, however narrow or far from the rest.
        anchors = centres[np.unique(np.round(self.error.stabilise(centres)), return_index=True)[1]]
        grid = np.unique(self.error.measure(anchors[:, None], np.linspace(-4, 4, 81)))
        grid = grid[np.append(True, np.diff(self.error.stabilise(grid)) > 1e-6)]
        heights = np.array([log_height(y) for y in grid])
        peaks = 1 + np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:]))
        nearby = heights[peaks] + np.log(self.error.sd(grid[peaks]))
        peaks = peaks[nearby > nearby.max() - np.log(1000)]
        if not isinstance(self.structural, Discrete) and self.structural.values.size > MANY_DRAWS:
            real = np.array([self._draws_behind(y) >= DRAWS_PER_PEAK for y in grid[peaks]])
            if not real[heights[peaks].argmax()]:
                raise ValueError("structural has too few draws near the peak; use quantiles")
            peaks = peaks[real]
        if sign > 0:
            found = list(peaks[np.argsort(-heights[peaks], kind="stable")])
        else:
            found = [a + heights[a:b].argmin() for a, b in zip(peaks, peaks[1:], strict=False)]

        def refine(low: float, high: float) -> float:
            def depth(value: float) -> float:
                return -sign * log_height(value)

            near = scipy.optimize.minimize_scalar(
                depth, bounds=(low, high), options={"xatol": 1e-12}
            ).x
            # Heights give only half the digits of a flat top's position; a parabola gives more.
            step = 1e-5 * float(self.error.sd(near))
            left, middle, right = (depth(near + shift) for shift in (-step, 0, step))
            bend = left - 2 * middle + right
            return near + step * (left - right) / (2 * bend) if bend > abs(left - right) else near

        return np.array([refine(grid[index - 1], grid[index + 1]) for index in found])

    def _draws_behind(self, value: float) -> float:
        """Return the effective number of draws that make up the density at `value`."""
        log_densities = self.error.log_density(value, self.structural.values)
        shares = np.exp(log_densities - log_densities.max()) * self.structural.probabilities
        return shares.sum() ** 2 / (shares @ shares)

    def _cdf(self, value: Array, inclusive: bool) -> Array:
        structural = self.structural.values
        below = ndtr(self.error.residual(value[..., None], structural))
        past_zero = (value >= 0 if inclusive else value > 0)[..., None]
        return np.where(self._spread(structural), below, past_zero) @ self.structural.probabilities

    def _quantiles(self, probabilities: Array) -> Array:
        pools = map(self._pooled, self._rows())
        rows = [[self._quantile(q, *pool) for q in probabilities] for pool in pools]
        return np.transpose(rows).reshape(probabilities.shape + self.structural.values.shape[:-1])

    def _quantile(self, q: float, centres: Array, weights: Array) -> float:
        def excess(score: float) -> float:
            below = float(ndtr(self.error.residual(math.sinh(score) * unit, centres)) @ weights)
            return ndtri(min(max(below, 1e-300), 1 - 1e-16)) - wanted  # nearly a straight line

        wanted = ndtri(q)
        if not (spread := self._spread(centres)).all():
            negative = ndtr(self.error.residual(0, centres[spread])) @ weights[spread]
            if negative < q <= negative + weights[~spread].sum() + TIE:
                return 0.0
        # The answer lies among the components' own quantiles, and may be tiny or negative.
        own = self.error.measure(centres, wanted)
        unit = self.error.sd_at_zero or 1e-30
        low, high = np.arcsinh(own.min() / unit), np.arcsinh(own.max() / unit)
        try:
            return math.sinh(scipy.optimize.brentq(excess, low, high, xtol=1e-11)) * unit
        except ValueError:  # rounding has left the answer at one end
            return own.min() if excess(low) >= 0 else own.max()

    def _spread(self, structural: Array) -> NDArray[np.bool_]:
        """Mark what has a density. With no additive error, no drug measures exactly zero."""
        return (structural > ALMOST_ZERO) | (self.error.sd_at_zero > 0)

    def _rows(self) -> Array:
        return self.structural.values.reshape(-1, self.structural.probabilities.size)

    def _pooled(self, values: Array) -> tuple[Array, Array]:
        """Replace draws that residual error can't tell apart by their weighted mean."""
        weights = self.structural.probabilities
        if len(values) <= MANY_DRAWS:
            return values, weights
        pool: NDArray = np.round(self.error.stabilise(values) * POOLS_PER_SD)
        pool -= pool.min()
        if pool.max() > 10 * len(values):
            pool = np.unique(pool, return_inverse=True)[1]
        pool = pool.astype(int)
        mass: NDArray = np.bincount(pool, weights)
        total = np.bincount(pool, weights * values)
        held = mass > 1e-16
        return total[held] / mass[held], mass[held]
