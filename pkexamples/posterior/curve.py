"""Trace each draw's curve finely enough to read its peak, trough and crossings from it."""

from typing import NamedTuple

import numpy as np

from pkexamples.kinetics import ParameterSets
from pkexamples.kinetics.steps import Indices
from pkexamples.patient import Moment
from pkexamples.validation import Array

TOLERANCE = 4e-4  # relative error of a straight line between neighbours, on the log scale
TRACE = 1e-4  # of its peak: below this, a curve needn't be followed closely
SHORTEST = 5e-4  # h between points, which is how closely a jump is located
FIRST_CUTS = 8  # between two corners
SAFETY = 2  # times its bend by which a curve might pass the points of a gap
SCOUTS = 64  # draws that choose the times for all
LONGEST_WAIT = 1e6  # h, beyond which a concentration counts as never falling


class Curves(NamedTuple):
    """Concentrations (point, draw) at sorted moments. At a dose, one stands on each side."""

    moments: list[Moment]
    values: Array

    def extremes(self) -> Array:
        """Return each draw's trough and peak, as two rows."""
        return np.array([self.values.min(axis=0), self.values.max(axis=0)])

    def above(self, threshold: float) -> tuple[Array, Array]:
        """Return the hours above `threshold`, and the last time above it (h), for each draw."""
        times = np.array([moment.time for moment in self.moments])
        high = self.values > threshold
        point, draw = np.nonzero(high[1:] != high[:-1])
        ends = np.log(np.maximum(self.values[[point, point + 1], draw], 1e-300) / threshold)
        crossed = times[point] + np.diff(times)[point] * ends[0] / (ends[0] - ends[1])
        falls = high[point, draw]
        hours = np.bincount(draw, np.where(falls, crossed, -crossed), minlength=high.shape[1])
        last = np.where(high[-1], times[-1], times[0])
        np.maximum.at(last, draw[falls], crossed[falls])
        return hours + high[-1] * times[-1] - high[0] * times[0], last


def trace(sets: ParameterSets, start: float, end: float, *, only_extremes: bool = False) -> Curves:
    """Return the curves from `start` to `end` (h), halving each gap until it is nearly straight.

    With `only_extremes`, a gap is let be once no curve's peak or trough can lie in it.
    """
    moments, scouts = _corners(sets, start, end), _scouts(sets)
    found = dict(zip(moments, sets.concentrations(moments, scouts), strict=True))
    peak, trough = np.max(list(found.values()), axis=0), np.min(list(found.values()), axis=0)
    tolerance = TOLERANCE * sets.slack**0.5 * (0.5 if scouts is None else 1)
    gaps = list(zip(moments, moments[1:], strict=False))
    while gaps := [(low, high) for low, high in gaps if high.time - low.time > 2 * SHORTEST]:
        middles = [Moment.before((low.time + high.time) / 2) for low, high in gaps]
        values = sets.concentrations(middles, scouts)
        found.update(zip(middles, values, strict=True))
        peak, trough = np.maximum(peak, values.max(axis=0)), np.minimum(trough, values.min(axis=0))
        lows, highs = (np.array([found[gap[side]] for gap in gaps]) for side in (0, 1))
        # The middle joins the curve, which cuts the error to a quarter.
        allowed = 4 * tolerance * np.maximum(values, TRACE * peak)
        with np.errstate(invalid="ignore"):  # an unbounded draw has nothing to follow
            bend = np.abs(values - np.sqrt(lows * highs))
            bent = bend > allowed
            if only_extremes:
                three, margin = np.array([lows, values, highs]), SAFETY * bend
                bent &= (three.max(axis=0) + margin >= peak) | (
                    three.min(axis=0) - margin <= trough
                )
        halved = [(gaps[n], middles[n]) for n in np.flatnonzero(bent.any(axis=1))]
        gaps = [gap for (low, high), middle in halved for gap in ((low, middle), (middle, high))]
    moments = sorted(found)
    if scouts is None:
        return Curves(moments, np.array([found[moment] for moment in moments]))
    return Curves(moments, sets.concentrations(moments))


def time_until_below(sets: ParameterSets, threshold: float, start: float | None) -> Array:
    """Return the hours from `start`, or the last dose, until each curve is below for good."""
    if not (spells := sets.patient.dosing.spells):
        raise ValueError("the chart has no doses, so there is no concentration to fall")
    given = [dose for spell in spells for dose in spell.doses if dose.run.amount] or spells[
        -1
    ].doses
    start = given[-1].moment.time if start is None else start
    stops = max([start, *(dose.moment.time + dose.run.duration for dose in given)])
    wait = 24.0
    while wait < LONGEST_WAIT:
        earlier, later = sets.at_times(stops + wait * np.array([0.99, 1]))
        if ((later < threshold) & (later <= earlier) | np.isinf(later)).all():
            break
        wait *= 2
    curves = trace(sets, start, stops + wait)
    return np.where(curves.values[-1] > threshold, np.inf, curves.above(threshold)[1] - start)


def _corners(sets: ParameterSets, start: float, end: float) -> list[Moment]:
    """Return both sides of each charted corner, and a few points between them."""
    doses = [dose for spell in sets.patient.dosing.since(start) for dose in spell.doses]
    corners = [dose.moment.time + extra for dose in doses for extra in (0, dose.run.duration)]
    for spell in sets.patient.dosing.spells:
        corners.append(spell.end.time)
        if spell.steady and spell.steady.interval:  # an earlier infusion may end in this interval
            corners.append(spell.start.time + spell.steady.duration % spell.steady.interval)
    inner = sorted({time for time in corners if start < time < end})
    moments = set()
    for low, high in zip([start, *inner], [*inner, end], strict=True):
        between = low + (high - low) * np.linspace(0, 1, FIRST_CUTS + 1)[1:-1] ** 2
        moments |= {Moment.after(low), *map(Moment.before, between.tolist()), Moment.before(high)}
    return sorted(moments)


def _scouts(sets: ParameterSets) -> Indices | None:
    """Return some ordinary draws and the extreme ones; or None if each has corners of its own."""
    values = sets.ahead()
    timing = ["lag", "D", *["F"] * any(dose.keeps_rate for dose in sets.patient.doses)]
    if sets.count <= SCOUTS or any(np.ptp(values[name]) for name in timing if name in values):
        return None
    extremes = [pick(draws) for draws in values.values() for pick in (np.argmin, np.argmax)]
    return np.union1d(np.random.default_rng(0).integers(sets.count, size=SCOUTS), extremes)
