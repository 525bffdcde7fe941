"""Simulated patients, whose true parameters are known."""

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.patient import Level, Moment, Patient
from pkexamples.population import PopulationModel
from pkexamples.posterior import PlugIn
from pkexamples.validation import finite, instance, positive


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
        The assay's limit. Lower results are reported as below it.

    Returns
    -------
    patient : Patient
        With the simulated levels.
    truth : PlugIn
        The parameters behind them, on every occasion.

    Examples
    --------
    >>> dosed = pk.Patient([pk.Dose(0, 320)])
    >>> patient, truth = pk.simulate_patient(pk.published.theophylline(), dosed, [2, 8], seed=1)
    >>> len(patient.levels), sorted(truth.parameters)
    (2, ['CL', 'V', 'ka'])
    """
    rng, times = np.random.default_rng(seed), np.sort(finite("times", times), axis=None)
    floor = -np.inf if limit is None else positive("limit", limit)
    instance("model", model, PopulationModel)
    scores = rng.standard_normal((model.omega_root.shape[1], 1))
    # Each occasion's effects follow from a seed of their own, so the truth goes on past the levels.
    occasions = int(rng.integers(2**32)) if model.occasion_effects else None
    truth = model.kinetics(patient).sets(scores, seen=(), seed=occasions)
    predicted = truth.concentrations([Moment.before(time) for time in times.tolist()])[:, 0]
    if np.isinf(predicted).any():
        raise ValueError("patient: the one that was drawn has no steady state on the charted doses")
    values = model.error.measure(predicted, rng.standard_normal(len(times)))
    simulated = patient.with_levels(
        Level(time, max(value, floor), below_limit=bool(value < floor))
        for time, value in zip(times, values, strict=True)
    )
    unit = model.concentration_unit
    return simulated, PlugIn(truth.on(simulated), "simulated truth", units=model.units, unit=unit)
