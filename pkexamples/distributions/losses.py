"""What an estimate's error costs."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.validation import Array, positive

Loss = Callable[[ArrayLike, ArrayLike], Array]


def squared_loss(estimate: ArrayLike, truth: ArrayLike) -> Array:
    """Return the squared error. The mean minimises its expectation."""
    return np.subtract(estimate, truth) ** 2


def absolute_loss(estimate: ArrayLike, truth: ArrayLike) -> Array:
    """Return the absolute error. A median minimises its expectation."""
    return np.abs(np.subtract(estimate, truth))


def asymmetric_loss(*, under: float, over: float) -> Loss:
    """Return a loss that prices the two directions of error differently.

    The quantile at ``under / (under + over)`` minimises its expectation.

    Parameters
    ----------
    under, over : float
        The cost of each unit by which the estimate is too low, and too high.
    """
    return partial(_asymmetric, under=positive("under", under), over=positive("over", over))


def _asymmetric(estimate: ArrayLike, truth: ArrayLike, *, under: float, over: float) -> Array:
    error = np.subtract(estimate, truth)
    return np.maximum(over * error, -under * error)
