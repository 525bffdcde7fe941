"""What a posterior and a point estimate share: parameter sets applied to a chart."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.kinetics import Kinetics
from pkexamples.patient import Dose, Patient, chart_order, tidy_time
from pkexamples.validation import Array, finite, number


@dataclass(frozen=True, eq=False, repr=False)
class Forecaster:
    """Parameter sets, each held as factors that multiply the typical values."""

    kinetics: Kinetics
    factors: Mapping[str, Array]

    @property
    def patient(self) -> Patient:
        """The chart that forecasts are made for."""
        return self.kinetics.patient

    def with_doses(self, doses: Iterable[Dose]) -> Self:
        """Return a copy whose forecasts include `doses`, on top of all those in the chart."""
        return self._on_chart(self.patient.with_doses(self._proposed(doses)))

    def switch_to(self, doses: Iterable[Dose]) -> Self:
        """Return a copy in which `doses` replace all charted doses from their start onwards."""
        doses = self._proposed(doses)
        if not doses:
            raise ValueError("doses must hold at least one Dose; its amount may be zero")
        start, levels = doses[0].time, self.patient.levels
        replaced = [dose for dose in self.patient.doses if tidy_time(dose.time) >= tidy_time(start)]
        if replaced and levels and chart_order(replaced[0]) < chart_order(levels[-1]):
            raise ValueError(f"doses can't replace the one at {start:g} h, as a level followed it")
        return self._on_chart(self.patient.stopped_at(start).with_doses(doses))

    def _proposed(self, doses: Iterable[Dose]) -> list[Dose]:
        doses = [replace(dose, row=None) for dose in Patient().with_doses(doses).doses]
        levels = self.patient.levels
        if doses and levels and tidy_time(doses[0].time) < tidy_time(levels[-1].time):
            raise ValueError(
                f"doses: one at {doses[0].time:g} h precedes the level at {levels[-1].time:g} h "
                "and would have changed it; add it to the patient and fit again"
            )
        return doses

    def _on_chart(self, patient: Patient) -> Self:
        return replace(self, kinetics=replace(self.kinetics, patient=patient))

    def _concentrations(self, time: ArrayLike) -> Array:
        times = finite("time", time)
        values = self.kinetics.at_times(self.factors, times)
        return values.reshape(times.shape + values.shape[-1:])

    def _values(self, name: str, time: float | None = None) -> Array:
        """Return a parameter under the covariates at `time`, or under the latest."""
        typical, period = self.kinetics.typical, -1
        if name not in list(typical):
            raise ValueError(f"name must be one of {', '.join(typical)}, not {name!r}")
        if time is not None:
            period = sum(change.time < number("time", time) for change in self.kinetics.changes)
        draws = max(map(len, self.factors.values()), default=1)
        return typical[name][period] * self.factors.get(name, np.ones(draws))
