"""The course's examples, against values computed separately at 30 digits."""

from dataclasses import replace

import numpy as np
import pytest

import pkexamples as pk
from pkexamples import worked_examples as examples


def assert_digits(values, expected):
    """Check that values round to the figures in a text, to every digit that it shows."""
    figures = expected.split()
    pairs = zip(np.ravel(values), figures, strict=True)
    assert [f"{value:.{len(figure.partition('.')[2])}f}" for value, figure in pairs] == figures


@pytest.fixture
def equal_regimes():
    return replace(examples.absorption_regimes(), weights=np.full(2, 0.5))


def test_posterior_mean_clearance_is_5_40():
    assert_digits(examples.three_clearances().parameter("CL").mean(), "5.40")


def test_posterior_average_forecast_is_4_3598():
    assert_digits(examples.three_clearances().concentration(5).mean(), "4.3598")


def test_natural_scale_map_is_3_115():
    assert_digits(examples.lognormal_clearance().mode(scale="natural"), "3.115")


def test_average_of_two_predictions_is_0_9763():
    assert_digits(examples.two_clearances().concentration(2).mean(), "0.9763")


def test_mean_future_measurement_is_6_120(equal_regimes):
    assert_digits(equal_regimes.measurement(4).mean(), "6.120")


def test_three_clearances():
    posterior = examples.three_clearances()
    clearance, forecast = posterior.parameter("CL"), posterior.concentration(5)
    assert clearance.mean() == pytest.approx(5.4, abs=1e-14)
    assert clearance.median() == clearance.mode() == 4
    assert_digits(forecast.values, "6.230406265 4.852245278 2.292038375")
    assert_digits([forecast.mean(), forecast.median()], "4.359815404 4.852245278")
    assert_digits(posterior.plug_in("mean").concentration(5), "4.073251365")
    assert_digits(pk.plug_in_gap(examples.bolus_forecast, clearance), "0.286564039")
    assert_digits(pk.taylor_gap(examples.bolus_forecast, clearance), "0.306766743")


def test_lognormal_clearance():
    clearance = examples.lognormal_clearance()
    mean, mode = clearance.mean(), clearance.mode(scale="natural")
    assert_digits([mean, mode], "4.532593812 3.115203132")
    assert_digits([clearance.median(), clearance.mode(scale="log")], "4.000000000 4.000000000")
    assert_digits(examples.bolus_forecast([mean, mode, 4.533]), "4.539728984 5.419703722 4.539")
    assert_digits(clearance.expect(examples.bolus_forecast), "4.72083805")


def test_two_clearances():
    posterior = examples.two_clearances()
    clearance, forecast = posterior.parameter("CL"), posterior.concentration(2)
    predicted = posterior.concentration(1).values
    assert_digits(np.diff(posterior.error.log_likelihood(1.779, predicted)), "-0.879986838")
    assert_digits(posterior.error.residual(1.779, predicted), "-3.63 3.87")
    assert_digits([posterior.weights[1], clearance.mean()], "0.293180506 14.39770759")
    assert_digits([*forecast.values, forecast.mean()], "1.353352832 0.067379470 0.976330511")
    assert_digits(posterior.plug_in("mean").concentration(2), "0.561605055")
    gaps = [
        gap(lambda cl: 10 * np.exp(-cl / 5), clearance) for gap in (pk.taylor_gap, pk.plug_in_gap)
    ]
    assert_digits(gaps, "0.523705495 0.414725456")


def test_absorption_regimes():
    posterior = examples.absorption_regimes()
    rate_factors = pk.one_compartment({"CL": 0.2, "V": 1, "ka": [0.5, 1]}, [pk.Dose(0, 1)], 1)
    assert_digits(rate_factors, "0.353666822 0.563564140")
    assert_digits(posterior.concentration(1).values, "5.000000067 4.999997405")
    assert_digits(posterior.weights[0], "0.500000263492")
    assert_digits(posterior.concentration(4).values, "7.398528438 4.779991653")


def test_future_measurement(equal_regimes):
    structural, measurement = equal_regimes.concentration(4), equal_regimes.measurement(4)
    assert_digits(equal_regimes.error.mean(structural.values), "7.435613716 4.803951461")
    assert_digits([measurement.mean(), structural.mean()], "6.119782589 6.089260046")
    assert_digits(structural.median_range(), "4.779991653 7.398528438")
    assert_digits(measurement.quantile([0.05, 0.5, 0.95]), "4.205039299 5.946839848 8.410124535")
    assert_digits(measurement.modes(), "4.732525929 7.324555512")
    assert_digits(measurement.troughs(), "5.962654066")
    assert_digits(measurement.probability_between(5.8, 6.4), "0.045")


def test_first_question():
    clearance = pk.Discrete([2, 5, 9], [0.25, 0.5, 0.25])
    assert (clearance.mean(), clearance.median()) == (5.25, 5)


@pytest.mark.parametrize(
    "result", ["5.40 L/h", "4.3598 mg/L", "3.115 L/h", "0.9763 mg/L", "6.120 mg/L", "6.089 mg/L"]
)
def test_the_report_shows(result):
    assert result in examples.report()
