"""Seeded patients simulated from random models that mix every structure, error and occasion."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

import pkexamples as pk
from tests.inference.random_patients import random_model
from tests.kinetics.ode import as_equations


class WiderCase(NamedTuple):
    model: pk.PopulationModel
    patient: pk.Patient
    truth: pk.PlugIn
    later: float  # a time after the last level, on a new occasion if there are any
    rival: pk.PopulationModel | None


def by_weight(typical, covariates):
    size = covariates["WT"] / 70
    return (
        typical
        | {"V": typical["V"] * size}
        | ({"CL": typical["CL"] * size**0.75} if "CL" in typical else {})
    )


def wider_case(seed):
    rng = np.random.default_rng([1, seed])
    model = random_model(rng)
    typical, structure = dict(model.typical), model.structure
    variances = {name: min(value, 0.5) for name, value in model.variances.items()}
    interval, count = float(rng.choice([8, 12, 24])), int(rng.integers(1, 9))
    long_stay = seed % 25 == 24  # up to 60 occasions and 30 levels
    count = int(rng.integers(10, 61)) if long_stay else count
    dose = pk.Dose(0, 500, interval=interval, count=count, steady_state=rng.random() < 0.2)
    if "Q" in typical and rng.random() < 0.4:
        typical |= {
            "Q2": typical["Q"] * rng.uniform(0.05, 2),
            "V3": typical["V"] * rng.uniform(0.5, 5),
        }
        structure, variances["Q2"] = pk.three_compartment, 0.2
    if rng.random() < 0.15:
        typical["D"], variances["D"] = rng.uniform(0.5, 5), 0.1
        dose = replace(dose, modelled_duration=True)
    if rng.random() < 0.1 and not long_stay:
        typical |= {"Vmax": 500 / interval * rng.uniform(1.3, 4), "Km": rng.uniform(1, 10)}
        variances |= {"Vmax": 0.04, "Km": 0.3}
        if rng.random() < 0.5:
            del typical["CL"]
            variances.pop("CL", None)
        structure = as_equations(typical) if rng.random() < 0.3 else structure
    error = model.error
    if rng.random() < 0.3:
        scales = {"additive_scale": 5 / typical["V"], "proportional_scale": rng.uniform(0.05, 0.2)}
        error = pk.StudentError(**scales, degrees_of_freedom=rng.choice([3, 4, 8]))
    occasions = {}
    if rng.random() < 0.35 or long_stay:
        names = rng.choice(
            [name for name in typical if name != "lag"], rng.integers(1, 3), replace=False
        )
        occasions = {
            "occasion_variances": dict.fromkeys(names.tolist(), 0.03),
            "occasions": interval if long_stay else rng.choice([12, 24, 48]),
        }
    end, cycles = interval * count, []
    if occasions and seed % 3 == 0:  # the same occasions, labelled in a column
        starts = np.arange(0, end + 60, occasions["occasions"])
        cycles = [pk.CovariateMeasurement(time, {"CYCLE": n}) for n, time in enumerate(starts)]
        occasions["occasions"] = "CYCLE"
    model = pk.PopulationModel(
        structure=structure,
        typical=partial(by_weight, typical),
        variances=variances,
        error=error,
        covariate_rule=rng.choice(["linear", "forward", "backward"]),
        **occasions,
    )
    weighed = [pk.CovariateMeasurement(rng.uniform(0, end), {"WT": rng.uniform(67, 73)})]
    dosed = pk.Patient([dose], [], {"WT": 70}, weighed * (rng.random() < 0.4) + cycles)
    times = rng.uniform(0.25, end + 6, rng.choice([0, 1, 2, 3, 4, 6, 12])).round(2)
    times = rng.uniform(0.25, end, count // 2).round(2) if long_stay else times
    rival = None
    if rng.random() < 0.15:
        rival = replace(model, typical=partial(by_weight, typical | {"V": 1.5 * typical["V"]}))
    while True:  # a patient who is charted at steady state has one
        source = rival if rival and rng.random() < 0.5 else model
        try:
            patient, truth = pk.simulate_patient(
                source, dosed, times, seed=rng, limit=0.5 / typical["V"]
            )
            return WiderCase(model, patient, truth, end + 56, rival)
        except ValueError as cause:
            assert "no steady state" in str(cause)


def fit_and_rank(case, seed):
    """Use a case in every way. Return its fit, and the ranks of a parameter and a forecast."""
    fits = {"first": pk.fit(case.model, case.patient, seed=seed)}
    posterior = (
        pk.average(fits | {"second": (case.rival, case.patient)}) if case.rival else fits["first"]
    )
    name, dose = next(iter(case.model.variances)), pk.Dose(case.later - 6, 500)
    ahead = posterior.with_doses([dose])
    area = ahead.auc(case.later - 6, case.later + 6)
    truth = case.truth.with_doses([dose]).auc(case.later - 6, case.later + 6)
    low, high = ahead.measurement([1, case.later]).interval(0.9)
    assert (low <= high).all()
    best = pk.find_map(case.model, case.patient, scale="log")
    assert not np.isnan([best.concentration(case.later), best.log_density]).any()
    ranks = posterior.parameter(name).cdf(case.truth.parameters[name]), area.cdf(min(truth, 1e300))
    return fits["first"], ranks
