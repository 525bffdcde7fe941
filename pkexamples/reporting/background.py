"""The parts of a report that say what it rests on."""

from importlib.metadata import version

import pandas as pd

from pkexamples.display import table
from pkexamples.display.numbers import significant
from pkexamples.inference import Diagnosis, FittedPosterior
from pkexamples.patient import Patient
from pkexamples.patient.frame import for_reading
from pkexamples.reporting.page import Part
from pkexamples.reporting.wording import counted

MOST_ROWS = 400


def basis(patient: Patient) -> str:
    """Say how much the chart holds."""
    doses = counted(sum(len(spell.doses) for spell in patient.dosing.spells), "dose")
    if any(dose.steady_state for dose in patient.doses):
        doses += ", with a steady state,"
    text = f"The chart has {doses} and {counted(len(patient.levels), 'level')}."
    if not patient.levels:
        text += " So every forecast here is the population's, for these covariates."
    return text


def chart(posterior: FittedPosterior) -> list[Part]:
    """Show the chart as it was understood."""
    unused = ", ".join(posterior.unused_columns) or "none"
    return [
        "Compare this with the original. Times and durations are in h, doses in mg, and levels in "
        f"{posterior.unit}.",
        table(for_reading(posterior.patient.to_frame(), MOST_ROWS), digits=5, missing=""),
        f"Columns that the model didn't use: {unused}.",
    ]


def model(posterior: FittedPosterior) -> list[Part]:
    """Give the model's source, and what it made of each covariate."""
    prior, rows = posterior.model, []
    for name in posterior.sets.covariates():
        if values := posterior.sets.charted.typical.values_of(name):
            spec = prior.covariates.get(name)
            latest = values[-1] if isinstance(values[-1], str) else significant(float(values[-1]))
            unit = spec.unit if spec else prior.units.get(name, "")
            meaning = spec.definition if spec else ""
            rows.append((name, f"{latest} {unit}".strip(), meaning, prior.rule_for(name) or ""))
    frame = pd.DataFrame(rows, columns=["Covariate", "Latest", "Meaning", "Between measurements"])
    return [prior.description or "The model states no source.", *([table(frame)] if rows else [])]


def checks(diagnosis: Diagnosis | None) -> list[Part]:
    """Show every check, and the fit of each level."""
    if diagnosis is None:
        return ["The model has no random effects, so there was nothing to fit."]
    flagged = len(diagnosis.concerns) or "none"
    parts: list[Part] = [f"Flagged: {flagged}. A wrong record can pass every check."]
    parts.append(table(diagnosis.checks, digits=2))
    if len(diagnosis.levels):
        parts.append(table(diagnosis.levels.rename(columns={"Time": "Time (h)"}), digits=3))
    return parts


def parameters(posterior: FittedPosterior) -> list[Part]:
    """Show each parameter with its unit and interval."""
    usual = ", around which each occasion varies" if posterior.model.occasion_effects else ""
    return [
        f"Posterior medians and 90% credible intervals, under the latest covariates{usual}.",
        table(posterior.summary()[["Median", "5%", "95%"]], digits=2),
    ]


def assumptions(posterior: FittedPosterior) -> list[Part]:
    """State what was taken for granted, and what made the report."""
    varies = "vary between occasions as the model says"
    if not posterior.model.occasion_effects:
        varies = "don't vary from day to day"
    return [
        "Doses, levels and times are as charted. The model suits this patient, and its population "
        f"values are exact. Covariates stay as last measured. The random effects {varies}. A miss "
        "on either side of the target counts alike.",
        f"Made by pkexamples {version('pkexamples')}, from {posterior.sampling.draws:,} weighted "
        "draws of the whole posterior.",
    ]
