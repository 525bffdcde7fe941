"""Rivals with no random effects, whose average can be worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk

pytestmark = pytest.mark.filterwarnings("error")
SLOW = pk.PopulationModel(
    structure=pk.one_compartment,
    typical={"CL": 2, "V": 20},
    variances={},
    error=pk.LognormalError(0.2),
)
FAST = replace(
    SLOW,
    structure=pk.two_compartment,
    typical={"CL": 4, "V": 20, "Q": 1e-9, "V2": 1},
    error=pk.StudentError(additive_scale=0.5, degrees_of_freedom=4),
)
PATIENT = pk.Patient([pk.Dose(0, 200)], [pk.Level(4, 5.5)])
PRIOR = np.array([0.3, 0.7])


def measurements(time):
    return stats.lognorm(0.2, scale=10 * np.exp(-0.1 * time)), stats.t(
        4, 10 * np.exp(-0.2 * time), 0.5
    )


def shares(*levels):
    products = PRIOR * np.prod(
        [[x.pdf(value) for x in measurements(time)] for time, value in levels], axis=0
    )
    return products / products.sum()


EITHER = pk.average({"slow": pk.fit(SLOW, PATIENT), "fast": (FAST, PATIENT)}, prior=PRIOR)
SHARES = shares((4, 5.5))


def test_rivals_of_different_structure_and_error_forecast_as_a_mixture():
    assert list(EITHER.probabilities.values()) == approx(SHARES)
    assert EITHER.concentration(10).mean() == approx(SHARES @ [10 / np.e, 10 / np.e**2])
    sample, parts = EITHER.measurement(10), measurements(10)
    assert sample.mean() == approx(SHARES @ [part.mean() for part in parts])
    assert sample.pdf(2.5) == approx(SHARES @ [part.pdf(2.5) for part in parts])
    assert SHARES @ [part.cdf(sample.quantile(0.01)) for part in parts] == approx(0.01)
    assert len(sample.modes()) == 2
    assert EITHER.summary().index.tolist() == ["CL", "V"]
    assert EITHER.to_frame().groupby("rival")["weight"].sum().to_dict() == approx(
        EITHER.probabilities
    )


def test_it_updates_chooses_and_plots_as_one_posterior_does():
    later = EITHER.with_doses([pk.Dose(30, 100)]).update(pk.Level(8, 3.0))
    assert list(later.probabilities.values()) == approx(shares((4, 5.5), (8, 3.0)))
    choice = pk.choose_regimen(
        EITHER, target=(95, 105), step=100, limits=(100, 500), intervals=[24]
    )
    assert choice.table["P(within)"][:2].tolist() == approx(sorted(SHARES, reverse=True))
    assert choice.regimen[0].amount == [200, 400][SHARES.argmax()]
    assert pk.plots.forecast(later).axes[0].lines


def test_it_scores_a_cohort():
    cohort = {"1": PATIENT.with_levels([*PATIENT.levels, pk.Level(8, 3.0)])}
    table = pk.sequential_forecasts(EITHER, cohort, progress=False).set_index(["Time", "Method"])
    densities = [part.pdf(3.0) for part in measurements(8)]
    assert table.loc[8, "Log score"].tolist() == approx(np.log([*densities, SHARES @ densities]))
    scores = pk.score_forecasts(table.reset_index(), relative_to="slow")
    assert scores.loc["RMSE"].index.tolist() == ["fast", "Average"]


def test_a_samples_time_may_be_in_doubt():
    late = PATIENT.with_levels([pk.Level(7, 5.5)])
    either = pk.average(
        {"charted": (SLOW, PATIENT), "late": (SLOW, late)}, prior={"late": 0.1, "charted": 0.9}
    )
    odds = 0.1 * measurements(7)[0].pdf(5.5) / (0.9 * measurements(4)[0].pdf(5.5))
    assert either.probabilities["late"] == approx(odds / (1 + odds))


def test_a_rival_that_cannot_explain_the_levels_gets_no_weight():
    grams, unborn = (replace(PATIENT, doses=[dose]) for dose in (pk.Dose(0, 0.2), pk.Dose(5, 200)))
    either = pk.average(
        {"grams": (SLOW, grams), "later": (SLOW, unborn), "charted": (SLOW, PATIENT)}
    )
    assert either.probabilities == {"grams": 0, "later": 0, "charted": 1}
    assert "grams has no weight" in repr(either)
    assert EITHER.update(pk.Level(40, 1e-3)).probabilities["slow"] == 0
    with pytest.raises(pk.ConflictError, match="no rival can explain"):
        pk.average({"grams": (SLOW, grams)})


@pytest.mark.parametrize(
    ("other", "prior", "cause"),
    [
        ((SLOW, PATIENT.with_levels([pk.Level(4, 5.6)])), None, "same measured values"),
        ((SLOW, PATIENT.with_levels([])), None, "same measured values"),
        ((replace(SLOW, concentration_unit="ng/mL"), PATIENT), None, "in one unit"),
        (SLOW, None, "must come from fit, or be a pair"),
        ((SLOW, PATIENT), [0.5, 0.6], "prior must sum to one"),
        ((SLOW, PATIENT), [1], "a probability for each"),
        ((SLOW, PATIENT), {"a": 0.5, "c": 0.5}, "prior must name the rivals"),
    ],
)
def test_refusals(other, prior, cause):
    with pytest.raises(ValueError, match=cause):
        pk.average({"a": (SLOW, PATIENT), "b": other}, prior)
