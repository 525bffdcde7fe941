"""Evaluate bindings. This file also runs inside a notebook's kernel."""

import numpy as np


def evaluate(expressions, namespace):
    """Map each expression to a list of plain numbers or booleans, or to an error message."""
    results = {}
    for expression in expressions:
        try:
            value = eval(expression.removeprefix("*"), namespace)
            if expression.startswith("*"):
                results[expression] = _flatten(value)
            elif np.size(value) == 1:
                results[expression] = _flatten(np.ravel(value))
            else:
                results[expression] = "it has several values; spread them with *, or use all()"
        except Exception as error:
            results[expression] = f"{type(error).__name__}: {error}"
    return results


def _flatten(value):
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if isinstance(value, bool | np.bool_):
        return [bool(value)]
    if isinstance(value, str) or not np.iterable(value):
        return [float(value)]
    return [number for part in value for number in _flatten(part)]
