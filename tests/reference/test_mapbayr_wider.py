"""MAP estimates against NONMEM's, with modelled durations, saturation and occasions."""

import os

import numpy as np
import pandas as pd
import pytest

import pkexamples as pk
from tests.reference.mapbayr import BASE, PROPORTIONAL, both_etas

SATURABLE = {"Vmax": 10000, "V": 70, "ka": 1, "Km": 2500}


def model(typical):
    variances = dict.fromkeys(typical, 0.2)
    return pk.PopulationModel(
        structure=pk.one_compartment, typical=typical, variances=variances, error=PROPORTIONAL
    )


def records(reference, run):
    return pd.read_csv(reference / f"mapbayr_nonmem/run{run}_records.csv")


@pytest.mark.parametrize(
    ("run", "typical"),
    [("005", BASE | {"D": 1}), ("201", SATURABLE), ("207", SATURABLE | {"CL": 4})],
)
def test_etas(reference, within, run, typical):
    # A saturable MAP takes a second or so, and by default every fifth subject stands for all.
    every = 1 if "Km" not in typical or os.environ.get("PKEXAMPLES_THOROUGH") else 5
    etas = both_etas(reference, run, model(typical), records(reference, run), every)
    within(
        f"mapbayr {run}, eta",
        {key: np.abs(ours - nonmem) for key, ours, nonmem in etas},
        1e-3,
        cases=100 // every,
    )


def test_two_cycles_of_methotrexate(reference, within):
    methotrexate = pk.PopulationModel(
        structure=pk.two_compartment,
        typical={"CL": 7.1, "V": 25.1, "Q": 0.15, "V2": 2.7},
        variances={"CL": 0.266256, "V": 0.233289, "Q": 0.430336, "V2": 0.4096},
        covariances={("CL", "V"): 0.002401, ("Q", "V2"): 0.084164},
        occasion_variances={"CL": 0.027225},
        occasions="CYCLE",
        concentration_unit="µmol/L",
        molar_mass=1000 / 2.2,
        error=pk.NormalError(additive_sd=15, proportional_sd=0.46),
    )
    patients, errors = pk.read_patients(records(reference, "951")), {}
    expected = pd.read_csv(reference / "mapbayr_nonmem/run951_expected.csv", index_col="ID")
    for subject, nonmem in expected.filter(like="ETA").iterrows():
        best = pk.find_map(methotrexate, patients[str(subject)], scale="log")
        cycles = [best.occasion_eta(time)["CL"] for time in (1, 1001)]
        errors[subject] = np.abs([*best.eta.values(), *cycles] - nonmem.to_numpy())
    within("mapbayr 951, eta", errors, 1e-3, cases=100)


def test_a_modelled_infusion_has_an_objective_no_worse(reference, within):
    table = records(reference, "004").drop(columns="CMT")

    def predictions(chart, eta):
        clearance, volume, duration = np.array([4, 70, 4]) * np.exp(eta)
        times, total = chart["TIME"][chart["MDV"] == 0].to_numpy(), 0
        for dose in chart[chart["EVID"] == 1].itertuples():
            for repeat in range(dose.ADDL + 1):
                since = times - dose.TIME - repeat * dose.II
                left = np.exp(-clearance / volume * np.maximum([since - duration, since], 0))
                total = total + dose.AMT / duration / clearance * (left[0] - left[1])
        return total

    def objective(chart, eta):
        predicted, measured = predictions(chart, eta), chart["DV"][chart["MDV"] == 0]
        variance = 0.05 * predicted**2
        return ((measured - predicted) ** 2 / variance + np.log(variance)).sum() + eta @ eta / 0.2

    excess = {}
    for subject, ours, nonmem in both_etas(
        reference, "004", model({"CL": 4, "V": 70, "D": 4}), table
    ):
        chart = table[table["ID"] == subject]
        np.testing.assert_allclose(
            predictions(chart, nonmem), chart["NM_IPRED"][chart["MDV"] == 0], rtol=1e-3
        )
        excess[subject] = objective(chart, ours) - objective(chart, nonmem)
    within("mapbayr 004, objective above NONMEM's", excess, 1e-6, cases=100)
