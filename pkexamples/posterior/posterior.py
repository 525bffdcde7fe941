"""A patient's posterior, and forecasts averaged over it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pkexamples.display import Output, Shown, table
from pkexamples.display.errors import estimates_frame
from pkexamples.distributions import Draws
from pkexamples.distributions.estimates import median_and_interval, moments
from pkexamples.distributions.groups import NOT_SAMPLED
from pkexamples.distributions.weighted import resample
from pkexamples.kinetics import ParameterSets
from pkexamples.kinetics.sets import SomeSets, windows
from pkexamples.kinetics.steps import FAIR
from pkexamples.patient import Level, Patient
from pkexamples.patient.chart import in_order
from pkexamples.posterior.forecaster import Forecaster, pick
from pkexamples.posterior.pieces import MOST_NUMBERS, LongDraws, LongPredictive
from pkexamples.posterior.plug_in import PlugIn, SummarySet
from pkexamples.posterior.predictive import ErrorModels, Predictive
from pkexamples.residual import ErrorModel
from pkexamples.validation import Array, finite, number, one_of, settle, sum_to_one


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Forecaster, Shown):
    """Parameter sets with weights. A forecast is made for each set, and weighted alike.

    `fit` and `DiscretePosterior.from_candidates` make these. At the time of any dose but the
    very first, a forecast is the trough before that dose. A forecast into an occasion that no
    level has seen draws fresh effects for it. Concentrations are in the model's unit.

    Examples
    --------
    >>> posterior = pk.worked_examples.three_clearances()
    >>> round(posterior.concentration(5).mean(), 4)
    4.3598
    """

    weights: Array
    error: ErrorModel | None
    # How to make this kind of posterior anew, from another chart.
    refit: Callable[[Patient], Any] | None = field(default=None, kw_only=True)
    # Each draw's group, if they were sampled.
    groups: Any = field(default=NOT_SAMPLED, kw_only=True)

    def __post_init__(self) -> None:
        weights = sum_to_one("weights", self.weights)
        settle(self, weights=weights, groups=np.full(len(weights), self.groups))

    @property
    def concerns(self) -> tuple[str, ...]:
        """What deserves a closer look before this posterior is trusted. It shows with it."""
        return ()

    def parameter(self, name: str, time: float | None = None) -> Draws:
        """Return a parameter's distribution.

        Parameters
        ----------
        name : str
            Such as "CL".
        time : float, optional
            In h: take the covariates then, and that occasion's effect. By default the result is
            the patient's usual value: under the latest covariates, with no occasion's effect.

        Returns
        -------
        Draws
        """
        return self._result(self._parameter(name, time))

    def eta(self, name: str, time: float | None = None) -> Draws:
        """Return the distribution of a random effect: log of parameter over typical value.

        It is the patient's own. With a `time` (h), that occasion's effect is added.
        """
        time = None if time is None else number("time", time)

        def effect(sets: ParameterSets) -> Array:
            return sets.etas(time).get(name, 0 * pick(sets.at(), name))

        return self._result(self._gather(effect))

    def derived(self, function: Callable[[Mapping[str, Array]], ArrayLike]) -> Draws:
        """Return the distribution of a function of the parameters' usual values.

        For example, ``lambda p: p["CL"] / p["V"]`` gives the elimination rate constant, and the
        mean of a condition such as ``p["CL"] < 3`` is its probability.
        """
        return self._result(self._gather(lambda sets: np.asarray(function(dict(sets.at())))))

    def concentration(self, time: ArrayLike) -> Draws:
        """Return the structural concentration, free of residual error.

        Parameters
        ----------
        time : float or array
            In h.

        Returns
        -------
        Draws
            A distribution for each time. Ask it for its ``mean()`` or ``interval()``.
        """
        return self._over_time(ParameterSets.at_times, finite("time", time))

    def measurement(self, time: ArrayLike) -> Predictive:
        """Return the distribution of what a new sample would measure, residual error included.

        Parameters
        ----------
        time : float or array
            In h.

        Returns
        -------
        Predictive
            A distribution for each time. Ask it for its ``mean()`` or ``interval()``.
        """
        structural = self.concentration(time)
        if isinstance(structural, LongDraws):
            return LongPredictive(structural, self._errors())
        return Predictive(structural, self._errors())

    def fitted(self) -> Draws:
        """Return the distribution of the structural concentration at each of the levels."""
        return self._fitted

    @cached_property
    def _fitted(self) -> Draws:
        return self._result(self._gather(ParameterSets.at_levels))

    def auc(self, start: ArrayLike, end: ArrayLike) -> Draws:
        """Return the distribution of the area under the curve from `start` to `end` (h)."""
        return self._over_time(ParameterSets.areas, *windows(start, end))

    def update(self, levels: Level | Iterable[Level]) -> Self:
        """Return the posterior after one more level, or several. It is fitted afresh.

        Doses that were added with `with_doses` or `switch_to` then count as given.
        """
        if self.refit is None:
            raise ValueError("this posterior doesn't know how it was made, so it can't be updated")
        new = in_order("levels", levels, Level)
        return self.refit(self.patient.with_levels([*self.patient.levels, *new]))

    def plug_in(self, at: Literal["mean", "median"]) -> PlugIn:
        """Return each parameter's mean or median, as one set for plug-in forecasts."""
        summary = Draws.mean if one_of("at", at, "mean", "median") == "mean" else Draws.median
        sets = self.sets
        one = SummarySet(sets.structure, sets.patient, 1, sets.scale, sets, self.weights, summary)
        return PlugIn(one, f"posterior {at}", units=self.units, unit=self.unit)

    def summary(self) -> pd.DataFrame:
        """Return the mean, SD, median and 90% credible interval of each parameter's usual value."""
        rows = {}
        for name in self._names():
            values = self.parameter(name)
            rows[self.label(name)] = moments(values) | median_and_interval(values)
        return estimates_frame(rows.values(), pd.Index(rows, name="Parameter"))

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each draw, with its parameters' usual values and its ``weight``.

        The draws are not equally likely, so any summary of them must use the weights.
        """
        return pd.DataFrame(self.sets.at()).assign(weight=self.weights)

    def label(self, name: str) -> str:
        """Return a parameter's name with its unit, if the model gives one."""
        return f"{name} ({self.units[name]})" if self.units.get(name) else name

    def _thinned(self, count: int, slack: float = FAIR) -> Self:
        """Return about `count` of the draws, solved with `slack`, where few digits will do."""
        if len(self.weights) <= count:
            return self._on_sets(lambda sets: replace(sets, slack=FAIR))
        weights = np.zeros(len(self.weights))
        chosen, weights[chosen] = resample(self.weights, count)
        starts, places = iter(np.cumsum([0, *(sets.count for sets in self._all_sets())])), []

        def some(sets: ParameterSets) -> SomeSets:
            shares = weights[(start := next(starts)) :][: sets.count]
            chosen = np.union1d(np.flatnonzero(shares), shares.argmax())  # a rival keeps one
            places.append(start + chosen)
            shared = sets.structure, sets.patient, len(chosen), sets.scale
            return SomeSets(*shared, sets, chosen, slack=slack)

        thinned, kept = self._on_sets(some), np.concatenate(places)
        return replace(thinned, weights=weights[kept], groups=self.groups[kept])

    def _names(self) -> list[str]:
        """Return the parameters that every set has."""
        first, *others = (sets.at() for sets in self._all_sets())
        return [name for name in first if all(name in other for other in others)]

    def _result(self, values: Array) -> Draws:
        return Draws(values, self.weights, self.groups)

    def _over_time(self, compute: Callable[..., Array], *times: Array) -> Draws:
        """Return what `compute` makes of each of our sets and `times`, in pieces if it is large."""

        def values(part: Any) -> Array:
            return self._gather(lambda sets: compute(sets, *(each[part] for each in times)))

        if times[0].ndim == 1 and times[0].size * len(self.weights) > MOST_NUMBERS:
            return LongDraws(values, times[0].size, self.weights, self.groups)
        return self._result(values(...))

    def _errors(self) -> ErrorModels:
        """Return each error model, with the draws that it is for."""
        if not isinstance(self.error, ErrorModel):
            raise ValueError("error: levels and measurements need an error model")
        return [(slice(None), self.error)]

    def _parts(self) -> list[str | Output]:
        return [*(f"Caution: {text}" for text in self.concerns), table(self.summary(), digits=3)]
