"""Bayesian forecasting of one patient's drug concentrations.

For teaching and research, not for clinical decisions.
"""

from pkexamples import plots, published, worked_examples
from pkexamples.decisions import compare_regimens
from pkexamples.display import exercise, table
from pkexamples.distributions import (
    Discrete,
    Distribution,
    Draws,
    Lognormal,
    absolute_loss,
    asymmetric_loss,
    bayes_rule,
    bayes_table,
    change_scale,
    plug_in_gap,
    squared_loss,
    taylor_gap,
)
from pkexamples.evaluation import score_forecasts, sequential_forecasts, simulate_patient
from pkexamples.inference import (
    Diagnosis,
    FitError,
    FittedPosterior,
    GridPosterior,
    MapEstimate,
    Sampling,
    diagnose,
    find_map,
    fit,
    gaussian_approximation,
    grid_posterior,
)
from pkexamples.kinetics import one_compartment, two_compartment
from pkexamples.patient import CovariateChange, Dose, Level, Patient, Reset
from pkexamples.population import PopulationModel
from pkexamples.posterior import DiscretePosterior, PlugIn, Posterior, Predictive
from pkexamples.records import read_patients
from pkexamples.residual import ErrorModel, LognormalError, NormalError

__all__ = [
    "CovariateChange",
    "Diagnosis",
    "Discrete",
    "DiscretePosterior",
    "Distribution",
    "Dose",
    "Draws",
    "ErrorModel",
    "FitError",
    "FittedPosterior",
    "GridPosterior",
    "Level",
    "Lognormal",
    "LognormalError",
    "MapEstimate",
    "NormalError",
    "Patient",
    "PlugIn",
    "PopulationModel",
    "Posterior",
    "Predictive",
    "Reset",
    "Sampling",
    "absolute_loss",
    "asymmetric_loss",
    "bayes_rule",
    "bayes_table",
    "change_scale",
    "compare_regimens",
    "diagnose",
    "exercise",
    "find_map",
    "fit",
    "gaussian_approximation",
    "grid_posterior",
    "one_compartment",
    "plots",
    "plug_in_gap",
    "published",
    "read_patients",
    "score_forecasts",
    "sequential_forecasts",
    "simulate_patient",
    "squared_loss",
    "table",
    "taylor_gap",
    "two_compartment",
    "worked_examples",
]
