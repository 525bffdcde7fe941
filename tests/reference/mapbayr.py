"""The oral models of the mapbayr study, and its objective, written without the package."""

import numpy as np
import pandas as pd

import pkexamples as pk

BASE = {"CL": 4.0, "V": 70.0, "ka": 1.0}
PROPORTIONAL = pk.NormalError(proportional_sd=0.05**0.5)


def with_covariates(covariates):
    return BASE | {"CL": 4 * (covariates["BW"] / 75) ** 1.5 * 0.75 ** covariates["SEX"]}


def study_model(run, error=PROPORTIONAL):
    """Return a run's model, with its random effects in the order of NONMEM's etas."""
    fixed = {"Q": 4.0} if run == "101" else {}
    varying = BASE | {"003": {"lag": 1.0}, "101": {"V2": 50.0}}.get(run, {})
    return pk.PopulationModel(
        structure=pk.two_compartment if fixed else pk.one_compartment,
        typical=with_covariates if run == "301" else varying | fixed,
        variances=dict.fromkeys(varying, 2.0 if run == "513" else 0.2),
        error=error,
        covariate_rule="backward",
    )


def both_etas(reference, run, model, records, every=1):
    """Yield each subject's ID, our log-scale MAP etas and NONMEM's."""
    patients = pk.read_patients(records)
    expected = pd.read_csv(reference / f"mapbayr_nonmem/run{run}_expected.csv", index_col="ID")
    for subject, nonmem in expected.filter(regex=r"^ETA\d")[::every].iterrows():
        best = pk.find_map(model, patients[str(subject)], scale="log")
        ours = np.array([best.eta[name] for name in model.variances])
        yield subject, ours, nonmem.to_numpy()


def eta_errors(reference, run, error=PROPORTIONAL, prepare=lambda records: records):
    records = prepare(pd.read_csv(reference / f"mapbayr_nonmem/run{run}_records.csv"))
    etas = both_etas(reference, run, study_model(run, error), records)
    return {subject: np.abs(ours - nonmem) for subject, ours, nonmem in etas}


def predictions(chart, eta):
    """Add up Bateman's curve for each dose, at each fitted level."""
    clearance, volume, ka, lag = np.array([4, 70, 1, 1]) * np.exp([*eta, -np.inf][:4])
    k, times = clearance / volume, chart["TIME"][chart["MDV"] == 0]
    total = np.zeros(len(times))
    for dose in chart[chart["EVID"] == 1]:
        for repeat in range(dose["ADDL"] + 1):
            since = np.maximum(times - dose["TIME"] - repeat * dose["II"] - lag, 0)
            total += dose["AMT"] * (np.exp(-k * since) - np.exp(-ka * since))
    return total * ka / (ka - k) / volume


def objective(chart, eta, variance):
    predicted, measured = predictions(chart, eta), chart["DV"][chart["MDV"] == 0]
    if (predicted == 0).any():
        return np.inf
    residual_variance = 0.05 * predicted**2
    misfit = (measured - predicted) ** 2 / residual_variance + np.log(residual_variance)
    return misfit.sum() + eta @ eta / variance


def objective_excess(reference, run):
    """Return our objective less NONMEM's, by subject, where NONMEM may be in a local mode."""
    records = pd.read_csv(reference / f"mapbayr_nonmem/run{run}_records.csv")
    model, rows, excess = study_model(run[:3]), records.to_records(), {}
    for subject, ours, nonmem in both_etas(reference, run, model, records):
        chart = rows[rows["ID"] == subject]
        # These formulas are NONMEM's own, as they give its predictions at its etas.
        printed = chart["NM_IPRED"][chart["MDV"] == 0]
        np.testing.assert_allclose(predictions(chart, nonmem), printed, rtol=1e-3)
        best, theirs = (objective(chart, eta, model.variances["CL"]) for eta in (ours, nonmem))
        assert np.isfinite(best), subject
        excess[subject] = best - theirs
    return excess
