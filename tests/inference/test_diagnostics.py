"""Each check fires on the fault that it is for, and reports the right size."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import pkexamples as pk
from tests.inference.exact_cases import load
from tests.inference.test_fitting import (
    CONJUGATE,
    LOG_RATIOS,
    LOG_SD,
    MEAN,
    PATIENT,
    PRIOR_VARIANCE,
    VARIANCE,
)


def flagged(model, patient):
    checks = pk.diagnose(pk.fit(model, patient, allow_conflict=True)).checks
    return [name.split(" (")[0] for name in checks.index[checks["Verdict"] != "fine"]]


def test_values_match_the_conjugate_formulas():
    report = pk.diagnose(pk.fit(CONJUGATE, PATIENT))
    assert report.concerns == ()
    residuals = (LOG_RATIOS - MEAN) / LOG_SD
    assert report.levels["Residual (SDs)"].tolist() == pytest.approx(residuals, abs=0.002)
    wider = LOG_RATIOS.sum() / (2 + LOG_SD**2 / (1.5**2 * PRIOR_VARIANCE))
    assert report.sensitivity.loc["F", "Wider"] == pytest.approx(np.exp(wider), rel=1e-3)
    further = stats.norm(MEAN, VARIANCE**0.5).expect(
        lambda eta: 2 * stats.norm.sf(abs(eta), scale=PRIOR_VARIANCE**0.5)
    )
    value = report.checks.loc["Patients further from typical (%)", "Value"]
    assert value == pytest.approx(100 * further, abs=0.1)
    assert report.regions["Probability"].tolist() == pytest.approx([1])


def test_levels_that_disagree():
    patient = PATIENT.with_levels([pk.Level(1, 20), pk.Level(1.1, 4)])
    assert flagged(CONJUGATE, patient) == ["Worst level", "Levels this surprising"]


def test_a_patient_far_from_the_prior():
    concerns = flagged(*load("far_from_prior_1"))
    assert "Patients further from typical" in concerns
    assert "Shift with the prior's width" in concerns


def test_separate_regions():
    assert flagged(*load("flip_flop_2")) == ["Separate regions"]


def test_a_censored_level_that_fits_has_no_residual():
    patient = PATIENT.with_levels([*PATIENT.levels, pk.Level(100, 1, below_limit=True)])
    assert pk.diagnose(pk.fit(CONJUGATE, patient)).levels["Residual (SDs)"].iloc[-1] == 0


def test_a_prior_has_no_concerns():
    assert flagged(CONJUGATE, PATIENT.with_levels([])) == []


def test_the_report_keeps_units_as_text():
    report = pk.diagnose(pk.fit(replace(CONJUGATE, units={"F": "<b>"}), PATIENT))
    assert "F (&lt;b&gt;)" in report._repr_html_()
    assert "F (<b>)" in repr(report)


def test_only_a_fitted_posterior_is_diagnosed():
    with pytest.raises(ValueError, match="posterior must come from fit"):
        pk.diagnose(pk.worked_examples.two_clearances())
