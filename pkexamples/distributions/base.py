"""The summaries that every distribution offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.display.numbers import significant
from pkexamples.distributions.losses import Loss
from pkexamples.validation import Array, finite, inside_unit_interval, number

if TYPE_CHECKING:
    from pkexamples.distributions.weighted import Draws

TIE = 1e-12  # probabilities this close are equal but for rounding
LARGEST = 1e300  # stands in for infinity, where a finite number is needed
Summary = Any  # a float for one quantity, and an array for several, such as several times


class Distribution(ABC):
    """An uncertain quantity, or several side by side. Summaries have the quantity's unit."""

    @abstractmethod
    def mean(self) -> Summary:
        """Return the probability-weighted average, which minimises expected squared error."""

    @abstractmethod
    def variance(self) -> Summary:
        """Return the expected squared distance from the mean."""

    @abstractmethod
    def expect(self, function: Callable[[Array], ArrayLike]) -> Summary:
        """Return the average of ``function(value)``."""

    @abstractmethod
    def map(self, function: Callable[[Array], ArrayLike]) -> "Draws":
        """Return the distribution of ``function(value)``, as weighted values."""

    @abstractmethod
    def _quantiles(self, probabilities: Array) -> Array:
        """Return a row of quantiles for each probability in a list."""

    @abstractmethod
    def _cdf(self, value: Array, inclusive: bool) -> Array:
        """Return the probability below `value`, with or without `value` itself."""

    @abstractmethod
    def _chances(self, value: Array) -> "Draws":
        """Return, for each draw, the probability of `value` or less."""

    def std(self) -> Summary:
        """Return the standard deviation."""
        return plain(np.sqrt(self.variance()))

    def quantile(self, q: ArrayLike) -> Summary:
        """Return the smallest value with a probability of at least `q` at or below it.

        Parameters
        ----------
        q : float or array
            Between 0 and 1. Its axes come first in the result.
        """
        q = inside_unit_interval("q", q)
        rows = self._quantiles(q.ravel())
        return plain(rows.reshape(q.shape + rows.shape[1:]))

    def median(self) -> Summary:
        """Return the (lowest) median, which minimises expected absolute error."""
        return self.quantile(0.5)

    def median_range(self) -> tuple[Summary, Summary]:
        """Return the lowest and the highest median. Every value between them is a median too."""
        return self.median(), self.quantile(0.5 + 2 * TIE)

    def expected_loss(self, estimate: ArrayLike, loss: Loss) -> Summary:
        """Return the average of ``loss(estimate, value)``, for one estimate or an array of them."""
        risk = np.vectorize(lambda one: self.expect(partial(loss, one)), otypes=[float])
        return plain(risk(finite("estimate", estimate)))

    def interval(self, probability: float = 0.9) -> tuple[Summary, Summary]:
        """Return the ends of the interval that holds `probability`, with equal tails."""
        tail = (1 - inside_unit_interval("probability", probability)) / 2
        low, high = self.quantile([tail, 1 - tail])
        return plain(low), plain(high)

    def cdf(self, value: ArrayLike) -> Summary:
        """Return the probability of `value` or less."""
        return plain(np.clip(self._cdf(finite("value", value), inclusive=True), 0, 1))

    def probability_below(self, value: ArrayLike) -> Summary:
        """Return the probability of less than `value`."""
        return plain(np.clip(self._cdf(finite("value", value), inclusive=False), 0, 1))

    def probability_above(self, value: ArrayLike) -> Summary:
        """Return the probability of more than `value`."""
        return 1 - self.cdf(value)

    def probability_between(self, low: ArrayLike, high: ArrayLike) -> Summary:
        """Return the probability from `low` to `high`, both included."""
        if (finite("low", low) > finite("high", high)).any():
            raise ValueError(f"low ({low!s}) must not exceed high ({high!s})")
        return self.cdf(high) - self.probability_below(low)

    def error_of_mean(self) -> Summary:
        """Return the Monte Carlo standard error of `mean`: how far another seed might move it.

        It errs on the high side, unless a few draws carry the mean. It is zero where nothing was
        sampled, and says nothing of whether the model is right.
        """
        return plain(np.zeros(np.shape(self.mean())))

    def error_of_probability(self, value: ArrayLike, high: ArrayLike | None = None) -> Summary:
        """Return the same for the probability on either side of `value`, or from it to `high`."""
        chances = self._chances(finite("value", value))
        if high is not None:
            chances = self._chances(finite("high", high)) - chances
        return chances.error_of_mean()

    def error_of_quantile(self, q: float) -> Summary:
        """Return the same for one quantile: how far the error of its probability moves it."""
        return self._quantile_with_error(number("q", q))[1]

    def _quantile_with_error(self, q: float) -> tuple[Summary, Summary]:
        found = self.quantile(q)
        error = np.max(self.error_of_probability(np.minimum(found, LARGEST)))
        ends = self._quantiles(np.array([max(q - error, TIE), min(q + error, 1 - TIE)]))
        low, high = np.minimum(ends, LARGEST)
        return found, plain((high - low) / 2)

    def __repr__(self) -> str:
        write = np.vectorize(lambda value, error: significant(value, 5, error=error), otypes=[str])
        errors = self.error_of_mean()
        mean, sd = (
            np.array2string(write(values, errors), formatter={"all": str})
            for values in (self.mean(), self.std())
        )
        return f"<{type(self).__name__}: mean {mean}, SD {sd}>"


def plain(values: ArrayLike) -> Summary:
    """Return a single value as a Python float, and several as an array."""
    array = np.asarray(values, dtype=float)
    return array if array.ndim else float(array)
