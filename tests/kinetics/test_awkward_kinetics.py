"""Cases that other tools are reported to get wrong, and their neighbours."""

import io

import numpy as np
import pytest
from scipy import optimize, stats

import pkexamples as pk
from tests.kinetics.ode import integrate

ONE = {"CL": 6.0, "V": 20.0}
TWO = ONE | {"Q": 8.0, "V2": 15.0}
FAST, SLOW = np.sort(np.linalg.eigvals([[0.7, -8 / 15], [-0.4, 8 / 15]]))[::-1]


def model(typical=ONE, error=None, variances=None):
    return pk.PopulationModel(
        structure=pk.one_compartment,
        typical=typical,
        variances={"CL": 0.09} if variances is None else variances,
        error=error or pk.LognormalError(0.1),
    )


def chart(text):
    return pk.read_patients(io.StringIO(text))["1"]


def certain(parameters, doses):
    structure = pk.two_compartment if "Q" in parameters else pk.one_compartment
    return pk.DiscretePosterior.from_candidates(parameters, [1], doses=doses, structure=structure)


@pytest.mark.parametrize("gap", [0, 1e-15, -1e-12, 1e-8, -1e-5])
@pytest.mark.parametrize(("disposition", "rate"), [(ONE, 0.3), (TWO, FAST), (TWO, SLOW)])
def test_ka_at_or_near_a_disposition_rate(disposition, rate, gap):
    parameters = disposition | {"ka": rate * (1 + gap)}
    doses = [
        pk.Dose(0, 100, duration=2, interval=24, steady_state=True),
        pk.Dose(3, 100),
        pk.Dose(30, 50, interval=24, steady_state=True),
    ]
    times = [0.5, 3.001, 7, 20, 31]  # the dose at 3 h is what the levels before 30 h follow
    concentrations, areas = integrate(pk.Patient(doses), lambda _: parameters, times)
    posterior = certain(parameters, doses)
    np.testing.assert_allclose(posterior.concentration(times).mean(), concentrations, rtol=1e-7)
    np.testing.assert_allclose(posterior.auc(0, times).mean(), areas, rtol=1e-7)


def test_ka_equal_to_k_takes_the_limit():
    times = np.array([1e-6, 1, 5, 500])
    ours = pk.one_compartment(ONE | {"ka": 0.3}, [pk.Dose(0, 100)], times)
    np.testing.assert_allclose(ours, 5 * 0.3 * times * np.exp(-0.3 * times), rtol=1e-12)


@pytest.mark.parametrize("names", ["CL V", "CL V ka lag", "CL V Q V2", "CL V Q V2 ka F"])
def test_extreme_parameters_give_nothing_negative(names):
    rng = np.random.default_rng(1)
    spread = {"lag": 1, "F": 0.5}
    parameters = {name: rng.lognormal(0, spread.get(name, 4), 500) for name in names.split()}
    doses = [pk.Dose(0, 100, duration=1), pk.Dose(5, 100, interval=8, count=3, steady_state=True)]
    posterior = pk.DiscretePosterior.from_candidates(
        parameters,
        np.full(500, 1 / 500),
        doses=doses,
        structure=pk.two_compartment if "Q" in names else pk.one_compartment,
    )
    times = np.array([-1, 0, 1e-8, 1e-4, 1, 5, 5 + 1e-8, 30, 1e3, 1e6])
    assert posterior.concentration(times).values.min() >= 0
    assert posterior.auc(times[:-1], times[1:]).values.min() >= 0


def test_a_lag_longer_than_the_interval_at_steady_state():
    doses, times = [pk.Dose(0, 100, interval=12, count=3, steady_state=True)], np.arange(0.5, 24)
    ours = pk.one_compartment(ONE | {"lag": 29}, doses, times)
    np.testing.assert_allclose(ours, 5 * np.exp(-0.3 * ((times - 29) % 12)) / (1 - np.exp(-3.6)))


