"""A cohort's scores, against hand arithmetic and the standard error of a mean."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pkexamples as pk


def table(ids, forecast, method="A", **columns):
    given = {"ID": ids, "Method": method, "Level": 10.0, "Forecast": forecast, "Log score": -1.0}
    rest = {"Low": np.subtract(forecast, 2), "High": np.add(forecast, 2), "Below limit": False}
    return pd.DataFrame(given | rest | {"Failure": None} | columns)


def test_estimates_and_a_censored_level_enters_the_log_score_alone():
    columns = {"Below limit": [False, False, False, True], "Log score": [-1, -2, -3, -6]}
    scores = pk.score_forecasts(table(list("aabc"), [11, 9, 13, 99], **columns))
    expected = {"Bias": 1, "RMSE": (11 / 3) ** 0.5, "Log score": -3, "Coverage": 2 / 3, "Width": 4}
    expected |= {"Relative bias": 0.1, "Relative RMSE": (0.11 / 3) ** 0.5}
    assert scores["Estimate"].droplevel("Method").to_dict() == approx(expected)


def test_whole_patients_are_resampled():
    errors = np.random.default_rng(0).normal(size=100)
    # Five copies of each patient's error are no more evidence than one.
    bias = pk.score_forecasts(table(np.repeat(range(100), 5), 10 + errors.repeat(5))).loc["Bias"]
    expected = errors.mean() + errors.std() / 10 * np.array([0, -1.96, 1.96])
    assert bias.loc["A"].to_numpy() == approx(expected, abs=0.02)


def test_a_difference_pairs_the_same_patients():
    forecast = np.random.default_rng(0).normal(10, 3, 20)
    both = pd.concat([table(range(20), forecast), table(range(20), forecast + 1, "B")[::-1]])
    scores = pk.score_forecasts(both, relative_to="A")
    assert scores.loc["Bias"].to_dict("index") == {
        "B": approx({"Estimate": 1, "Low": 1, "High": 1})
    }


def test_one_patient_gives_no_interval():
    scores = pk.score_forecasts(table(["a", "a"], [11, 13]))
    assert scores.loc[("Bias", "A"), "Estimate"] == 2
    assert scores[["Low", "High"]].isna().all(axis=None)


def test_a_level_that_was_ruled_out():
    forecasts = table(list("abcd"), [10] * 4, **{"Log score": [-np.inf, -1, -1, -1]})
    assert pk.score_forecasts(forecasts).loc["Log score", "A"].tolist() == [-np.inf, -np.inf, -1]


@pytest.mark.parametrize(
    ("forecasts", "relative_to", "cause"),
    [
        ({"1": pk.Patient()}, None, "forecasts must be the table"),
        (table([1], [10]).drop(columns="Low"), None, "forecasts must be the table"),
        (table([], []), None, "forecasts must hold at least one row"),
        (table([1, 1], [10, 9], ["A", "B"]), "MAP", r"relative_to.*\['A', 'B'\]"),
        (table([1], [10]), "A", "relative_to must be one of two or more"),
    ],
)
def test_refusals(forecasts, relative_to, cause):
    with pytest.raises(ValueError, match=cause):
        pk.score_forecasts(forecasts, relative_to=relative_to)
