"""The structural models, and their use on one patient's chart."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.kinetics import linear
from pkexamples.kinetics.custom import CustomSolver, StructuralFunction
from pkexamples.kinetics.disposition import Phases, one_phase, two_phases
from pkexamples.kinetics.schedule import Moment, Schedule, forecast_moments
from pkexamples.patient import CovariateChange, Dose, Patient, chart_order, locate
from pkexamples.validation import Array, finite, instance

Structure = StructuralFunction
OPTIONAL_PARAMETERS = ("ka", "lag", "F")


def one_compartment(
    parameters: Mapping[str, ArrayLike], doses: Sequence[Dose], times: ArrayLike
) -> Array:
    r"""Return concentrations in a one-compartment model, in mg/L.

    With :math:`k = CL / V`, a bolus :math:`D` and an oral dose give

    .. math::
        C(t) = \frac{D}{V} e^{-kt}

    .. math::
        C(t) = \frac{F D}{V} \frac{k_a}{k_a - k} \left(e^{-kt} - e^{-k_a t}\right).

    The second also holds for :math:`k_a < k`, and takes its limit at :math:`k_a = k`.

    Parameters
    ----------
    parameters : dict
        ``CL`` (L/h) and ``V`` (L), each a number or an array. With ``ka`` (1/h) the model is
        oral. ``lag`` (h) and ``F`` are optional, and act on doses into the default compartment.
    doses : list of Dose
        The dosing history.
    times : float or array
        In h. At the time of any dose but the very first, the result is the trough before it.

    Returns
    -------
    array
        With the parameters' axes first, and then those of `times`.
    """
    return _curves(one_compartment, parameters, doses, times)


def two_compartment(
    parameters: Mapping[str, ArrayLike], doses: Sequence[Dose], times: ArrayLike
) -> Array:
    """Return central concentrations in a two-compartment model, in mg/L.

    As `one_compartment`, with two more parameters: the clearance between the compartments,
    ``Q`` (L/h), and the peripheral volume, ``V2`` (L).
    """
    return _curves(two_compartment, parameters, doses, times)


# Each built-in structure, with its phases and the parameters that it needs.
_LINEAR: dict[Structure, tuple[Callable[[Mapping[str, Array]], Phases], tuple[str, ...]]] = {
    one_compartment: (one_phase, ("CL", "V")),
    two_compartment: (two_phases, ("CL", "V", "Q", "V2")),
}


def check_names(structure: Structure, names: Collection[str]) -> None:
    """Refuse parameters that a built-in structure doesn't know, or lacks."""
    if not callable(structure):
        raise ValueError(f"structure must be a function such as one_compartment: {structure!r}")
    if structure not in _LINEAR:
        return
    needed = _LINEAR[structure][1]
    takes = f"{structure.__name__} takes {', '.join(needed)}, and optionally ka, lag and F"
    for name in names:
        if name not in needed + OPTIONAL_PARAMETERS:
            raise ValueError(f"unknown parameter {name!r}: {takes}")
    for name in needed:
        if name not in names:
            raise ValueError(f"parameter {name!r} is missing: {takes}")


def check_values(name: str, values: ArrayLike) -> Array:
    """Return a parameter's values if they are positive (a lag may be zero)."""
    array = finite(name, values)
    if (array < 0 if name == "lag" else array <= 0).any():
        raise ValueError(f"{name} must be positive, but is {array.min():g}")
    return array


