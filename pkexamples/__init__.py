"""Bayesian forecasting of one patient's drug concentrations.

For teaching and research, not for clinical decisions.
"""

from pkexamples import plots, worked_examples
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
from pkexamples.kinetics import one_compartment, two_compartment
from pkexamples.patient import CovariateChange, Dose, Level, Patient, Reset
from pkexamples.population import PopulationModel
from pkexamples.posterior import DiscretePosterior, PlugIn, Posterior, Predictive
from pkexamples.records import read_patients
from pkexamples.residual import ErrorModel, LognormalError, NormalError

__all__ = [
    "CovariateChange",
    "Discrete",
    "DiscretePosterior",
    "Distribution",
    "Dose",
    "Draws",
    "ErrorModel",
    "Level",
    "Lognormal",
    "LognormalError",
    "NormalError",
    "Patient",
    "PlugIn",
    "PopulationModel",
    "Posterior",
    "Predictive",
    "Reset",
    "absolute_loss",
    "asymmetric_loss",
    "bayes_rule",
    "bayes_table",
    "change_scale",
    "exercise",
    "one_compartment",
    "plots",
    "plug_in_gap",
    "read_patients",
    "squared_loss",
    "table",
    "taylor_gap",
    "two_compartment",
    "worked_examples",
]
