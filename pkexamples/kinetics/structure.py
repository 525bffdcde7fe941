"""The contract that every structural model keeps."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.kinetics.steps import Steps, Values
from pkexamples.kinetics.timeline import Timeline
from pkexamples.patient import Dose, Patient, locate
from pkexamples.validation import Array, finite, instance, together

#: The relative error allowed in holding parameters still while a covariate moves.
DRIFT_TOLERANCE = 1e-3


class Structure(ABC):
    """A structural model: from doses and parameter values to concentrations, in mg/L.

    It never sees a typical value, a covariate or a random effect. To make your own, write a
    subclass with `concentrations` and `areas`. A plain formula, or `DifferentialEquations`,
    is usually less work.

    Attributes
    ----------
    name : str
        For messages.
    required : tuple of str
        The parameters that it needs.
    optional : tuple of str or None
        The others that it takes; None allows any.
    """

    name = "structure"
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] | None = None
    has_steady_state = True
    resizes_doses = False  # whether it takes doses from `Doses.inputs`, which heeds their `SIZE`

    @abstractmethod
    def concentrations(self, steps: Steps, values: Values) -> Array:
        """Return the concentration (mg/L) as each step ends, with the axes (step, draw)."""

    @abstractmethod
    def areas(self, steps: Steps, values: Values) -> Array:
        """Return the area under the curve (mg·h/L) of each step, with the axes (step, draw)."""

    def doses_add_up(self, names: Collection[str]) -> bool:
        """Say whether, with these parameters, twice the dose gives twice the concentration."""
        return False

    def drift(self, before: Mapping[str, float], after: Mapping[str, float], hours: float) -> float:
        """Return into how many periods to cut the `hours` over which parameters move so."""
        return largest_change(before, after, before) / DRIFT_TOLERANCE

    def check_names(self, names: Collection[str]) -> None:
        """Refuse parameters that the structure doesn't know, or lacks."""
        takes = f"{self.name} takes {', '.join(self.required)}"
        takes += f", and optionally {', '.join(self.optional)}" if self.optional else ""
        for name in names:
            if self.optional is not None and name not in self.required + self.optional:
                raise ValueError(f"unknown parameter {name!r}: {takes}")
        for name in self.required:
            if name not in names:
                raise ValueError(f"parameter {name!r} is missing: {takes}")

    def check_chart(self, patient: Patient, names: Collection[str]) -> None:
        """Refuse a chart that the structure can't follow with these parameters."""
        for dose in patient.doses:
            if dose.modelled_duration and "D" not in names:
                raise ValueError(f"{locate(dose, 'RATE')} needs the model to have a duration, D")

    def __call__(
        self, parameters: Mapping[str, ArrayLike], doses: Sequence[Dose], times: ArrayLike
    ) -> Array:
        """Return concentrations, in mg/L.

        Parameters
        ----------
        parameters : dict
            Each parameter's value, as a number or an array.
        doses : list of Dose
            The dosing history.
        times : float or array
            In h. At the time of any dose but the very first, the result is the trough before it.

        Returns
        -------
        array
            With the parameters' axes first, and then those of `times`.
        """
        instance("parameters", parameters, Mapping)
        arrays = together({name: check_values(name, given) for name, given in parameters.items()})
        patient, times = Patient(doses), finite("times", times)
        self.check_names(parameters)
        self.check_chart(patient, parameters)
        values = {
            name: array.reshape(1, -1) for name, array in zip(parameters, arrays, strict=True)
        }
        timeline = Timeline(patient, patient.forecast_moments(times), openings=[])
        # A column of draws broadcasts against the times, as it would in NumPy.
        shape = arrays[0].shape[:1] if arrays[0].shape[1:] == (1,) else arrays[0].shape
        return check_solved(timeline.at_ends(self.concentrations, values), values).T.reshape(
            shape + times.shape
        )[()]

    def __repr__(self) -> str:
        return self.name


def check_values(name: str, values: ArrayLike) -> Array:
    """Return a parameter's values if they are positive (a lag may be zero)."""
    array = finite(name, values)
    if (array < 0 if name == "lag" else array <= 0).any():
        raise ValueError(f"{name} must be positive, but is {array.min():g}")
    return array


def check_compartments(patient: Patient, has_depot: bool) -> None:
    """Refuse a dose into a depot that isn't there, or a level from anywhere but the blood."""
    layout = (
        "1 is the depot and 2 is central" if has_depot else "1 is central and there is no depot"
    )
    hint = f"in a model {'with' if has_depot else 'without'} ka, {layout}"
    for dose in patient.doses:
        if not has_depot and dose.compartment in ("depot", 2):
            raise ValueError(f"{locate(dose, 'CMT')} goes into {dose.compartment!r}, but {hint}")
    for level in patient.levels:
        if level.compartment not in (None, 2 if has_depot else 1):
            raise ValueError(f"{locate(level, 'CMT')} is from {level.compartment}, but {hint}")


def largest_change(
    before: Mapping[str, float], after: Mapping[str, float], names: Collection[str]
) -> float:
    """Return the largest relative change among those of `names` that are parameters."""
    pairs = [(before[name], after[name]) for name in names if name in before]
    return max((abs(new - old) / max(old, new) for old, new in pairs if old != new), default=0.0)


def check_solved(result: Array, values: Values) -> Array:
    """Return a structure's result, unless it is NaN for some draw."""
    if np.isnan(result.min(initial=0)):
        draw = np.isnan(result).any(axis=0).argmax()
        where = ", ".join(f"{name} = {v[0, draw % v.shape[1]]:.4g}" for name, v in values.items())
        raise ValueError(f"structure: the equations can't be solved for {where}")
    return result


def no_negatives(result: Array) -> Array:
    """Remove the -1e-18 that rounding can leave."""
    return np.maximum(result, 0, out=result)
