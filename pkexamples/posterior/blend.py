"""The density of one future measurement: a blend of error distributions."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.special import logsumexp, ndtri

from pkexamples.distributions.base import TIE
from pkexamples.residual import ErrorModel
from pkexamples.residual.base import ALMOST_ZERO
from pkexamples.validation import Array

# Draws within 1/32 of the error's width are pooled, which moves a quantile by about 1e-4 of it.
POOLS_PER_WIDTH = 32
MANY_DRAWS = 512
FAINT_PEAK = 1e-3  # of the main peak's probability
ONE_SD = 0.8413  # the probability below it, which gives a width to errors that have no SD


class Part(NamedTuple):
    """Structural concentrations that share an error model, and their probabilities."""

    error: ErrorModel
    centres: Array
    weights: Array

    def spread(self) -> NDArray[np.bool_]:
        """Mark what has a density. With no additive error, no drug measures exactly zero."""
        drug = (self.centres > ALMOST_ZERO) | (self.error.sd_at_zero > 0)
        return drug & np.isfinite(self.centres)


class Blend:
    """A measurement at one time. Beside its density, it may be exactly zero, or infinite."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts, self.zero, self.infinite = [], 0.0, 0.0
        for part in parts:
            error, centres, weights = part
            if not (kept := part.spread()).all():
                self.infinite += weights[np.isinf(centres)].sum()
                self.zero += weights[~kept & np.isfinite(centres)].sum()
                centres, weights = centres[kept], weights[kept]
            if weights.any():
                self.parts.append(Part(error, *_pooled(error, centres, weights)))

    def log_height(self, value: float) -> float:
        """Return the log density, as a deep trough would underflow."""
        return float(
            np.logaddexp.reduce(
                [logsumexp(error.log_density(value, f), b=w) for error, f, w in self.parts]
            )
        )

    def quantile(self, q: float) -> float:
        """Return the measurement with the probability `q` at or below it."""

        def below(value: float) -> float:
            return sum(float(error.cdf(value, f) @ w) for error, f, w in self.parts)

        def excess(score: float) -> float:
            share = below(math.sinh(score) * unit) / mass
            return ndtri(min(max(share, 1e-300), 1 - 1e-16)) - ndtri(q)  # nearly a straight line

        if self.infinite and q > 1 - self.infinite:
            return math.inf
        if self.zero and q > (negative := below(0)):
            if q <= negative + self.zero + TIE:
                return 0.0
            q -= self.zero
        mass = 1 - self.zero - self.infinite
        q = min(q / mass, 1 - 1e-16)
        # The answer lies among the components' own quantiles, and may be tiny or negative.
        own = np.concatenate([error.quantile(q, f) for error, f, _ in self.parts])
        unit = self.width(0.0) if self.parts[0].error.sd_at_zero else 1e-30
        low, high = math.asinh(own.min() / unit), math.asinh(own.max() / unit)
        try:
            return math.sinh(scipy.optimize.brentq(excess, low, high, xtol=1e-11)) * unit
        except ValueError:  # rounding has left the answer at one end
            return own.min() if excess(low) >= 0 else own.max()

    def expect(self, function: Callable[[float], float]) -> float:
        """Integrate a function against the distribution, between its quantiles and beyond."""

        def integrand(value: float) -> float:
            density = sum(np.exp(error.log_density(value, f)) @ w for error, f, w in self.parts)
            return float(density * function(value)) if density else 0.0

        ends = [(0.0, self.zero), (math.inf, self.infinite)]
        total = sum(function(value) * mass for value, mass in ends if mass)
        if not self.parts:
            return total
        edges = self.grid(np.array([-6.0, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6]), closest=0.5)
        for low, high in zip([-np.inf, *edges], [*edges, np.inf], strict=True):
            area, _, _, *trouble = scipy.integrate.quad(integrand, low, high, full_output=True)
            if trouble and math.isinf(high - low):
                raise ValueError("that average doesn't exist: the error's tails are too heavy")
            total += area
        return total

    def turning_points(self, real: Callable[[float], bool]) -> tuple[Array, Array]:
        """Return the `real` peaks, the highest first, and the troughs between them, in order."""
        grid = self.grid(np.linspace(-4, 4, 81), closest=1e-6)
        heights = np.array([self.log_height(value) for value in grid])
        peaks = 1 + np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:]))
        nearby = heights[peaks] + np.log([self.width(value) for value in grid[peaks]])
        peaks = peaks[nearby > nearby.max() + np.log(FAINT_PEAK)]
        if not real(grid[peaks[heights[peaks].argmax()]]):
            raise ValueError("structural has too few draws near the peak; use quantiles")
        peaks = peaks[[real(value) for value in grid[peaks]]]
        troughs = [a + heights[a:b].argmin() for a, b in zip(peaks, peaks[1:], strict=False)]
        peaks = peaks[np.argsort(-heights[peaks], kind="stable")]
        return (
            np.array([self._refined(grid[n - 1], grid[n + 1], sign=1) for n in peaks]),
            np.array([self._refined(grid[n - 1], grid[n + 1], sign=-1) for n in troughs]),
        )

    def width(self, value: float) -> float:
        """Return the width of the (first) error around a concentration."""
        return float(self.parts[0].error.quantile(ONE_SD, value) - value)

    def grid(self, residuals: Array, closest: float) -> Array:
        """Return values that resolve every component, however narrow or far from the rest."""
        grids = []
        for error, centres, _ in self.parts:
            anchors = centres[np.unique(np.round(error.stabilise(centres)), return_index=True)[1]]
            grid = np.unique(error.measure(anchors[:, None], residuals))
            grids.append(grid[np.unique(error.stabilise(grid) // closest, return_index=True)[1]])
        return np.unique(np.concatenate(grids))

    def _refined(self, low: float, high: float, sign: int) -> float:
        def depth(value: float) -> float:
            return -sign * self.log_height(value)

        near = scipy.optimize.minimize_scalar(depth, bounds=(low, high), options={"xatol": 1e-12}).x
        # Heights give only half the digits of a flat top's position; a parabola gives more.
        step = 1e-5 * self.width(near)
        left, middle, right = (depth(near + shift) for shift in (-step, 0, step))
        bend = left - 2 * middle + right
        return near + step * (left - right) / (2 * bend) if bend > abs(left - right) else near


def _pooled(error: ErrorModel, values: Array, weights: Array) -> tuple[Array, Array]:
    """Replace draws that residual error can't tell apart by their weighted mean."""
    if len(values) <= MANY_DRAWS:
        return values[weights > 0], weights[weights > 0]
    pool: NDArray = np.round(error.stabilise(values) * POOLS_PER_WIDTH)
    pool -= pool.min()
    if pool.max() > 10 * len(values):
        pool = np.unique(pool, return_inverse=True)[1]
    pool = pool.astype(int)
    mass: NDArray = np.bincount(pool, weights)
    total = np.bincount(pool, weights * values)
    held = mass > 1e-16 * mass.max()
    return total[held] / mass[held], mass[held]
