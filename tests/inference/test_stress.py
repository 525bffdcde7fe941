"""A quick, seeded part of the stress run in benchmarks/stress.py."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

from tests.inference.random_patients import exercise, fit, gaps_in_sds, random_case
from tests.inference.wider_patients import fit_and_rank, wider_case

pytestmark = pytest.mark.filterwarnings("error")


def test_random_patients_fit_and_their_true_parameters_rank_uniformly():
    ranks = []
    for seed in range(100):
        case = random_case(seed)
        posterior = fit(case, seed=seed)
        exercise(posterior)
        if not case.outliers:
            name = case.model.random_effects[0]
            ranks.append(posterior.eta(name).cdf(case.true_eta[name]))
    assert stats.kstest(ranks, "uniform").pvalue > 0.01


def test_reported_error_covers_the_spread_between_seeds():
    ratios = []
    for seed in range(100, 120):
        case = random_case(seed)
        first, second = (fit(case, seed=seed) for seed in (0, 1))
        error = np.hypot(first.sampling.monte_carlo_error, second.sampling.monte_carlo_error)
        ratios += [gap / error for gap in gaps_in_sds(first, second)]
    assert np.sqrt(np.mean(np.square(ratios))) < 1
    assert np.abs(ratios).max() < 3


@pytest.mark.parametrize("seed", [137, 158])
def test_far_fetched_lags_and_durations_at_steady_state_do_no_harm(seed):
    case = random_case(seed)
    exercise(fit(case, seed=seed))


def test_the_most_draws_need_little_memory_even_when_levels_fit_badly():
    case = random_case(1)  # five or more effects and an outlier, so the search is at its widest
    tracemalloc.start()
    try:
        fit(case, draws=2**18)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 500e6


def test_patients_from_wider_models_fit_and_rank_uniformly():
    ranks = [fit_and_rank(wider_case(seed), seed)[1] for seed in range(40)]
    assert min(stats.kstest(column, "uniform").pvalue for column in np.transpose(ranks)) > 1e-4
