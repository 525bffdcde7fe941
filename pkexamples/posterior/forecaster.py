"""What a posterior and a point estimate share: parameter sets applied to a chart."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from pkexamples.kinetics import ParameterSets
from pkexamples.patient import CovariateChange, Dose, Patient, tidy_time
from pkexamples.patient.chart import in_order
from pkexamples.posterior.curve import time_until_below
from pkexamples.posterior.exposure import Exposure
from pkexamples.validation import Array, number, ordered_pair, positive


@dataclass(frozen=True, eq=False, repr=False)
class Forecaster(ABC):
    """Parameter sets for one chart. `units` are the parameters', and `unit` the concentration's."""

    sets: ParameterSets
    units: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    unit: str = field(default="mg/L", kw_only=True)
    # When the first dose that was proposed, and not charted, begins.
    proposed_from: float = field(default=math.inf, kw_only=True)

    @property
    def patient(self) -> Patient:
        """The chart that forecasts are made for."""
        return self.sets.patient

    def with_doses(self, doses: Iterable[Dose]) -> Self:
        """Return a copy whose forecasts include `doses`, on top of all those in the chart."""
        proposed = _proposed(doses)
        added = self._edited(lambda patient: _after_levels(patient, proposed).with_doses(proposed))
        return added._proposing(proposed)

    def switch_to(self, doses: Iterable[Dose]) -> Self:
        """Return a copy in which `doses` replace all others from their start.

        An infusion that is running then is stopped. To stop all dosing, give an amount of zero.
        """
        if not (proposed := _proposed(doses)):
            raise ValueError("doses must hold at least one Dose; its amount may be zero")
        start = proposed[0].moment.time

        def switch(patient: Patient) -> Patient:
            replaced = [dose.moment for dose in patient.doses if dose.moment.time >= start]
            if replaced and patient.levels and replaced[0] < patient.levels[-1].moment:
                raise ValueError(
                    f"doses can't replace the one at {start:g} h, as a level followed it"
                )
            return _after_levels(patient, proposed).stopped_at(start).with_doses(proposed)

        return self._edited(switch)._proposing(proposed)

    def with_covariates(self, time: float, values: Mapping[str, Any]) -> Self:
        """Return a copy that asks "what if": covariates step to `values` at `time` (h).

        Parameters
        ----------
        time : float
            No earlier than the last level, and the last measurement of those covariates.
        values : dict
            Such as ``{"CRCL": 30}``. A new label in the column of occasions opens a fresh one.

        Raises
        ------
        ValueError
            If the step would change the past, or the model uses no such covariate.
        """
        change = CovariateChange(time, values)

        def step(patient: Patient) -> Patient:
            past = [level.moment for level in patient.levels[-1:]]
            past += [x.moment for name in values for x in patient.readings.get(name.upper(), ())]
            if past and (latest := max(past)) > change.moment:
                raise ValueError(
                    f"time must not precede the record at {latest.time:g} h; "
                    "to change the past, add it to the patient and fit again"
                )
            return replace(patient, changes=[*patient.changes, change])

        known = {name for sets in self._all_sets() for name in sets.covariates()}
        for name in {name.upper() for name in change.values} - known:
            raise ValueError(
                f"values: the model uses {', '.join(sorted(known)) or 'no covariates'}, not {name}"
            )
        return self._edited(step)

    def exposure(
        self, regimen: Dose | Iterable[Dose] = (), *, window: tuple[float, float] | None = None
    ) -> Exposure:
        """Return the AUC, peak, trough and time above a threshold that a regimen would give.

        Parameters
        ----------
        regimen : Dose or list of Dose
            Such as a load and then maintenance. A dose with an `interval` and no `count` goes on
            for ever. A continuous infusion is one whose `duration` equals its `interval`.
        window : (float, float), optional
            The times (h) between which to look. The regimen replaces the charted doses from its
            start; with no regimen, the chart stands as it is. With no window, the result is for
            the steady state of the dose that goes on, under the latest covariates, and on an
            occasion not yet seen.

        Returns
        -------
        Exposure

        Raises
        ------
        ValueError
            If there is no window, and not exactly one dose that goes on for ever.

        Examples
        --------
        >>> posterior = pk.worked_examples.three_clearances()
        >>> exposure = posterior.exposure(pk.Dose(24, 1000, duration=1, interval=12))
        >>> round(exposure.auc.median()), round((exposure.trough > 10).mean(), 2)
        (500, 0.7)
        """
        doses = in_order("regimen", regimen, Dose)
        if window is None:
            steady = replace(_maintenance(doses), time=0, steady_state=True, count=1, row=None)
            held = self._on_sets(lambda sets: sets.held(Patient([steady])))
            return Exposure(held, 0.0, steady.interval or 0.0, steady=True)
        start, end = ordered_pair("window", window)
        if doses and doses[0].time >= end:
            raise ValueError(f"window ends before the regimen that starts at {doses[0].time:g} h")
        runs = [dose if dose.count else _until(dose, end) for dose in doses]
        return Exposure(self.switch_to(runs) if runs else self, start, end, steady=False)

    def time_until_below(self, threshold: float, *, after: float | None = None) -> Any:
        """Return the hours until the concentration falls below `threshold`, and stays there.

        Parameters
        ----------
        threshold : float
            A concentration.
        after : float, optional
            The time (h) to count from. By default, the start of the last dose.

        Returns
        -------
        Draws, or a float for a plug-in
            Zero where it is below already, and stays so.
        """
        threshold = positive("threshold", threshold)
        start = None if after is None else number("after", after)
        return self._result(self._gather(lambda sets: time_until_below(sets, threshold, start)))

    @abstractmethod
    def _result(self, values: Array) -> Any:
        """Return values with the draws on their last axis as a user should get them."""

    def _all_sets(self) -> list[ParameterSets]:
        """Return our sets; an average has those of each rival."""
        return [self.sets]

    def _on_sets(self, change: Callable[[ParameterSets], ParameterSets]) -> Self:
        return replace(self, sets=change(self.sets))

    def _gather(self, compute: Callable[[ParameterSets], Array]) -> Array:
        parts = list(map(compute, self._all_sets()))
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)

    def _edited(self, edit: Callable[[Patient], Patient]) -> Self:
        return self._on_sets(lambda sets: sets.on(edit(sets.patient)))

    def _proposing(self, doses: list[Dose]) -> Self:
        return replace(self, proposed_from=min([self.proposed_from, *(d.time for d in doses)]))

    def _parameter(self, name: str, time: float | None) -> Array:
        time = None if time is None else number("time", time)
        return self._gather(lambda sets: pick(sets.at(time), name))


def pick(values: Mapping[str, Array], name: str) -> Array:
    """Return one parameter's values."""
    if name not in list(values):
        raise ValueError(f"name must be one of {', '.join(values)}, not {name!r}")
    return values[name]


def _proposed(doses: Iterable[Dose]) -> list[Dose]:
    return [replace(dose, row=None) for dose in Patient().with_doses(doses).doses]


def _after_levels(patient: Patient, doses: list[Dose]) -> Patient:
    levels = patient.levels
    if doses and levels and doses[0].moment.time < levels[-1].moment.time:
        raise ValueError(
            f"doses: one at {doses[0].time:g} h precedes the level at {levels[-1].time:g} h "
            "and would have changed it; add it to the patient and fit again"
        )
    return patient


def _maintenance(doses: Iterable[Dose]) -> Dose:
    endless = [
        dose for dose in doses if dose.count is None or dose.steady_state and dose.count == 1
    ]
    if len(endless) != 1:
        raise ValueError(
            "a steady state needs one dose with an interval and no count, which goes on for "
            "ever. For a course that ends, or for several that go on, give a window"
        )
    return endless[0]


def _until(dose: Dose, end: float) -> Dose:
    return replace(
        dose, count=max(1, math.ceil(tidy_time((end - dose.time) / (dose.interval or 1))))
    )
