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
