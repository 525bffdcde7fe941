"""Forecasts from one chosen parameter set."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.distributions import Draws
from pkexamples.distributions.base import Summary, plain
from pkexamples.kinetics import ParameterSets
from pkexamples.kinetics.sets import Periods
from pkexamples.patient import Patient
from pkexamples.posterior.forecaster import Forecaster
from pkexamples.validation import Array, finite, number


@dataclass(frozen=True, eq=False, repr=False)
class PlugIn(Forecaster):
    """One parameter set, treated as if it were certain. Its forecasts are plain numbers.

    `Posterior.plug_in` and `find_map` make these; `label` says which set it is.
    """

    label: str

    @property
    def parameters(self) -> dict[str, float]:
        """Every parameter's usual value: under the latest covariates, with no occasion's effect."""
        return {name: values.item() for name, values in self.sets.at().items()}

    @property
    def eta(self) -> dict[str, float]:
        """The patient's random effects: each varying parameter over its typical value, in logs."""
        return {name: values.item() for name, values in self.sets.etas().items()}

    def parameter(self, name: str, time: float | None = None) -> float:
        """Return a parameter's value at `time` (h), on that occasion; or else its usual value."""
        return self._parameter(name, time).item()

    def occasion_eta(self, time: float) -> dict[str, float]:
        """Return the random effects that the occasion at `time` (h) adds to `eta`."""
        etas, own = self.sets.etas(number("time", time)), self.eta
        return {name: values.item() - own.get(name, 0) for name, values in etas.items()}

    def concentration(self, time: ArrayLike) -> Summary:
        """Return the plug-in concentration at a time or times (h)."""
        return self._result(self.sets.at_times(finite("time", time)))

    def fitted(self) -> Summary:
        """Return the plug-in concentration at each of the patient's levels."""
        return self._result(self.sets.at_levels())

    def auc(self, start: ArrayLike, end: ArrayLike) -> Summary:
        """Return the plug-in area under the curve from `start` to `end` (h)."""
        return self._result(self.sets.areas(start, end))

    def _result(self, values: Array) -> Summary:
        return plain(values[..., 0])

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value:.4g}" for name, value in self.parameters.items())
        return f"<Plug-in at the {self.label}: {values}>"


@dataclass(frozen=True, eq=False)
class SummarySet(ParameterSets):
    """One set, which holds a `summary` of each parameter's weighted draws at each time."""

    source: ParameterSets
    weights: Array
    summary: Callable[[Draws], Summary]

    def periods(self, end: float) -> Periods:
        openings, values = self.source.periods(end)
        summarised = self._summarise(values(slice(None)))
        return openings, lambda draws: summarised

    def at(self, time: float | None = None) -> Mapping[str, Array]:
        return self._summarise(self.source.at(time))

    def ahead(self) -> Mapping[str, Array]:
        return self._summarise(self.source.ahead())

    def etas(self, time: float | None = None) -> Mapping[str, Array]:
        factors = {name: np.exp(eta) for name, eta in self.source.etas(time).items()}
        return {name: np.log(factor) for name, factor in self._summarise(factors).items()}

    def covariates(self) -> list[str]:
        return self.source.covariates()

    def on(self, patient: Patient) -> Self:
        return replace(self, patient=patient, source=self.source.on(patient))

    def _summarise(self, values: Mapping[str, Array]) -> dict[str, Array]:
        return {
            name: np.asarray(self.summary(Draws(rows, self.weights)))[..., None]
            if np.ptp(rows, axis=-1).any()
            else rows[..., :1]
            for name, rows in values.items()
        }
