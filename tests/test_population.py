"""The population model: the prior that it gives, and what it refuses."""

import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pkexamples as pk

DOSES = [pk.Dose(0, 100)]
PATIENT = pk.Patient(DOSES, covariates={"WT": 70})


def model(**changes):
    arguments = {
        "structure": pk.one_compartment,
        "typical": {"CL": 4, "V": 40},
        "variances": {"CL": 0.09, "V": 0.04},
        "error": pk.LognormalError(0.2),
    }
    return pk.PopulationModel(**arguments | changes)


def by_weight(covariates):
    return {"CL": (covariates["WT"] - 30) / 10, "V": 40}


@pytest.mark.parametrize("covariance", [0, -0.03, 0.06])  # the last is a perfect correlation
@pytest.mark.parametrize("sd_factor", [1, 2])
def test_the_prior_has_the_stated_covariance(covariance, sd_factor):
    prior = pk.fit(
        model(covariances={("V", "CL"): covariance}).scaled(sd_factor=sd_factor), PATIENT
    )
    etas = [prior.eta(name).values for name in ("CL", "V")]
    expected = [[0.09, covariance], [covariance, 0.04]]
    np.testing.assert_allclose(np.cov(etas) / sd_factor**2, expected, atol=3e-4)
    assert prior.parameter("CL").median() == approx(4, rel=2e-3)


def test_a_zero_variance_fixes_its_parameter():
    posterior = pk.fit(model(variances={"CL": 0.09, "V": 0}), PATIENT.with_levels([pk.Level(1, 3)]))
    assert set(posterior.parameter("V").values) == {40}


def test_a_later_edit_of_the_callers_dict_changes_nothing():
    variances = {"CL": 0.09}
    first = model(variances=variances)
    variances["CL"] = 1.0
    assert first.variances == {"CL": 0.09}


def test_covariates_in_any_case_and_the_last_values_hold():
    patient = pk.Patient(DOSES, covariates={"wt": 70}, changes=[pk.CovariateChange(5, {"Wt": 90})])
    prior = pk.fit(model(typical=by_weight, variances={}), patient)
    assert [prior.parameter("CL", time).mean() for time in (5, 6, None)] == [4, 6, 6]
    assert prior.concentration(15).mean() == approx(2.5 * np.exp(-(4 * 5 + 6 * 10) / 40))


def test_an_optional_covariate():
    optional = model(typical=lambda c: {"CL": 4 + c.get("DIALYSIS", 1), "V": 40}, variances={})
    assert pk.fit(optional, PATIENT).parameter("CL").mean() == 5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"typical": {"CL": 4, "Vd": 40}}, "unknown parameter 'Vd'"),
        ({"typical": {"CL": 0, "V": 40}}, "typical: CL must be positive"),
        ({"typical": {"CL": 4, "V": 40, "F": 80}}, "typical: F is a fraction"),
        ({"typical": [4, 40]}, "typical.*must be a dict"),
        ({"typical": lambda c: None}, "typical.*must be a dict"),
        ({"typical": lambda c: {"CL": c.WT, "V": 40}}, "typical.*no attribute 'WT'"),
        ({"variances": {"Cl": 0.1}}, "variances names 'Cl'"),
        ({"variances": {"CL": -0.1}}, r"variances\['CL'\] must not be negative"),
        ({"variances": {"CL": np.nan}}, r"variances\['CL'\] must be finite"),
        ({"variances": {"CL": 30}}, r"variances\['CL'\].*CV of 30%"),
        ({"variances": [0.09, 0.04]}, "variances must be a dict"),
        ({"covariances": [("CL", "V", 0.01)]}, "covariances must be a dict"),
        ({"covariances": {("CL", "V"): 0.5}}, "covariances.*not positive semi-definite"),
        ({"covariances": {("CL", "ka"): 0.01}}, "covariances.*entry in variances"),
        ({"covariances": {"CL": 0.01}}, "covariances.*pair"),
        ({"covariances": {("CL", "V"): 0.01, ("V", "CL"): 0.02}}, "covariances.*twice"),
        ({"error": 0.2}, "error must be"),
        ({"structure": "one_compartment"}, "structure must be a function"),
    ],
)
def test_a_bad_model_is_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        pk.fit(model(**changes), PATIENT)


