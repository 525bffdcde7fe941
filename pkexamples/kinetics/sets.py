"""The contract for parameters: sets of actual values, applied to one chart."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.kinetics.steps import EXACT, Indices, Values, blocks
from pkexamples.kinetics.structure import Structure, check_solved
from pkexamples.kinetics.timeline import Solver, Timeline
from pkexamples.patient import Moment, Patient
from pkexamples.validation import Array, finite, together

NUMBERS_IN_MEMORY = 2**21  # in each array of a solution; more draws are taken in blocks
Chosen = slice | Indices
#: The moments that open each period but the first, and the values for any choice of draws.
Periods = tuple[Sequence[Moment], Callable[[Chosen], Values]]


@dataclass(frozen=True, eq=False)
class ParameterSets(ABC):
    """`count` sets of parameters, with the structure and the chart that they are for.

    A period opens whenever a parameter changes. `scale` turns mg/L into the model's unit of
    concentration, and `slack` is as for `Steps`. Results have the axes (time, draw).
    """

    structure: Structure
    patient: Patient
    count: int
    scale: float
    slack: float = field(default=EXACT, kw_only=True)

    @abstractmethod
    def periods(self, end: float) -> Periods:
        """Return the periods up to `end` (h)."""

    @abstractmethod
    def at(self, time: float | None = None) -> Mapping[str, Array]:
        """Return each parameter's draws at a time (h), or else the patient's usual ones now."""

    def ahead(self) -> Mapping[str, Array]:
        """Return each parameter's draws under the latest covariates, on an occasion to come."""
        return self.at()

    def etas(self, time: float | None = None) -> Mapping[str, Array]:
        """Return the random effects, those of the occasion included if `time` (h) is given."""
        raise ValueError("eta: listed candidates have no random effects; ask for the parameter")

    def covariates(self) -> list[str]:
        """Return the names of the covariates that the values depend on."""
        return []

    def on(self, patient: Patient) -> Self:
        """Return the same sets, applied to another chart."""
        return replace(self, patient=patient)

    def held(self, patient: Patient) -> "ListedSets":
        """Return the values of `ahead`, held still through another chart."""
        shared = self.structure, patient, self.count, self.scale
        return ListedSets(*shared, self.ahead(), slack=self.slack)

    def concentrations(self, moments: Sequence[Moment], draws: Indices | None = None) -> Array:
        """Return the concentration at each moment, for all draws or those listed."""
        return self._solve(Timeline.at_ends, self.structure.concentrations, moments, draws)

    def at_times(self, times: Array) -> Array:
        """Return the concentration at forecast times (h) of any shape."""
        moments = self.patient.forecast_moments(times)
        return self.concentrations(moments).reshape(*times.shape, self.count)

    def at_levels(self) -> Array:
        """Return the concentration at each of the patient's levels."""
        return self.concentrations([level.moment for level in self.patient.levels])

    def areas(self, start: ArrayLike, end: ArrayLike) -> Array:
        """Return the area under the curve over each window, from `start` to `end` (h)."""
        if not (spans := windows(start, end)).size:
            return self.at_times(spans[0])
        ends = list(map(Moment.after, spans.ravel().tolist()))
        first, last = min(ends), max(ends)
        breaks = [spell.end for spell in self.patient.dosing.since(first.time)]
        edges = sorted({*ends, *(moment for moment in breaks if first < moment < last)})
        pieces = self._solve(Timeline.summed, self.structure.areas, edges, None)
        place = {moment: index for index, moment in enumerate(edges)}
        low, high = np.reshape([place[moment] for moment in ends], spans.shape)
        # Unbounded pieces are counted apart, as infinity less infinity would be NaN.
        pieces[0] = 0
        endless, total = np.isinf(pieces).astype(np.int32), np.where(np.isinf(pieces), 0, pieces)
        for row in range(1, len(edges)):  # cumsum would jump about in memory
            endless[row] += endless[row - 1]
            total[row] += total[row - 1]
        areas = np.empty((low.size, self.count))
        for area, first_row, last_row in zip(areas, low.flat, high.flat, strict=True):
            alone = last_row == first_row + 1  # and so spared the rounding of a difference
            area[:] = pieces[last_row] if alone else total[last_row] - total[first_row]
            area[endless[last_row] > endless[first_row]] = np.inf
        return areas.reshape(*low.shape, self.count)

    @cached_property
    def _shared(self) -> dict[Any, Any]:
        return {}

    def _solve(
        self,
        collect: Callable[[Timeline, Solver, Values], Array],
        solver: Solver,
        moments: Sequence[Moment],
        draws: Indices | None,
    ) -> Array:
        result = np.empty((len(moments), self.count if draws is None else len(draws)))
        if moments:
            openings, values = self.periods(max(moments).time)
            timeline = Timeline(self.patient, moments, openings)
            timeline.allow(self.slack)
            for steps, _, _ in timeline.parts:
                steps.shared = self._shared
            for part in blocks(result.shape[1], NUMBERS_IN_MEMORY // timeline.size):
                own = values(part if draws is None else draws[part])
                result[:, part] = self.scale * check_solved(collect(timeline, solver, own), own)
        return result


@dataclass(frozen=True, eq=False)
class ListedSets(ParameterSets):
    """Candidates whose values are listed, and never change."""

    values: Mapping[str, Array]

    def __post_init__(self) -> None:
        self.structure.check_names(self.values)
        self.structure.check_chart(self.patient, self.values)

    def periods(self, end: float) -> Periods:
        return [], lambda draws: {name: v[None, draws] for name, v in self.values.items()}

    def at(self, time: float | None = None) -> Mapping[str, Array]:
        return self.values


@dataclass(frozen=True, eq=False)
class SomeSets(ParameterSets):
    """The sets of `source` that are `chosen`."""

    source: ParameterSets
    chosen: Indices

    def periods(self, end: float) -> Periods:
        openings, values = self.source.periods(end)
        return openings, lambda draws: values(self.chosen[draws])

    def at(self, time: float | None = None) -> Mapping[str, Array]:
        return {name: values[self.chosen] for name, values in self.source.at(time).items()}

    def ahead(self) -> Mapping[str, Array]:
        return {name: values[self.chosen] for name, values in self.source.ahead().items()}

    def on(self, patient: Patient) -> Self:
        return replace(self, patient=patient, source=self.source.on(patient))


def windows(start: ArrayLike, end: ArrayLike) -> Array:
    """Return the starts and the ends (h) of some windows, broadcast together."""
    spans = np.array(together({"start": finite("start", start), "end": finite("end", end)}))
    if (spans[1] < spans[0]).any():
        raise ValueError(f"end must not come before start, as it does in {start!s} to {end!s}")
    return spans
