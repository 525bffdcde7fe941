"""What a model asks of a covariate, and how a value moves between its measurements."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from pkexamples.patient import Moment, Patient, Stage
from pkexamples.patient.covariates import Reading

RULES = ("linear", "forward", "backward")
ALWAYS = Moment(-math.inf, 0, Stage.OPEN)


class RefusedCovariate(ValueError):
    """A covariate's value is one that the model can't take."""


@dataclass(frozen=True)
class Covariate:
    """What a model means by a covariate, and the values that it is good for.

    Parameters
    ----------
    definition : str
        Such as "total body weight".
    unit : str
        Such as "kg".
    allowed : (float, float), optional
        A patient outside this range is refused, as a slip or as far from the population.
    studied : (float, float), optional
        The range in the model's own population. `diagnose` flags a patient outside it.
    derive : function, optional
        From the other covariates to this one, for a chart that lacks it.
    timetable : function, optional
        From the `Patient` to a list of times (h) and values, for one that time itself moves.
    only : str, optional
        When a chart needs it, if not always, such as "in place of CRCL".
    charted : bool
        False for one that the model works out by itself, and no chart holds.
    """

    definition: str
    unit: str = ""
    allowed: tuple[float, float] | None = None
    studied: tuple[float, float] | None = None
    derive: Callable[[Mapping[str, Any]], float] | None = None
    timetable: Callable[[Patient], list[tuple[float, Any]]] | None = None
    only: str = ""
    charted: bool = True

    @property
    def optional(self) -> bool:
        """Whether a chart can do without it."""
        return bool(self.only) or not self.charted

    def __str__(self) -> str:
        return self.definition + (f", only {self.only}" if self.only else "")

    def check(self, name: str, value: Any, row: int | None = None) -> None:
        """Refuse a value, from some `row` of a chart, that is outside the allowed range."""
        if self.allowed is None or value is None:
            return
        where, (low, high) = f"row {row}: {name}" if row else name, self.allowed
        if not isinstance(value, Real | np.bool_):
            raise RefusedCovariate(f"{where} must be a number, not {value!r}")
        if not low <= float(value) <= high:
            raise RefusedCovariate(
                f"{where} must be from {low:g} to {f'{high:g} {self.unit}'.strip()} for this model "
                f"({self}), but is {float(value):g}. Check its unit; if that is right, "
                "the patient is outside the model's population"
            )


class Stretch(NamedTuple):
    """A value from `start` on, which changes by `slope` each hour, and the row that gives it."""

    start: Moment
    value: Any
    row: int | None
    slope: float = 0.0


class Path:
    """One covariate through time: its readings, joined by a rule.

    Before the first reading it has no value, unless that is by the `first_dose` (h), or the rule
    reaches backward. After the last reading it stays as it is.
    """

    def __init__(
        self, name: str, readings: Sequence[Reading], rule: str | None, first_dose: float
    ) -> None:
        first = readings[0]
        if first.moment.time > first_dose and rule not in ("linear", "backward"):
            readings = [Reading(ALWAYS, None, None), *readings]
        self.stretches = [Stretch(ALWAYS, readings[0].value, readings[0].row)]
        #: Whether the value changes between two times, with no rule to say how.
        self.lacks_rule = False
        for old, new in pairwise(readings):
            if old.value != new.value:
                self.lacks_rule |= rule is None and old.moment.time < new.moment.time
                self.stretches += _join(name, old, new, rule)
        self.openings = [stretch.start for stretch in self.stretches[1:]]

    def stretch(self, moment: Moment) -> Stretch:
        """Return the stretch in force just before `moment`."""
        return self.stretches[bisect_left(self.openings, moment)]

    def value(self, moment: Moment, time: float | None = None) -> Any:
        """Return the value at `moment`, or on the same stretch at another `time` (h)."""
        start, value, _, slope = self.stretch(moment)
        return (
            value + slope * ((moment.time if time is None else time) - start.time)
            if slope
            else value
        )


def _join(name: str, old: Reading, new: Reading, rule: str | None) -> Iterator[Stretch]:
    if (hours := new.moment.time - old.moment.time) == 0:
        yield Stretch(old.moment, new.value, new.row)
    elif rule == "backward":
        yield Stretch(Moment.after(old.moment.time), new.value, new.row)
    else:
        if rule == "linear":
            if not (isinstance(old.value, Real) and isinstance(new.value, Real)):
                raise RefusedCovariate(
                    f"covariate {name} can't move linearly from {old.value!r} to {new.value!r}: "
                    "write plain numbers, or give it the covariate_rule 'forward' or 'backward'"
                )
            slope = (float(new.value) - float(old.value)) / hours
            yield Stretch(Moment.after(old.moment.time), old.value, new.row, slope)
        yield Stretch(Moment.before(new.moment.time, Stage.OPEN), new.value, new.row)


class MissingCovariate(KeyError, ValueError):
    """A KeyError, so that ``covariates.get`` works, whose message prints without quotes."""

    __str__ = Exception.__str__


class Covariates(Mapping[str, Any]):
    """What a model's `typical` function is given: values by name, in any letter case."""

    def __init__(self, look_up: Callable[[str], Any], names: Collection[str]) -> None:
        self._look_up, self._names = look_up, names
        self.asked: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        value = self.asked[name.upper()] = self._look_up(name.upper())
        if value is None:
            raise MissingCovariate(
                f"covariate {name} is missing; it needs a value from the first record"
            )
        return value

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._names if name in self)

    def __len__(self) -> int:
        return sum(name in self for name in self._names)