@pytest.mark.parametrize(
    ("covariates", "cause"),
    [
        ({"Weight": 70}, "typical: covariate WT is missing"),
        ({"WT": np.nan}, "typical: covariate WT is missing"),
        ({"WT": pd.NA}, "typical: covariate WT is missing"),
        ({"WT": "70"}, "not the text.*WT = '70'"),
        ({"WT": 70, "wt": 80}, "covariates name one twice"),
    ],
)
def test_a_bad_covariate_is_refused(covariates, cause):
    doubled = model(typical=lambda c: {"CL": 4, "V": 2 * c["WT"]})
    with pytest.raises(ValueError, match=cause):
        pk.fit(doubled, pk.Patient(DOSES, covariates=covariates))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("0,100,,\n4,,2,70", "row 2: .*covariate WT is missing"),
        ("0,100,,70\n4,,2,7", "row 3: .*CL must be positive.*WT = 7"),
        ("0,,2,70\n1,100,,", "row 2, column DV.*before any dose"),
        ("0,100,,70\n4,,0,", "row 3, column DV.*too low"),
    ],
)
def test_a_bad_record_is_refused_by_row(rows, cause):
    patient = pk.read_patients(io.StringIO(f"TIME,AMT,DV,WT\n{rows}"))["1"]
    with pytest.raises(ValueError, match=cause):
        pk.fit(model(typical=by_weight), patient)


def test_patient_must_be_one_patient():
    with pytest.raises(ValueError, match="patient must be one Patient, not a dict"):
        pk.fit(model(), {"1": PATIENT})


@pytest.mark.parametrize("arguments", [(pk.published.vancomycin, PATIENT), (PATIENT, model())])
def test_model_must_be_a_model(arguments):
    with pytest.raises(ValueError, match="model must be a PopulationModel"):
        pk.fit(*arguments)


@pytest.mark.parametrize(
    "matrix", [[[0.09], [0.03, 0.04]], [0.09, [0.03, 0.04]], np.array([[0.09, 0.03], [0.03, 0.04]])]
)
def test_omega_as_a_paper_prints_it(matrix):
    assert model().with_omega(["V", "CL"], matrix).omega.tolist() == [[0.09, 0.03], [0.03, 0.04]]


@pytest.mark.parametrize(
    ("matrix", "cause"), [([[0.09, 0.03], [0, 0.04]], "symmetric"), ([0.09, 0.04], "square")]
)
def test_a_doubtful_omega_is_refused(matrix, cause):
    with pytest.raises(ValueError, match=cause):
        model().with_omega(["V", "CL"], matrix)


@pytest.mark.parametrize(
    ("rule", "cleared"),
    [
        ("forward", 4 * 10 + 6 * 5),
        ("backward", 6 * 15),
        ("linear", 5 * 10 + 6 * 5),
        ({"wt": "forward"}, 70),
    ],
)
def test_each_rule_between_measurements(rule, cleared):
    patient = pk.read_patients(io.StringIO("TIME,AMT,DV,WT,NOTE\n0,100,,70,a\n10,,,90,b"))["1"]
    prior = pk.fit(model(typical=by_weight, variances={}, covariate_rule=rule), patient)
    assert prior.concentration(15).mean() == approx(2.5 * np.exp(-cleared / 40))
    with pytest.raises(
        ValueError, match="WT changes.*covariate_rule: 'linear', 'forward'.*'backward'"
    ):
        pk.fit(model(typical=by_weight), patient)


def test_a_step_stays_a_step_under_any_rule():
    patient = pk.Patient(DOSES, covariates={"WT": 70}, changes=[pk.CovariateChange(10, {"WT": 90})])
    for rule in ("linear", "backward"):
        prior = pk.fit(model(typical=by_weight, variances={}, covariate_rule=rule), patient)
        assert prior.concentration(15).mean() == approx(2.5 * np.exp(-70 / 40))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: model(covariate_rule="locf"), "covariate_rule must be"),
        (lambda: model(concentration_unit="IU/L"), "concentration_unit must be like"),
        (lambda: model(concentration_unit="µmol/L"), "molar_mass"),
        (lambda: pk.CovariateChange(1, [70]), "values must be a dict"),
        (lambda: pk.CovariateChange(1, {7: 70}), "keyed by names"),
        (lambda: pk.Dose(0, 10**400), "amount must be finite"),
        (lambda: pk.Level(1e300, 1), "time is too large"),
        (
            lambda: pk.fit(
                model(typical=by_weight),
                pk.Patient(DOSES, [], {"WT": 70}, [pk.CovariateChange(1, {"WT": [1, 2]})]),
            ),
            "typical",
        ),
        (
            lambda: pk.fit(model(typical=by_weight), pk.Patient(DOSES, [], {"WT": 10**400})),
            "typical",
        ),
    ],
)
def test_bad_arguments_raise_value_errors(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()
