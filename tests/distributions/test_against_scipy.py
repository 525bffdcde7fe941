"""Summaries, densities and Bayes' rule, against SciPy and hand arithmetic."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, stats

import pkexamples as pk

THREE = pk.Discrete([10, 2, 4], [0.3, 0.2, 0.5])
SMOOTH = pk.Lognormal(median=4, log_sd=0.5)


@pytest.mark.parametrize(("median", "log_sd"), [(4, 0.5), (0.01, 0.02), (500, 1.5)])
def test_lognormal(median, log_sd):
    ours, scipy = pk.Lognormal(median=median, log_sd=log_sd), stats.lognorm(log_sd, scale=median)
    values = np.array([-1, 0, *scipy.ppf([0.001, 0.3, 0.99])])
    assert (ours.mean(), ours.std()) == approx((scipy.mean(), scipy.std()))
    assert ours.interval(0.8) == approx(scipy.interval(0.8))
    assert ours.pdf(values) == approx(scipy.pdf(values))
    assert ours.cdf(values) == approx(scipy.cdf(values))
    assert ours.probability_above(values) == approx(scipy.sf(values))
    assert scipy.pdf(ours.mode(scale="natural") * np.array([0.999, 1, 1.001])).argmax() == 1
    risk = scipy.var() + (scipy.mean() - median) ** 2
    assert ours.expected_loss(median, pk.squared_loss) == approx(risk)


@pytest.mark.parametrize(("low", "high"), [(6, 6.3), (9, 10), (0, 3)])
def test_an_average_does_not_miss_a_narrow_range(low, high):
    expected = np.diff(stats.lognorm(0.5, scale=4).cdf([low, high]))[0]
    assert SMOOTH.expect(lambda x: (low < x) & (x < high)) == approx(expected, abs=1e-6)


def test_discrete():
    scipy = stats.rv_discrete(values=([2, 4, 10], [0.2, 0.5, 0.3]))
    probabilities, values = [0.01, 0.2, 0.21, 0.7, 0.71], np.array([1, 2, 3, 4, 10, 11])
    assert (THREE.mean(), THREE.variance()) == approx(scipy.stats())
    assert THREE.quantile(probabilities).tolist() == scipy.ppf(probabilities).tolist()
    assert THREE.cdf(values) == approx(scipy.cdf(values))
    assert THREE.probability_below(values) == approx(scipy.cdf(values) - scipy.pmf(values))
    assert THREE.probability_between(2, 4) == approx(0.7)


def test_ties():
    assert pk.Discrete(range(10), [0.1] * 10).median_range() == (4, 5)
    assert pk.Discrete(range(10), [0.1] * 10).quantile(0.8) == 7  # though the sum is 0.7999...
    assert pk.Discrete([1, 2, 3], [0.5, 0, 0.5]).median_range() == (1, 3)
    assert pk.Discrete([3, 2, 1], [0.4, 0.2, 0.4]).modes().tolist() == [1, 3]
    assert pk.Discrete([1, 2, 1], [0.3, 0.4, 0.3]).mode() == 1


def test_several_quantities_side_by_side():
    draws = pk.Draws([[1, 2, 3], [30, 20, 10]], [0.2, 0.2, 0.6])
    assert draws.mean() == approx([2.4, 16])
    assert draws.quantile([0.1, 0.5, 0.9]).tolist() == [[1, 10], [3, 10], [3, 30]]
    assert draws.cdf([2, 25]) == approx([0.4, 0.8])
    assert not hasattr(draws, "mode")


def test_a_change_of_scale_keeps_the_area():
    density = pk.change_scale(stats.gamma(3).pdf, inverse=np.reciprocal, slope=lambda y: -(y**-2))
    assert density([0.2, 2]) == approx(stats.invgamma(3).pdf([0.2, 2]))
    assert integrate.quad(density, 0, np.inf)[0] == approx(1)


def test_the_taylor_gap_of_a_narrow_distribution_far_from_zero():
    assert pk.taylor_gap(np.sin, pk.Discrete([999, 1001], [0.5, 0.5])) == approx(-np.sin(1000) / 2)


def test_bayes_rule_survives_underflow():
    posterior = pk.bayes_rule([0.2, 0.6, 0.2, 0], [-5000, -5000 + np.log(2), -np.inf, 0])
    assert posterior == approx([1 / 7, 6 / 7, 0, 0])


@pytest.mark.parametrize("kind", [list, pd.Series])
def test_bayes_table(kind):
    table = pk.bayes_table(kind([0.25, 0.75]), kind(np.log([0.6, 0.2])), ["a", "b"])
    assert table.loc["a"].tolist() == approx([0.25, 0.6, 0.15, 0.5])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pk.Discrete([1, 2], [1.5, -0.5]), "probabilities must not be negative"),
        (lambda: pk.Discrete([1, 2], [40, 60]), "probabilities must sum to one, not 100"),
        (lambda: pk.Discrete([1, 2], [0.5, np.nan]), "probabilities must be finite"),
        (lambda: pk.Discrete([1, np.nan], [0.5, 0.5]), "values must be finite"),
        (lambda: pk.Discrete([1, 2, 3], [0.5, 0.5]), "values.*2 probabilities"),
        (lambda: pk.Discrete([], []), "probabilities must be a list of at least one"),
        (lambda: pk.Discrete([1, 2], [0.5, 0.5]).mode(), "tied between"),
        (lambda: pk.Lognormal(median=0, log_sd=1), "median must be positive"),
        (lambda: pk.Lognormal(median=4, log_sd=30), "log_sd.*30%"),
        (lambda: SMOOTH.mode(scale="linear"), "scale must be"),
        (lambda: SMOOTH.expect(lambda x: np.nan), "function.*finite"),
        (lambda: THREE.interval(90), "probability must lie between 0 and 1"),
        (lambda: THREE.quantile([5, 95]), "q must lie between 0 and 1"),
        (lambda: THREE.probability_between(6, 4), "low.*must not exceed high"),
        (lambda: THREE.cdf(np.nan), "value must be finite"),
        (lambda: pk.asymmetric_loss(under=-1, over=1), "under must be positive"),
        (lambda: pk.bayes_rule([0.5, 0.6], [0, 0]), "prior must sum to one"),
        (lambda: pk.bayes_rule([0.5, 0.5], [0]), "log_likelihood must have 2"),
        (lambda: pk.bayes_rule([0.5, 0.5], [0, np.nan]), "log_likelihood must not hold NaN"),
        (lambda: pk.bayes_rule([1, 0], [-np.inf, 0]), "log_likelihood rules out every"),
        (lambda: pk.bayes_table([0.5, 0.5], [0, 0], ["a"]), "labels must have 2"),
        (lambda: pk.taylor_gap(np.exp, pk.Draws([[1], [2]], [1])), "distribution must be one"),
        (lambda: pk.plug_in_gap(np.exp, [2, 4, 10]), "distribution must be one"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
