"""Variation between occasions, on models whose posteriors have closed forms or 1-D integrals."""

import io
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk

pytestmark = pytest.mark.filterwarnings("error")
# A day's bolus is gone by the next. An hour after it, log level = log 10 + eta + kappa + error.
BETWEEN, WITHIN, NOISE = 0.09, 0.04, 0.01
MODEL = pk.PopulationModel(
    structure=pk.one_compartment,
    typical={"CL": 10, "V": 10, "F": 1},
    variances={"F": BETWEEN},
    occasion_variances={"F": WITHIN},
    occasions=24,
    error=pk.LognormalError(NOISE**0.5),
)
DOSES = [pk.Dose(0, 100 * np.e, interval=24, count=4)]
PATIENT = pk.Patient(DOSES, [pk.Level(1, 15)])
SURPRISE, TOTAL = np.log(1.5), BETWEEN + WITHIN + NOISE
OWN_MEAN, OWN_VARIANCE = SURPRISE * BETWEEN / TOTAL, BETWEEN - BETWEEN**2 / TOTAL


def test_a_seen_occasion_is_known_and_an_unseen_one_is_fresh():
    posterior = pk.fit(MODEL, PATIENT)
    seen = SURPRISE * (1 - NOISE / TOTAL), NOISE * (1 - NOISE / TOTAL)
    fresh = OWN_MEAN, OWN_VARIANCE + WITHIN
    for time, (mean, variance) in {
        None: (OWN_MEAN, OWN_VARIANCE),
        5: seen,
        24: fresh,
        80: fresh,
    }.items():
        for log_f in (posterior.eta("F", time), posterior.parameter("F", time).map(np.log)):
            assert (log_f.mean(), log_f.variance()) == approx((mean, variance), rel=0.01)
    steady = posterior.exposure(pk.Dose(96, 10, interval=24)).auc.map(np.log)
    assert (steady.mean(), steady.variance()) == approx(fresh, rel=0.01)
    assert posterior.summary().loc["F", "Median"] == approx(np.exp(OWN_MEAN), rel=0.005)


def test_fresh_effects_are_independent_and_the_same_at_every_call():
    posterior = pk.fit(MODEL, PATIENT)
    second, third = (posterior.concentration(time).map(np.log) for time in (25, 49))
    assert (second - third).variance() == approx(2 * WITHIN, rel=0.03)
    ratio = posterior.with_doses([pk.Dose(200, 1)]).auc(24, 48) / posterior.concentration(25)
    assert ratio.interval(0.99) == approx((np.e, np.e), rel=1e-6)


def test_the_map_has_an_effect_for_seen_occasions_only():
    best = pk.find_map(MODEL, PATIENT, scale="log")
    assert best.eta["F"] == approx(OWN_MEAN, abs=1e-6)
    assert best.occasion_eta(5)["F"] == approx(SURPRISE * WITHIN / TOTAL, abs=1e-6)
    assert best.occasion_eta(30) == {"F": 0}
    assert best.concentration(25) == approx(10 * np.exp(OWN_MEAN))
    assert best.covariance.item() == approx(OWN_VARIANCE, rel=1e-4)


def test_occasions_from_a_column():
    rows = f"TIME,AMT,DV,CYCLE\n0,{100 * np.e},,a\n1,,15,\n100,{100 * np.e},,\n200,{100 * np.e},,b"
    posterior = pk.fit(replace(MODEL, occasions="cycle"), pk.read_patients(io.StringIO(rows))["1"])
    first, same, new = (posterior.concentration(time).map(np.log) for time in (1, 101, 201))
    assert (first - same).std() == approx(0, abs=1e-9)
    assert new.variance() == approx(OWN_VARIANCE + WITHIN, rel=0.01)
    later = posterior.with_covariates(300, {"CYCLE": "c"})
    assert (later.eta("F", 300) - later.eta("F", 250)).variance() == approx(2 * WITHIN, rel=0.03)


def test_sixty_occasions_with_heavy_tails_against_nested_integrals():
    error = pk.StudentError(additive_scale=0.2, proportional_scale=0.1, degrees_of_freedom=4)
    dosed = pk.Patient([replace(DOSES[0], count=60)])
    model = replace(MODEL, error=error)
    patient, _ = pk.simulate_patient(model, dosed, 25 + 48 * np.arange(30), seed=3)
    eta, kappa = np.linspace(-1.5, 1.5, 601), np.linspace(-1.4, 1.4, 561)
    predicted, density = 10 * np.exp(eta[:, None] + kappa), stats.norm.pdf(eta, 0, BETWEEN**0.5)
    for level in patient.levels:
        likelihood = stats.t.pdf(level.value, 4, predicted, np.hypot(0.2, 0.1 * predicted))
        density = density * (likelihood @ stats.norm.pdf(kappa, 0, WITHIN**0.5)) * 0.005
    mean = np.average(eta, weights=density)
    sd = np.average((eta - mean) ** 2, weights=density) ** 0.5
    posterior = pk.fit(model, patient)
    assert posterior.eta("F").mean() == approx(mean, abs=0.05 * sd)  # five times the error's goal
    assert posterior.eta("F").std() == approx(sd, rel=0.04)
    assert posterior.log_evidence == approx(np.log(density.sum() * 0.005), abs=0.15)


def test_intervals_cover_a_future_level_and_a_cumulative_auc():
    covered = coverage(200)
    assert np.abs(covered - 0.9).max() < 4.5 * (0.09 / 200) ** 0.5
    assert coverage(200, replace(pk.published.busulfan(), occasion_variances={}))[1] < 0.7


def coverage(patients, fitted=None):
    """Return how often 90% intervals hold a level on day four, and the four days' AUC."""
    model, rng, inside = pk.published.busulfan(), np.random.default_rng(0), []
    covariates = {"WT": 16, "HT": 102, "AGE": 4, "SEX": "M"}
    dosed = pk.Patient([pk.Dose(0, 70, duration=3, interval=24, count=4)], covariates=covariates)
    for _ in range(patients):
        patient, truth = pk.simulate_patient(model, dosed, [3.25, 4, 6, 8, 78], seed=rng)
        posterior = pk.fit(fitted or model, patient.with_levels(patient.levels[:4]))
        ranks = (
            posterior.measurement(78).cdf(patient.levels[4].value),
            posterior.auc(0, 96).cdf(truth.auc(0, 96)),
        )
        inside.append(np.abs(np.array(ranks) - 0.5) < 0.45)
    return np.mean(inside, axis=0)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"occasions": None}, "occasions is needed"),
        ({"occasions": -24}, "occasions must be positive"),
        ({"occasions": "CYCLE"}, "no column CYCLE"),
        ({"occasion_variances": {"ka": 0.1}}, "occasion_variances names 'ka'"),
        ({"occasion_variances": {"F": 20}}, "CV of 30%"),
        ({"occasions": 1e-6}, "limit of 10,000 occasions"),
    ],
)
def test_refusals(changes, cause):
    with pytest.raises(ValueError, match=cause):
        pk.fit(replace(MODEL, **changes), PATIENT)
