"""A structure from a formula that a user wrote."""

from bisect import bisect, bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

import numpy as np
import scipy
from numpy.typing import ArrayLike

from pkexamples.kinetics.steps import Steps, Values, count_draws
from pkexamples.kinetics.structure import Structure, no_negatives
from pkexamples.patient import Dose, Patient
from pkexamples.validation import Array

Function = Callable[[Mapping[str, Array], Sequence[Dose], Array], ArrayLike]
# Hours after a dose at which the integration starts anew, lest it step over the whole curve.
SCALES = 30.0 ** np.arange(1, 12)
FEW_DOSES, PROBES = 8, 9  # in one step; and the times in an interval at which a formula is tried


class Formula(Structure):
    """Hands a function the single doses given so far, so that it needn't handle runs or ties."""

    has_steady_state = False

    def __init__(self, function: Function) -> None:
        self.function = function

    def concentrations(self, steps: Steps, values: Values) -> Array:
        result, doses = np.zeros((len(steps.times), count_draws(values))), _singles(steps)
        given = np.searchsorted([step for step, _, _ in steps.given], range(len(result)), "right")
        for count, group in groupby(range(len(result)), key=given.__getitem__):
            rows = list(group)
            result[rows] = self._curve(values, doses[:count], steps.times[rows])
        return result

    def areas(self, steps: Steps, values: Values) -> Array:
        result, doses = np.zeros((len(steps.times), count_draws(values))), _singles(steps)
        starts = [dose.time for dose in doses]
        for step, (start, end) in enumerate(pairwise(steps.times), start=1):
            first, last = bisect(starts, start), bisect_left(starts, end)
            parts = [doses[:last]]
            # Where doses add up, each new one is integrated alone, and not with all before it.
            if last - first > FEW_DOSES and self._adds_up(values, doses[:last], end):
                parts = [doses[:first], *([dose] for dose in doses[first:last])]
            result[step] = sum(self._area(values, part, start, end) for part in parts if part)
        return result

    def check_chart(self, patient: Patient, names: Collection[str]) -> None:
        if patient.resets or any(dose.steady_state for dose in patient.doses):
            raise ValueError(
                "structure: your own formula can't start from a steady state or a reset. List the "
                "doses that were given, or a window is needed; DifferentialEquations takes both"
            )

    def _area(self, values: Values, doses: Sequence[Dose], start: float, end: float) -> Array:
        starts, total = [dose.time for dose in doses], np.zeros(count_draws(values))
        corners = np.union1d(starts, [dose.time + dose.duration for dose in doses])
        for low, high in pairwise(_pieces(corners, max(start, starts[0]), end)):
            curve = partial(self._curve, values, doses[: bisect(starts, low)])
            total += scipy.integrate.quad_vec(curve, low, high, epsrel=1e-6, limit=200)[0][0]
        return total

    def _adds_up(self, values: Values, doses: Sequence[Dose], end: float) -> bool:
        """Try whether the curve is the sum of each dose's, after the largest dose and the last."""
        ends = [*(dose.time for dose in doses[1:]), end]
        for last in {int(np.argmax([dose.amount for dose in doses])), len(doses) - 1}:
            times, given = np.linspace(doses[last].time, ends[last], PROBES), doses[: last + 1]
            apart = sum(self._curve(values, [dose], times) for dose in given)
            if not np.allclose(self._curve(values, given, times), apart, rtol=1e-9, atol=0):
                return False
        return True

    def _curve(self, values: Values, doses: Sequence[Dose], times: Array) -> Array:
        """Call the function, and return its result with the axes (time, draw)."""
        if any(len(rows) > 1 for rows in values.values()):
            raise ValueError(
                "structure: your own formula can't use occasions or covariates that change; "
                "DifferentialEquations can"
            )
        times = np.atleast_1d(times)
        shape = count_draws(values), len(times)
        if not doses:
            return np.zeros(shape).T
        columns = {name: np.broadcast_to(rows.T, (shape[0], 1)) for name, rows in values.items()}
        result = np.array(self.function(columns, doses, times), dtype=float)
        if result.shape != shape:
            raise ValueError(
                f"structure must return the shape (draws, times), {shape}: {result.shape}"
            )
        if (wrong := ~np.isfinite(result) | (result < -1e-9)).any():
            draw, time = np.argwhere(wrong)[0]
            where = ", ".join(f"{name} = {column[draw, 0]:.4g}" for name, column in columns.items())
            raise ValueError(
                f"structure gave {result[draw, time]:g} at {times[time]:g} h for {where}"
            )
        return no_negatives(result).T


def as_structure(structure: Structure | Function) -> Structure:
    """Return a structure as it is, or make one from a function."""
    if not callable(structure):
        raise ValueError(
            f"structure must be a function or one such as one_compartment: {structure!r}"
        )
    return structure if isinstance(structure, Structure) else Formula(structure)


def _singles(steps: Steps) -> list[Dose]:
    if Formula not in steps.memo:
        steps.memo[Formula] = [replace(run, time=time, count=1) for _, time, run in steps.given]
    return steps.memo[Formula]


def _pieces(corners: Array, start: float, end: float) -> Iterator[float]:
    """Yield the ends of the smooth pieces of the curve."""
    for low, high in pairwise([start, *corners[(corners > start) & (corners < end)], end]):
        yield from (low, *(low + SCALES[high - low > SCALES]))
    yield end
