"""A structural function that a user wrote."""

import numpy as np
import pytest
from scipy.special import wrightomega

import pkexamples as pk

DOSES = [pk.Dose(0, 100, interval=8, count=3)]


def boluses(parameters, doses, times):
    k = parameters["CL"] / parameters["V"]
    return sum(dose.amount / parameters["V"] * np.exp(-k * (times - dose.time)) for dose in doses)


def model(structure, **changes):
    arguments = {"typical": {"CL": 4, "V": 20}, "variances": {"CL": 0.1, "V": 0.05}} | changes
    return pk.PopulationModel(structure=structure, error=pk.LognormalError(0.1), **arguments)


def test_it_fits_and_forecasts_like_the_same_built_in_model():
    patient = pk.Patient(DOSES, [pk.Level(1, 3.6), pk.Level(8, 1.4)])  # the second is a trough
    own, built_in = (pk.fit(model(f), patient) for f in (boluses, pk.one_compartment))
    times = [-1, 0, 5, 16, 30]
    assert own.concentration(times).mean() == pytest.approx(
        built_in.concentration(times).mean(), rel=1e-3
    )
    assert own.auc(4, 30).mean() == pytest.approx(built_in.auc(4, 30).mean(), rel=1e-3)


def test_comparing_regimens_needs_a_window():
    best, regimens = pk.find_map(model(boluses), pk.Patient(), scale="log"), DOSES
    table = pk.compare_regimens(best, regimens, target=(50, 100), window=(0, 200))
    assert table["Plug-in AUC"].item() == pytest.approx(300 / 4)
    with pytest.raises(ValueError, match="window is needed"):
        pk.compare_regimens(best, pk.Dose(0, 100, interval=8), target=(50, 100))


def test_saturable_elimination_against_a_grid():
    def curve(vmax, times):  # Michaelis-Menten from 20 mg/L, with Km = 5 mg/L
        return 5 * wrightomega(np.log(4) + (20 - vmax * times) / 5)

    saturable = model(
        lambda parameters, doses, times: curve(parameters["Vmax"], times),
        typical={"Vmax": 2},
        variances={"Vmax": 0.16},
    )
    posterior = pk.fit(saturable, pk.Patient([pk.Dose(0, 100)], [pk.Level(10, 3)]))
    eta = np.linspace(-2, 2, 2001)
    vmax = 2 * np.exp(eta)
    weights = np.exp(-(eta**2) / 0.32 - np.log(3 / curve(vmax, 10)) ** 2 / 0.02)
    expected = np.average(curve(vmax, 12), weights=weights)
    assert posterior.concentration(12).mean() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("structure", "cause"),
    [
        (lambda p, doses, times: times, "structure must return the shape"),
        (lambda p, doses, times: -p["CL"] * times, "structure gave -.* at 2 h for CL = "),
        (lambda p, doses, times: np.nan * p["CL"] * times, "structure gave nan at 2 h"),
    ],
)
def test_a_bad_result_is_refused(structure, cause):
    with pytest.raises(ValueError, match=cause):
        pk.fit(model(structure), pk.Patient(DOSES, [pk.Level(2, 3)]))


@pytest.mark.parametrize(
    ("extras", "cause"),
    [
        ({"doses": [pk.Dose(0, 100, interval=8, steady_state=True)]}, "steady state"),
        ({"resets": [pk.Reset(3)]}, "reset"),
        ({"changes": [pk.CovariateChange(3, {"WT": 80})]}, "covariates that change"),
    ],
)
def test_what_it_cannot_do_is_refused(extras, cause):
    by_weight = model(boluses, typical=lambda covariates: {"CL": 4, "V": covariates["WT"]})
    patient = pk.Patient(**{"doses": DOSES, "covariates": {"WT": 70}} | extras)
    with pytest.raises(ValueError, match=f"structure.*{cause}"):
        pk.fit(by_weight, patient).concentration(5)


def test_the_area_under_many_doses_whether_or_not_they_add_up():
    def squared(parameters, doses, times):
        return boluses(parameters, doses, times) ** 2

    patient, starts = pk.Patient([pk.Dose(0, 100, interval=8, count=30)]), 8 * np.arange(30)
    peaks = 5 * np.cumsum(np.exp(-0.2 * starts))[3:]  # of the doses from 24 h on
    for formula, power in [(boluses, 1), (squared, 2)]:
        area = pk.find_map(model(formula), patient, scale="log").auc(24, 240)
        exact = (peaks**power).sum() * -np.expm1(-1.6 * power) / (0.2 * power)
        assert area == pytest.approx(exact, rel=1e-6)
