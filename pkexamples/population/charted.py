"""A population model applied to one chart: from standard normal scores to parameter values."""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from pkexamples.distributions.sobol import further_axis
from pkexamples.kinetics import ParameterSets, Values
from pkexamples.kinetics.sets import Periods
from pkexamples.patient import Moment, Patient
from pkexamples.population.occasions import ByColumn, ByHours, Occasions
from pkexamples.population.typical import TypicalValues
from pkexamples.units import same_unit
from pkexamples.validation import Array

if TYPE_CHECKING:
    from pkexamples.population.model import PopulationModel

LARGEST_ETA = 50.0  # a parameter is never taken further than e^50 from its typical value


class ChartedModel:
    """A model's typical values and occasions, through one patient's chart.

    Scores have the axes (dimension, draw). The patient's own come first, and then those of each
    occasion in turn, one for each of the model's `occasion_effects`.
    """

    def __init__(self, model: "PopulationModel", patient: Patient) -> None:
        if not isinstance(patient, Patient):
            raise ValueError(
                f"patient must be one Patient, not a {type(patient).__name__}; "
                "pick one from read_patients by its ID"
            )
        _check_units(model, patient)
        self.model, self.patient = model, patient
        self.typical = TypicalValues(model, patient)
        model.equations.check_chart(patient, self.typical.table)
        self.occasions = Occasions()
        if model.occasion_effects and isinstance(model.occasions, str):
            self.occasions = ByColumn(patient, model.occasions.upper())
        elif model.occasion_effects:
            self.occasions = ByHours(patient, float(model.occasions or 0))

    def used(self) -> list[str]:
        """Return the covariates that the model asked for, and any column of occasions."""
        column = self.model.occasions
        return sorted(self.typical.asked | ({column.upper()} if isinstance(column, str) else set()))

    def unused(self) -> list[str]:
        """Return the chart's covariates, or other columns, that the model makes no use of."""
        return [name for name in self.patient.readings if name not in self.used()]

    def periods(self, end: float) -> tuple[list[Moment], list[int], Callable[..., Values]]:
        """Return the openings up to `end` (h), each period's occasion, and how to get values.

        That function takes the patient's scores, and those of each period's occasion with the
        axes (period, effect, draw).
        """
        starts, numbers = self.occasions.periods(end)
        changes = self.typical.openings[: bisect(self.typical.openings, Moment.after(end))]
        openings = sorted({*starts, *changes})
        rows = [0, *(bisect(changes, opening) for opening in openings)]
        typical = {name: by_period[rows, None] for name, by_period in self.typical.table.items()}
        typical = {name: v if np.ptp(v) else v[:1] for name, v in typical.items()}

        def values(own: Array, by_period: Array) -> Values:
            return multiplied(typical, self.etas(own, by_period))

        return openings, [numbers[0], *(numbers[bisect(starts, m)] for m in openings)], values

    def etas(self, own: Array, occasion: Array | None = None) -> dict[str, Array]:
        """Return the random effects, from the patient's scores and those of an occasion."""
        model = self.model
        etas = dict(zip(model.random_effects, model.omega_root @ own, strict=True))
        for effect, name in enumerate(model.occasion_effects if occasion is not None else ()):
            assert occasion is not None
            sd = model.occasion_variances[name] ** 0.5
            etas[name] = etas.get(name, 0) + sd * occasion[..., effect, :]
        return etas

    def sets(self, scores: Array, seen: Sequence[int], seed: int | None) -> "RandomSets":
        """Return the parameter sets that `scores` stand for. See `RandomSets`."""
        shared = self.model.equations, self.patient, scores.shape[1], self.model.unit_scale
        return RandomSets(*shared, self, scores, tuple(seen), seed)


@dataclass(frozen=True, eq=False)
class RandomSets(ParameterSets):
    """Parameter sets from a population model. `scores` include those of the `seen` occasions.

    Any other occasion draws fresh scores from `seed`, the same at every call. With no seed, as
    for a MAP, its effects are zero.
    """

    charted: ChartedModel
    scores: Array
    seen: tuple[int, ...]
    seed: int | None

    def periods(self, end: float) -> Periods:
        openings, numbers, values = self.charted.periods(end)
        distinct, which = np.unique(numbers, return_inverse=True)
        occasions = np.array([self._occasion(number) for number in distinct.tolist()])
        return openings, lambda draws: values(self.own[:, draws], occasions[..., draws][which])

    def at(self, time: float | None = None) -> Mapping[str, Array]:
        return self._values(time, self.etas(time))

    def ahead(self) -> Mapping[str, Array]:
        return self._values(None, self.charted.etas(self.own, self._fresh(0)))

    def etas(self, time: float | None = None) -> Mapping[str, Array]:
        occasion = None if time is None else self._occasion(self.charted.occasions.at(time))
        return self.charted.etas(self.own, occasion)

    def covariates(self) -> list[str]:
        return self.charted.used()

    def on(self, patient: Patient) -> Self:
        return replace(self, patient=patient, charted=ChartedModel(self.charted.model, patient))

    @cached_property
    def own(self) -> Array:
        """The scores of the patient's own effects, which all occasions share."""
        return self.scores[: self.charted.model.omega_root.shape[1]]

    def _values(self, time: float | None, etas: Mapping[str, Array]) -> dict[str, Array]:
        values = multiplied(self.charted.typical.at(time), etas)
        return {name: np.broadcast_to(value, self.count) for name, value in values.items()}

    def _occasion(self, number: int) -> Array:
        """Return an occasion's scores, with the axes (effect, draw)."""
        effects = len(self.charted.model.occasion_effects)
        if number in self.seen:
            return self.scores[len(self.own) + effects * self.seen.index(number) :][:effects]
        ahead = number - max(self.seen, default=-1)
        return self._fresh(2 * ahead - 1 if ahead > 0 else 2 - 2 * ahead)

    def _fresh(self, turn: int) -> Array:
        """Return further axes. Turn 0 is for a steady state; odd ones lie ahead, even behind."""
        effects = len(self.charted.model.occasion_effects)
        if self.seed is None or not effects:
            return np.zeros((effects, self.count))
        axes = len(self.scores) + effects * turn + np.arange(effects)
        return np.array([further_axis(self.count, axis, self.seed) for axis in axes.tolist()])


def multiplied(typical: Mapping[str, Array | float], etas: Mapping[str, Array]) -> dict[str, Array]:
    """Return typical values times ``exp(eta)``."""
    return {
        name: value * np.exp(etas[name].clip(-LARGEST_ETA, LARGEST_ETA))
        if name in etas
        else np.asarray(value)
        for name, value in typical.items()
    }


def _check_units(model: "PopulationModel", patient: Patient) -> None:
    expected = {name.upper(): unit for name, unit in model.units.items()}
    expected |= {name: spec.unit for name, spec in model.covariates.items()}
    expected |= dict.fromkeys(["DV", "LLOQ", "LOQ"], model.concentration_unit)
    for column, unit in patient.units.items():
        if (wanted := expected.get(column.upper())) and not same_unit(unit, wanted):
            raise ValueError(f"column {column} is in {unit}, but the model needs it in {wanted}")
