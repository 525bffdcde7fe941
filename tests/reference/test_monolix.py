"""Whole posteriors against Monolix's MCMC, and against quadrature where that missed a mode."""

import numpy as np
import pandas as pd
import pytest

import pkexamples as pk
from tests.reference.mapbayr import study_model

NAMES = {"CL": "Cl", "V": "Vc", "ka": "Ka", "V2": "Vp", "lag": "ALAG"}


def model_and_patients(reference, run):
    additive = 5000 if run == "405" else 0
    error = pk.NormalError(additive_sd=additive, proportional_sd=0.05, combine="sds")
    patients = pk.read_patients(reference / f"monolix_posterior/run{run}_records.csv")
    return study_model(run, error), patients


@pytest.mark.parametrize("run", ["001", "003", "101", "405"])
def test_means_and_sds_of_the_random_effects(reference, within, run):
    model, patients = model_and_patients(reference, run)
    expected = pd.read_csv(reference / f"monolix_posterior/run{run}_expected.csv", index_col="id")
    means, sds = {}, {}
    for subject, monolix in expected.iterrows():
        posterior = pk.fit(model, patients[str(subject)])
        etas = [posterior.eta(name) for name in model.variances]
        mean, sd = (
            np.array([monolix[f"eta_{NAMES[name]}_{summary}"] for name in model.variances])
            for summary in ("mean", "sd")
        )
        means[subject] = np.abs([eta.mean() for eta in etas] - mean) / sd
        sds[subject] = np.abs([eta.std() for eta in etas] - sd) / sd
    within(f"Monolix {run}, mean in posterior SDs", means, 0.15, cases=20)
    within(f"Monolix {run}, SD in posterior SDs", sds, 0.15, cases=20)


def test_run_513_subject_3_has_both_modes(reference, within):
    model, patients = model_and_patients(reference, "513")
    errors = {}
    for seed in range(3):
        # These levels were simulated with a variance of 0.05, which Monolix took for an SD.
        posterior = pk.fit(model, patients["3"], seed=seed, allow_conflict=True)
        errors[seed] = abs(posterior.derived(lambda p: p["ka"] < p["CL"] / p["V"]).mean() - 0.67)
    within("Monolix 513 subject 3, mass at ka < k", errors, 0.03, cases=3)
    best = pk.find_map(model, patients["3"], scale="log")
    peaks = [mode.parameters for mode in (best, *best.other_modes)]
    assert {peak["ka"] < peak["CL"] / peak["V"] for peak in peaks} == {True, False}
