"""Monte Carlo errors and tails, on a model whose four effects have a normal posterior."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

import pkexamples as pk

NAMES, LOG_SD = ["A", "B", "C", "E"], 0.15
SLOPES = np.array([[1, -0.5, 0.3, 0.2], [0.4, 1, -0.7, 0.1], [1, 0.6, 0.5, -0.8]])  # by hour
LOGS = np.array([0.3, -0.2])
COVARIANCE = np.linalg.inv(np.eye(4) / 0.1 + SLOPES[:2].T @ SLOPES[:2] / LOG_SD**2)
CENTRE = COVARIANCE @ SLOPES[:2].T @ LOGS / LOG_SD**2
MEAN, VARIANCE = SLOPES[2] @ CENTRE, SLOPES[2] @ COVARIANCE @ SLOPES[2]
EXACT = {
    "concentration": stats.lognorm(VARIANCE**0.5, scale=np.exp(MEAN)),
    "measurement": stats.lognorm((VARIANCE + LOG_SD**2) ** 0.5, scale=np.exp(MEAN)),
}


def powers(parameters, doses, times):
    logs = np.hstack([np.log(parameters[name]) for name in NAMES])
    return np.exp(logs @ SLOPES[times.astype(int) - 1].T)


@cache
def fits():
    model = pk.PopulationModel(
        structure=powers,
        typical=dict.fromkeys(NAMES, 1),
        variances=dict.fromkeys(NAMES, 0.1),
        error=pk.LognormalError(LOG_SD),
    )
    patient = pk.Patient([pk.Dose(0, 1)], list(map(pk.Level, [1, 2], np.exp(LOGS))))
    return [pk.fit(model, patient, seed=seed) for seed in range(30)]


def test_tails_of_one_percent_are_within_a_tenth():
    low, high = EXACT["concentration"].ppf([0.01, 0.99])
    forecasts = [posterior.concentration(3) for posterior in fits()]
    misses = np.array([[x.cdf(low), x.probability_above(high)] for x in forecasts]) / 0.01 - 1
    assert 3 * np.sqrt(np.mean(misses**2)) < 0.1


@pytest.mark.parametrize("kind", EXACT)
def test_reported_errors_cover_the_true_ones_without_being_useless(kind):
    exact, forecasts = EXACT[kind], [getattr(posterior, kind)(3) for posterior in fits()]
    low, high = exact.ppf([0.2, 0.9])
    for found, truth in [
        ([(x.mean(), x.error_of_mean()) for x in forecasts], exact.mean()),
        ([(x.cdf(high), x.error_of_probability(high)) for x in forecasts], 0.9),
        (
            [
                (x.probability_between(low, high), x.error_of_probability(low, high))
                for x in forecasts
            ],
            0.7,
        ),
        ([(x.quantile(0.9), x.error_of_quantile(0.9)) for x in forecasts], high),
    ]:
        values, errors = np.transpose(found)
        assert 0.8 < errors.mean() / np.sqrt(np.mean((values - truth) ** 2)) < 15


def test_draws_of_ones_own_count_as_independent():
    values = np.random.default_rng(0).exponential(size=(2, 400))
    draws = pk.Draws(values, np.full(400, 1 / 400))
    assert draws.error_of_mean() == pytest.approx(stats.sem(values, axis=1))
    assert (draws > 1).error_of_mean() == pytest.approx(stats.sem(values > 1, axis=1))


def test_what_was_not_sampled_has_no_error():
    listed, model = pk.worked_examples.three_clearances(), pk.published.phenobarbital()
    patient = pk.Patient([pk.Dose(0, 30)], [pk.Level(2, 20)], {"WT": 1.4, "APGAR": 7})
    for exact in [
        listed.concentration(5),
        pk.Predictive(listed.concentration(5), pk.LognormalError(0.1)),
        pk.Lognormal(median=4, log_sd=0.3),
        pk.Lognormal(median=4, log_sd=0.3).map(np.sqrt),
        pk.grid_posterior(model, patient).auc(0, 1),
    ]:
        assert exact.error_of_mean() == exact.error_of_probability(4) == 0
        assert exact.error_of_quantile(0.4) == 0


def test_a_table_prints_no_place_smaller_than_the_error_however_it_is_rearranged():
    posterior = fits()[0]
    summary = posterior.summary().sort_values("Mean")[["95%", "Mean"]]
    for line in str(pk.table(summary, 8)).splitlines()[1:]:
        name, *cells = line.split()
        draws = posterior.parameter(name)
        errors = draws.error_of_quantile(0.95), draws.error_of_mean()
        for cell, error in zip(cells, errors, strict=True):
            assert error <= 10.0 ** -len(cell.partition(".")[2]) < 10 * error
