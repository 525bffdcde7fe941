"""MAP estimates and plug-in forecasts against NONMEM's, with the published models."""

from dataclasses import replace

import numpy as np
import pandas as pd

import pkexamples as pk


def map_etas(model, patient, names=("CL", "V")):
    eta = pk.find_map(model, patient, scale="log").eta
    return np.array([eta[name] for name in names])


def test_phenobarbital(reference, within):
    records = pd.read_csv(reference / "pheno_nonmem/records.csv")
    patients = pk.read_patients(records.rename(columns={"WGT": "WT", "APGR": "APGAR"}))
    assert sum(len(patient.levels) for patient in patients.values()) == 155
    expected = pd.read_csv(reference / "pheno_nonmem/expected_eta.csv", index_col="ID")
    model = pk.published.phenobarbital()
    errors = {
        subject: np.abs(map_etas(model, patients[str(subject)]) - nonmem.to_numpy())
        for subject, nonmem in expected[["ETA1", "ETA2"]].iterrows()
    }
    within("pheno, eta", errors, 1e-3, cases=59)


def test_theophylline_to_its_printed_digits(reference, within):
    patients = pk.read_patients(reference / "theoph_nonmem/records.csv")
    expected = pd.read_csv(reference / "theoph_nonmem/expected_eta.csv", index_col="ID")
    errors = {}
    for subject, printed in zip(expected.index, expected.to_numpy(), strict=True):
        patient = patients[str(subject)].with_doses([pk.Dose(0, 320)])
        ka, volume, clearance = map_etas(pk.published.theophylline(), patient, ("ka", "V", "CL"))
        last_digit = 10 ** (np.floor(np.log10(np.abs(printed))) - 2)
        errors[subject] = np.abs([ka, volume, clearance - volume] - printed) / last_digit
    within("theoph, eta in units of the last printed digit", errors, 0.5, cases=12)


def test_correlated_effects(reference, within):
    # Concentrations are 1000 amount / V, so volumes are in units of 1000 L.
    model = pk.PopulationModel(
        structure=pk.one_compartment,
        typical={"CL": 7.6737e-3, "V": 97.714e-3},
        variances={"CL": 0.040620, "V": 0.11671},
        covariances={("CL", "V"): 0.062331},
        error=pk.NormalError(additive_sd=17251**0.5),
    )
    patients = pk.read_patients(reference / "pkpdmap_nonmem/records.csv")
    expected = pd.read_csv(reference / "pkpdmap_nonmem/expected_params.csv", index_col="ID")
    errors = {
        subject: np.abs(map_etas(model, patients[str(subject)]) - nonmem.to_numpy())
        for subject, nonmem in np.log(expected / [7.6737, 97.714]).iterrows()
    }
    within("pkpdmap, eta", errors, 1e-3, cases=100)


def test_vancomycin_forecasts(reference, within):
    records = pd.read_csv(reference / "vanco_proseval/records.csv")
    patients = pk.read_patients(records.assign(CRCL=records["CRCL"] * 1000 / 60))  # from L/h
    expected = pd.read_csv(reference / "vanco_proseval/expected_proseval.csv")
    model, errors = replace(pk.published.vancomycin(), covariate_rule="backward"), {}
    for (subject, known), block in expected[expected["EVID"] != 1].groupby(["ID", "OBS"]):
        patient = patients[f"{subject:.0f}"]
        earlier = patient.with_levels(patient.levels[:known])
        best = pk.find_map(model, earlier, scale="log")
        errors[subject, known] = np.abs(best.concentration(block["TIME"]) / block["IPRED"] - 1)
    within("vancomycin, relative", errors, 1e-3, cases=50)


def test_one_censored_level(within):
    model = pk.PopulationModel(
        structure=pk.two_compartment,
        typical={"CL": 0.2, "V": 2, "Q": 0.1, "V2": 0.5},
        variances={"CL": 0.05, "V": 0.02},
        error=pk.NormalError(additive_sd=0.5**0.5, proportional_sd=0.1**0.5),
    )
    levels = [pk.Level(1, 75), pk.Level(6, 25), pk.Level(24, 7), pk.Level(48, 1, below_limit=True)]
    patient = pk.Patient([pk.Dose(0, 100, duration=100 / 1200)], levels)
    error = np.abs(map_etas(model, patient) - [-0.0427451, -0.122636])  # from mapbayr's tests
    within("censored level, eta", {"one": error}, 1e-3, cases=1)
