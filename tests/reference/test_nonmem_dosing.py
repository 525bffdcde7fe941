"""Concentrations under awkward dosing, against NONMEM's."""

import numpy as np
import pandas as pd
import pytest

import pkexamples as pk
from tests.kinetics.ode import as_equations

UNSUPPORTED = (17, 28)  # a lag on one of two routes, and SS=2
# Concentrations are 1000 amount / V, so volumes are in units of 1000 L.
DISPOSITION = {"CL": 1.1e-3, "V": 20e-3}


def relative_errors(chart, typical, structure=pk.one_compartment):
    """Read each sample as a level that holds NONMEM's value, and predict it."""
    sampled = chart["evid"] == 0
    (patient,) = pk.read_patients(chart.assign(DV=chart["NM_CP"].where(sampled))).values()
    model = pk.PopulationModel(
        structure=structure,
        typical=typical,
        variances={},
        covariate_rule="backward",
        error=pk.NormalError(additive_sd=1e6),
    )
    ours, nonmem = pk.find_map(model, patient, scale="log").fitted(), chart["NM_CP"][sampled]
    return np.abs(ours - nonmem.to_numpy()) / np.maximum(nonmem.to_numpy(), 1e-9)


@pytest.mark.parametrize("solver", ["closed form", "differential equations"])
def test_dosing_scenarios(reference, within, solver):
    scenarios = pd.read_csv(reference / "nmtests_dosing/dosing.csv")
    errors = {}
    for scenario, chart in scenarios[~scenarios["ID"].isin(UNSUPPORTED)].groupby("ID"):
        dose = chart[chart["evid"] > 0].iloc[0]
        chart = chart.drop(columns=["MODE", "DUR2", "RAT2"])
        if dose["cmt"] == 1:
            typical = DISPOSITION | {"ka": 1.5}
        else:
            typical = DISPOSITION | {"F": dose["BIOAV"], "lag": dose["LAGT"], "D": dose["DUR2"]}
            chart = chart.drop(columns="cmt")
        structure = pk.one_compartment if solver == "closed form" else as_equations(typical)
        errors[scenario] = relative_errors(chart, typical, structure)
    within(f"nmtests dosing, {solver}, relative", errors, 1e-3, cases=27)


def test_weight_that_changes(reference, within):
    def typical(covariates):
        return DISPOSITION | {"CL": 1.1e-3 * (covariates["WT"] / 70) ** 0.75, "ka": 1.5}

    chart = pd.read_csv(reference / "nmtests_dosing/time_varying.csv")
    within("nmtests changing weight, relative", {1: relative_errors(chart, typical)}, 1e-3, cases=1)
