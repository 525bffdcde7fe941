"""Shapes, limits and bad input."""

import numpy as np
import pytest

import pkexamples as pk

ONE, DOSES = {"CL": 4, "V": 20}, [pk.Dose(0, 100)]


def test_draws_come_before_times():
    clearances, times = np.array([2.0, 4, 10]), np.array([1.0, 5])
    ours = pk.one_compartment({"CL": clearances, "V": 20}, DOSES, times)
    np.testing.assert_allclose(ours, 5 * np.exp(-np.outer(clearances, times) / 20))


def test_the_most_doses_allowed_reach_steady_state():
    doses = [pk.Dose(0, 100, interval=1, count=100_000)]
    assert pk.one_compartment(ONE, doses, 100_000) == pytest.approx(5 / np.expm1(0.2))


def test_more_doses_are_refused():
    with pytest.raises(ValueError, match="count.*100,000"):
        pk.Dose(0, 100, interval=1, count=10**12)
    with pytest.raises(ValueError, match="doses.*100,000"):
        pk.one_compartment(ONE, [pk.Dose(0, 100, interval=1, count=60_000)] * 2, 1)


def test_steady_state_with_a_very_long_lag_or_infusion():
    bolus, infusion = (pk.Dose(0, 100, duration=d, interval=1, steady_state=True) for d in (0, 200))
    lagged = pk.one_compartment(ONE | {"lag": 1e6}, [bolus], 0.5)
    assert lagged == pytest.approx(5 * np.exp(-0.1) / -np.expm1(-0.2))
    assert pk.one_compartment(ONE, [infusion], 0.5) == pytest.approx(100 / 4)
    with pytest.raises(ValueError, match="duration must be at most"):
        pk.Dose(0, 100, duration=1e6, interval=1, steady_state=True)


@pytest.mark.parametrize(
    ("parameters", "doses", "times", "cause"),
    [
        ({"Cl": 4, "V": 20}, DOSES, 1, "unknown parameter 'Cl'"),
        (ONE | {"Q": 1}, DOSES, 1, "unknown parameter 'Q'"),
        ({"CL": 4}, DOSES, 1, "'V' is missing"),
        (ONE | {"V": 0}, DOSES, 1, "V must be positive"),
        (ONE | {"lag": -1}, DOSES, 1, "lag must"),
        (ONE | {"CL": [4, np.nan]}, DOSES, 1, "CL must be finite"),
        (ONE, [(0, 100)], 1, "doses must hold Dose"),
        (ONE, [pk.Dose(0, 100, compartment="depot")], 1, "dose at 0 h.*no depot"),
        (ONE, DOSES, np.nan, "times must be finite"),
        (ONE, DOSES, "8 h", "times must be numbers"),
    ],
)
def test_bad_arguments_are_named(parameters, doses, times, cause):
    with pytest.raises(ValueError, match=cause):
        pk.one_compartment(parameters, doses, times)


def test_shapes_that_do_not_match_are_named():
    posterior = pk.worked_examples.three_clearances()
    with pytest.raises(ValueError, match="start|end"):
        posterior.auc([0, 1], [2, 3, 4])
    with pytest.raises(ValueError, match="shapes.*CL.*V"):
        pk.one_compartment({"CL": [1, 2], "V": [1, 2, 3]}, DOSES, 1)
    with pytest.raises(ValueError, match="parameters"):
        pk.one_compartment((4, 20), DOSES, 1)
