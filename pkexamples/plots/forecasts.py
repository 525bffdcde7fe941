"""A patient's doses, levels and forecast over time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pkexamples.patient import Patient
from pkexamples.plots.style import BAND_OPACITY, COLORS, LINES, figure, legend
from pkexamples.posterior import Posterior, Predictive
from pkexamples.validation import Array, instance, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def forecast(
    posterior: Posterior,
    start: float | None = None,
    end: float | None = None,
    *,
    probability: float = 0.9,
    unit: str = "mg/L",
) -> Figure:
    """Plot doses, levels, the median concentration and both kinds of band.

    The credible band holds the structural concentration. The wider predictive band holds a new
    measurement.

    Parameters
    ----------
    posterior : Posterior
        With any proposed doses already added.
    start, end : float, optional
        In h. By default, from the first record to one dosing interval (or 24 h) after the last
        dose, or to just past the last level.
    probability : float
        What each band holds at each time.
    unit : str
        The unit of concentration, for the axis.
    """
    instance("posterior", posterior, Posterior)
    patient = posterior.patient
    dose_times = np.unique([time for dose in patient.doses for time in dose.times()])
    times = _time_grid(patient, dose_times, start, end)
    structural = posterior.concentration(times)
    fig, ax = figure(height=3.2, xlabel="Time (h)", ylabel=f"Concentration ({unit})")
    band = {"linewidth": 0, "alpha": 1.4 * BAND_OPACITY}
    if posterior.error is not None:
        low, high = Predictive(structural, posterior.error).interval(probability)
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
    given = dose_times[(times[0] <= dose_times) & (dose_times <= times[-1])]
    ax.plot(given, 0 * given, marker="^", markerfacecolor="white", label="Dose", **marks)
    ax.set(xlim=(times[0], times[-1]), ylim=(min([0, *(x.value for x in levels)]), None))
    legend(fig, columns=3)
    return fig


def _time_grid(
    patient: Patient, dose_times: Array, start: float | None, end: float | None
) -> Array:
    """Return even times, with the corners of the curve added if they are few enough to see."""
    if not patient.doses:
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
