"""The closed forms against `solve_ivp`, on seeded random charts."""

from dataclasses import replace

import numpy as np
import pytest

import pkexamples as pk
from tests.kinetics.ode import integrate

RANGES = {"CL": (4, 10), "V": (10, 30), "Q": (4, 10), "V2": (10, 30)}
OPTIONAL = {"ka": (0.2, 2), "lag": (0.1, 16), "F": (0.3, 1.3)}


def random_dose(rng, oral, crowded=False):
    return pk.Dose(
        rng.uniform(0, 40),
        rng.uniform(50, 500),
        duration=rng.choice([0, 0, rng.uniform(0.2, 3), rng.uniform(5, 25)]),
        interval=rng.uniform(1, 2) if crowded else rng.uniform(8, 20),
        count=rng.integers(20, 40) if crowded else rng.integers(1, 5),
        steady_state=rng.random() < 0.2,
        compartment="central" if oral and rng.random() < 0.3 else None,
    )


@pytest.mark.parametrize("seed", range(40))
def test_concentrations_and_areas(seed):
    rng, crowded = np.random.default_rng(seed), seed >= 32  # more doses than a step holds
    ranges = dict(list(RANGES.items())[: 4 if seed % 2 else 2])
    ranges |= {name: ends for name, ends in OPTIONAL.items() if rng.random() < 0.6}
    # Each parameter is its own covariate, so that all of them change in time.
    switches = np.sort(rng.uniform(0, 60, rng.integers(0, 4)))
    periods = [{n: rng.uniform(*ends) for n, ends in ranges.items()} for _ in [0, *switches]]
    patient = pk.Patient(
        doses=[random_dose(rng, "ka" in ranges, crowded) for _ in range(rng.integers(1, 5))],
        covariates=periods[0],
        changes=list(map(pk.CovariateChange, switches, periods[1:])),
        resets=[pk.Reset(time) for time in rng.uniform(0, 70, rng.choice([0, 0, 1, 2]))],
    )
    model = pk.PopulationModel(
        structure=pk.two_compartment if seed % 2 else pk.one_compartment,
        typical=lambda covariates: {name: covariates[name] for name in ranges},
        variances={},
        error=pk.LognormalError(0.1),
    )
    factors = {name: rng.uniform(0.7, 1.4, 2) for name in ranges}
    posterior = replace(pk.fit(model, patient), factors=factors, weights=np.full(2, 0.5))
    times = rng.uniform(0, 80, 10)  # in no order
    starts, ends = np.sort(times)[[0, 2, 4]], np.sort(times)[[9, 7, 5]]

    for draw in range(2):

        def parameters_at(time, draw=draw):
            typical = periods[np.searchsorted(switches, time)]
            return {name: typical[name] * factors[name][draw] for name in ranges}

        concentrations, cumulative = integrate(patient, parameters_at, times)
        areas = np.sort(cumulative)[[9, 7, 5]] - np.sort(cumulative)[[0, 2, 4]]
        ours = posterior.concentration(times).values[:, draw]
        np.testing.assert_allclose(ours, concentrations, rtol=1e-6, atol=1e-9)
        ours = posterior.auc(starts, ends).values[:, draw]
        np.testing.assert_allclose(ours, areas, rtol=1e-6, atol=1e-9)
        # The answer at one time doesn't depend on which others are asked for.
        alone = posterior.concentration(times[0]).values[draw]
        assert alone == pytest.approx(concentrations[0], rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_events_that_coincide(seed):
    """On a 6 h grid, doses, lags, infusions, resets, changes and windows all meet."""
    rng = np.random.default_rng(seed)

    def on_grid(low, high):
        return 6.0 * rng.integers(low, high + 1)

    fixed = {"V": 20, "lag": on_grid(0, 3), "F": rng.choice([0.5, 1])}
    fixed |= ({"ka": 0.7} if seed % 2 else {}) | ({"Q": 8, "V2": 15} if seed % 3 else {})
    switch = on_grid(0, 6)
    doses = [
        replace(
            random_dose(rng, "ka" in fixed),
            time=time,
            duration=on_grid(0, 2),
            interval=on_grid(1, 2),
        )
        for time in 6.0 * rng.choice(6, 3, replace=False)
    ]
    resets = [pk.Reset(on_grid(0, 12))]
    patient = pk.Patient(doses, [], {"CL": 6}, [pk.CovariateChange(switch, {"CL": 9})], resets)
    model = pk.PopulationModel(
        structure=pk.two_compartment if "Q" in fixed else pk.one_compartment,
        typical=lambda covariates: fixed | {"CL": covariates["CL"]},
        variances={},
        error=pk.LognormalError(0.1),
    )
    times = np.arange(0.0, 60, 3)
    concentrations, areas = integrate(
        patient, lambda time: fixed | {"CL": 6 if time <= switch else 9}, times
    )
    ours = pk.find_map(model, patient, scale="log")
    between = ours.concentration(times)[1::2]
    np.testing.assert_allclose(between, concentrations[1::2], rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose(ours.auc(times[:-1], times[1:]), np.diff(areas), 1e-6, 1e-8)
