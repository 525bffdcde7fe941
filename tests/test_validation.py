"""The shared checks on arguments."""

import numpy as np
import pandas as pd
import pytest

from pkexamples import validation


def test_good_values_come_back_as_floats():
    assert type(validation.positive("x", np.int64(3))) is float
    assert validation.non_negative("x", 0) == 0
    assert validation.finite("x", pd.Series([1, 2])).tolist() == [1.0, 2.0]
    assert validation.sum_to_one("x", [0.1] * 10) == pytest.approx(np.full(10, 0.1))


@pytest.mark.parametrize(
    ("check", "value", "cause"),
    [
        (validation.number, None, "be a number"),
        (validation.number, [1, 2], "be a number"),
        (validation.number, np.inf, "be finite"),
        (validation.non_negative, -1e-9, "not be negative"),
        (validation.positive, 0, "be positive"),
        (validation.finite, [1, None], "be finite"),
        (validation.finite, [[1], [2, 3]], "be numbers"),
        (validation.sum_to_one, [0.333] * 3, "sum to one, not 0.999"),
        (validation.sum_to_one, 1, "be a list"),
        (validation.inside_unit_interval, 0, "lie between 0 and 1"),
        (validation.inside_unit_interval, [0.5, 1], "lie between 0 and 1"),
    ],
)
def test_a_refusal_names_the_argument_and_the_cause(check, value, cause):
    with pytest.raises(ValueError, match=f"^dose must {cause}"):
        check("dose", value)


@pytest.mark.parametrize(
    "time", [np.timedelta64(30, "m"), np.datetime64("2025-03-14T08:30"), pd.to_timedelta(["2h"])]
)
def test_clock_times_are_not_taken_for_hours(time):
    with pytest.raises(ValueError, match="^time must"):
        validation.finite("time", time)
