"""The data behind the pictures of one quantity."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk

MODEL = pk.PopulationModel(
    structure=pk.one_compartment,
    typical={"CL": 1e-9, "V": 10},
    variances={"V": 0.09},
    error=pk.LognormalError(0.3),
    units={"V": "L"},
)
THREE = pk.worked_examples.three_clearances()


def assert_follows(line, exact, tolerance):
    grid, density = line.get_data()
    assert exact.cdf(grid[-1]) - exact.cdf(grid[0]) > 0.99
    np.testing.assert_allclose(density, exact.pdf(grid), atol=tolerance * exact.pdf(grid).max())


def test_discrete_probabilities_with_mean_and_median():
    (ax,) = pk.plots.distribution(pk.Discrete([4, 2, 10, 4], [0.1, 0.2, 0.3, 0.4]), "CL (L/h)").axes
    np.testing.assert_allclose(ax.lines[0].get_data(), [[2, 4, 10], [0.2, 0.5, 0.3]])
    marked = {line.get_label(): line.get_xdata()[0] for line in ax.lines[1:]}
    assert marked == approx({"Mean": 5.4, "Median": 4})
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("CL (L/h)", "Probability")


@pytest.mark.parametrize(
    "quantity",
    [
        pk.Lognormal(median=4, log_sd=0.5),
        pk.Predictive(pk.Discrete([4], [1]), pk.LognormalError(0.5)),
    ],
)
def test_an_exact_density(quantity):
    (ax,) = pk.plots.distribution(quantity, "Level (mg/L)").axes
    assert_follows(ax.lines[0], stats.lognorm(0.5, scale=4), 1e-9)
    assert ax.get_ylabel() == "Density"


def test_prior_and_posterior_of_each_uncertain_parameter():
    posterior = pk.fit(MODEL, pk.Patient([pk.Dose(0, 100)], [pk.Level(1, 2.5)]))
    (ax,) = pk.plots.prior_and_posterior(posterior.prior, posterior).axes
    lines = {line.get_label(): line for line in ax.lines}
    assert_follows(lines["Prior"], stats.lognorm(0.3, scale=10), 0.03)
    assert_follows(lines["Posterior"], stats.lognorm(0.045**0.5, scale=20), 0.03)  # conjugate
    assert ax.get_xlabel() == "V (L)"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pk.plots.distribution(THREE.concentration([1, 2]), "C"), "quantity.*one time"),
        (lambda: pk.plots.distribution(THREE, "CL"), "quantity"),
        (lambda: pk.plots.distribution(THREE.plug_in("mean").concentration(1), "C"), "quantity"),
        (lambda: pk.plots.prior_and_posterior(MODEL, THREE), "prior"),
        (lambda: pk.plots.prior_and_posterior(THREE, THREE, ["ka"]), "one of CL, V, not 'ka'"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
