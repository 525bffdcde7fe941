"""A patient's doses, levels and forecast over time."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from pkexamples.patient import Patient
from pkexamples.patient.frame import clock_time
from pkexamples.plots.style import (
    BAND_OPACITY,
    COLORS,
    LINES,
    figure,
    legend,
    plain_text,
    show_concerns,
)
from pkexamples.posterior import Posterior, Predictive
from pkexamples.validation import Array, instance, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_DRAWS = 2**13  # more would change the bands by less than a line's width


def forecast(
    posterior: Posterior,
    start: float | None = None,
    end: float | None = None,
    *,
    probability: float = 0.9,
    unit: str | None = None,
) -> Figure:
    """Plot doses, levels, the median concentration and both kinds of band.

    The credible band holds the structural concentration. The wider predictive band holds a new
    measurement. Proposed doses are told from those on the chart, and the axis has clock times if
    the chart had them.

    Parameters
    ----------
    posterior : Posterior
        With any proposed doses already added.
    start, end : float, optional
        In h. By default, from the first record to one dosing interval (or 24 h) after the last
        dose, or to just past the last level.
    probability : float
        What each band holds at each time.
    unit : str, optional
        The unit of concentration, for the axis. By default, the model's.

    Returns
    -------
    matplotlib.figure.Figure
    """
    instance("posterior", posterior, Posterior)
    patient = posterior.patient
    singles = [dose for spell in patient.dosing.spells for dose in spell.doses if dose.run.amount]
    dose_times = np.unique([dose.moment.time for dose in singles])
    times = _time_grid(patient, dose_times, start, end)
    some = posterior._thinned(MOST_DRAWS)
    structural = some.concentration(times)
    vertical = plain_text(f"Concentration ({unit or posterior.unit})")
    fig, ax = figure(height=3.2, xlabel="Time (h)", ylabel=vertical)
    band = {"linewidth": 0, "alpha": 1.4 * BAND_OPACITY}
    if posterior.error is not None:
        low, high = Predictive(structural, some._errors()).interval(probability)
        label = f"{100 * probability:g}% predictive"
        ax.fill_between(times, low, high, color=COLORS["predictive"], label=label, **band)
    low, high = structural.interval(probability)
    label = f"{100 * probability:g}% credible"
    ax.fill_between(times, low, high, color=COLORS["posterior"], label=label, **band)
    ax.plot(times, structural.median(), **LINES["posterior"], linewidth=1.2, label="Median")

    marks = {"linestyle": "", "color": COLORS["level"], "clip_on": False, "zorder": 5}
    levels = [level for level in patient.levels if times[0] <= level.time <= times[-1]]
    for below, marker, label in [(False, "o", "Level"), (True, "v", "Below limit")]:
        if shown := [(level.time, level.value) for level in levels if level.below_limit == below]:
            ax.plot(*np.transpose(shown), marker=marker, markersize=4.5, label=label, **marks)
    dosed = dose_times[(times[0] <= dose_times) & (dose_times <= times[-1])]
    proposed = dosed >= posterior.proposed_from - 1e-8
    for which, face, label in [(~proposed, "black", "Dose"), (proposed, "white", "Proposed")]:
        if which.any():
            ax.plot(dosed[which], 0 * dosed[which], marker="^", mfc=face, label=label, **marks)
    ax.set(xlim=(times[0], times[-1]), ylim=(min([0, *(x.value for x in levels)]), None))
    if patient.clock:
        _clock_axis(ax, patient.clock)
    legend(fig, columns=3)
    show_concerns(fig, posterior.concerns)
    return fig


def _clock_axis(ax: Any, zero: datetime) -> None:
    """Label an axis of hours with dates and times of day."""
    from matplotlib import dates

    ends = [clock_time(zero, hours) for hours in ax.get_xlim()]
    locator = dates.AutoDateLocator(tz=zero.tzinfo, minticks=3, maxticks=6)
    ticks = np.array(locator.tick_values(*ends))
    ticks = ticks[(dates.date2num(ends[0]) <= ticks) & (ticks <= dates.date2num(ends[1]))]
    moments = [dates.num2date(tick, tz=zero.tzinfo) for tick in ticks]
    whole_days = not any(moment.hour for moment in moments)
    labels = [f"{x.day} {x:%b}" + ("" if whole_days else f"\n{x:%H:%M}") for x in moments]
    ax.set_xticks(24 * (ticks - dates.date2num(zero)), labels)
    ax.set_xlabel(f"Date (hour 0 is {zero.day} {zero:%b %Y, %H:%M})")


def _time_grid(
    patient: Patient, dose_times: Array, start: float | None, end: float | None
) -> Array:
    """Return even times, with the corners of the curve added if they are few enough to see."""
    if not dose_times.size:
        raise ValueError("posterior has no doses to forecast from")
    recorded = [*dose_times, *(level.time for level in patient.levels)]
    gap = dose_times[-1] - dose_times[-2] if len(dose_times) > 1 else patient.doses[-1].interval
    start = min(recorded) if start is None else number("start", start)
    if end is None:
        end = max(dose_times[-1] + (gap or 24), 1.1 * max(recorded) - 0.1 * start)
    if (end := number("end", end)) <= start:
        raise ValueError(f"end ({end:g} h) must come after start ({start:g} h)")
    stops = [time + max(dose.duration, 1e-6) for dose in patient.doses for time in dose.times()]
    corners = np.concatenate([dose_times, stops])
    corners = corners[(corners > start) & (corners < end)]
    if len(corners) > 400:
        return np.linspace(start, end, 500)
    return np.union1d(np.linspace(start, end, 150), corners)
