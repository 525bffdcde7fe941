"""Exposure, against closed forms and a dense `solve_ivp`."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk
from tests.kinetics.ode import integrate

pytestmark = pytest.mark.filterwarnings("error")
CLOSE = 2e-3


def prior(typical, varying, doses=(), **options):
    model = pk.PopulationModel(
        structure=pk.two_compartment if "Q" in typical else pk.one_compartment,
        typical=typical,
        variances=dict.fromkeys(varying, 0.16),
        error=pk.LognormalError(0.1),
        **options,
    )
    return pk.fit(model, pk.Patient(doses))


@pytest.mark.parametrize("lag", [{}, {"lag": 0.7}])
def test_every_draws_oral_peak_and_trough(lag):
    posterior = prior({"CL": 5, "V": 30, "ka": 1.5} | lag, ["CL", "V", "ka", *lag])
    cl, v, ka = (posterior.parameter(name).values for name in ("CL", "V", "ka"))
    k = cl / v
    slow, fast = -1 / np.expm1(-12 * k), -1 / np.expm1(-12 * ka)

    def curve(time):
        return 200 / v * ka / (ka - k) * (slow * np.exp(-k * time) - fast * np.exp(-ka * time))

    exposure = posterior.exposure(pk.Dose(48, 200, interval=12))
    np.testing.assert_allclose(
        exposure.peak.values, curve(np.log(ka * fast / (k * slow)) / (ka - k)), CLOSE
    )
    np.testing.assert_allclose(exposure.trough.values, curve(0), CLOSE)
    np.testing.assert_allclose(exposure.auc.values, 400 / cl)


@pytest.mark.parametrize("lag", [{}, {"lag": 0.5}])
def test_every_draws_time_above_a_threshold_after_a_bolus(lag):
    posterior = prior({"CL": 8, "V": 25} | lag, ["CL", *lag])
    k = posterior.parameter("CL").values / 25
    peak = 40 / -np.expm1(-8 * k)
    exposure = posterior.exposure(pk.Dose(0, 1000, interval=8))
    fraction = exposure.fraction_above(4, unbound=0.5).values
    np.testing.assert_allclose(fraction, (np.log(peak / 8) / k / 8).clip(0, 1), CLOSE)
    np.testing.assert_allclose(exposure.peak.values, peak, CLOSE)
    if not lag:
        np.testing.assert_allclose(
            exposure.level([0, 3]).values, peak * np.exp(-np.outer([0, 3], k))
        )
        hours = posterior.with_doses([pk.Dose(5, 1000)]).time_until_below(0.01)
        np.testing.assert_allclose(hours.values, np.log(4000) / k, CLOSE)


@pytest.mark.parametrize(
    "typical",
    [
        {"CL": 12, "V": 11, "Q": 18, "V2": 13},
        {"CL": 3, "V": 30, "ka": 0.8, "lag": 1.2, "F": 0.7},
        {"Vmax": 90, "Km": 4, "V": 30, "ka": 2},
    ],
)
def test_a_load_and_maintenance_over_a_window(typical):
    earlier = pk.Dose(0, 300, duration=20)  # which the new regimen cuts short
    load, maintenance = pk.Dose(10, 1000, duration=1), pk.Dose(16, 400, duration=3, interval=8)
    posterior = prior(typical, ["V"], [earlier])
    exposure = posterior.exposure([load, maintenance], window=(10.5, 40))
    given = pk.Patient(
        [pk.Dose(0, 150, duration=10), load, pk.Dose(16, 400, duration=3, interval=8, count=3)]
    )
    times = np.round(np.arange(10.5, 40.01, 0.02), 2)
    for draw in (5, 1000):
        parameters = typical | {"V": posterior.parameter("V").values[draw]}
        curve, areas = integrate(given, lambda _, p=parameters: p, times)
        threshold = np.quantile(curve, 0.45)
        fine = np.interp(np.linspace(10.5, 40, 100_001), times, curve)
        ours = exposure.auc, exposure.peak, exposure.trough, exposure.fraction_above(threshold)
        expected = areas[-1] - areas[0], curve.max(), curve.min(), np.mean(fine > threshold)
        assert [measure.values[draw] for measure in ours] == approx(expected, rel=CLOSE)


def test_a_continuous_infusion_in_other_units_and_a_plug_in():
    posterior = prior({"CL": 4, "V": 50}, ["CL"], concentration_unit="µmol/L", molar_mass=250)
    regimen = pk.Dose(0, 2400, duration=24, interval=24)
    exposure = posterior.exposure(regimen)
    assert (exposure.peak - exposure.trough).interval(0.999) == approx((0, 0), abs=1e-6)
    assert exposure.peak.probability_above(120) == approx(
        stats.lognorm(0.4, scale=100).sf(120), abs=1e-3
    )
    assert posterior.plug_in("median").exposure(regimen).auc == approx(2400, rel=1e-3)
    assert "AUC24 (µmol·h/L)" in repr(exposure)
    assert "µmol/L" in pk.plots.forecast(posterior.with_doses([pk.Dose(0, 1)])).axes[0].get_ylabel()


def test_what_if_a_covariate_changes():
    model = pk.PopulationModel(
        structure=pk.one_compartment,
        typical=lambda c: {"CL": c["CRCL"] / 20, "V": 40},
        variances={},
        error=pk.LognormalError(0.3),
    )
    posterior = pk.fit(model, pk.Patient([pk.Dose(0, 400)], [pk.Level(5, 6)], {"CRCL": 80}))
    worse = posterior.with_covariates(10, {"crcl": 20})
    assert worse.concentration(30).mean() == approx(10 * np.exp(-1 - 0.5))
    assert worse.exposure(pk.Dose(30, 100, interval=24)).auc.mean() == approx(100)
    for time, name, cause in [(4, "CRCL", "must not precede"), (10, "CLCR", "uses CRCL, not CLCR")]:
        with pytest.raises(ValueError, match=cause):
            posterior.with_covariates(time, {name: 20})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda p: p.exposure(), "give a window"),
        (
            lambda p: p.exposure([pk.Dose(0, 1, interval=24), pk.Dose(12, 2, interval=24)]),
            "give a window",
        ),
        (lambda p: p.exposure(pk.Dose(0, 1, interval=8)).level(9), "hours must be from 0 to 8"),
        (
            lambda p: p.exposure(window=(0, 8)).fraction_above(2, unbound=98),
            "unbound is a fraction",
        ),
        (lambda p: p.time_until_below(0), "threshold must be positive"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(pk.worked_examples.three_clearances())
