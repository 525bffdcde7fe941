"""Seeded random models and simulated patients, from ordinary to extreme."""

from typing import NamedTuple

import numpy as np

import pkexamples as pk


class Case(NamedTuple):
    model: pk.PopulationModel
    patient: pk.Patient
    true_eta: dict
    outliers: bool


def random_model(rng):
    def between(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    typical = {"V": between(10, 100)}
    typical["CL"] = typical["V"] * between(0.03, 0.3)
    if two := rng.random() < 0.5:
        typical |= {"Q": typical["CL"] * between(0.3, 3), "V2": typical["V"] * between(0.5, 3)}
    if rng.random() < 0.6:
        typical["ka"] = between(0.2, 3)
        if rng.random() < 0.4:
            typical["lag"] = between(0.2, 1.5)
        if rng.random() < 0.4:
            typical["F"] = between(0.4, 0.9)
    names = rng.permutation(list(typical))[: rng.integers(1, 7)].tolist()
    largest = rng.choice([0.3, 0.3, 1.0, 2.0])
    variances = {name: rng.uniform(0.05, 1) * largest for name in names}
    covariances = {}
    if len(names) > 1 and rng.random() < 0.5:
        first, second = names[:2]
        scale = np.sqrt(variances[first] * variances[second])
        covariances[first, second] = rng.uniform(-0.8, 0.8) * scale
    additive, proportional = 500 / typical["V"] * between(0.005, 0.05), between(0.05, 0.25)
    errors = [
        pk.LognormalError(between(0.05, 0.3)),
        pk.NormalError(additive_sd=additive),
        pk.NormalError(proportional_sd=proportional),
        pk.NormalError(additive_sd=additive, proportional_sd=proportional),
        pk.NormalError(additive_sd=additive, proportional_sd=proportional, combine="sds"),
    ]
    return pk.PopulationModel(
        structure=pk.two_compartment if two else pk.one_compartment,
        typical=typical,
        variances=variances,
        covariances=covariances,
        error=errors[rng.integers(len(errors))],
    )


def random_case(seed):
    """Simulate a patient from a random model. Some get outliers, so that the model is false."""
    rng = np.random.default_rng(seed)
    model = random_model(rng)
    interval, count = float(rng.choice([6, 8, 12, 24])), int(rng.integers(1, 11))
    duration = float(rng.choice([0, 0, 0, 2] if "ka" in model.typical else [0, 0.5, 2]))
    steady = rng.random() < 0.2
    doses = [
        pk.Dose(0, 500, duration=duration, interval=interval, count=count, steady_state=steady)
    ]
    if rng.random() < 0.2:
        doses.append(pk.Dose(interval / 2, 250, compartment="central"))

    eta = rng.multivariate_normal(np.zeros(len(model.omega)), model.omega, method="cholesky")
    true_eta = dict(zip(model.random_effects, eta, strict=True))
    truth = {name: value * np.exp(true_eta.get(name, 0)) for name, value in model.typical.items()}
    size = rng.choice([0, 1, 1, 2, 2, 3, 3, 4, 6, 10, 20, 50])
    times = np.sort(rng.uniform(0.25, interval * count + 6, size)).round(2)
    measured = model.error.measure(model.structure(truth, doses, times), rng.normal(size=size))
    if outliers := bool(size and rng.random() < 0.15):
        wrong = rng.choice(size, max(1, size // 10), replace=False)
        measured[wrong] *= rng.choice([0.1, 0.3, 3, 10], len(wrong))
    limit = 500 / model.typical["V"] * rng.choice([0.001, 0.02])
    levels = [
        pk.Level(time, max(value, limit), below_limit=value < limit)
        for time, value in zip(times, measured, strict=True)
    ]
    return Case(model, pk.Patient(doses, levels), true_eta, outliers)


def fit(case, **options):
    """Fit a case. Only one with outliers may go ahead although the model can't explain it."""
    return pk.fit(case.model, case.patient, allow_conflict=case.outliers, **options)


def exercise(posterior):
    """Use a posterior in every way, and demand finite, ordered results."""
    times = [0, 0.3, 12, 100]
    best = pk.find_map(posterior.model, posterior.patient, scale="log")
    for forecast in posterior.concentration(times), posterior.measurement(times):
        low, high = forecast.interval(0.9)
        assert np.isfinite([low, high, forecast.mean(), forecast.std()]).all()
        assert (low <= high).all()
    assert posterior.auc(0, 24).mean() > 0
    assert np.isfinite(posterior.summary()).all(axis=None)
    assert np.isfinite([*best.concentration(times), best.auc(0, 24), best.log_density]).all()


def gaps_in_sds(posterior, reference):
    """Return how far each mean, on the log and the natural scale, is from the reference's."""
    return [
        (summary(posterior, name).mean() - summary(reference, name).mean())
        / summary(reference, name).std()
        for name in posterior.model.random_effects
        for summary in (pk.Posterior.eta, pk.Posterior.parameter)
    ]
