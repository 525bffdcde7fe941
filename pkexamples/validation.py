"""Checks on arguments, each raising a ValueError that names the argument."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating]
Scale = Literal["log", "natural"]


def number(name: str, value: Any) -> float:
    """Return `value` as one finite float."""
    if isinstance(value, np.timedelta64 | np.datetime64):  # float() would count their ticks
        raise ValueError(f"{name} must be a number of hours, not a date or a duration")
    try:
        result = float(value)
    except OverflowError:
        result = math.inf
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


def numbers(name: str, values: ArrayLike) -> Array:
    """Return `values` as an array of floats."""
    try:
        given = np.asarray(values)
        array = given.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be numbers, not {values!r}") from None
    if given.dtype.kind in "mM":
        raise ValueError(f"{name} must be numbers of hours, not dates or durations")
    return array


def finite(name: str, values: ArrayLike) -> Array:
    """Return `values` as an array of finite floats."""
    if not np.isfinite(array := numbers(name, values)).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return array


def sum_to_one(name: str, values: ArrayLike) -> Array:
    """Return `values` as a list of probabilities that sum to one."""
    array = numbers(name, values)
    if array.ndim == 1 and abs(array.sum() - 1) < 1e-13 and array.min() >= 0:
        return array
    if finite(name, array).ndim != 1 or array.size == 0:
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


def together(arrays: Mapping[str, Array]) -> Sequence[Array]:
    """Return arrays broadcast to one shape."""
    try:
        return np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise ValueError(f"the shapes must match, but are {shapes}") from None


def ordered_pair(name: str, ends: ArrayLike) -> tuple[float, float]:
    """Return `ends` as two finite numbers, the lower first."""
    values = finite(name, ends)
    if values.shape != (2,) or values[0] >= values[1]:
        raise ValueError(f"{name} must be two numbers, the lower first, not {ends!s}")
    return float(values[0]), float(values[1])


def flag(name: str, value: object) -> bool:
    """Return `value` as True or False."""
    if value not in (False, True):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def dictionary(name: str, value: Any) -> dict[Any, Any]:
    """Return a copy of a dict or a Series, which later edits by the caller can't reach."""
    if not isinstance(value, Mapping | pd.Series):
        raise ValueError(f"{name} must be a dict, not {value!r}")
    return dict(value.items())


def settle(frozen: object, **checked: Any) -> None:
    """Store checked arguments, from the ``__post_init__`` of a frozen dataclass."""
    for name, value in checked.items():
        object.__setattr__(frozen, name, value)


def instance(name: str, value: object, kind: type) -> None:
    """Refuse a `value` of another kind."""
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}")


def one_of(name: str, value: str, *choices: str) -> str:
    """Return `value` if it is among `choices`."""
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return value
