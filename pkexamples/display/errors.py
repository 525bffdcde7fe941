"""DataFrames that remember the Monte Carlo errors of their numbers, for `table` to heed."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from pkexamples.display.numbers import Estimate

KEY = "monte_carlo_errors"


class Errors(dict[float, float]):
    """The errors by value, and not by place, so that they outlast any rearranging."""

    def __deepcopy__(self, memo: object) -> "Errors":
        return self  # or pandas would copy it at every step


def estimates_frame(rows: Iterable[Mapping[str, Any]], index: Any = None) -> pd.DataFrame:
    """Return rows as plain numbers, noting the error of each `Estimate` among them."""
    rows = list(rows)
    plain = [{k: x.value if isinstance(x, Estimate) else x for k, x in row.items()} for row in rows]
    frame = pd.DataFrame(plain, index)
    frame.attrs[KEY] = Errors(x for row in rows for x in row.values() if isinstance(x, Estimate))
    return frame


def stacked(frames: Mapping[str, pd.DataFrame], heading: str) -> pd.DataFrame:
    """Return frames one above the other, labelled by their keys, with all their errors."""
    whole = pd.concat(frames, names=[heading])
    whole.attrs[KEY] = Errors(x for frame in frames.values() for x in errors_of(frame).items())
    return whole


def errors_of(data: Any) -> Mapping[float, float]:
    """Return the errors that a DataFrame or Series remembers, if any."""
    return getattr(data, "attrs", {}).get(KEY, {})
