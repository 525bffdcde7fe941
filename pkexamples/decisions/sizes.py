"""The exposures from many sizes of one regimen, for the price of few solutions.

Where doses add up, the largest size and a size of zero give all the others. Otherwise each draw is
copied once for each size, and all the copies are solved side by side.
"""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from pkexamples.kinetics import ParameterSets, Values
from pkexamples.kinetics.sets import Chosen, Periods
from pkexamples.kinetics.steps import SIZE, blocks
from pkexamples.patient import Dose, Moment, Stage
from pkexamples.posterior import Exposure
from pkexamples.posterior.curve import Curves
from pkexamples.posterior.forecaster import Forecaster
from pkexamples.validation import Array

Doses = tuple[Dose, ...]
Window = tuple[float, float] | None
MOST_COPIES = 2**13  # of all draws, in one solution


def by_size(
    posterior: Forecaster, shape: Doses, sizes: Sequence[float], window: Window
) -> Iterator[Exposure]:
    """Yield the exposure from `shape` with its amounts multiplied by each of `sizes`."""

    def alone(size: float) -> Exposure:
        return posterior.exposure(resized(shape, size), window=window)

    largest, every = max(sizes), posterior._all_sets()
    full, shares = alone(largest), np.divide(sizes, largest or 1)
    if doses_add_up(posterior):
        nothing = Without(alone(0), full)
        yield from (Rescaled(full, nothing, share) for share in shares)
    elif all(sets.structure.resizes_doses for sets in every) and not shape[0].steady_state:
        since = Moment.before(shape[0].time, Stage.OPEN) if window else None
        for part in blocks(len(sizes), MOST_COPIES // sum(sets.count for sets in every)):
            copies = full._forecaster._on_sets(partial(Copies.of, sizes=shares[part], since=since))
            together, count = Exposure(copies, *full._span), len(shares[part])
            yield from (OneSize(full, together, slice(n, None, count)) for n in range(count))
    else:
        yield from map(alone, sizes)


def doses_add_up(posterior: Forecaster) -> bool:
    """Say whether twice the dose gives twice the concentration, for every rival."""
    return all(sets.structure.doses_add_up(sets.at()) for sets in posterior._all_sets())


def resized(doses: Doses, factor: float) -> Doses:
    """Return the doses with their amounts multiplied by `factor`."""
    return tuple(replace(dose, amount=round(dose.amount * factor, 12)) for dose in doses)


class Rescaled(Exposure):
    """The exposure from `factor` times the doses of `full`, where doses add up.

    `without` is the same with doses of zero: it holds what earlier doses leave.
    """

    def __init__(self, full: Exposure, without: "Without", factor: float) -> None:
        super().__init__(full._forecaster, *full._span)
        self._full, self._without, self._factor = full, without, factor

    @cached_property
    def _extremes(self) -> Array:
        if self._steady:
            return self._full._extremes * self._factor
        return np.hstack([curves.extremes() for curves in self._curves])

    @cached_property
    def _area(self) -> Array:
        return self._mix(self._full._area, self._without._area)

    @cached_property
    def _curves(self) -> list[Curves]:
        pairs = zip(self._full._curves, self._without._curves, strict=True)
        return [Curves(full.moments, self._mix(full.values, rest.values)) for full, rest in pairs]

    def _at(self, moments: list[Moment]) -> Array:
        return self._mix(self._full._at(moments), self._without._at(moments))

    def _mix(self, full: Array, without: Array) -> Array:
        return without + self._factor * (full - without)


class Without(Exposure):
    """The exposure from `nothing`, a regimen of zeros, at the very moments that trace `full`."""

    def __init__(self, nothing: Exposure, full: Exposure) -> None:
        super().__init__(nothing._forecaster, *full._span)
        self._full = full

    @cached_property
    def _curves(self) -> list[Curves]:
        pairs = zip(self._forecaster._all_sets(), self._full._curves, strict=True)
        return [Curves(full.moments, sets.concentrations(full.moments)) for sets, full in pairs]


class OneSize(Exposure):
    """The exposure of the draws of `full`, read from their `own` copies among all `together`."""

    def __init__(self, full: Exposure, together: Exposure, own: slice) -> None:
        super().__init__(full._forecaster, *full._span)
        self._together, self._own = together, own

    @cached_property
    def _extremes(self) -> Array:
        return self._together._extremes[:, self._own]

    @cached_property
    def _area(self) -> Array:
        return self._together._area[..., self._own]

    @cached_property
    def _curves(self) -> list[Curves]:
        return [Curves(x.moments, x.values[:, self._own]) for x in self._together._curves]

    def _at(self, moments: list[Moment]) -> Array:
        return self._together._at(moments)[:, self._own]


@dataclass(frozen=True, eq=False)
class Copies(ParameterSets):
    """Each set of `source` once for each of the `sizes`, which act on doses `since` a moment."""

    source: ParameterSets
    sizes: Array
    since: Moment | None

    @classmethod
    def of(cls, sets: ParameterSets, sizes: Array, since: Moment | None) -> "Copies":
        """Return the copies of some sets."""
        count = sets.count * len(sizes)
        return cls(
            sets.structure, sets.patient, count, sets.scale, sets, sizes, since, slack=sets.slack
        )

    def periods(self, end: float) -> Periods:
        """Return the source's periods, and one more that opens with the resized doses."""
        openings, values = self.source.periods(end)
        more = sorted({*openings, self.since}) if self.since else list(openings)
        rows = [0, *(bisect(openings, opening) for opening in more)]
        acts = np.array([False, *(x >= self.since for x in more)] if self.since else [True])

        def copied(draws: Chosen) -> Values:
            draw, size = np.divmod(np.arange(self.count)[draws], len(self.sizes))
            own = {name: v[rows] if len(v) > 1 else v for name, v in values(draw).items()}
            return own | {SIZE: np.where(acts[:, None], self.sizes[size], 1.0)}

        return more, copied

    def at(self, time: float | None = None) -> Mapping[str, Array]:
        """Return the source's values, repeated."""
        return {name: v.repeat(len(self.sizes)) for name, v in self.source.at(time).items()}
