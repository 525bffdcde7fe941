"""What a regimen is to achieve, and what it costs to miss."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pkexamples.posterior import Exposure
from pkexamples.units import area_unit
from pkexamples.validation import Array, non_negative, numbers, ordered_pair, positive

Range = tuple[float, float]
Target = Range | Mapping[Any, Range]
Loss = Callable[[Any], ArrayLike]
PLAIN_MEASURES = {"auc": "AUC", "peak": "peak", "trough": "trough"}


@dataclass(frozen=True)
class TimeAbove:
    """A key for a target: the share of the time above a threshold, from 0 to 1.

    Parameters
    ----------
    threshold : float
        A concentration, such as the MIC.
    unbound : float
        The fraction of the drug that is free, and so counts towards the threshold.

    Examples
    --------
    >>> target = {pk.TimeAbove(2, unbound=0.98): (0.4, 1)}
    """

    threshold: float
    unbound: float = 1.0

    def __call__(self, exposure: Exposure) -> Any:
        """Return this measure of an exposure."""
        return exposure.fraction_above(self.threshold, unbound=self.unbound)

    def __str__(self) -> str:
        return f"time above {positive('threshold', self.threshold):g}"


@dataclass(frozen=True)
class LevelAt:
    """A key for a target: the concentration so many `hours` after the dose, or window, begins."""

    hours: float

    def __call__(self, exposure: Exposure) -> Any:
        """Return this measure of an exposure."""
        return exposure.level(self.hours)

    def __str__(self) -> str:
        return f"level at {non_negative('hours', self.hours):g} h"


class Aim:
    """The `ranges` of a target by measure, with a loss. By default, any miss costs one."""

    def __init__(self, target: Target, loss: Loss | None) -> None:
        self.pair, self.loss = not isinstance(target, Mapping), loss
        if not isinstance(target, Mapping):
            self.ranges: dict[Any, Range] = {"auc": ordered_pair("target", target)}
        elif not target:
            raise ValueError("target must name at least one measure")
        else:
            self.ranges = {_measure(key): _range(key, ends) for key, ends in target.items()}

    def measure(self, exposure: Exposure) -> dict[Any, Array]:
        """Return each measure's value for each draw."""
        found = {
            key: key(exposure) if callable(key) else getattr(exposure, key) for key in self.ranges
        }
        return {key: np.atleast_1d(getattr(value, "values", value)) for key, value in found.items()}

    def sides(self, key: Any, values: Array) -> dict[str, NDArray[np.bool_]]:
        """Mark the draws that are below, within and above one measure's range."""
        low, high = self.ranges[key]
        below, above = values < low, (values > high) | np.isinf(values)
        return {"below": below, "within": ~(below | above), "above": above}

    def within(self, values: Mapping[Any, Array]) -> NDArray[np.bool_]:
        """Mark the draws that meet every range at once."""
        return np.all([self.sides(key, values[key])["within"] for key in self.ranges], axis=0)

    def distance(self, values: Mapping[Any, Array]) -> Array:
        """Return how far each draw is outside its ranges, from 0 to 1 for each."""
        total: Array = np.zeros(())
        for key, (low, high) in self.ranges.items():
            value, nearest = values[key], np.clip(values[key], low, min(high, 1e100))
            total = (
                total
                + 1
                - (np.minimum(value, nearest) + 1e-100) / (np.maximum(value, nearest) + 1e-100)
            )
        return total

    def losses(self, values: Mapping[Any, Array]) -> Array:
        """Return each draw's loss."""
        if self.loss is None:
            return 1.0 - self.within(values)
        given, example = values["auc"] if self.pair else dict(values), next(iter(values.values()))
        try:
            losses = np.broadcast_to(numbers("its result", self.loss(given)), example.shape)
            if (
                np.isnan(losses).any()
                or (np.isinf(losses) & np.isfinite([*values.values()]).all(axis=0)).any()
            ):
                raise ValueError("its result must be finite")
        except (TypeError, ValueError, KeyError) as error:
            usage = (
                "an array of AUCs into a finite cost for each, as lambda auc: auc < 400"
                if self.pair
                else "a dict of arrays, keyed as target is, into costs, as lambda x: x['peak'] < 16"
            )
            raise ValueError(f"loss must turn {usage} does: {error!r}") from error
        return losses

    def describe(self, unit: str) -> str:
        """Put the target into words."""
        parts = []
        for key, (low, high) in self.ranges.items():
            scale, suffix = (100, "%") if isinstance(key, TimeAbove) else (1, f" {unit}")
            suffix = f" {area_unit(unit)}" if key == "auc" else suffix
            span = f"{scale * low:g} to {scale * high:g}{suffix}"
            if high == math.inf or isinstance(key, TimeAbove) and high >= 1:
                span = f"at least {scale * low:g}{suffix}"
            elif low <= 0:
                span = f"at most {scale * high:g}{suffix}"
            parts.append(f"{name_of(key)}{f' {unit}' * isinstance(key, TimeAbove)} {span}")
        return " and ".join([", ".join(parts[:-1]), parts[-1]] if parts[1:] else parts)


def name_of(key: Any) -> str:
    """Return a measure's name, as it stands in a sentence."""
    return PLAIN_MEASURES.get(key) or str(key)


def _measure(key: Any) -> Any:
    if key not in PLAIN_MEASURES and not isinstance(key, TimeAbove | LevelAt):
        raise ValueError(
            f"target names {key!r}, which is not 'auc', 'peak', 'trough', a TimeAbove or a LevelAt"
        )
    return key


def _range(key: Any, ends: Any) -> Range:
    values = numbers(f"target[{key!r}]", ends)
    if values.shape != (2,) or not values[0] <= values[1] or values[0] == math.inf:
        raise ValueError(f"target[{key!r}] must be two numbers, the lower first, not {ends!s}")
    if isinstance(key, TimeAbove) and (values[0] > 1 or 1 < values[1] < math.inf):
        raise ValueError(f"target[{key!r}] is a fraction of the time (0.4 for 40%), not {ends!s}")
    return float(values[0]), float(values[1])
