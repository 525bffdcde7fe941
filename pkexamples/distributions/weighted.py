"""Distributions held as values with probabilities."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.distributions.base import Distribution, Summary, plain
from pkexamples.distributions.losses import Loss
from pkexamples.validation import Array, finite, sum_to_one

TIE = 1e-12  # probabilities this close are equal but for rounding


class Draws(Distribution):
    """Weighted values that stand for a continuous distribution.

    There is no ``mode``: the heaviest draw says nothing about the peak of a density. Use
    `find_map` for that.

    Parameters
    ----------
    values : array
        One for each draw along the last axis. Earlier axes hold separate quantities.
    probabilities : array
        The weight of each draw. They sum to one.
    """

    def __init__(self, values: ArrayLike, probabilities: ArrayLike) -> None:
        self.values = finite("values", values)
        self.probabilities = sum_to_one("probabilities", probabilities)
        if self.values.shape[-1:] != self.probabilities.shape:
            raise ValueError(
                f"values has the shape {self.values.shape}, "
                f"but there are {self.probabilities.size} probabilities"
            )

    def mean(self) -> Summary:
        return plain(self.values @ self.probabilities)

    def variance(self) -> Summary:
        rows = self.values.reshape(-1, self.probabilities.size)  # one at a time, to spare memory
        squares = [(row - row @ self.probabilities) ** 2 @ self.probabilities for row in rows]
        return plain(np.reshape(squares, self.values.shape[:-1]))

    def map(self, function: Callable[[Array], ArrayLike]) -> Self:
        """Return the distribution of ``function(value)``."""
        return type(self)(function(self.values), self.probabilities)

    def expect(self, function: Callable[[Array], ArrayLike]) -> Summary:
        """Return the average of ``function(value)``."""
        return self.map(function).mean()

    def expected_loss(self, estimate: ArrayLike, loss: Loss) -> Summary:
        """Return the average of ``loss(estimate, value)``, for one estimate or an array of them."""
        estimates = finite("estimate", estimate)[..., None]
        return self.expect(lambda values: loss(estimates, values))

    def median_range(self) -> tuple[Summary, Summary]:
        """Return the lowest and the highest median. Every value between them is a median too."""
        return self.median(), -self.map(np.negative).median()

    def _quantiles(self, probabilities: Array) -> Array:
        quantiles = []
        for row in self.values.reshape(-1, self.probabilities.size):
            order = np.argsort(row)
            cumulative = np.cumsum(self.probabilities[order])
            targets = probabilities * cumulative[-1] * (1 - TIE)
            quantiles.append(row[order[np.searchsorted(cumulative, targets)]])
        return np.transpose(quantiles).reshape(probabilities.shape + self.values.shape[:-1])

    def _cdf(self, value: Array, inclusive: bool) -> Array:
        below = (np.less_equal if inclusive else np.less)(self.values, value[..., None])
        return np.einsum("...i,i->...", below, self.probabilities)


class Discrete(Draws):
    """A quantity that takes only the listed values. Quantiles are never interpolated.

    Parameters
    ----------
    values : array
        The possible values.
    probabilities : array
        The probability of each. They sum to one.

    Examples
    --------
    >>> Discrete([2, 4, 10], [0.2, 0.5, 0.3]).median()
    4.0
    """

    def modes(self) -> Array:
        """Return every value that has the highest probability, in increasing order."""
        if self.values.ndim != 1:
            raise ValueError("values must be one quantity to have a mode; ask for a single time")
        distinct, which = np.unique(self.values, return_inverse=True)
        mass = np.bincount(which, self.probabilities)
        return distinct[mass >= mass.max() - TIE]

    def mode(self) -> float:
        """Return the most probable value (the MAP), and refuse to choose among tied ones."""
        modes = self.modes()
        if len(modes) > 1:
            raise ValueError(f"the mode is tied between {modes.tolist()}; modes() returns them all")
        return float(modes[0])
