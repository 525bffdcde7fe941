"""Summaries with their Monte Carlo errors, for tables that print only the digits that hold."""

import numpy as np

from pkexamples.display.numbers import Estimate
from pkexamples.distributions.base import Distribution
from pkexamples.distributions.weighted import Draws


def mean_of(quantity: Distribution) -> Estimate:
    """Return the mean of one quantity."""
    return Estimate(quantity.mean(), quantity.error_of_mean())


def quantile_of(quantity: Distribution, q: float) -> Estimate:
    """Return a quantile of one quantity."""
    return Estimate(*quantity._quantile_with_error(q))


def moments(draws: Draws) -> dict[str, Estimate]:
    """Return the mean and the SD, by their headings."""
    mean, sd = mean_of(draws), Estimate(0.0, 0.0)
    if np.ptp(draws.values):
        variance = mean_of((draws - mean.value) ** 2)
        sd = Estimate(variance.value**0.5, variance.error / (2 * variance.value**0.5 or 1))
    return {"Mean": mean, "SD": sd}


def median_and_interval(quantity: Distribution) -> dict[str, Estimate]:
    """Return the median and the ends of the 90% interval, by their headings."""
    headings = {"Median": 0.5, "5%": 0.05, "95%": 0.95}
    return {heading: quantile_of(quantity, q) for heading, q in headings.items()}
