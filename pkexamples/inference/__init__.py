"""From a population model and a patient's levels to a posterior."""

from pkexamples.inference.approximations import (
    GridPosterior,
    gaussian_approximation,
    grid_posterior,
)
from pkexamples.inference.diagnostics import Diagnosis, diagnose
from pkexamples.inference.fitting import FittedPosterior, fit
from pkexamples.inference.modes import MapEstimate, find_map
from pkexamples.inference.target import FitError
from pkexamples.inference.weights import Sampling

__all__ = [
    "Diagnosis",
    "FitError",
    "FittedPosterior",
    "GridPosterior",
    "MapEstimate",
    "Sampling",
    "diagnose",
    "find_map",
    "fit",
    "gaussian_approximation",
    "grid_posterior",
]
