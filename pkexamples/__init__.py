"""Bayesian forecasting of one patient's drug concentrations.

For teaching and research, not for clinical decisions.
"""

from pkexamples import course, plots, published, worked_examples
from pkexamples.course import exercise
from pkexamples.decisions import (
    Choice,
    LevelAt,
    TimeAbove,
    charted_regimen,
    choose_regimen,
    compare_regimens,
    value_of_level,
)
from pkexamples.display import table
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
    Average,
    ConflictError,
    Diagnosis,
    FitError,
    FittedPosterior,
    GridPosterior,
    MapEstimate,
    Sampling,
    average,
    diagnose,
    find_map,
    fit,
    gaussian_approximation,
    grid_posterior,
)
from pkexamples.kinetics import (
    Compartments,
    DifferentialEquations,
    Steps,
    Structure,
    one_compartment,
    three_compartment,
    two_compartment,
)
from pkexamples.patient import CovariateChange, CovariateMeasurement, Dose, Level, Patient, Reset
from pkexamples.population import Covariate, PopulationModel, Practice
from pkexamples.posterior import DiscretePosterior, Exposure, PlugIn, Posterior, Predictive
from pkexamples.records import read_patients
from pkexamples.reporting import Report, report
from pkexamples.residual import ErrorModel, LognormalError, NormalError, StudentError

# Readers find the slider among the plots, though it lives on a higher floor than they do.
for _name in sorted(set(course.__all__) - {"exercise"}):
    setattr(plots, _name, getattr(course, _name))
    plots.__all__.append(_name)

__all__ = [
    "Average",
    "Choice",
    "Compartments",
    "ConflictError",
    "Covariate",
    "CovariateChange",
    "CovariateMeasurement",
    "Diagnosis",
    "DifferentialEquations",
    "Discrete",
    "DiscretePosterior",
    "Distribution",
    "Dose",
    "Draws",
    "ErrorModel",
    "Exposure",
    "FitError",
    "FittedPosterior",
    "GridPosterior",
    "Level",
    "LevelAt",
    "Lognormal",
    "LognormalError",
    "MapEstimate",
    "NormalError",
    "Patient",
    "PlugIn",
    "PopulationModel",
    "Posterior",
    "Practice",
    "Predictive",
    "Report",
    "Reset",
    "Sampling",
    "Steps",
    "Structure",
    "StudentError",
    "TimeAbove",
    "absolute_loss",
    "asymmetric_loss",
    "average",
    "bayes_rule",
    "bayes_table",
    "change_scale",
    "charted_regimen",
    "choose_regimen",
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
    "report",
    "score_forecasts",
    "sequential_forecasts",
    "simulate_patient",
    "squared_loss",
    "table",
    "taylor_gap",
    "three_compartment",
    "two_compartment",
    "value_of_level",
    "worked_examples",
]
