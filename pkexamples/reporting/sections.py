"""Work out one patient's report. Every sentence comes from that patient's results."""

from collections.abc import Sequence

from pkexamples.decisions import charted_regimen, choose_regimen
from pkexamples.decisions.targets import Target
from pkexamples.inference import diagnose, fit
from pkexamples.patient import Patient
from pkexamples.population import PopulationModel
from pkexamples.reporting import background, outlook
from pkexamples.reporting.defaults import carried_on, search_options
from pkexamples.reporting.page import Report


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
    >>> pk.report(pk.published.vancomycin(), patient).summary[0]
    'The chart has 4 doses and 1 level.'
    """
    posterior, charted = fit(model, patient), charted_regimen(patient)
    diagnosis = diagnose(posterior) if posterior.sets.count > 1 else None
    source = "you"
    if target is None and model.practice:
        target, source = model.practice.target, model.practice.source
    forecast = posterior.with_doses([carried_on(charted)]) if charted.interval else posterior
    sections = {
        "The chart, as it was understood": background.chart(posterior),
        "The model": background.model(posterior),
        "Checks": background.checks(diagnosis),
        "Parameters": background.parameters(posterior),
    }
    ahead, choice = {"If nothing changes": outlook.unchanged(forecast, charted, target)}, None
    if target is not None and model.equations.has_steady_state:
        searched = search_options(model, charted, step, limits, intervals)
        choice = choose_regimen(posterior, target=target, **searched)
        ahead["Regimens compared"] = outlook.regimens(posterior, choice, searched, source)
        ahead["The next level"] = outlook.next_level(posterior, choice, target)
    summary = [background.basis(patient), *(brief for brief, _ in ahead.values())]
    if choice is None:
        why = "No target was given" if target is None else "A formula has no steady state"
        summary.append(f"{why}, so no regimen was chosen.")
    sections |= {heading: parts for heading, (_, parts) in ahead.items()}
    sections["Assumptions"] = background.assumptions(posterior)
    concerns = diagnosis.concerns if diagnosis else posterior.concerns
    return Report(str(title), concerns, tuple(summary), sections, posterior, forecast, choice)
