"""Forecast each level of a cohort from the levels before it."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from tqdm import tqdm

from pkexamples.evaluation.running import Models, patient_rows
from pkexamples.inference import Average
from pkexamples.patient import Patient
from pkexamples.population import PopulationModel
from pkexamples.validation import inside_unit_interval, instance, number

COLUMNS = ["ID", "Time", "Earlier levels", "Level", "Below limit", "Method"]
COLUMNS += ["Forecast", "Low", "High", "Percentile", "Log score", "Failure"]
MANY_LEVELS = 500  # with fewer, further processes take longer to start than they save


def sequential_forecasts(
    model: PopulationModel | Models | Average,
    patients: Mapping[str, Patient],
    *,
    probability: float = 0.9,
    progress: bool = True,
    prior: ArrayLike | Mapping[str, float] | None = None,
    workers: int | None = None,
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
    workers : int, optional
        How many patients to work on at once, which doesn't change the result. By default, one for
        each of the computer's cores if there are 500 levels or more.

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
    import joblib  # type: ignore[import-untyped]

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
    if workers is None:
        levels = sum(len(getattr(patient, "levels", ())) for patient in patients.values())
        workers = joblib.cpu_count() if levels >= MANY_LEVELS else 1
    elif not isinstance(workers, int) or workers < 1:
        raise ValueError(f"workers must be a whole number from 1, not {workers!r}")
    jobs = (joblib.delayed(_rows)(model, prior, *pair, probability) for pair in patients.items())
    done = joblib.Parallel(min(workers, len(patients)), return_as="generator")(jobs)
    done = tqdm(done, total=len(patients), unit="patient", disable=not progress)
    rows = [row for own in done for row in own]
    if failed := [f"ID {name}: {cause}" for name, *_, cause in rows if cause]:
        warnings.warn("some patients have no forecasts. " + "; ".join(failed), stacklevel=2)
    return pd.DataFrame(rows, columns=COLUMNS)


def _models_of(pooled: Average) -> Models:
    models = {name: getattr(rival, "model", None) for name, rival in pooled.rivals.items()}
    charts = [rival.patient for rival in pooled.rivals.values()]
    if models.keys() != pooled.probabilities.keys() or any(one != charts[0] for one in charts):
        raise ValueError(
            "model: to score a cohort, the rivals must all be fitted models of one chart"
        )
    return models  # type: ignore[return-value]


def _rows(
    model: PopulationModel | Models, prior: Any, name: str, patient: Patient, probability: float
) -> list[list[Any]]:
    """Return a patient's rows, or else one row with the cause of their failure."""
    try:
        return [[name, *row, None] for row in patient_rows(model, prior, patient, probability)]
    except ValueError as error:
        return [[name, *[None] * (len(COLUMNS) - 2), str(error)]]
