"""Forecast one patient's levels in turn, each from those before it.

Fitting afresh for every level would take time that grows with the square of their number. So one
fit serves a *stretch* of levels: its draws are reweighted by each in turn, which is Bayes' rule.
The stretch ends when the weights wear thin, or the levels have grown by half.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from typing import Any

import numpy as np
from scipy.special import softmax

from pkexamples.distributions import Draws
from pkexamples.distributions.weighted import log_sum
from pkexamples.inference import ConflictError, average, fit
from pkexamples.inference.modes import running_maps
from pkexamples.inference.weights import effective_size
from pkexamples.patient import CovariateMeasurement, Level, Patient, locate
from pkexamples.population import PopulationModel
from pkexamples.posterior import Likelihood, Posterior, Predictive
from pkexamples.validation import Array

Models = Mapping[str, PopulationModel]
Samples = Sequence[list[Level]]  # the levels, grouped by their time
Forecasts = list[tuple[Predictive, float]]  # for each level of one time, with its log score
GROWTH, WORN = 1.5, 0.5  # of the levels, and of the draws' worth, at which a stretch ends


def patient_rows(
    model: PopulationModel | Models, prior: Any, patient: Patient, probability: float
) -> Iterator[list[Any]]:
    """Yield a row of `sequential_forecasts` for each level and method, without the ID."""
    if not isinstance(patient, Patient) or not patient.levels:
        raise ValueError("there are no levels to forecast")
    waiting = [list(group) for _, group in groupby(patient.levels, key=lambda x: x.moment.time)]
    earlier = 0
    while waiting:
        methods = _methods(model, prior, patient, waiting)
        for forecasts in zip(*methods.values(), strict=False):
            for index, level in enumerate(levels := waiting.pop(0)):
                for method, each in zip(methods, forecasts, strict=True):
                    forecast, score = each[index]
                    if method == "Prior" and score == -np.inf:
                        where = locate(level, "DV")
                        raise ConflictError(f"{where} found drug when the model predicts none")
                    found = forecast.mean(), *forecast.interval(probability)
                    given = level.time, earlier, level.value, level.below_limit, method
                    yield [*given, *found, forecast.cdf(level.value), score]
            earlier += len(levels)


def known_before(patient: Patient, time: float, model: PopulationModel) -> Patient:
    """Return the chart without levels and covariates measured from `time` (h) on.

    Starting values stay, and so does a column of occasions, which is planned and not measured.
    """
    planned, changes = str(model.occasions).upper(), []
    for change in patient.changes:
        known = change.moment.time < time or change.moment.time <= patient.first_dose
        if known or not isinstance(change, CovariateMeasurement):
            changes.append(change)
        elif labels := {n: value for n, value in change.values.items() if n.upper() == planned}:
            changes.append(replace(change, values=labels))
    levels = [level for level in patient.levels if level.moment.time < time]
    return replace(patient, levels=levels, changes=changes)


def _methods(
    model: PopulationModel | Models, prior: Any, patient: Patient, waiting: Samples
) -> dict[str, Iterator[Forecasts]]:
    """Fit the levels so far, and return each method's forecasts through the stretch ahead."""
    models, now = model if isinstance(model, Mapping) else {"": model}, waiting[0][0].moment.time
    fits = {
        n: fit(m, known_before(patient, now, m), allow_conflict=True) for n, m in models.items()
    }
    stretch = min((_stretch(each, patient, waiting) for each in fits.values()), key=len)
    if isinstance(model, Mapping):
        rivals: Mapping[str, Posterior] = fits | {"Average": average(fits, prior)}
        return {name: _from_draws(each, stretch, learns=True) for name, each in rivals.items()}
    posterior = fits[""]
    unaided = posterior.prior if posterior.patient.levels else posterior
    return {
        "Prior": _from_draws(unaided, stretch, learns=False),
        "MAP plug-in": _from_peaks(model, posterior.patient, stretch),
        "Posterior": _from_draws(posterior, stretch, learns=True),
    }


def _stretch(posterior: Any, patient: Patient, waiting: Samples) -> Samples:
    """Return the samples that one fit can serve: those before anything else becomes known."""
    model, now = posterior.model, waiting[0][0].moment.time
    if model.occasion_effects or any(spec.timetable for spec in model.covariates.values()):
        return waiting[:1]
    readings = (x for name in posterior.sets.covariates() for x in patient.readings.get(name, ()))
    times = (reading.moment.time for reading in readings)
    news = min(
        (time for time in times if time >= now and time > patient.first_dose), default=np.inf
    )
    most = 1 + int((GROWTH - 1) * len(posterior.patient.levels))
    return list(takewhile(lambda levels: levels[0].moment.time <= news, waiting[:most]))


def _from_draws(posterior: Posterior, stretch: Samples, learns: bool) -> Iterator[Forecasts]:
    moments = [level.moment for levels in stretch for level in levels]
    rows = iter(posterior._gather(lambda sets: sets.concentrations(moments)))
    with np.errstate(divide="ignore"):
        log_weights, least = np.log(posterior.weights), WORN * effective_size(posterior.weights)
    for levels in stretch:
        if log_weights.max() == -np.inf or effective_size(weights := softmax(log_weights)) < least:
            return
        pairs = [_forecast(posterior, weights, level, next(rows)) for level in levels]
        total = log_sum(log_weights)
        yield [(forecast, log_sum(log_weights + terms) - total) for forecast, terms in pairs]
        if learns:
            log_weights = log_weights + sum(terms for _, terms in pairs)


def _from_peaks(model: PopulationModel, known: Patient, stretch: Samples) -> Iterator[Forecasts]:
    peaks = running_maps(model, known, stretch[:-1])
    sure = Posterior(peaks, np.full(len(stretch), 1 / len(stretch)), model.error)
    rows = iter(peaks.concentrations([level.moment for levels in stretch for level in levels]))
    for own, levels in enumerate(stretch):
        pairs = [_forecast(sure, np.ones(1), level, next(rows)[own, None]) for level in levels]
        yield [(forecast, terms.item()) for forecast, terms in pairs]


def _forecast(
    posterior: Posterior, weights: Array, level: Level, predicted: Array
) -> tuple[Predictive, Array]:
    """Return the forecast of a level, and its log likelihood under each draw."""
    errors, chart = posterior._errors(), posterior.patient
    terms = [Likelihood(chart, e, [level]).exact_total(predicted[None, part]) for part, e in errors]
    return Predictive(Draws(predicted, weights), errors), np.concatenate(terms)
