"""Run a structural function that a user wrote."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pkexamples.kinetics.schedule import Moment
from pkexamples.patient import Dose, Patient, chart_order, tidy_time
from pkexamples.validation import Array

StructuralFunction = Callable[[Mapping[str, Array], Sequence[Dose], Array], ArrayLike]


class CustomSolver:
    """Hands a function the single doses given so far, so that it needn't handle runs or ties."""

    def __init__(
        self, function: StructuralFunction, patient: Patient, wanted: Sequence[Moment]
    ) -> None:
        if patient.resets or any(dose.steady_state for dose in patient.doses):
            raise ValueError(
                "structure: your own function can't start from a steady state or a reset; "
                "list the doses that were given"
            )
        singles: list[tuple[Moment, Dose]] = []
        for run in patient.doses:
            for repeat, time in enumerate(map(tidy_time, run.times())):
                moment = (time, math.inf, 0) if repeat else chart_order(run)
                singles.append((moment, replace(run, time=time, count=1)))
        singles.sort(key=lambda single: single[0])
        self.function, self.wanted = function, wanted
        self.moments = [moment for moment, _ in singles]
        self.doses = [dose for _, dose in singles]

    def concentrations(self, parameters: Mapping[str, Array], moments: Sequence[Moment]) -> Array:
        """Return concentrations with the axes (moment, draw)."""
        columns = np.broadcast_arrays(*(values.reshape(-1, 1) for values in parameters.values()))
        arguments = dict(zip(parameters, columns, strict=True))
        by_doses_given = defaultdict(list)
        for position, moment in enumerate(moments):
            by_doses_given[bisect(self.moments, moment)].append(position)
        by_doses_given.pop(0, None)
        result = np.zeros((len(moments), len(columns[0])))
        for given, positions in by_doses_given.items():
            times = np.array([moments[position][0] for position in positions])
            values = np.asarray(self.function(arguments, self.doses[:given], times), dtype=float)
            result[positions] = _checked(values, arguments, times).T
        return result

    def area(self, parameters: Mapping[str, Array], start: float, end: float) -> Array:
        """Integrate numerically, between the corners where doses start and stop."""
        corners = {time for dose in self.doses for time in (dose.time, dose.time + dose.duration)}
        edges = [start, *sorted(time for time in corners if start < time < end), end]

        def curve(time: float) -> Array:
            return self.concentrations(parameters, [(time, -math.inf, 0)])[0]

        pieces = [
            scipy.integrate.quad_vec(curve, *edge, epsrel=1e-6, limit=200)[0]
            for edge in pairwise(edges)
        ]
        return np.sum(pieces, axis=0)


def _checked(values: Array, parameters: Mapping[str, Array], times: Array) -> Array:
    shape = len(next(iter(parameters.values()))), len(times)
    if values.shape != shape:
        raise ValueError(f"structure must return the shape (draws, times), {shape}: {values.shape}")
    wrong = ~np.isfinite(values) | (values < -1e-9)
    if wrong.any():
        draw, time = np.argwhere(wrong)[0]
        where = ", ".join(f"{name} = {column[draw, 0]:.4g}" for name, column in parameters.items())
        raise ValueError(f"structure gave {values[draw, time]:g} at {times[time]:g} h for {where}")
    return np.maximum(values, 0)
