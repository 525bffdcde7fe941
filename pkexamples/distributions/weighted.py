"""Distributions held as values with probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pkexamples.distributions.base import TIE, Distribution, Summary, plain
from pkexamples.distributions.groups import Groups, standard_error
from pkexamples.distributions.losses import Loss
from pkexamples.validation import Array, finite, numbers, sum_to_one

TINY = np.finfo(float).tiny


def _operator(function: np.ufunc, reflected: bool = False) -> Callable[["Draws", Any], "Draws"]:
    """Return a method that applies `function` draw by draw, and keeps the weights."""

    def method(draws: "Draws", other: Any) -> "Draws":
        if not isinstance(other, Distribution):
            other = numbers("the other operand", other)[..., None]
        elif isinstance(other, Draws) and other.probabilities is draws.probabilities:
            other = other.values
        else:
            raise ValueError("only draws from one and the same posterior can be combined")
        pair = (other, draws.values) if reflected else (draws.values, other)
        with np.errstate(all="ignore"):  # an infinite result stands, and a NaN is refused
            return draws._with(function(*pair))

    return method


class Draws(Distribution):
    """Weighted values that stand for a continuous distribution.

    Draws from one posterior combine with each other and with numbers, draw by draw, through
    ``+ - * / **``, comparisons, ``&``, ``|`` and ``~``. The mean of a condition is its probability.

    There is no ``mode``: the heaviest draw says nothing about the peak of a density. Use
    `find_map` for that.

    Parameters
    ----------
    values : array
        One for each draw along the last axis. Earlier axes hold separate quantities. A value may
        be infinite, as a concentration that rises without end is.
    probabilities : array
        The weight of each draw. They sum to one.
    groups : array of int, optional
        For Monte Carlo errors: numbers from 1 that deal the draws into independent groups, or 0
        for a draw that wasn't sampled. By default, every draw is independent.

    Examples
    --------
    >>> clearance = pk.Draws([2, 4, 10], [0.2, 0.5, 0.3])
    >>> auc = 2000 / clearance
    >>> ((auc > 400) & (auc < 600)).mean()
    0.5
    """

    def __init__(
        self, values: ArrayLike, probabilities: ArrayLike, groups: Groups | None = None
    ) -> None:
        self.values, self.groups = numbers("values", values), groups
        self.probabilities = sum_to_one("probabilities", probabilities)
        if self.values.shape[-1:] != self.probabilities.shape:
            raise ValueError(
                f"values has the shape {self.values.shape}, "
                f"but there are {self.probabilities.size} probabilities"
            )
        if not np.isfinite(self.values).all():
            # A draw with no weight must not count, and zero times infinity would be NaN.
            heaviest = self.values[..., self.probabilities.argmax(), None]
            self.values = np.where(self.probabilities > 0, self.values, heaviest)
            if np.isnan(self.values).any():
                raise ValueError("values must be finite or infinite numbers, but holds NaN")

    def mean(self) -> Summary:
        return plain(self._average(self.values))

    def variance(self) -> Summary:
        def of(row: Array) -> Array | float:
            mean = self._average(row)
            return self._average((row - mean) ** 2) if np.isfinite(mean) else np.inf

        return self._each_quantity(of)

    def error_of_mean(self) -> Summary:
        groups = 1 + np.arange(self.probabilities.size) if self.groups is None else self.groups

        def of(row: Array) -> float:
            if not np.isfinite(mean := self._average(row)):
                return 0.0  # one unbounded draw settles it
            return standard_error(self.probabilities * (row - mean), groups)

        return self._each_quantity(of)

    def map(self, function: Callable[[Array], ArrayLike]) -> "Draws":
        return self._with(function(self.values))

    def expect(self, function: Callable[[Array], ArrayLike]) -> Summary:
        return self.map(function).mean()

    def expected_loss(self, estimate: ArrayLike, loss: Loss) -> Summary:
        estimates = finite("estimate", estimate)[..., None]
        return self.expect(lambda values: loss(estimates, values))

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each draw, with a column for each quantity and one for its weight."""
        rows = self.values.reshape(-1, self.probabilities.size)
        names = [f"value {n}" for n in range(len(rows))] if self.values.ndim > 1 else ["value"]
        return pd.DataFrame(dict(zip(names, rows, strict=True)) | {"weight": self.probabilities})

    __add__, __radd__ = _operator(np.add), _operator(np.add, reflected=True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, reflected=True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, reflected=True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, reflected=True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, reflected=True)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __and__ = __rand__ = _operator(np.logical_and)
    __or__ = __ror__ = _operator(np.logical_or)
    __array_priority__ = 1  # an array on the left of an operator then leaves it to us

    def __neg__(self) -> "Draws":
        return self.map(np.negative)

    def __abs__(self) -> "Draws":
        return self.map(np.abs)

    def __invert__(self) -> "Draws":
        return self.map(np.logical_not)

    def __bool__(self) -> bool:
        raise ValueError(
            "draws are neither true nor false: write (a < x) & (x < b), and take its mean()"
        )

    def _with(self, values: ArrayLike) -> "Draws":
        """Return other values for the same draws."""
        return Draws(values, self.probabilities, self.groups)

    def _each_quantity(self, summary: Callable[[Array], Any]) -> Summary:
        rows = self.values.reshape(-1, self.probabilities.size)  # one at a time, to spare memory
        return plain(np.array([summary(row) for row in rows]).reshape(self.values.shape[:-1]))

    def _chances(self, value: Array) -> "Draws":
        return self <= value

    def _average(self, values: Array) -> Array:
        # The least of weights keeps infinity infinite, where zero would make it NaN.
        return values @ (self.probabilities + TINY)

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
    >>> pk.Discrete([2, 4, 10], [0.2, 0.5, 0.3]).median()
    4.0
    """

    def error_of_mean(self) -> Summary:
        return Distribution.error_of_mean(self)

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

    def _with(self, values: ArrayLike) -> "Discrete":
        return Discrete(values, self.probabilities)


def resample(weights: Array, count: int) -> tuple[NDArray[np.intp], Array]:
    """Pick a draw from each of `count` equal slices of the weight; return them with shares."""
    # Without the jitter, a fixed stride would fall in step with the Sobol sequence's pattern.
    places = (np.arange(count) + np.random.default_rng(0).random(count)) / count
    cumulative = np.cumsum(weights)
    picks = np.searchsorted(cumulative, places * cumulative[-1])
    chosen, times = np.unique(picks, return_counts=True)
    return chosen, times / count


def log_sum(logs: Array) -> float:
    """Return SciPy's ``logsumexp`` of a list, without its overhead, which exceeds the work."""
    if (top := float(logs.max())) == -np.inf:
        return top
    return top + float(np.log(np.exp(logs - top).sum()))
