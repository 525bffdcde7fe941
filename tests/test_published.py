"""The published models, against their sources' figures. `tests/reference` checks their fits."""

import numpy as np
import pytest
from pytest import approx

import pkexamples as pk
from pkexamples.published import phenobarbital, theophylline, vancomycin


def typical(model, **covariates):
    return pk.find_map(model(), pk.Patient(covariates=covariates), scale="log").parameters


def test_vancomycin():
    expected = {"CL": 4.555564, "V": 54, "Q": 2.28, "V2": 58.56}
    assert typical(vancomycin, WT=80, CRCL=100) == approx(expected)
    assert np.diag(vancomycin().omega) ** 0.5 == approx([0.27, 0.15, 0.49, 1.3])


@pytest.mark.parametrize(("apgar", "volume"), [(5, 1.968516), (4, 2.281353)])
def test_phenobarbital(apgar, volume):
    assert typical(phenobarbital, WT=2, APGAR=apgar) == approx({"CL": 0.0093911, "V": volume})


def test_theophylline_gives_k_its_fitted_distribution():
    prior = pk.fit(theophylline(), pk.Patient())
    log_k = prior.derived(lambda p: np.log(p["CL"] / p["V"]))
    assert np.exp(log_k.mean()) == approx(0.087290, rel=1e-3)
    covariances = np.cov([log_k.values, prior.eta("V").values, prior.eta("ka").values])[0]
    assert covariances == approx([0.020233, 0.012083, -0.0064855], abs=1e-4)


@pytest.mark.parametrize("model", [vancomycin, phenobarbital, theophylline])
def test_each_states_its_units_and_population(model):
    assert set(model().variances) <= set(model().units)
    assert any(word in model().description for word in ("adults", "neonates", "subjects"))


@pytest.mark.parametrize(
    ("model", "covariates", "cause"),
    [
        (phenobarbital, {"WT": 1400, "APGAR": 7}, "WT must be from 0.2 to 10 kg"),
        (phenobarbital, {"WT": 1.4, "APGAR": -99}, "APGAR must be from 0 to 10"),
        (vancomycin, {"WT": 3.5, "CRCL": 80}, "WT must be from 20"),
        (vancomycin, {"WT": "70 kg", "CRCL": 80}, "WT must be a number"),
        (vancomycin, {"WT": 70, "CRCL": 0}, "CRCL must be from 10 to 500"),
    ],
)
def test_an_impossible_covariate_is_refused(model, covariates, cause):
    with pytest.raises(ValueError, match=cause):
        typical(model, **covariates)


ADULT = {"WT": 80, "CRCL": 100}
CHILD = {"WT": 16, "HT": 100, "AGE": 4}


@pytest.mark.parametrize(
    ("name", "covariates", "expected"),
    [  # worked out separately, from the sources' equations
        ("vancomycin_goti", ADULT, {"CL": 3.889, "V": 66.74, "Q": 6.5, "V2": 38.4}),
        ("vancomycin_goti", {"WT": 70, "CRCL": 200}, {"CL": 5.379, "V": 58.4}),
        ("vancomycin_goti", {"WT": 70, "CRCL": 6, "DIALYSIS": 1}, {"CL": 0.2867, "V": 29.2}),
        ("vancomycin_buelga", ADULT, {"CL": 6.48, "V": 78.4}),
        ("gentamicin", ADULT, {"CL": 4.7, "V": 22.4, "Q": 2.061, "V2": 29.03}),
        (
            "meropenem",
            {"WT": 70, "CRCL": 83, "AGE": 35},
            {"CL": 14.6, "V": 10.8, "Q": 18.6, "V2": 12.6},
        ),
        ("meropenem", ADULT | {"AGE": 70}, {"CL": 12.95, "V": 12.33}),
        ("busulfan", CHILD | {"SEX": "M"}, {"CL": 3.604, "V": 11.59}),  # 12.88 kg free of fat
        ("busulfan", CHILD | {"SEX": "f"}, {"CL": 3.530, "V": 11.28}),  # 12.53 kg
        ("phenytoin", {"WT": 60, "AGE": 30}, {"Vmax": 13.54, "Km": 2.41, "V": 36}),
        ("phenytoin", {"WT": 30, "AGE": 10, "COMED": 1}, {"Vmax": 8.775, "Km": 2.392}),
        ("phenobarbital_voller", {"WT": 2.7, "BW": 2.59, "PNA": 4.5}, {"CL": 0.00909, "V": 2.38}),
        ("phenobarbital_voller", {"WT": 1.5, "PNA": 1}, {"CL": 0.004420, "V": 1.4975}),
    ],
)
def test_typical_values(name, covariates, expected):
    ours = typical(getattr(pk.published, name), **covariates)
    assert {name: ours[name] for name in expected} == approx(expected, rel=5e-4)


