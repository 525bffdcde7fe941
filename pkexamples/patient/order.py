"""The order of a chart's events: by time, then by row of the table, then by kind."""

import sys
from enum import IntEnum
from typing import NamedTuple

# Events that come from no table stand above or below every row at their time.
FIRST_ROW, LAST_ROW = -1, sys.maxsize


class Stage(IntEnum):
    """The order of events that share a time and a row."""

    OPEN = 0  # a measured covariate takes effect
    LEVEL = 1
    RESET = 2
    READY = 3  # the instant before a dose
    DOSE = 4
    CLOSE = 5  # a covariate's old value holds for the last time


class Moment(NamedTuple):
    """A place in a chart. Moments sort in the order in which things happened."""

    time: float
    row: int
    stage: Stage

    @classmethod
    def before(cls, time: float, stage: Stage = Stage.LEVEL) -> "Moment":
        """Return the moment at `time` (h) that precedes any dose then."""
        return cls(tidy_time(time), FIRST_ROW, stage)

    @classmethod
    def after(cls, time: float, stage: Stage = Stage.CLOSE) -> "Moment":
        """Return the moment at `time` (h) that follows every row then."""
        return cls(tidy_time(time), LAST_ROW, stage)

    def at(self, stage: Stage) -> "Moment":
        """Return another stage of the same time and row."""
        return Moment(self.time, self.row, stage)


def tidy_time(time: float) -> float:
    """Round off the noise of floating-point sums, so that 0.1 + 0.2 h is 0.3 h."""
    return (time * 1e8 + 0.5) // 1 / 1e8
