"""Lead a structure through a whole chart, spell by spell."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from pkexamples.kinetics.steps import Steps, Values, count_draws
from pkexamples.patient import Moment, Patient
from pkexamples.validation import Array

Solver = Callable[[Steps, Values], Array]


class Timeline:
    """The steps that lead to the `wanted` moments. `openings` start each period but the first."""

    def __init__(
        self, patient: Patient, wanted: Sequence[Moment], openings: Sequence[Moment]
    ) -> None:
        spells = patient.dosing.since(min(wanted).time) if wanted else []
        starts, by_spell = [spell.start for spell in spells], defaultdict(list)
        for position, moment in enumerate(wanted):
            if (index := bisect_left(starts, moment) - 1) >= 0 and moment <= spells[index].end:
                by_spell[index].append(position)
        self.count = len(wanted)
        #: For each spell: its steps, the positions that it answers, and the step for each.
        self.parts = []
        for index, positions in by_spell.items():
            moments = [wanted[position] for position in positions]
            steps = Steps(spells[index], moments, openings)
            ends = [bisect_left(steps.moments, moment) for moment in moments]
            self.parts.append((steps, np.array(positions), np.array(ends)))
        doses = sum(len(steps.given) for steps, _, _ in self.parts)
        #: About how many rows an array for one draw has.
        self.size = self.count + len(openings) + 1 + doses // 4

    def allow(self, slack: float) -> None:
        """Set the `slack` of every spell's steps."""
        for steps, _, _ in self.parts:
            steps.slack = slack

    def at_ends(self, solve: Solver, values: Values) -> Array:
        """Return what `solve` gives at each wanted moment, with the axes (moment, draw)."""
        result = np.zeros((self.count, count_draws(values)))
        for steps, positions, ends in self.parts:
            result[positions] = solve(steps, _own(values, steps))[ends]
        return result

    def summed(self, solve: Solver, values: Values) -> Array:
        """Add up what `solve` gives over the steps since the wanted moment before, if sorted."""
        result = np.zeros((self.count, count_draws(values)))
        for steps, positions, ends in self.parts:
            result[positions] = np.add.reduceat(
                solve(steps, _own(values, steps)), [0, *ends[:-1] + 1]
            )
        return result


def _own(values: Values, steps: Steps) -> Values:
    """Keep the periods that a spell passes through."""
    return {name: rows if len(rows) == 1 else rows[steps.rows] for name, rows in values.items()}
