"""What holds for every distribution, on seeded random ones."""

import numpy as np
import pytest

import pkexamples as pk


@pytest.fixture(params=range(12))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def quantity(rng):
    size = rng.integers(2, 12)
    return pk.Discrete(rng.lognormal(1, 0.7, size), rng.dirichlet(np.ones(size)))


def test_jensens_inequality(quantity):
    assert pk.plug_in_gap(lambda x: np.exp(-x / 8), quantity) > 0
    assert pk.plug_in_gap(np.log, quantity) < 0
    assert pk.plug_in_gap(lambda x: 3 * x - 1, quantity) == pytest.approx(0, abs=1e-12)


def test_the_taylor_gap_is_exact_for_a_parabola(quantity):
    variance = np.cov(quantity.values, aweights=quantity.probabilities, ddof=0)
    assert pk.taylor_gap(lambda x: 3 * x**2 - x, quantity) == pytest.approx(3 * variance)


def test_each_summary_minimises_its_loss(quantity):
    rivals = np.append(np.linspace(0, 20, 401), quantity.values)
    for best, loss in [
        (quantity.mean(), pk.squared_loss),
        (quantity.median(), pk.absolute_loss),
        (quantity.quantile(0.75), pk.asymmetric_loss(under=3, over=1)),
    ]:
        risks = quantity.expected_loss(rivals, loss)
        assert quantity.expected_loss(best, loss) <= risks.min() + 1e-12 < risks.max()


def test_medians_commute_with_monotone_maps(quantity):
    for function in np.log, np.negative, lambda x: np.exp(-x / 8):
        assert quantity.map(function).median() == pytest.approx(function(quantity.median()))


@pytest.mark.parametrize("error", [pk.LognormalError(0.4), pk.NormalError(additive_sd=1)])
def test_updating_in_steps_equals_updating_at_once(rng, quantity, error):
    prior = pk.DiscretePosterior.from_candidates(
        {"CL": quantity.values, "V": 20},
        quantity.probabilities,
        doses=[pk.Dose(0, 99)],
        error=error,
    )
    levels = [pk.Level(*rng.uniform(1, 5, 2), below_limit=i == 0) for i in range(4)]
    stepwise = prior
    for level in reversed(levels):
        stepwise = stepwise.update(level)
    at_once = prior.update(levels)
    np.testing.assert_allclose(stepwise.weights, at_once.weights, rtol=1e-9)
    assert stepwise.patient == at_once.patient
    assert not np.allclose(prior.weights, at_once.weights, atol=0)