@pytest.mark.parametrize("route", [{}, {"ka": 1.0}])
def test_a_time_zero_sample_changes_nothing(route):
    combined = model(ONE | route, pk.NormalError(additive_sd=0.2, proportional_sd=0.1))
    without = pk.fit(combined, chart("TIME,AMT,DV\n0,100,\n4,,2"))
    with_it = pk.fit(combined, chart("TIME,AMT,DV\n0,,0\n0,100,\n4,,2"))
    assert with_it.fitted().mean()[0] == 0
    assert with_it.parameter("CL").mean() == pytest.approx(without.parameter("CL").mean(), 1e-3)


def test_a_time_zero_sample_under_proportional_error_is_refused_by_row():
    oral = model(ONE | {"ka": 1}, pk.NormalError(proportional_sd=0.1))
    with pytest.raises(ValueError, match="row 3, column DV.*predicts none"):
        pk.fit(oral, chart("TIME,AMT,DV\n0,100,\n0,,0.3\n4,,2"))


def test_file_order_tells_a_trough_from_a_peak():
    patient = chart("TIME,AMT,DV\n0,100,\n8,,0.5\n8,100,\n8,,5.5")
    trough, fixed = 5 * np.exp(-2.4), model(variances={})
    assert pk.fit(fixed, patient).fitted().mean() == pytest.approx([trough, trough + 5])


def test_a_level_at_a_repeated_dose_is_a_trough_despite_rounding():
    patient = pk.Patient([pk.Dose(0, 100, interval=0.1, count=5)], [pk.Level(0.1 + 0.2, 14)])
    posterior = pk.fit(model(variances={}), patient)
    trough = 5 * np.exp(-0.3 * np.array([0.1, 0.2, 0.3])).sum()
    assert posterior.fitted().mean() == pytest.approx([trough])
    assert posterior.concentration(0.3).mean() == pytest.approx(trough)


def test_a_censored_row_is_a_limit_and_not_a_value():
    eta = np.linspace(-2, 2, 4001)
    log_predicted = np.log(5) - 0.3 * np.exp(eta) * 8
    weights = stats.norm.pdf(eta, 0, 0.3) * stats.norm.cdf(np.log(0.5), log_predicted, 0.1)
    posterior = pk.fit(model(), chart("TIME,AMT,DV\n0,100,\n8,,<0.5"))
    assert posterior.eta("CL").mean() == pytest.approx(np.average(eta, weights=weights), abs=2e-3)


def test_no_levels_give_the_prior():
    patient = pk.Patient([pk.Dose(0, 100)])
    clearance, prior = pk.fit(model(), patient).parameter("CL"), stats.lognorm(0.3, scale=6)
    assert clearance.quantile([0.05, 0.5, 0.95]) == pytest.approx(
        prior.ppf([0.05, 0.5, 0.95]), 1e-3
    )
    assert pk.find_map(model(), patient, scale="log").parameters == pytest.approx(ONE)
    natural = pk.find_map(model(), patient, scale="natural")
    assert natural.parameters["CL"] == pytest.approx(6 * np.exp(-0.09))


def test_the_map_is_the_higher_of_two_flip_flop_modes():
    times, levels = np.array([1.0, 3, 8, 20]), np.array([3.0, 5, 4.5, 1.6])
    typical, variances = {"CL": 1.2, "V": 6.0, "ka": 0.3}, np.array([0.5, 0.05, 0.5])

    def objective(eta):
        clearance, volume, ka = np.array([1.2, 6, 0.3]) * np.exp(eta)
        k = clearance / volume
        predicted = 100 / volume * ka / (ka - k) * (np.exp(-k * times) - np.exp(-ka * times))
        return (np.log(levels / predicted) ** 2).sum() / 0.05**2 + (eta**2 / variances).sum()

    peaks = [optimize.minimize(objective, start) for start in ([0, 0, -1], [0, 0.5, 0.5])]
    assert peaks[0].fun > peaks[1].fun + 1
    oral = model(typical, pk.LognormalError(0.05), dict(zip(typical, variances, strict=True)))
    patient = pk.Patient([pk.Dose(0, 100)], list(map(pk.Level, times, levels)))
    best = pk.find_map(oral, patient, scale="log")
    assert list(best.eta.values()) == pytest.approx(peaks[1].x, abs=1e-3)
    assert list(best.other_modes[0].eta.values()) == pytest.approx(peaks[0].x, abs=1e-3)
