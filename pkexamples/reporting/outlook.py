"""The parts of a report that look ahead. Each gives a finding in brief, and then in full."""

from collections.abc import Mapping
from typing import Any

from pkexamples import plots
from pkexamples.decisions import Choice, value_of_level
from pkexamples.decisions.choice import after_pause
from pkexamples.decisions.regimens import describe
from pkexamples.decisions.targets import Aim, Target
from pkexamples.display import table
from pkexamples.display.errors import estimates_frame
from pkexamples.display.numbers import percent, significant
from pkexamples.distributions import Distribution
from pkexamples.distributions.base import LARGEST
from pkexamples.distributions.estimates import median_and_interval
from pkexamples.inference import FittedPosterior
from pkexamples.patient import Dose
from pkexamples.posterior import Predictive
from pkexamples.reporting.defaults import carried_on, sampling_times
from pkexamples.reporting.page import Illustration, Part
from pkexamples.reporting.wording import NOTICEABLE, when
from pkexamples.units import area_unit

Section = tuple[str, list[Part]]
SHOWN_REGIMENS = 6
LONGEST_PLOT = 14 * 24  # h: a longer chart would squeeze the forecast flat


def unchanged(forecast: FittedPosterior, charted: Dose, target: Target | None) -> Section:
    """Forecast on the charted regimen, which `forecast` carries on."""
    patient, unit, kind = forecast.patient, forecast.unit, "Concentration"
    times = [charted.time + 12, charted.time + 24]
    premise = "The chart shows no interval. With no further dose"
    if charted.interval:
        times = [charted.time, carried_on(charted).times()[-1] + charted.interval]
        premise = f"If {describe(charted)} goes on"
        kind = kind if charted.duration == charted.interval else "Trough"
    ahead = [forecast._result(row) for row in forecast.concentration(times).values]
    rows: dict[str, Distribution] = {
        f"{kind} at {when(patient, time)} ({unit})": draws
        for time, draws in zip(times, ahead, strict=True)
    }
    ends = median_and_interval(ahead[-1]).values()
    median, low, high = (significant(value, 2, error=error) for value, error in ends)
    brief = f"{premise}, the {kind.lower()} at {when(patient, times[-1])} will be about "
    brief += f"{median} {unit} (90% interval {low} to {high})."
    rows[f"What a sample then would measure ({unit})"] = Predictive(ahead[-1], forecast.model.error)

    if charted.interval and forecast.model.equations.has_steady_state:
        exposure = forecast.exposure(charted)
        rows[f"AUC over 24 h at steady state ({area_unit(unit)})"] = exposure.auc
        rows[f"Peak at steady state ({unit})"] = exposure.peak
        rows[f"Trough at steady state ({unit})"] = exposure.trough
        if target is not None:
            aim = Aim(target, None)
            chance = percent(float(forecast.weights @ aim.within(aim.measure(exposure))))
            brief += f" Its chance of meeting the target at steady state is {chance}."
        if (endless := exposure.auc.probability_above(LARGEST)) >= NOTICEABLE:
            brief += f" The chance that the concentration rises without end is {percent(endless)}."

    frame = estimates_frame({"Forecast": name} | median_and_interval(x) for name, x in rows.items())
    start = times[-1] - LONGEST_PLOT
    figure = plots.forecast(forecast, start if start > patient.first_dose else None, times[-1])
    caption = "The median concentration, its 90% credible band, and the 90% band for a measurement."
    return brief, [brief, table(frame, digits=2), Illustration(figure, caption)]


def regimens(
    posterior: FittedPosterior, choice: Choice, searched: Mapping[str, Any], source: str
) -> Section:
    """Show the best regimens, and what was searched."""
    brief, best = choice.verdict, choice.table.head(SHOWN_REGIMENS)
    if choice.regimen:
        brief += f" It would start at {when(posterior.patient, choice.regimen[-1].time)}."
    shown = best.filter(regex="^(Regimen|Median)")
    shown = shown.assign(**{"On target": best["P(within)"].map(percent)})
    (low, high), hours = searched["limits"], ", ".join(f"{x:g}" for x in searched["intervals"])
    scope = (
        f"The search ran from {low:g} to {high:g} mg in steps of {searched['step']:g}, every "
        f"{hours} h, given as the last dose was. Results are at steady state. Source of the "
        f"target: {source}."
    )
    caption = "The chance of falling below, within and above the target."
    return brief, [
        brief,
        scope,
        table(shown, digits=2),
        Illustration(plots.regimens(best), caption),
    ]


def next_level(posterior: FittedPosterior, choice: Choice, target: Target) -> Section:
    """Find when a level would help most, if the best regimen, or the nearest, is given."""
    patient, dose = posterior.patient, after_pause(choice.candidates[0][-1], choice.held)[-1]
    now = max([*(x.time for x in patient.levels), *(x.times()[-1] for x in patient.doses)])
    dosed, times = posterior.with_doses([carried_on(dose)]), sampling_times(dose, now)
    values = value_of_level(dosed, times, choice.candidates, target=target)
    best = values.iloc[int(values["Value"].argmax())]
    brief = f"One more level by {when(patient, times[-1])} would hardly change the choice."
    if best["Value"] >= NOTICEABLE:
        before, after = percent(1 - best["Risk now"]), percent(1 - best["Risk after"])
        brief = (
            f"Of the times tried, the best for the next level is {when(patient, best['Time'])}. "
            f"It should raise the best chance of meeting the target from {before} to {after}."
        )
    premise = f"This supposes {describe(dose)} from {when(patient, dose.time)}, and counts no "
    premise += "cost for waiting."
    caption = "What one more level is expected to add to the chance of meeting the target."
    return brief, [brief, premise, Illustration(plots.value_of_level(values), caption)]
