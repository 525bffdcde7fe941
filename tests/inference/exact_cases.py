"""Twelve awkward problems whose posteriors are known from dense quadrature."""

import json
from pathlib import Path

import pkexamples as pk

FOLDER = Path(__file__).parent / "exact_posteriors"
CASES = json.loads((FOLDER / "cases.json").read_text())


def load(name):
    """Return a case's model and patient."""
    spec = CASES[name]["model"]
    error = pk.LognormalError if "log_sd" in spec["error"] else pk.NormalError
    model = pk.PopulationModel(
        structure=pk.two_compartment if "Q" in spec["typical"] else pk.one_compartment,
        typical=spec["typical"],
        variances=spec["variances"],
        covariances={(first, second): value for first, second, value in spec["covariances"]},
        error=error(**spec["error"]),
    )
    return model, pk.read_patients(FOLDER / "records.csv")[name]


def errors_in_sds(name, posterior):
    """Return the errors of the means of CL, V and the forecast, in exact posterior SDs."""
    found = {key: posterior.parameter(key) for key in ("CL", "V")}
    found["concentration"] = posterior.concentration(CASES[name]["forecast_time"])
    return in_sds(found, CASES[name]["exact"])


def in_sds(found, exact):
    return [(draws.mean() - exact[key]["mean"]) / exact[key]["sd"] for key, draws in found.items()]
