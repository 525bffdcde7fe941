"""Expand a chart's runs, steady states and resets into single doses. Only this file does."""

import math
from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from pkexamples.patient.events import MAX_DOSES, Dose, Reset
from pkexamples.patient.order import Moment, Stage, tidy_time

NEVER = Moment(math.inf, 0, Stage.OPEN)
OVERDUE = 1.5  # intervals after which the next dose has been missed, and is not merely late


class SingleDose(NamedTuple):
    """When one dose of a run is given."""

    moment: Moment
    run: Dose


class Spell(NamedTuple):
    """A stretch of the chart that owes nothing to what came before it.

    The body starts empty, unless `steady` is a regimen that had always been running. The time of
    `steady` is that of its last dose, which is not among `doses`.
    """

    start: Moment
    end: Moment
    steady: Dose | None
    doses: Sequence[SingleDose]


class Dosing:
    """A chart's doses, as spells in time order. Outside them the body holds no drug."""

    def __init__(self, doses: Sequence[Dose], resets: Sequence[Reset]) -> None:
        self.spells: list[Spell] = []
        for runs, end in _between_fresh_starts(doses, resets):
            first, steady = runs[0], None
            start = first.moment.at(Stage.READY)
            if first.steady_state:
                steady = _earlier(first, 1)
                self._lead_up_to(start, steady)
            singles = (single for run in runs for single in _expand(run) if single.moment < end)
            self.spells.append(Spell(start, end, steady, sorted(singles, key=attrgetter("moment"))))

    def since(self, time: float) -> list[Spell]:
        """Return the spells. A chart that opens at steady state reaches back to `time` (h)."""
        if not self.spells or not (steady := self.spells[0].steady) or time > steady.time:
            return self.spells
        count = math.floor((steady.time - time) / _interval(steady)) + 1
        if count > MAX_DOSES:
            raise ValueError(f"time: {time:g} h is over {MAX_DOSES:,} doses before the chart")
        earliest = _earlier(steady, count)
        between = list(_expand(replace(earliest, count=count)))[1:]
        opening = Spell(Moment.after(earliest.time), self.spells[0].start, earliest, between)
        return [opening, *self.spells]

    def latest(self, moment: Moment) -> tuple[float, float | None] | None:
        """Return the hours since the last dose began, and the usual interval then, if any."""
        spells = self.since(moment.time)
        if not (begun := bisect_left(spells, moment, key=attrgetter("start"))):
            return None
        spell = spells[begun - 1]
        if moment > spell.end or not (last := _last_given(spell, moment)):
            return None
        return moment.time - last.time, last.interval

    def _lead_up_to(self, start: Moment, steady: Dose) -> None:
        """Let a steady state cover the interval before its dose, unless real doses are listed."""
        takeover = Moment.after(steady.time)
        if self.spells:
            before = self.spells[-1]
            if last := _last_given(before, start):
                due = max(_interval(steady), last.interval or 0, last.duration)
                if start.time - last.time <= due + (OVERDUE - 1) * _interval(steady):
                    takeover = max(takeover, before.end)  # a reset, or the steady state itself
            takeover = max(takeover, before.start)
            self.spells[-1] = before._replace(end=min(before.end, takeover))
        if takeover < start:
            self.spells.append(Spell(takeover, start, steady, []))


def stop_runs(doses: Sequence[Dose], time: float) -> Iterator[Dose]:
    """Yield what is left of `doses` if all dosing stops at `time` (h), infusions included."""
    for run in doses:
        if run.steady_state and run.time + run.duration >= time:
            # The regimen was running before its charted dose, so its last whole dose stays.
            if run is not doses[0] and run.time - _interval(run) >= time:
                continue
            back = math.floor((run.time + run.duration - time) / _interval(run)) + 1
            run = replace(_earlier(run, back), count=back + (run.count or 1))
        begun = [start for start in map(tidy_time, run.times()) if start < time]
        whole = sum(tidy_time(start + run.duration) <= time for start in begun)
        if whole:
            yield replace(run, count=whole)
        for start in begun[whole:]:
            row = run.row if start == tidy_time(run.time) else None
            single = replace(run, time=start, count=1, steady_state=False, row=row)
            share = (time - start) / run.duration
            yield replace(single, amount=share * run.amount, duration=share * run.duration)


def _between_fresh_starts(
    doses: Sequence[Dose], resets: Sequence[Reset]
) -> Iterator[tuple[list[Dose], Moment]]:
    """Yield each group of runs, and the reset or steady state that ends it."""
    runs: list[Dose] = []
    events: list[Dose | Reset] = [*doses, *resets]
    for event in sorted(events, key=attrgetter("moment")) if resets else events:
        if runs and (isinstance(event, Reset) or event.steady_state):
            yield runs, min(event.moment, event.moment.at(Stage.READY))
            runs = []
        if isinstance(event, Dose):
            runs.append(event)
    if runs:
        yield runs, NEVER


def _expand(run: Dose) -> Iterator[SingleDose]:
    yield SingleDose(run.moment, run)
    for time in run.times()[1:]:
        yield SingleDose(Moment.after(time, Stage.DOSE), run)


class _Given(NamedTuple):
    time: float
    duration: float
    interval: float | None  # since the dose before, so that it is the same however runs are spelt


def _last_given(spell: Spell, moment: Moment) -> _Given | None:
    """Return the last dose before `moment` that held any drug."""
    listed = range(bisect(spell.doses, moment, key=attrgetter("moment")) - 1, -1, -1)
    given = (single for single in map(spell.doses.__getitem__, listed) if single.run.amount > 0)
    steady = spell.steady if spell.steady and spell.steady.amount > 0 else None
    if not (last := next(given, None)):
        return _Given(steady.time, steady.duration, steady.interval) if steady else None
    time = last.moment.time
    earlier = (single.moment.time for single in given if single.moment.time < time)
    before = next(earlier, steady.time if steady else None)
    return _Given(time, last.run.duration, None if before is None else time - before)


def _earlier(run: Dose, intervals: int) -> Dose:
    time = tidy_time(run.time - intervals * _interval(run))
    return replace(run, time=time, count=1, row=None)


def _interval(run: Dose) -> float:
    return run.interval or 0.0
