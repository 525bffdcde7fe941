"""A model's typical values through one chart, period by period."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from pkexamples.kinetics.structure import check_values
from pkexamples.patient import CovariateMeasurement, Moment, Patient
from pkexamples.patient.covariates import Reading
from pkexamples.patient.dosing import NEVER
from pkexamples.population.covariates import Covariates, Path, RefusedCovariate
from pkexamples.validation import dictionary, number

if TYPE_CHECKING:
    from pkexamples.population.model import PopulationModel

MAX_F = 5.0  # a relative bioavailability can exceed one, but beyond this it is a percentage
SHORTEST_PERIOD = 1e-3  # h: a jump in a typical value is located this closely
MOST_CUTS = 32  # at once, so that a stretch with a jump in it isn't cut finely everywhere
Typical = dict[str, float]


class TypicalValues:
    """The typical values in `table`, a row for each period, and the `openings` between them.

    While a covariate moves linearly, periods are short enough for the values at their middles to
    give concentrations within about 0.1%. `used` has the covariates that the model asked for.
    """

    def __init__(self, model: "PopulationModel", patient: Patient) -> None:
        self.model, self.patient = model, patient
        self.used: dict[str, Path] = {}
        self.asked: set[str] = set()
        self.derived: dict[str, list[float]] = {}
        known = -1
        while known < len(self.used):  # a model may ask for a covariate only in some periods
            known, periods = len(self.used), list(self._periods())
        self._check_chart()
        kept = periods[:1] + [new for old, new in pairwise(periods) if new[1] != old[1]]
        if any(values.keys() != kept[0][1].keys() for _, values in kept):
            raise ValueError("typical must name the same parameters for all covariates")
        self.openings = [opening for opening, _ in kept[1:]]
        self.table = {name: np.array([row[name] for _, row in kept]) for name in kept[0][1]}

    def at(self, time: float | None) -> Typical:
        """Return the typical values at a time (h), or under the latest covariates."""
        if time is None or not self.openings:
            return {name: rows[-1] for name, rows in self.table.items()}
        return self._evaluate(Moment.before(time), time)

    def values_of(self, name: str) -> list[Any]:
        """Return the values that the model took for a covariate, in time order."""
        stretches = self.used[name].stretches if name in self.used else []
        return self.derived.get(name) or [x.value for x in stretches if x.value is not None]

    def _periods(self) -> Iterator[tuple[Moment, Typical]]:
        """Yield each period's opening and values."""
        openings = sorted({opening for path in self.used.values() for opening in path.openings})
        for start, end in pairwise([NEVER, *openings, NEVER]):
            moving = any(path.stretch(end).slope for path in self.used.values())
            if not moving or start.time == end.time:
                yield start, self._evaluate(end, end.time)
                continue
            for low, high in self._cut(end, start.time, end.time):
                opening = start if low == start.time else Moment.after(low)
                yield opening, self._evaluate(end, (low + high) / 2)

    def _cut(self, stretch: Moment, start: float, end: float) -> Iterator[tuple[float, float]]:
        """Cut a span of time until the structure finds each piece short enough."""
        before, after = self._evaluate(stretch, start), self._evaluate(stretch, end)
        needed = self.model.equations.drift(before, after, end - start)
        if needed <= 1 or end - start < SHORTEST_PERIOD:
            yield start, end
            return
        pieces = math.ceil(1.05 * needed)  # a few spare, so that they rarely need cutting again
        pieces = min(pieces, MOST_CUTS) if pieces > 2 * MOST_CUTS else pieces
        for low, high in pairwise(np.linspace(start, end, pieces + 1).tolist()):
            yield from self._cut(stretch, low, high)

    def _evaluate(self, moment: Moment, time: float) -> Typical:
        """Return the values at `time` (h), on the covariates' stretches that lead to `moment`."""

        def look_up(name: str) -> Any:
            spec = self.model.covariates.get(name)
            if name in self.patient.readings or spec and spec.timetable:
                return self._path(name).value(moment, time)
            if not (spec and spec.derive):
                return None
            spec.check(name, value := spec.derive(covariates))
            self.derived.setdefault(name, []).append(value)
            return value

        covariates = Covariates(look_up, self.patient.readings)
        try:
            return evaluate(self.model, covariates)
        except RefusedCovariate:
            raise
        except ValueError as error:
            rows = [self.used[n].stretch(moment).row for n in covariates.asked if n in self.used]
            opening = [event.row for event in self.patient.doses[:1]]
            row = max(filter(None, rows + opening), default=None)
            raise ValueError(f"row {row}: {error}" if row else str(error)) from error
        finally:
            self.asked |= covariates.asked.keys()

    def _path(self, name: str) -> Path:
        """Return a covariate's path, and note that the model uses it."""
        if name not in self.used:
            readings, spec = self.patient.readings.get(name, []), self.model.covariates.get(name)
            for reading in readings:
                if spec:
                    spec.check(name, reading.value, reading.row)
            if spec and spec.timetable:
                dated = spec.timetable(self.patient) or [(0, None)]
                readings = [Reading(Moment.after(time), value, None) for time, value in dated]
            rule = self.model.rule_for(name)
            self.used[name] = Path(name, readings, rule, self.patient.first_dose)
        return self.used[name]

    def _check_chart(self) -> None:
        if unruled := [name for name, path in self.used.items() if path.lacks_rule]:
            raise ValueError(
                f"covariate {unruled[0]} changes, and the model doesn't say how it moves between "
                "measurements. Give it a covariate_rule: 'linear', 'forward' (each value holds "
                "until the next) or 'backward' (since the one before, as in NONMEM)"
            )
        known = {name.upper() for name in self.patient.covariates} | self.asked
        known |= {str(self.model.occasions).upper()}
        for change in self.patient.changes:
            names = {name.upper() for name in change.values}
            if isinstance(change, CovariateMeasurement) and change.row is not None:
                known |= names  # a column of the chart
            elif unknown := sorted(names - known):
                raise ValueError(
                    f"the change at {change.time:g} h names {unknown[0]}, which neither the chart "
                    f"nor the model has. The model uses {', '.join(self.used) or 'no covariates'}"
                )


def evaluate(model: "PopulationModel", covariates: Covariates) -> Typical:
    """Return a model's typical values for one set of covariates, checked."""
    try:
        values = model.typical(covariates) if callable(model.typical) else model.typical
        typical = {name: _checked(name, v) for name, v in dictionary("the values", values).items()}
    except RefusedCovariate:
        raise
    except (LookupError, AttributeError, TypeError, ValueError, ArithmeticError) as error:
        cause = error if isinstance(error, ValueError) else repr(error)
        used = ", ".join(f"{n} = {v!r}" for n, v in covariates.asked.items() if v is not None)
        given = f" (with covariates {used})" if used else ""
        raise ValueError(f"typical: {cause}{given}") from error
    model.equations.check_names(typical)
    for argument in ("variances", "occasion_variances"):
        for name in getattr(model, argument).keys() - typical.keys():
            raise ValueError(f"{argument} names {name!r}, which is not in {', '.join(typical)}")
    return typical


def _checked(name: str, value: Any) -> float:
    if isinstance(value, str):  # a covariate left as text: 2 * "70" is "7070"
        raise ValueError(f"{name} must be a number, not the text {value!r}")
    if (result := number(name, value)) <= 0:
        check_values(name, result)
    if name == "F" and result > MAX_F:
        raise ValueError(f"F is a fraction (0.8 for 80%), not {result:g}")
    return result
