"""From a population model and a patient's levels to a posterior.

`target` is the density, and the only part that knows of drugs. `search` finds its mass,
`importance` samples it from a `mixture`, and `weights` judges the result. `funnel` and `sheet`
are for awkward shapes, and `strategy` says when to stop.
"""

from pkexamples.inference.averaging import Average, average
from pkexamples.inference.conflict import ConflictError
from pkexamples.inference.diagnostics import Diagnosis, diagnose
from pkexamples.inference.fitting import FittedPosterior, fit
from pkexamples.inference.gaussian import gaussian_approximation
from pkexamples.inference.grid import GridPosterior, grid_posterior
from pkexamples.inference.modes import MapEstimate, find_map
from pkexamples.inference.weights import FitError, Sampling

__all__ = [
    "Average",
    "ConflictError",
    "Diagnosis",
    "FitError",
    "FittedPosterior",
    "GridPosterior",
    "MapEstimate",
    "Sampling",
    "average",
    "diagnose",
    "find_map",
    "fit",
    "gaussian_approximation",
    "grid_posterior",
]
