"""Draws keep their weights through arithmetic, and every distribution has the same methods."""

import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk

POSTERIOR = pk.worked_examples.three_clearances()
CL, V = POSTERIOR.parameter("CL"), POSTERIOR.parameter("V")
VALUES, WEIGHTS = np.array([2.0, 4, 10]), np.array([0.2, 0.5, 0.3])


@pytest.mark.parametrize(
    "formula",
    [
        lambda cl, v: 0.693 * v / cl,
        lambda cl, v: 2000 / cl - v + 1,
        lambda cl, v: 1 - (-cl) ** 2 * 3 + 2**cl,
        lambda cl, v: np.float64(3) + abs(cl - 5),
        lambda cl, v: (cl > 2) & (cl <= v / 10),
        lambda cl, v: (cl < 4) | ~(cl >= 10),
    ],
)
def test_operators_work_draw_by_draw(formula):
    assert formula(CL, V).mean() == approx(WEIGHTS @ formula(VALUES, 40.0))


def test_an_array_gives_a_quantity_for_each_entry():
    assert (np.array([1000, 2000]) / CL).median().tolist() == [250, 500]


def test_forecasts_under_other_doses_combine_with_the_original():
    more = POSTERIOR.with_doses([pk.Dose(0, 320)])
    assert (more.concentration(5) / POSTERIOR.concentration(5)).interval() == approx((2, 2))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: CL + pk.worked_examples.three_clearances().parameter("CL"), "same posterior"),
        (lambda: CL * pk.Lognormal(median=1, log_sd=1), "same posterior"),
        (lambda: 2 < CL < 5, "neither true nor false"),
        (lambda: (CL - CL) / (CL - CL), "NaN"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_exports_carry_the_weights():
    assert POSTERIOR.to_frame().to_dict("list") == {
        "CL": [2, 4, 10],
        "V": [40] * 3,
        "weight": [0.2, 0.5, 0.3],
    }
    assert CL.to_frame().to_dict("list") == {"value": [2, 4, 10], "weight": [0.2, 0.5, 0.3]}


@pytest.mark.filterwarnings("error")
def test_an_unbounded_draw_counts_only_if_it_has_weight():
    endless = pk.Draws([1, 3, np.inf], [0.5, 0.4, 0.1])
    assert (endless.mean(), endless.std(), *endless.interval(0.9)) == (np.inf, np.inf, 1, np.inf)
    assert pk.Draws([1, 3, np.inf], [0.5, 0.5, 0]).variance() == approx(1)
    sample = pk.Predictive(endless, pk.NormalError(proportional_sd=0.1))
    assert (sample.mean(), sample.quantile(0.95), sample.cdf(100)) == (np.inf, np.inf, approx(0.9))
    assert sample.quantile([0.25, 0.7]) == approx([1, 3])


@pytest.mark.parametrize(
    "ours",
    [
        pk.Lognormal(median=4, log_sd=0.5),
        pk.Predictive(pk.Discrete([4], [1]), pk.LognormalError(0.5)),
        pk.Predictive(pk.Lognormal(median=4, log_sd=0.3).map(np.abs), pk.LognormalError(0.4)),
        pk.Lognormal(median=2, log_sd=0.25).map(np.square),
    ],
)
def test_every_distribution_has_the_same_methods(ours):
    exact, loss = (
        stats.lognorm(0.5, scale=4),
        pickle.loads(pickle.dumps(pk.asymmetric_loss(under=3, over=1))),
    )
    assert ours.expect(np.sqrt) == approx(exact.expect(np.sqrt), rel=1e-4)
    risks = [exact.expect(lambda y, x=x: max(3 * (y - x), x - y)) for x in (3, 6)]
    assert ours.expected_loss([3, 6], loss) == approx(risks, rel=1e-3)
    assert ours.map(np.log).std() == approx(0.5, rel=1e-3)
    assert ours.median_range() == approx((4, 4), rel=1e-3)


@pytest.mark.parametrize("method", [pk.fit, pk.grid_posterior, pk.gaussian_approximation])
def test_every_posterior_updates(method):
    """With F alone uncertain and lognormal error, log F stays normal."""
    model = pk.PopulationModel(
        structure=pk.one_compartment,
        typical={"CL": 1e-9, "V": 10, "F": 1},
        variances={"F": 0.3},
        error=pk.LognormalError(0.02),
    )
    prior = method(model, pk.Patient([pk.Dose(0, 100)]))
    eta = prior.update(pk.Level(1, 40)).update([pk.Level(2, 41)]).eta("F")  # far out in the prior
    variance = 1 / (1 / 0.3 + 2 / 0.02**2)
    assert eta.mean() == approx(variance * np.log(4 * 4.1) / 0.02**2, abs=0.005 * variance**0.5)
    assert eta.variance() == approx(variance, rel=0.01)
