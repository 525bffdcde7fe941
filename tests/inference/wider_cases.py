"""Seven harder problems, whose posteriors are known from very long runs of another sampler."""

import json
from pathlib import Path

import pkexamples as pk
from tests.inference.exact_cases import in_sds

FOLDER = Path(__file__).parent / "wider_posteriors"
CASES = json.loads((FOLDER / "cases.json").read_text())


def load(name):
    """Return a case's model and patient."""
    spec = dict(CASES[name]["model"])
    error = spec.pop("error")
    model = pk.PopulationModel(
        structure=pk.three_compartment if "Q2" in spec["typical"] else pk.one_compartment,
        covariances={(first, second): value for first, second, value in spec.pop("covariances")},
        error=(pk.StudentError if "degrees_of_freedom" in error else pk.NormalError)(**error),
        **spec,
    )
    return model, pk.read_patients(FOLDER / "records.csv")[name]


def forecasts(name, posterior):
    case = CASES[name]
    concentration = posterior.concentration(case["forecast_time"])
    return {"concentration": concentration, "auc": posterior.auc(*case["window"])}


def errors_in_sds(name, posterior):
    """Return the errors of the means of the forecasts, in exact posterior SDs."""
    return in_sds(forecasts(name, posterior), CASES[name]["exact"])
