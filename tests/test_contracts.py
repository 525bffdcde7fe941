"""A new structure or error model is one class, written outside the package."""

from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk


class Logistic(pk.ErrorModel):
    def log_density(self, measured, predicted):
        return stats.logistic.logpdf(measured, predicted)

    def cdf(self, measured, predicted):
        return stats.logistic.cdf(measured, predicted)

    def quantile(self, q, predicted):
        return stats.logistic.ppf(q, predicted)

    def mean(self, predicted):
        return np.asarray(predicted, dtype=float)

    def sd(self, predicted):
        return np.full(np.shape(predicted), np.pi / 3**0.5)

    def stabilise(self, concentration):
        return concentration / 1.8


class Hyperbola(pk.Structure):
    """Each bolus falls off as 1 / (1 + t / tau)², which no compartments give."""

    name, required, optional = "hyperbola", ("V", "tau"), ()

    def concentrations(self, steps, values):
        return self._sum(steps, values, lambda since, tau: (1 + since / tau) ** -2)

    def areas(self, steps, values):
        so_far = self._sum(steps, values, lambda since, tau: since / (1 + since / tau))
        return np.diff(so_far, axis=0, prepend=0)

    def _sum(self, steps, values, shape):
        total = np.zeros((len(steps.times), max(v.shape[1] for v in values.values())))
        for step, time, dose in steps.given:
            since = steps.times[step:, None] - time
            total[step:] += dose.amount / values["V"] * shape(since, values["tau"])
        return total


MODEL = pk.PopulationModel(
    structure=Hyperbola(), typical={"V": 10, "tau": 5}, variances={"tau": 0.25}, error=Logistic()
)
LEVELS = [pk.Level(10, 21), pk.Level(60, 2, below_limit=True)]
PATIENT = pk.Patient([pk.Dose(0, 400, interval=6, count=2)], LEVELS)


def test_they_fit_and_forecast_as_quadrature_says():
    eta = np.linspace(-3, 3, 6001)
    tau = 5 * np.exp(eta)

    def curve(time):
        return 40 * ((1 + time / tau) ** -2 + (1 + (time - 6) / tau) ** -2)

    weights = (
        stats.norm.pdf(eta, 0, 0.5)
        * stats.logistic.pdf(21, curve(10))
        * stats.logistic.cdf(2, curve(60))
    )
    weights /= weights.sum()
    posterior = pk.fit(MODEL, PATIENT)
    assert posterior.concentration(20).mean() == approx(weights @ curve(20), rel=1e-3)
    area = 40 * (20 / (1 + 20 / tau) + 14 / (1 + 14 / tau))
    assert posterior.auc(0, 20).mean() == approx(weights @ area, rel=1e-3)
    assert posterior.exposure(window=(1, 20)).peak.mean() == approx(weights @ curve(6), rel=1e-3)
    below = [
        weights @ stats.logistic.cdf(end, curve(20))
        for end in posterior.measurement(20).interval(0.99)
    ]
    assert below == approx([0.005, 0.995], abs=1e-4)
    assert pk.diagnose(posterior).regions["tau"].item() == approx(tau[weights.argmax()], rel=2e-3)


def test_simulated_levels_have_the_errors_own_tails():
    patient, truth = pk.simulate_patient(MODEL, PATIENT, np.full(20_000, 10.0), seed=0)
    errors = np.array([level.value for level in patient.levels]) - truth.concentration(10)
    assert stats.kstest(errors, stats.logistic.cdf).pvalue > 1e-6


def test_their_parameters_are_checked_by_name():
    with pytest.raises(ValueError, match="unknown parameter 'CL': hyperbola takes V, tau"):
        Hyperbola()({"V": 1, "tau": 1, "CL": 1}, PATIENT.doses, 1)


def test_every_name_of_the_first_release_is_still_there():
    names = (Path(__file__).parent / "released_names.txt").read_text().split()
    assert len(names) > 200
    assert [
        x for x in names if reduce(lambda o, n: getattr(o, n, None), x.split("."), pk) is None
    ] == []
