"""The distribution of a future measurement, against SciPy's mixtures."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk

CENTRES, WEIGHTS = [2.0, 5.0, 12.0], [0.2, 0.5, 0.3]
LOGNORMAL, PROPORTIONAL = pk.LognormalError(0.1), pk.NormalError(proportional_sd=0.1)
COMBINED = {"additive_sd": 0.3, "proportional_sd": 0.1}
ERRORS = [
    (LOGNORMAL, lambda f: stats.exp(stats.Normal(mu=np.log(f), sigma=0.1))),
    (PROPORTIONAL, lambda f: stats.Normal(mu=f, sigma=0.1 * f)),
    (pk.NormalError(additive_sd=0.9), lambda f: stats.Normal(mu=f, sigma=0.9)),
    (pk.NormalError(**COMBINED), lambda f: stats.Normal(mu=f, sigma=np.hypot(0.3, 0.1 * f))),
    (pk.NormalError(**COMBINED, combine="sds"), lambda f: stats.Normal(mu=f, sigma=0.3 + 0.1 * f)),
]


@pytest.mark.parametrize(("error", "component"), ERRORS)
def test_against_a_mixture(error, component):
    ours = pk.Predictive(pk.Discrete(CENTRES, WEIGHTS), error)
    scipy = stats.Mixture([component(centre) for centre in CENTRES], weights=WEIGHTS)
    grid, probabilities = np.linspace(0.5, 16, 15_501), np.array([0.001, 0.1, 0.5, 0.95])
    density = scipy.pdf(grid)
    assert (ours.mean(), ours.variance()) == approx((float(scipy.mean()), float(scipy.variance())))
    np.testing.assert_allclose(ours.pdf(grid), density)
    np.testing.assert_allclose(ours.cdf(grid), scipy.cdf(grid))
    assert scipy.cdf(ours.quantile(probabilities)) == approx(probabilities)
    turns = np.diff(np.sign(np.diff(density)))
    peaks, troughs = grid[1:-1][turns < 0], grid[1:-1][turns > 0]
    assert ours.modes() == approx(peaks[np.argsort(-scipy.pdf(peaks))], abs=1e-3)
    assert ours.troughs() == approx(troughs, abs=1e-3)


def test_many_draws_at_several_times():
    scores = stats.norm.ppf((np.arange(4000) + 0.5) / 4000)
    draws = pk.Draws(np.outer([1, 20], np.exp(0.2 * scores)), np.full(4000, 1 / 4000))
    ours = pk.Predictive(draws, pk.LognormalError(0.15))
    exact = stats.lognorm(0.25, scale=np.array([1, 20]))  # log variances add
    np.testing.assert_allclose(ours.interval(0.9), exact.interval(0.9), rtol=1e-4)
    assert ours.std() == approx(exact.std(), rel=1e-3)


def test_stray_draws_make_no_peaks():
    scores = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)
    narrow, wide = (pk.Draws(np.exp(sd * scores), np.full(1000, 1e-3)) for sd in (1, 3))
    assert pk.Predictive(narrow, LOGNORMAL).modes() == approx([np.exp(-1.01)], rel=1e-3)
    with pytest.raises(ValueError, match="too few draws near the peak"):
        pk.Predictive(wide, LOGNORMAL).modes()


def test_a_peak_counts_however_tall_another_is():
    ours = pk.Predictive(pk.Discrete([0.001, 5], [0.5, 0.5]), LOGNORMAL)
    assert ours.modes() == approx(np.array([0.001, 5]) * np.exp(-0.01))


def test_a_trough_too_deep_for_a_float():
    ours = pk.Predictive(pk.Discrete([1, 100], [0.5, 0.5]), pk.NormalError(additive_sd=0.1))
    assert ours.troughs() == approx([50.5])


@pytest.mark.parametrize(("error", "mode"), [(LOGNORMAL, 5 * np.exp(-0.01)), (PROPORTIONAL, 5)])
def test_no_drug_measures_exactly_zero(error, mode):
    ours = pk.Predictive(pk.Discrete([0, 5], [0.5, 0.5]), error)
    assert ours.quantile([0.25, 0.5]).tolist() == [0, 0]
    assert ours.quantile(0.75) == approx(5)
    assert (ours.probability_below(0), ours.cdf(0)) == approx((0, 0.5))
    assert ours.modes() == approx([mode])


def test_lognormal_error_has_no_density_at_or_below_zero():
    washed_out = pk.Predictive(pk.Discrete([2e-100, 5], [0.5, 0.5]), pk.LognormalError(1))
    assert washed_out.pdf([-1, 0]).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pk.Predictive(pk.Discrete([-1], [1]), LOGNORMAL), "structural.*negative"),
        (lambda: pk.Predictive([2, 5], LOGNORMAL), "structural must be"),
        (lambda: pk.Predictive(pk.Discrete([1], [1]), 0.1), "error"),
        (lambda: pk.Predictive(pk.Discrete([0], [1]), LOGNORMAL).modes(), "no drug"),
        (lambda: pk.Predictive(pk.Draws([[1], [2]], [1]), LOGNORMAL).modes(), "single time"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