def test_gentamicins_rate_constants_keep_their_own_independent_effects():
    prior = pk.fit(pk.published.gentamicin(), pk.Patient(covariates=ADULT))
    cl, v, q, v2 = (prior.parameter(name).values for name in ("CL", "V", "Q", "V2"))
    cvs = np.array([0.296, 0.058, 0.699, 0.639])
    np.testing.assert_allclose(
        np.cov(np.log([cl, v, q / v, q / v2])), np.diag(np.log1p(cvs**2)), atol=2e-3
    )


def test_busulfan_is_in_ng_per_ml_and_slows_after_its_first_day():
    patient = pk.Patient([pk.Dose(0, 60, interval=24, count=3)], covariates=CHILD | {"SEX": "M"})
    best = pk.find_map(pk.published.busulfan(), patient, scale="log")
    assert best.concentration(0) == approx(1000 * 60 / 11.59, rel=5e-4)
    assert best.parameter("CL", 30) / best.parameter("CL", 10) == approx(0.865)


def test_a_neonate_ages_through_the_chart():
    patient = pk.Patient(
        [pk.Dose(0, 20, interval=24, count=11)], covariates={"WT": 2.59, "PNA": 0.5}
    )
    best = pk.find_map(pk.published.phenobarbital_voller(), patient, scale="log")
    assert best.parameter("CL", 96) == approx(0.00909)


@pytest.mark.parametrize("creatinine", [{"SCR": 1.2}, {"SCR_UMOL": 106.1}])
def test_creatinine_age_and_sex_can_stand_for_a_clearance(creatinine):
    by_hand = 0.85 * (140 - 68) * 60 / (72 * 1.2)
    ours = typical(vancomycin, WT=60, AGE=68, SEX="Female", **creatinine)
    assert ours == approx(typical(vancomycin, WT=60, CRCL=by_hand), rel=1e-4)


@pytest.mark.parametrize(
    ("covariates", "cause"),
    [
        ({"SCR": 106, "SEX": "M"}, "SCR must be from 0.1 to 18 mg/dL.*SCR_UMOL"),
        ({"SCR": 1.2, "SEX": 1}, "SEX must be M or F"),
        ({"SCR": 12, "SEX": "M"}, "CRCL must be from 10"),
        ({"SEX": "M"}, "CRCL is missing: .*SCR"),
    ],
)
def test_a_doubtful_creatinine_is_refused(covariates, cause):
    with pytest.raises(ValueError, match=cause):
        typical(vancomycin, WT=60, AGE=68, **covariates)


@pytest.mark.parametrize("name", pk.published.models().index)
def test_the_listed_covariates_are_all_that_a_model_needs(name):
    known = {
        "WT": 3 if "barbital" in name else 60,
        "CRCL": 80,
        "AGE": 20,
        "HT": 170,
        "SEX": "F",
        "APGAR": 8,
        "PNA": 2,
    }
    needed = filter(None, pk.published.models().loc[name, "Covariates"].split(", "))
    assert min(typical(getattr(pk.published, name), **{n: known[n] for n in needed}).values()) > 0
