"""Forecasts at very many times, against the formula for one bolus."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

import pkexamples as pk

MODEL = pk.PopulationModel(
    structure=pk.one_compartment,
    typical={"CL": 1, "V": 10, "F": 1},
    variances={"F": 0.09},
    error=pk.LognormalError(0.4),
)
PRIOR = pk.fit(MODEL, pk.Patient([pk.Dose(0, 100)]))


def test_every_summary_of_a_long_forecast():
    times = np.linspace(1, 30, 2100)
    median = 10 * np.exp(-0.1 * times)
    for found, exact in [
        (PRIOR.concentration(times), stats.lognorm(0.3, scale=median)),
        (PRIOR.auc(0, times), stats.lognorm(0.3, scale=100 - 10 * median)),
        (PRIOR.measurement(times), stats.lognorm(0.5, scale=median)),
    ]:
        assert found.mean() == pytest.approx(exact.mean(), rel=2e-3)
        assert found.quantile(0.9) == pytest.approx(exact.ppf(0.9), rel=2e-3)
        assert found.cdf(exact.ppf(0.3)) == pytest.approx(np.full(2100, 0.3), abs=2e-3)
    doubled = 2 * PRIOR.concentration(times)
    assert doubled.std() == pytest.approx(stats.lognorm(0.3, scale=2 * median).std(), rel=0.01)


def test_its_memory_does_not_grow_with_the_times():
    tracemalloc.start()
    try:
        PRIOR.concentration(np.linspace(1, 30, 5000)).mean()  # 328 MB, if held whole
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 200e6
