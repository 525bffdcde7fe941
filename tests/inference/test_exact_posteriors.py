"""`fit`, with default settings, against posteriors from dense quadrature."""

import numpy as np
import pytest

import pkexamples as pk
from tests.inference.exact_cases import CASES, errors_in_sds, load

SEEDS = range(10)


@pytest.mark.parametrize("name", CASES)
def test_means_sds_and_quantiles(name):
    model, patient = load(name)
    exact = CASES[name]["exact"]
    quantiles = [exact["concentration"][key] for key in ("q05", "q50", "q95")]
    errors, misses = [], []
    for seed in SEEDS:
        posterior = pk.fit(model, patient, seed=seed)
        forecast = posterior.concentration(CASES[name]["forecast_time"])
        errors.append(errors_in_sds(name, posterior))
        misses.append(forecast.cdf(quantiles) - [0.05, 0.5, 0.95])
        assert forecast.std() == pytest.approx(exact["concentration"]["sd"], rel=0.02)
        assert posterior.parameter("V").std() == pytest.approx(exact["V"]["sd"], rel=0.02)
    worst_rms, worst_miss = np.sqrt(np.mean(np.square(errors), axis=0)).max(), np.abs(misses).max()
    print(f"{name}: RMS error {worst_rms:.4f} SD, probability off by {worst_miss:.4f}")
    assert worst_rms <= 0.01
    assert worst_miss <= 0.01


@pytest.mark.parametrize("name", ["flip_flop_1", "flip_flop_2"])
def test_both_flip_flop_regions_get_their_mass(name):
    posterior = pk.fit(*load(name))
    exact = CASES[name]["exact"]["probability_ka_below_k"]
    flipped = posterior.derived(lambda p: p["ka"] < p["CL"] / p["V"])
    assert flipped.mean() == pytest.approx(exact, abs=0.01)
    regions = pk.diagnose(posterior).regions
    assert len(regions) == 2
    reported = regions.loc[regions["ka"] < regions["CL"] / regions["V"], "Probability"].item()
    assert reported == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("name", ["curved_ridge_1", "below_limit_2", "flip_flop_1"])
def test_grid(name):
    grid = pk.grid_posterior(*load(name))
    assert np.abs(errors_in_sds(name, grid)).max() < 0.005
    along_v = grid.mass.sum(axis=tuple(axis for axis in range(grid.mass.ndim) if axis != 1))
    assert along_v @ grid.axes["V"] == pytest.approx(CASES[name]["exact"]["V"]["mean"], rel=0.003)


def test_gaussian_approximation_misses_the_ridge():
    gaussian = pk.gaussian_approximation(*load("curved_ridge_1"))
    errors = errors_in_sds("curved_ridge_1", gaussian)
    assert np.abs(errors).max() > 0.1
