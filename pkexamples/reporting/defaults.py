"""What a report searches and forecasts, when the user doesn't say: from the chart and the model."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pkexamples.patient import Dose
from pkexamples.population import PopulationModel
from pkexamples.validation import Array

AHEAD = 48.0  # h: at least this much of the future is forecast, and searched for a sampling time
LEAST_DOSES = 4  # and at least this many further doses are forecast


def search_options(
    model: PopulationModel,
    charted: Dose,
    step: float | None,
    limits: tuple[float, float] | None,
    intervals: Sequence[float] | None,
) -> dict[str, Any]:
    """Return the doses to search: those asked for, else the model's, else near the chart's."""
    usual = model.practice
    if charted.duration == charted.interval:  # a continuous infusion is searched by its daily dose
        charted = replace(
            charted, amount=charted.amount * 24 / charted.duration, duration=24, interval=24
        )
        intervals = intervals or [24]
        if usual and not limits:
            limits = usual.limits[0], usual.limits[1] * 24 / min(usual.intervals)
    step = (usual.step if usual else _round_step(charted.amount)) if step is None else step
    own = [charted.interval] if charted.interval else []
    return {
        "step": step,
        "limits": limits or (usual.limits if usual else (step, 4 * charted.amount)),
        "intervals": intervals or sorted({*own, *(usual.intervals if usual else own or [12, 24])}),
        "like": charted,
    }


def carried_on(regimen: Dose) -> Dose:
    """Return a regimen with as many doses as a forecast shows."""
    interval = regimen.interval or AHEAD
    least = 1 if regimen.duration == interval else LEAST_DOSES
    return replace(regimen, count=max(least, math.ceil(AHEAD / interval)))


def sampling_times(regimen: Dose, now: float) -> Array:
    """Return practical times (h) for a level: an hour or more after a dose, up to its trough."""
    interval = regimen.interval or AHEAD
    if regimen.duration >= interval:
        return now + np.arange(4, AHEAD + 1, 4)
    within = np.unique(np.round(2 * np.linspace(regimen.duration + 1, interval - 0.5, 6)) / 2)
    starts = regimen.time + interval * np.arange(math.ceil(AHEAD / interval))
    waiting = np.arange(regimen.time - 0.5, now, -interval)  # while doses are held, if they are
    times = np.append(starts[:, None] + within[within < interval], waiting)
    return np.sort(times[times > now])


def _round_step(amount: float) -> float:
    """Return the largest of 1, 2, 2.5 and 5 times a power of ten that is within a quarter of it."""
    decade = 10.0 ** math.floor(math.log10(amount / 4))
    return max(
        digit * decade for digit in (1, 2, 2.5, 5) if digit * decade <= amount / 4 * (1 + 1e-9)
    )
