"""Forecast each level of a cohort from the levels before it."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp
from tqdm import tqdm

from pkexamples.distributions import Draws
from pkexamples.inference import Average, ConflictError, average, find_map, fit
from pkexamples.patient import CovariateMeasurement, Level, Patient, locate
from pkexamples.population import PopulationModel
from pkexamples.posterior import Likelihood, Posterior, Predictive
from pkexamples.validation import inside_unit_interval, instance, number

COLUMNS = ["ID", "Time", "Earlier levels", "Level", "Below limit", "Method"]
COLUMNS += ["Forecast", "Low", "High", "Percentile", "Log score", "Failure"]
Models = Mapping[str, PopulationModel]


def sequential_forecasts(
    model: PopulationModel | Models | Average,
    patients: Mapping[str, Patient],
    *,
    probability: float = 0.9,
    progress: bool = True,
    prior: ArrayLike | Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Forecast every level from what was known before its time, in several ways.

    For one model, ``"Prior"`` ignores earlier levels. ``"MAP plug-in"`` treats the log-scale MAP
    as certain, and adds only residual error. ``"Posterior"`` averages over the whole posterior.
    For several models, each one's posterior is a method, and so is their ``"Average"``.

    Parameters
    ----------
    model : PopulationModel, dict of them, or Average
        The prior and the error model; or rivals by name; or the rivals of an `average`.
    patients : dict
        Patients by ID, as `read_patients` gives them.
    probability : float
        What each predictive interval should hold.
    progress : bool
        Whether to show a progress bar.
    prior : list or dict, optional
        The probability of each of several models before any level. By default, all are equal.

    Returns
    -------
    DataFrame
        A row for each level and method: ``ID``, ``Time``, ``Earlier levels``, ``Level``,
        ``Below limit``, ``Method``, the mean measurement ``Forecast``, the interval's ``Low`` and
        ``High``, the level's ``Percentile`` in the forecast (0 to 1), and ``Log score``, the log
        predictive density at the level (higher is better; ``-inf`` if the forecast ruled the
        level out). A patient who can't be forecast has one row instead, with the cause in
        ``Failure``, and is named in a warning. Levels that surprise a model are scored, and not
        refused, since leaving them out would flatter it.

    Examples
    --------
    >>> patient = pk.Patient([pk.Dose(0, 320)], [pk.Level(2, 8.0), pk.Level(12, 4.0)])
    >>> model = pk.published.theophylline()
    >>> pk.sequential_forecasts(model, {"1": patient}, progress=False)["Method"].tolist()[:3]
    ['Prior', 'MAP plug-in', 'Posterior']
    """
    inside_unit_interval("probability", number("probability", probability))
    if isinstance(model, Average):
        prior = model.prior_probabilities if prior is None else prior
        model = _models_of(model)
    for each in model.values() if isinstance(model, Mapping) and model else [model]:
        instance("model", each, PopulationModel)
    if isinstance(model, Mapping) and "Average" in model:
        raise ValueError("model: the name 'Average' is kept for the average of the models")
    if not isinstance(patients, Mapping) or not patients:
        raise ValueError("patients must be a dict of one or more patients by ID")
    rows, failed = [], []
    for name, patient in tqdm(patients.items(), unit="patient", disable=not progress):
        try:
            rows += [[name, *row, None] for row in _rows(model, prior, patient, probability)]
        except ValueError as error:
            rows.append([name, *[None] * (len(COLUMNS) - 2), str(error)])
            failed.append(f"ID {name}: {error}")
    if failed:
        warnings.warn("some patients have no forecasts. " + "; ".join(failed), stacklevel=2)
    return pd.DataFrame(rows, columns=COLUMNS)


def known_before(patient: Patient, time: float, model: PopulationModel) -> Patient:
    """Return the chart without levels and covariates measured from `time` (h) on.

    Starting values stay, and so does a column of occasions, which is planned and not measured.
    """
    planned, changes = str(model.occasions).upper(), []
    for change in patient.changes:
        when = change.moment.time
        if (
            when < time
            or when <= patient.first_dose
            or not isinstance(change, CovariateMeasurement)
        ):
            changes.append(change)
        elif labels := {n: value for n, value in change.values.items() if n.upper() == planned}:
            changes.append(replace(change, values=labels))
    levels = [level for level in patient.levels if level.moment.time < time]
    return replace(patient, levels=levels, changes=changes)


def _models_of(pooled: Average) -> Models:
    models = {name: getattr(rival, "model", None) for name, rival in pooled.rivals.items()}
    charts = [rival.patient for rival in pooled.rivals.values()]
    if models.keys() != pooled.probabilities.keys() or any(one != charts[0] for one in charts):
        raise ValueError(
            "model: to score a cohort, the rivals must all be fitted models of one chart"
        )
    return models  # type: ignore[return-value]


def _rows(
    model: PopulationModel | Models, prior: Any, patient: Patient, probability: float
) -> Iterator[list[Any]]:
    if not isinstance(patient, Patient) or not patient.levels:
        raise ValueError("there are no levels to forecast")
    earlier = 0
    for time, group in groupby(patient.levels, key=lambda level: level.moment.time):
        levels = list(group)
        if isinstance(model, Mapping):
            charts = {name: known_before(patient, time, each) for name, each in model.items()}
            fits = {name: fit(model[name], charts[name], allow_conflict=True) for name in model}
            methods: Mapping[str, Posterior] = fits | {"Average": average(fits, prior)}
        else:
            methods = _three_ways(model, known_before(patient, time, model))
        for level in levels:
            for method, posterior in methods.items():
                forecast, score = _forecast(posterior, level, strict=method == "Prior")
                yield [
                    *(level.time, earlier, level.value, level.below_limit, method),
                    *(forecast.mean(), *forecast.interval(probability), forecast.cdf(level.value)),
                    score,
                ]
        earlier += len(levels)


def _three_ways(model: PopulationModel, known: Patient) -> dict[str, Posterior]:
    posterior, peak = fit(model, known, allow_conflict=True), find_map(model, known, scale="log")
    return {
        "Prior": posterior.prior if known.levels else posterior,
        "MAP plug-in": Posterior(peak.sets, np.ones(1), model.error),
        "Posterior": posterior,
    }


def _forecast(posterior: Posterior, level: Level, strict: bool) -> tuple[Predictive, float]:
    """Return the forecast of a level, and its log density there."""
    predicted = posterior._gather(lambda sets: sets.concentrations([level.moment]))
    alone, errors = posterior.patient.with_levels([level]), posterior._errors()
    terms = [Likelihood(alone, error).exact_total(predicted[:, part]) for part, error in errors]
    score = float(logsumexp(np.concatenate(terms), b=posterior.weights))
    if strict and score == -np.inf:
        raise ConflictError(f"{locate(level, 'DV')} found drug when the model predicts none")
    return Predictive(Draws(predicted[0], posterior.weights), errors), score
