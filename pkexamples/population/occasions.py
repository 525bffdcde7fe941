"""Divide a chart into numbered occasions."""

import math

from pkexamples.patient import Moment, Patient, Stage, tidy_time
from pkexamples.population.covariates import Path

MAX_OCCASIONS = 10_000


class Occasions:
    """One occasion, number 0, that lasts for ever."""

    def periods(self, end: float) -> tuple[list[Moment], list[int]]:
        """Return the moments that open a new occasion up to `end` (h), and each one's number."""
        return [], [0]

    def at(self, time: float) -> int:
        """Return the number of the occasion at `time` (h)."""
        return 0


class ByHours(Occasions):
    """Occasion k runs from k to k + 1 times `hours`."""

    def __init__(self, patient: Patient, hours: float) -> None:
        self.hours = hours
        self.start = min([patient.first_dose, *(level.time for level in patient.levels[:1])])
        # A dose on the boundary opens the new occasion, and a trough closes the old one.
        spells = patient.dosing.spells
        self.dosed = {dose.moment.time: dose.moment for dose in reversed(patient.doses)}
        self.start = min([self.start, *(spell.start.time for spell in spells[:1])])

    def periods(self, end: float) -> tuple[list[Moment], list[int]]:
        first, last = self.at(self.start), self.at(max(end, self.start))
        if last - first >= MAX_OCCASIONS:
            raise ValueError(
                f"time: {end:g} h lies beyond the limit of {MAX_OCCASIONS:,} occasions"
            )
        times = [tidy_time(number * self.hours) for number in range(first + 1, last + 1)]
        openings = [self.dosed.get(time, Moment.after(time)).at(Stage.RESET) for time in times]
        return openings, list(range(first, last + 1))

    def at(self, time: float) -> int:
        return math.floor(tidy_time(time / self.hours))


class ByColumn(Occasions):
    """An occasion for each label in a column, from the first row that has it."""

    def __init__(self, patient: Patient, column: str) -> None:
        if column not in patient.readings:
            raise ValueError(f"occasions: the chart has no column {column} to number them")
        self.path = Path(column, patient.readings[column], "forward", patient.first_dose)
        labels = [stretch.value for stretch in self.path.stretches]
        if None in labels:
            raise ValueError(f"occasions: column {column} needs a value from the first dose")
        self.numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}

    def periods(self, end: float) -> tuple[list[Moment], list[int]]:
        return self.path.openings, [self.numbers[part.value] for part in self.path.stretches]

    def at(self, time: float) -> int:
        return self.numbers[self.path.value(Moment.after(time + 1e-8))]
