"""Work out one patient's report. Every sentence comes from that patient's results."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

import pandas as pd

from pkexamples import plots
from pkexamples.decisions import Choice, charted_regimen, choose_regimen, value_of_level
from pkexamples.decisions.regimens import describe
from pkexamples.decisions.targets import Aim, Target
from pkexamples.display import table
from pkexamples.display.numbers import percent, significant
from pkexamples.distributions import Distribution
from pkexamples.inference import Diagnosis, FittedPosterior, diagnose, fit
from pkexamples.patient import Dose, Patient
from pkexamples.patient.frame import clock_time, for_reading
from pkexamples.population import PopulationModel
from pkexamples.reporting.defaults import carried_on, sampling_times, search_options
from pkexamples.reporting.page import Illustration, Part, Report
from pkexamples.units import area_unit

MOST_ROWS, SHOWN_REGIMENS = 400, 6
WORTHWHILE = 0.005  # the least gain in probability that the draws can tell from none


def report(
    model: PopulationModel,
    patient: Patient,
    *,
    target: Target | None = None,
    step: float | None = None,
    limits: tuple[float, float] | None = None,
    intervals: Sequence[float] | None = None,
    title: str = "Forecast for one patient",
) -> Report:
    """Fit one patient, check the fit, forecast, choose a regimen, and write it all up.

    Parameters
    ----------
    model : PopulationModel
        The prior and the error model.
    patient : Patient
        With at least one dose.
    target : (float, float) or dict, optional
        As for `compare_regimens`, at steady state. By default, that of the model's `Practice`.
        With neither, no regimen is chosen.
    step, limits, intervals : optional
        As for `choose_regimen`. By default, they are the model's, and the charted interval. If
        the model has none, they are set around the charted dose.
    title : str
        The page's heading.

    Returns
    -------
    Report

    Raises
    ------
    ValueError
        If the chart doesn't suit the model, or the model can't explain its levels.

    Examples
    --------
    >>> doses = [pk.Dose(0, 1000, duration=2, interval=12, count=4)]
    >>> patient = pk.Patient(doses, [pk.Level(35.5, 21.0)], {"WT": 78, "CRCL": 70})
    >>> pk.report(pk.published.vancomycin(), patient).choice.regimen[-1].amount < 1000
    True
    """
    posterior, charted = fit(model, patient), charted_regimen(patient)
    diagnosis = diagnose(posterior) if posterior.sets.count > 1 else None
    source = "you" if target is not None else model.practice and model.practice.source
    target = model.practice.target if target is None and model.practice else target
    # A formula of the user's own has no steady state, and so no regimen can be chosen with it.
    steady = model.equations.has_steady_state
    forecast = posterior.with_doses([carried_on(charted)]) if charted.interval else posterior
    outlook, forecasts = _forecast(forecast, charted, target if steady else None, steady)
    summary, choice = [_basis(patient), outlook], None
    sections: dict[str, list[Part]] = {
        "The chart, as it was understood": _chart(posterior),
        "The model": _model(posterior),
        "Checks": _checks(diagnosis),
        "Parameters": _parameters(posterior),
        "If nothing changes": forecasts,
    }
    if target is None or not steady:
        why = "No target was given" if steady else "A formula has no steady state"
        summary.append(f"{why}, so no regimen was chosen.")
    else:
        options = search_options(model, charted, step, limits, intervals)
        choice = choose_regimen(posterior, target=target, **options)
        sections["Regimens compared"] = _regimens(choice, options, f"{source}")
        timing, sections["The next level"] = _next_level(posterior, choice, target)
        start = (
            f" It would start {_when(patient, choice.regimen[-1].time)}." if choice.regimen else ""
        )
        summary += [choice.verdict + start, timing]
    sections["Assumptions"] = _assumptions(posterior)
    concerns = diagnosis.concerns if diagnosis else posterior.concerns
    return Report(str(title), concerns, (*summary,), sections, posterior, forecast, choice)


def _basis(patient: Patient) -> str:
    doses, levels = sum(len(spell.doses) for spell in patient.dosing.spells), len(patient.levels)
    steady = ", with a steady state," * any(dose.steady_state for dose in patient.doses)
    text = f"The chart has {doses} dose{'s' * (doses != 1)}{steady} and {levels or 'no'} level{'s' * (levels != 1)}."
    return text + " So every forecast here is the population's, for these covariates." * (
        not levels
    )


def _chart(posterior: FittedPosterior) -> list[Part]:
    unused = ", ".join(posterior.unused_columns)
    return [
        f"Compare this with the original. Times and durations are in h, doses in mg, and levels in {posterior.unit}.",
        table(for_reading(posterior.patient.to_frame(), MOST_ROWS), digits=5, missing=""),
        f"Columns that the model didn't use: {unused}."
        if unused
        else "The model used every column.",
    ]


def _model(posterior: FittedPosterior) -> list[Part]:
    model, typical, rows = posterior.model, posterior.sets.charted.typical, []
    for name in posterior.sets.covariates():
        spec, values = model.covariates.get(name), typical.values_of(name)
        if values:
            latest = values[-1] if isinstance(values[-1], str) else significant(float(values[-1]))
            unit = spec.unit if spec else model.units.get(name, "")
            meaning = spec.definition.split(": ")[-1].split("; in ")[0] if spec else ""
            rows.append((name, f"{latest} {unit}".strip(), meaning, model.rule_for(name) or ""))
    frame = pd.DataFrame(rows, columns=["Covariate", "Latest", "Meaning", "Between measurements"])
    return [model.description or "The model states no source.", *([table(frame)] if rows else [])]


def _checks(diagnosis: Diagnosis | None) -> list[Part]:
    if diagnosis is None:
        return ["The model has no random effects, so there was nothing to fit."]
    count = len(diagnosis.concerns)
    verdict = (
        f"{count} of these checks call{'s' * (count == 1)} for a closer look."
        if count
        else "No check calls for a closer look."
    )
    levels = [table(diagnosis.levels.rename(columns={"Time": "Time (h)"}), digits=3)] * bool(
        len(diagnosis.levels)
    )
    return [
        f"{verdict} A wrong record can pass them all.",
        table(diagnosis.checks, digits=2),
        *levels,
    ]


def _parameters(posterior: FittedPosterior) -> list[Part]:
    frame = posterior.summary()[["Median", "5%", "95%"]]
    usual = ", around which each occasion varies" * bool(posterior.model.occasion_effects)
    return [
        f"Posterior medians and 90% credible intervals, under the latest covariates{usual}.",
        table(frame.map(_digits)),
    ]


def _forecast(
    forecast: FittedPosterior, charted: Dose, target: Target | None, steady: bool
) -> tuple[str, list[Part]]:
    """Return the outlook on the charted regimen in a sentence, and in full."""
    patient, unit, rows = forecast.patient, forecast.unit, dict[str, Distribution]()
    if charted.interval:
        end = carried_on(charted).times()[-1] + charted.interval
        kind = "Concentration" if charted.duration == charted.interval else "Trough"
        times, opening = [charted.time, end], f"If {describe(charted)} goes on"
    else:
        end = charted.time + 24
        times, kind = [end - 12, end], "Concentration"
        opening = "The chart shows no interval. With no further dose"
    for time in times:
        rows[f"{kind} {_when(patient, time)} ({unit})"] = forecast.concentration(time)
    rows[f"What a sample then would measure ({unit})"] = forecast.measurement(end)
    median, low, high = (
        _digits(x) for x in forecast.concentration(end).quantile([0.5, 0.05, 0.95])
    )
    outlook = f"{opening}, the {kind.lower()} {_when(patient, end)} will be about {median} {unit} (90% interval {low} to {high})."
    if charted.interval and steady:
        exposure = forecast.exposure(charted)
        rows[f"AUC over 24 h at steady state ({area_unit(unit)})"] = exposure.auc
        rows[f"Peak at steady state ({unit})"] = exposure.peak
        rows[f"Trough at steady state ({unit})"] = exposure.trough
        if target is not None:
            aim = Aim(target, None)
            chance = forecast.weights @ aim.within(aim.measure(exposure))
            outlook += f" Its chance of meeting the target at steady state is {percent(chance)}."
        if (endless := exposure.auc.probability_above(1e300)) >= WORTHWHILE:
            outlook += f" The chance that it has no steady state, and rises without end, is {percent(endless)}."
    ends = {
        name: [*map(_digits, draws.quantile([0.5, 0.05, 0.95]))] for name, draws in rows.items()
    }
    frame = pd.DataFrame.from_dict(ends, "index", columns=["Median", "5%", "95%"])
    start = max(patient.first_dose, end - 14 * 24)  # a long chart would squeeze the forecast flat
    figure = plots.forecast(forecast, None if start == patient.first_dose else start, end)
    caption = "The median concentration, its 90% credible band, and the 90% band for a measurement."
    return outlook, [outlook, table(frame.rename_axis("Forecast")), Illustration(figure, caption)]


def _regimens(choice: Choice, options: dict, source: str) -> list[Part]:
    (low, high), hours = options["limits"], ", ".join(f"{x:g}" for x in options["intervals"])
    best = choice.table.head(SHOWN_REGIMENS)
    shown = best[["Regimen"]].assign(
        **{name: best[name].map(_digits) for name in best if name.startswith("Median")},
        **{"On target": best["P(within)"].map(percent)},
    )
    return [
        choice.verdict,
        f"The search ran from {low:g} to {high:g} mg in steps of {options['step']:g}, every {hours} h, "
        f"given as the last dose was. Results are at steady state. Source of the target: {source}.",
        table(shown),
        Illustration(
            plots.regimens(best), "The chance of falling below, within and above the target."
        ),
    ]


def _next_level(
    posterior: FittedPosterior, choice: Choice, target: Target
) -> tuple[str, list[Part]]:
    patient, meanwhile = posterior.patient, choice.candidates[0][-1]
    if choice.regimen:
        meanwhile = choice.regimen[-1]
    elif choice.held:
        meanwhile = replace(
            meanwhile, time=meanwhile.time + choice.held * (meanwhile.interval or 0)
        )
    now = max(
        x.time for x in [*patient.levels, *(replace(d, time=d.times()[-1]) for d in patient.doses)]
    )
    dosed = posterior.with_doses([carried_on(meanwhile)])
    times = sampling_times(meanwhile, now)
    values = value_of_level(dosed, times, choice.candidates, target=target)
    best = values.iloc[values["Value"].argmax()]
    text = f"One more level by {_when(patient, times[-1])[3:]} would hardly change the choice."
    if best["Value"] >= WORTHWHILE:
        text = (
            f"Of the times tried, the best for the next level is {_when(patient, best['Time'])[3:]}. It "
            f"should raise the best chance of meeting the target from {percent(1 - best['Risk now'])} "
            f"to {percent(1 - best['Risk after'])}."
        )
    caption = "What one more level is expected to add to the chance of meeting the target."
    premise = f"This supposes {describe(meanwhile)} from {_when(patient, meanwhile.time)[3:]}, and counts no cost for waiting."
    return text, [text, premise, Illustration(plots.value_of_level(values), caption)]


def _assumptions(posterior: FittedPosterior) -> list[Part]:
    varies = "Random effects vary between occasions as the model says."
    if not posterior.model.occasion_effects:
        varies = "The patient's random effects don't vary from day to day."
    return [
        "Doses, levels and times are as charted. The model suits this patient, and its population "
        f"values are exact. Covariates stay as last measured. {varies} A miss on either side of the "
        "target counts alike.",
        f"Made by pkexamples {version('pkexamples')}, from {posterior.sampling.draws:,} weighted "
        "draws of the whole posterior.",
    ]


def _when(patient: Patient, hours: float) -> str:
    if patient.clock is None:
        return f"at {round(hours, 1):g} h"
    moment = clock_time(patient.clock, hours)
    return f"at {moment:%H:%M} on {moment.day} {moment:%b %Y}"


def _digits(value: float) -> str:
    """Write a sampled value to the two digits that its draws support."""
    return significant(float(f"{value:.2g}") if abs(value) >= 100 else value, 2)
