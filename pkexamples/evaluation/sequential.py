"""Forecast each level of a cohort from the levels before it."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from tqdm import tqdm

from pkexamples.distributions import Draws
from pkexamples.inference import find_map, fit
from pkexamples.patient import Patient, locate
from pkexamples.population import PopulationModel
from pkexamples.posterior import Likelihood, Predictive
from pkexamples.validation import inside_unit_interval, number

COLUMNS = ["ID", "Time", "Earlier levels", "Level", "Below limit", "Method"]
COLUMNS += ["Forecast", "Low", "High", "Percentile", "Log score", "Failure"]


def sequential_forecasts(
    model: PopulationModel,
    patients: Mapping[str, Patient],
    *,
    probability: float = 0.9,
    progress: bool = True,
) -> pd.DataFrame:
    """Forecast every level from that patient's earlier ones, in three ways.

    ``"Prior"`` ignores earlier levels. ``"MAP plug-in"`` treats the log-scale MAP as certain, and
    adds only residual error. ``"Posterior"`` averages over the whole posterior.

    Parameters
    ----------
    model : PopulationModel
        The prior and the error model.
    patients : dict
        Patients by ID, as `read_patients` gives them.
    probability : float
        What each predictive interval should hold.
    progress : bool
        Whether to show a progress bar.

    Returns
    -------
    DataFrame
        A row for each level and method: ``ID``, ``Time``, ``Earlier levels``, ``Level``,
        ``Below limit``, ``Method``, the mean measurement ``Forecast``, the interval's ``Low`` and
        ``High``, the level's ``Percentile`` in the forecast (0 to 1), and ``Log score``, the log
        predictive density at the level (higher is better; ``-inf`` if the forecast ruled the
        level out). A patient who can't be forecast has one row instead, with the cause in
        ``Failure``, and is named in a warning.
    """
    inside_unit_interval("probability", number("probability", probability))
    if not isinstance(model, PopulationModel):
        raise ValueError(f"model must be a PopulationModel, not a {type(model).__name__}")
    if not isinstance(patients, Mapping) or not patients:
        raise ValueError("patients must be a dict of one or more patients by ID")
    rows, failed = [], []
    for name, patient in tqdm(patients.items(), unit="patient", disable=not progress):
        try:
            rows += [[name, *row, None] for row in _one_patient(model, patient, probability)]
        except ValueError as error:
            rows.append([name, *[None] * (len(COLUMNS) - 2), str(error)])
            failed.append(f"ID {name}: {error}")
    if failed:
        warnings.warn("some patients have no forecasts. " + "; ".join(failed), stacklevel=2)
    return pd.DataFrame(rows, columns=COLUMNS)


def _one_patient(
    model: PopulationModel, patient: Patient, probability: float
) -> Iterator[list[Any]]:
    kinetics = model.kinetics(patient)
    if not patient.levels:
        raise ValueError("there are no levels to forecast")
    prior = fit(model, patient.with_levels([]))
    for earlier, level in enumerate(patient.levels):
        known = patient.with_levels(patient.levels[:earlier])
        posterior = fit(model, known) if earlier else prior
        methods = {
            "Prior": (prior.factors, prior.weights),
            "MAP plug-in": (find_map(model, known, scale="log").factors, np.ones(1)),
            "Posterior": (posterior.factors, posterior.weights),
        }
        alone = patient.with_levels([level])
        predict = replace(kinetics, patient=alone).at_levels
        likelihood = Likelihood(alone, model.error)
        for method, (factors, weights) in methods.items():
            predicted = predict(factors)
            log_score = float(logsumexp(likelihood.exact_total(predicted), b=weights))
            if log_score == -np.inf and method == "Prior":
                raise ValueError(f"{locate(level, 'DV')} found drug when the model predicts none")
            forecast = Predictive(Draws(predicted[0], weights), model.error)
            yield [
                *(level.time, earlier, level.value, level.below_limit, method),
                *(forecast.mean(), *forecast.interval(probability), forecast.cdf(level.value)),
                log_score,
            ]
