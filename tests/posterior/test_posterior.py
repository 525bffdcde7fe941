"""Forecasts, plug-ins and tables from weighted parameter sets."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk

CL, WEIGHTS = np.array([2.0, 4, 10]), np.array([0.2, 0.5, 0.3])


def candidates(parameters=None, probabilities=WEIGHTS, **changes):
    arguments = {"doses": [pk.Dose(0, 320, interval=12, count=3)], "error": pk.LognormalError(0.2)}
    parameters = parameters or {"CL": CL, "V": 40}
    return pk.DiscretePosterior.from_candidates(parameters, probabilities, **arguments | changes)


def left_of(amount, hours):
    return amount / 40 * np.exp(-CL / 40 * hours)


def test_an_update_is_prior_times_likelihood():
    likelihood = stats.lognorm(0.2, scale=left_of(320, 5)).pdf(4)
    expected = WEIGHTS * likelihood / (WEIGHTS @ likelihood)
    prior = candidates()
    assert prior.update(pk.Level(5, 4)).weights == approx(expected)
    assert prior.weights == approx(WEIGHTS)
    table = prior.bayes_table(pk.Level(5, 4))
    assert table.index.tolist() == ["CL = 2", "CL = 4", "CL = 10"]
    assert table["Likelihood"].to_numpy() == approx(likelihood)


def test_a_candidate_that_predicts_no_drug_is_ruled_out():
    prior = candidates({"CL": 4, "V": 40, "lag": [0, 2]}, [0.01, 0.99])
    assert prior.update(pk.Level(1, 7)).weights.tolist() == [1, 0]


def test_proposed_doses_add_to_the_chart_or_replace_it():
    posterior, proposed = candidates(), [pk.Dose(24, 100)]
    given = left_of(320, 30) + left_of(320, 18) + left_of(100, 6)
    assert posterior.switch_to(proposed).concentration(30).values == approx(given)
    assert posterior.with_doses(proposed).concentration(30).values == approx(
        given + left_of(320, 6)
    )
    assert posterior.with_doses(proposed).auc(0, 5000).values == approx(1060 / CL)


@pytest.mark.parametrize(("at", "clearance"), [("mean", 5.4), ("median", 4), ("mode", 4)])
def test_a_plug_in_forecast_is_a_plain_number(at, clearance):
    plug_in = candidates().plug_in(at)
    assert type(plug_in.concentration(5)) is type(plug_in.auc(0, 5)) is float
    assert plug_in.concentration(5) == approx(8 * np.exp(-clearance / 8))
    assert plug_in.auc(0, 5) == approx(320 / clearance * -np.expm1(-clearance / 8))


def test_a_dose_that_a_level_followed_cannot_be_replaced():
    after_peak = candidates(doses=[pk.Dose(0, 320, row=2)]).update(pk.Level(0, 8, row=3))
    with pytest.raises(ValueError, match="doses can't replace the one at 0 h"):
        after_peak.switch_to([pk.Dose(0, 100)])


def test_the_map_is_the_likeliest_set_and_not_each_parameters_mode():
    posterior = candidates({"CL": [2, 4, 4], "V": [10, 20, 30]}, [0.4, 0.3, 0.3])
    assert posterior.plug_in("mode").parameters == {"CL": 2, "V": 10}


def test_summary_and_derived_quantities():
    posterior = candidates()
    assert posterior.summary().loc["CL"].tolist() == approx([5.4, 9.64**0.5, 4, 2, 10])
    assert posterior.summary().loc["V", "SD"] == 0
    assert posterior.derived(lambda p: p["CL"] / p["V"] < 0.2).mean() == approx(0.7)


def test_names_and_units_stay_text_in_html():
    name = "<b>C0</b>"
    model = pk.PopulationModel(
        structure=lambda p, doses, times: p[name] * np.exp(-times),
        typical={name: 4},
        variances={name: 0.1},
        error=pk.LognormalError(0.2),
        units={name: "<i>mg</i>"},
    )
    posterior = pk.fit(model, pk.Patient([pk.Dose(0, 1)], [pk.Level(1, 1.5)]))
    for html in posterior._repr_html_(), pk.diagnose(posterior)._repr_html_():
        assert "&lt;b&gt;C0&lt;/b&gt; (&lt;i&gt;mg&lt;/i&gt;)" in html
        assert name not in html


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: candidates([2, 4, 10]), "parameters must be a dict"),
        (lambda: candidates({"CL": [2, 4], "V": 40}), "CL needs one value, or one for each"),
        (lambda: candidates({"CL": -CL, "V": 40}), "CL must be positive"),
        (lambda: candidates(doses=[(0, 320)]), "doses must hold Dose"),
        (lambda: candidates(error=None).measurement(1), "error: "),
        (lambda: candidates(error=0.2).update(pk.Level(1, 5)), "error: "),
        (lambda: candidates().update(4.2), "levels must hold Level"),
        (lambda: candidates().update(pk.Level(1, 0)), "level at 1 h is 0, too low"),
        (lambda: candidates().update(pk.Level(-1, 5)), "level at -1 h.*before any dose"),
        (lambda: candidates(doses=[]).update(pk.Level(1, 5)), "level at 1 h has no dose"),
        (lambda: candidates().update(pk.Level(9, 3)).with_doses([pk.Dose(5, 1)]), "doses.*fit"),
        (lambda: candidates().switch_to([]), "doses must hold at least one"),
        (lambda: candidates().parameter("cl"), "name must be one of CL, V"),
        (lambda: candidates().parameter(["CL", "V"]), "name must be one of CL, V"),
        (lambda: candidates().plug_in("MAP"), "at must be"),
        (lambda: candidates(probabilities=[0.4, 0.4, 0.2]).plug_in("mode"), "at: .*tied"),
        (lambda: candidates().concentration(np.nan), "time must be finite"),
        (lambda: candidates().auc(24, 0), "end must not come before start"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
