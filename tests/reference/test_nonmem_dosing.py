"""Concentrations under awkward dosing, against NONMEM's."""

import numpy as np
import pandas as pd

import pkexamples as pk

UNSUPPORTED = (5, 17, 18, 19, 28, 29)
# Concentrations are 1000 amount / V, so volumes are in units of 1000 L.
DISPOSITION = {"CL": 1.1e-3, "V": 20e-3}


def relative_errors(chart, typical):
    """Read each sample as a level that holds NONMEM's value, and predict it."""
    sampled = chart["evid"] == 0
    (patient,) = pk.read_patients(chart.assign(DV=chart["NM_CP"].where(sampled))).values()
    model = pk.PopulationModel(
        structure=pk.one_compartment,
        typical=typical,
        variances={},
        covariate_rule="backward",
        error=pk.NormalError(additive_sd=1e6),
    )
    ours, nonmem = pk.find_map(model, patient, scale="log").fitted(), chart["NM_CP"][sampled]
    return np.abs(ours - nonmem.to_numpy()) / np.maximum(nonmem.to_numpy(), 1e-9)


def test_dosing_scenarios(reference, within):
    scenarios = pd.read_csv(reference / "nmtests_dosing/dosing.csv")
    errors = {}
    for scenario, chart in scenarios[~scenarios["ID"].isin(UNSUPPORTED)].groupby("ID"):
        dose = chart[chart["amt"] > 0].iloc[0]
        chart = chart.drop(columns=["MODE", "DUR2", "RAT2"])
        if dose["cmt"] == 1:
            errors[scenario] = relative_errors(chart, DISPOSITION | {"ka": 1.5})
        else:
            typical = DISPOSITION | {"F": dose["BIOAV"], "lag": dose["LAGT"]}
            errors[scenario] = relative_errors(chart.drop(columns="cmt"), typical)
    within("nmtests dosing, relative", errors, 1e-3, cases=23)


def test_weight_that_changes(reference, within):
    def typical(covariates):
        return DISPOSITION | {"CL": 1.1e-3 * (covariates["WT"] / 70) ** 0.75, "ka": 1.5}

    chart = pd.read_csv(reference / "nmtests_dosing/time_varying.csv")
    within("nmtests changing weight, relative", {1: relative_errors(chart, typical)}, 1e-3, cases=1)
