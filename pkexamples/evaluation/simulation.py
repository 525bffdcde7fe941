"""Simulated patients, whose true parameters are known."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.inference.target import Target
from pkexamples.patient import Level, Patient
from pkexamples.population import PopulationModel
from pkexamples.posterior import PlugIn
from pkexamples.validation import finite, positive


def simulate_patient(
    model: PopulationModel,
    patient: Patient,
    times: ArrayLike,
    *,
    seed: int | np.random.Generator,
    limit: float | None = None,
) -> tuple[Patient, PlugIn]:
    """Draw one patient's parameters from a model, and measure levels with its residual error.

    Parameters
    ----------
    model : PopulationModel
        The truth to simulate from.
    patient : Patient
        Gives the doses and covariates. The simulated levels replace any that it has.
    times : array
        When samples are drawn, in h. One at the time of a dose is a trough.
    seed : int or numpy.random.Generator
        A different seed gives a different patient.
    limit : float, optional
        The assay's limit, in mg/L. Lower results are reported as below it.

    Returns
    -------
    patient : Patient
        With the simulated levels.
    truth : PlugIn
        The parameters behind them.
    """
    rng, times = np.random.default_rng(seed), np.sort(finite("times", times), axis=None)
    floor = -np.inf if limit is None else positive("limit", limit)
    # Target refuses anything but a Patient.
    target = Target(model, patient.with_levels([]) if isinstance(patient, Patient) else patient)
    factors = target.factors(rng.standard_normal((target.dimension, 1)))
    planned = replace(target.kinetics, patient=patient.with_levels(Level(t, 0) for t in times))
    values = model.error.measure(planned.at_levels(factors)[:, 0], rng.standard_normal(len(times)))
    simulated = patient.with_levels(
        Level(time, max(value, floor), below_limit=bool(value < floor))
        for time, value in zip(times, values, strict=True)
    )
    return simulated, PlugIn(replace(planned, patient=simulated), factors, "simulated truth")
