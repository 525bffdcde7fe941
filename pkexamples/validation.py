"""Checks on arguments, each raising a ValueError that names the argument."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating]
Scale = Literal["log", "natural"]


def number(name: str, value: Any) -> float:
    """Return `value` as one finite float."""
    try:
        result = float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a number, not {value!r}") from None
    if not math.isfinite(result):
        raise ValueError(f"{name} must be finite, not {result}")
    return result


def non_negative(name: str, value: Any) -> float:
    """Return `value` as one float that is zero or more."""
    if (result := number(name, value)) < 0:
        raise ValueError(f"{name} must not be negative, but is {result:g}")
    return result


def positive(name: str, value: Any) -> float:
    """Return `value` as one float above zero."""
    if (result := number(name, value)) <= 0:
        raise ValueError(f"{name} must be positive, but is {result:g}")
    return result


def finite(name: str, values: ArrayLike) -> Array:
    """Return `values` as an array of finite floats."""
    try:
        given = np.asarray(values)
        array = given.astype(float, copy=False)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be numbers, not {values!r}") from None
    if given.dtype.kind in "mM":
        raise ValueError(f"{name} must be numbers of hours, not dates or durations")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return array


def sum_to_one(name: str, values: ArrayLike) -> Array:
    """Return `values` as a list of probabilities that sum to one."""
    array = finite(name, values)
    if array.ndim != 1 or array.size == 0:
        raise ValueError(f"{name} must be a list of at least one number")
    if (array < 0).any():
        raise ValueError(f"{name} must not be negative, but one is {array.min():g}")
    if abs(array.sum() - 1) > 1e-9:
        raise ValueError(f"{name} must sum to one, not {array.sum():.10g}")
    return array / array.sum()


def inside_unit_interval(name: str, values: ArrayLike) -> Array:
    """Return `values` as an array of numbers strictly between zero and one."""
    array = finite(name, values)
    if ((array <= 0) | (array >= 1)).any():
        raise ValueError(f"{name} must lie between 0 and 1 (0.9 for 90%), not {values!s}")
    return array


def instance(name: str, value: object, kind: type) -> None:
    """Refuse a `value` of another kind."""
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}")


def one_of(name: str, value: str, *choices: str) -> str:
    """Return `value` if it is among `choices`."""
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return value
