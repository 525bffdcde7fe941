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


def errors_in_sds(name, means):
    """Return the errors of the means of CL, V and the forecast, in exact posterior SDs."""
    exact = [CASES[name]["exact"][quantity] for quantity in ("CL", "V", "concentration")]
    return [(mean - known["mean"]) / known["sd"] for mean, known in zip(means, exact, strict=True)]


def posterior_means(name, posterior):
    forecast = posterior.concentration(CASES[name]["forecast_time"])
    return [posterior.parameter("CL").mean(), posterior.parameter("V").mean(), forecast.mean()]
