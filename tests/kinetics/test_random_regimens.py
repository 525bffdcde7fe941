"""Every structure against `solve_ivp`, on seeded random charts."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import pkexamples as pk
from tests.kinetics.ode import as_equations, defined, integrate

pytestmark = pytest.mark.filterwarnings("error")
RANGES = {"CL": (4, 10), "V": (10, 30), "Q": (4, 10), "V2": (10, 30), "Q2": (2, 6), "V3": (5, 30)}
OPTIONAL = {"ka": (0.2, 2), "lag": (0.1, 16), "F": (0.3, 1.3), "D": (0.5, 14)}
SATURABLE = {"Vmax": (10, 40), "Km": (0.5, 8)}
BUILT_IN = [pk.one_compartment, pk.two_compartment, pk.three_compartment]


def random_dose(rng, names, crowded=False):
    duration = rng.choice([0, 0, rng.uniform(0.2, 3), rng.uniform(5, 25)])
    return pk.Dose(
        rng.uniform(0, 40),
        rng.uniform(50, 500),
        duration=duration,
        interval=rng.uniform(1, 2) if crowded else rng.uniform(8, 20),
        count=rng.integers(20, 40) if crowded else rng.integers(1, 5),
        steady_state=rng.random() < 0.2,
        compartment="central" if "ka" in names and rng.random() < 0.3 else None,
        keeps_rate=duration > 0 and rng.random() < 0.5,
        modelled_duration=not duration and "D" in names and rng.random() < 0.5,
    )


def compare(seed, kind, tolerance, floor):
    rng, peripheral = np.random.default_rng(seed), seed % 3
    ranges = dict(list(RANGES.items())[: 2 + 2 * peripheral])
    ranges |= {name: ends for name, ends in OPTIONAL.items() if rng.random() < 0.6}
    ranges |= SATURABLE if kind != "linear" else {}
    # Each parameter is its own covariate, so that all of them change in time.
    switches = np.sort(rng.uniform(0, 60, rng.integers(0, 4)))
    periods = [{n: rng.uniform(*ends) for n, ends in ranges.items()} for _ in [0, *switches]]
    patient = pk.Patient(
        doses=[random_dose(rng, ranges, crowded=seed >= 32) for _ in range(rng.integers(1, 5))],
        covariates=periods[0],
        changes=list(map(pk.CovariateChange, switches, periods[1:])),
        resets=[pk.Reset(time) for time in rng.uniform(0, 70, rng.choice([0, 0, 1, 2]))],
    )
    model = pk.PopulationModel(
        structure=as_equations(ranges) if kind == "own" else BUILT_IN[peripheral],
        typical=lambda covariates: {name: covariates[name] for name in ranges},
        variances=dict.fromkeys(ranges, 0.04),
        error=pk.LognormalError(0.1),
    )
    scores = rng.uniform(-1.5, 1.5, (len(ranges), 2))
    posterior = pk.Posterior(model.kinetics(patient).sets(scores, (), None), [0.5, 0.5], None)
    times = np.sort(rng.uniform(0, 80, 12))
    known = [defined(patient, time, time) for time in times]
    whole = [defined(patient, start, end) for start, end in pairwise(times)]
    assert sum(whole) >= 2
    shuffled = rng.permutation(len(times))
    ours = posterior.concentration(times[shuffled]).values[np.argsort(shuffled)]
    our_areas = posterior.auc(times[:-1], times[1:]).values

    for draw in range(2):

        def parameters_at(time, factors=np.exp(0.2 * scores[:, draw])):  # noqa: B008
            typical = periods[np.searchsorted(switches, time)]
            return dict(zip(typical, np.array([*typical.values()]) * factors, strict=True))

        concentrations, cumulative = integrate(patient, parameters_at, times)
        np.testing.assert_allclose(ours[known, draw], concentrations[known], tolerance, floor)
        areas = np.diff(cumulative)[whole]
        np.testing.assert_allclose(our_areas[whole, draw], areas, tolerance, 10 * floor)
        # The answer at one time doesn't depend on which others are asked for.
        alone = posterior.concentration(times[-1]).values[draw]
        assert alone == pytest.approx(concentrations[-1], rel=tolerance, abs=floor)


@pytest.mark.parametrize("seed", range(40))
def test_closed_forms(seed):
    compare(seed, "linear", tolerance=1e-6, floor=1e-9)


@pytest.mark.parametrize("seed", range(18))
@pytest.mark.parametrize("kind", ["saturable", "own"])
def test_differential_equations(seed, kind):
    compare(seed, kind, tolerance=1e-4, floor=1e-7)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("solved", "tolerance"), [("closed", 1e-6), ("numerically", 1e-4)])
def test_events_that_coincide(seed, solved, tolerance):
    """On a 6 h grid, doses, lags, infusions, resets, changes and windows all meet."""
    rng = np.random.default_rng(seed)

    def on_grid(low, high):
        return 6.0 * rng.integers(low, high + 1)

    fixed = {"V": 20, "lag": on_grid(0, 3), "F": rng.choice([0.5, 1])}
    fixed |= ({"ka": 0.7} if seed % 2 else {}) | ({"Q": 8, "V2": 15} if seed % 3 else {})
    switch = on_grid(0, 6)
    doses = [
        replace(random_dose(rng, fixed), time=time, duration=on_grid(0, 2), interval=on_grid(1, 2))
        for time in 6.0 * rng.choice(6, 3, replace=False)
    ]
    resets = [pk.Reset(on_grid(0, 12))]
    patient = pk.Patient(doses, [], {"CL": 6}, [pk.CovariateChange(switch, {"CL": 9})], resets)
    model = pk.PopulationModel(
        structure=BUILT_IN["Q" in fixed] if solved == "closed" else as_equations(fixed),
        typical=lambda covariates: fixed | {"CL": covariates["CL"]},
        variances={},
        error=pk.LognormalError(0.1),
    )
    times = np.arange(0.0, 60, 3)
    concentrations, areas = integrate(
        patient, lambda time: fixed | {"CL": 6 if time <= switch else 9}, times
    )
    ours = pk.find_map(model, patient, scale="log")
    known = [time % 6 > 0 and defined(patient, time, time) for time in times]
    np.testing.assert_allclose(
        ours.concentration(times)[known], concentrations[known], tolerance, 1e-9
    )
    whole = [defined(patient, start + 1e-6, end - 1e-6) for start, end in pairwise(times)]
    np.testing.assert_allclose(
        ours.auc(times[:-1], times[1:])[whole], np.diff(areas)[whole], tolerance, 1e-8
    )