@dataclass(frozen=True, eq=False)
class Kinetics:
    """A structural model applied to one patient's chart.

    A parameter is its `typical` value times a *factor* that differs from draw to draw. `typical`
    has one value for each covariate period: the start, and after each of `changes`. Results have
    the axes (time, draw).
    """

    structure: Structure
    patient: Patient
    typical: Mapping[str, Array]
    changes: Sequence[CovariateChange] = field(default=())

    def __post_init__(self) -> None:
        check_names(self.structure, self.typical)
        if self.linear:
            _check_compartments(self.patient, oral="ka" in self.typical)
        elif self.changes:
            raise ValueError("structure: your own function can't use covariates that change")

    @property
    def linear(self) -> bool:
        """Whether the structure is a built-in one, in which doses add up."""
        return self.structure in _LINEAR

    def at_times(self, factors: Mapping[str, Array], times: Array) -> Array:
        """Return concentrations at forecast times."""
        return self._at(self._plan(forecast_moments(self.patient, times)), factors)

    def at_levels(self, factors: Mapping[str, Array]) -> Array:
        """Return concentrations at the patient's levels."""
        return self._at(self._level_plan, factors)

    def areas(self, factors: Mapping[str, Array], starts: ArrayLike, ends: ArrayLike) -> Array:
        """Return the area under the curve over each window."""
        windows = np.array(
            _together({"start": finite("start", starts), "end": finite("end", ends)})
        )
        if not windows.size:
            return self.at_times(factors, windows[0])
        if (windows[1] < windows[0]).any():
            raise ValueError(
                f"end must not come before start, as it does in {starts!s} to {ends!s}"
            )
        pairs = windows.reshape(2, -1).T
        plan = self._plan(forecast_moments(self.patient, pairs))
        if isinstance(plan, Schedule):
            steps = linear.solve(plan, _LINEAR[self.structure][0], self.typical, factors, area=True)
            areas = [steps[a + 1 : b + 1].sum(axis=0) for a, b in plan.wanted.reshape(-1, 2)]
        else:
            areas = [plan.area(self._parameters(factors), start, end) for start, end in pairs]
        return np.reshape(areas, (*windows.shape[1:], -1))

    @cached_property
    def _level_plan(self) -> Schedule | CustomSolver:
        return self._plan([chart_order(level) for level in self.patient.levels])

    def _plan(self, moments: Sequence[Moment]) -> Schedule | CustomSolver:
        """Do the work that is the same for every draw."""
        if self.linear:
            return Schedule(self.patient, self.changes, moments, oral="ka" in self.typical)
        return CustomSolver(self.structure, self.patient, moments)

    def _at(self, plan: Schedule | CustomSolver, factors: Mapping[str, Array]) -> Array:
        if isinstance(plan, Schedule):
            return linear.solve(plan, _LINEAR[self.structure][0], self.typical, factors, area=False)
        return plan.concentrations(self._parameters(factors), plan.wanted)

    def _parameters(self, factors: Mapping[str, Array]) -> dict[str, Array]:
        """Return each parameter with the axes (covariate period, phase, draw)."""
        return {
            name: typical[:, None, None] * factors.get(name, 1.0)
            for name, typical in self.typical.items()
        }


def _check_compartments(patient: Patient, oral: bool) -> None:
    central = 2 if oral else 1
    layout = "1 is the depot and 2 is central" if oral else "1 is central and there is no depot"
    hint = f"in a model {'with' if oral else 'without'} ka, {layout}"
    for dose in patient.doses:
        if not oral and dose.compartment in ("depot", 2):
            raise ValueError(f"{locate(dose, 'CMT')} goes into {dose.compartment!r}, but {hint}")
    for level in patient.levels:
        if level.compartment not in (None, central):
            raise ValueError(f"{locate(level, 'CMT')} is from {level.compartment}, but {hint}")


def _together(arrays: Mapping[str, Array]) -> Sequence[Array]:
    try:
        return np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise ValueError(f"the shapes must match, but are {shapes}") from None


def _curves(
    structure: Structure,
    parameters: Mapping[str, ArrayLike],
    doses: Sequence[Dose],
    times: ArrayLike,
) -> Array:
    instance("parameters", parameters, Mapping)
    arrays = _together({name: check_values(name, values) for name, values in parameters.items()})
    factors = {name: array.ravel() for name, array in zip(parameters, arrays, strict=True)}
    kinetics = Kinetics(structure, Patient(doses), dict.fromkeys(factors, np.ones(1)))
    times = finite("times", times)
    # A column of draws broadcasts against the times, as it would in NumPy.
    shape = arrays[0].shape[:1] if arrays[0].shape[1:] == (1,) else arrays[0].shape
    return kinetics.at_times(factors, times).T.reshape(shape + times.shape)[()]
