"""Two simpler routes to a posterior, for comparison with `fit`."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from pkexamples.inference.fitting import DRAWS, fit
from pkexamples.inference.modes import find_map
from pkexamples.inference.sobol import even_normals
from pkexamples.inference.target import FitError, Target
from pkexamples.patient import Patient
from pkexamples.population import PopulationModel
from pkexamples.posterior import Posterior
from pkexamples.validation import Array

GRID_POINTS = {1: 2001, 2: 301, 3: 101}  # along each axis, by the number of random effects
MAX_GRID = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class GridPosterior(Posterior):
    """A `Posterior` on a grid that is even in the log parameters.

    Attributes
    ----------
    axes : dict
        The values of each varying parameter along its axis.
    """

    axes: dict[str, Array]

    @property
    def mass(self) -> Array:
        """The probability of each cell, with one array axis for each of `axes`."""
        return self.weights.reshape([len(axis) for axis in self.axes.values()])


def grid_posterior(
    model: PopulationModel, patient: Patient, *, points: int | None = None
) -> GridPosterior:
    """Return the posterior from prior times likelihood at every point of a grid.

    The grid spans the region in which `fit` finds the posterior. It suits one to three random
    effects, because its cost is `points` to the power of their number.

    Parameters
    ----------
    model : PopulationModel
        The prior and the error model.
    patient : Patient
        Doses, levels and covariates, in the model's units.
    points : int, optional
        Points along each axis. The default grid is fine, and is refused if its means stray from
        those of `fit` by 0.05 posterior SD. A grid of your own size is returned as it is.
    """
    target, names = Target(model, patient), model.random_effects
    if len(names) not in GRID_POINTS or target.dimension < len(names):
        raise ValueError("model needs one to three random effects, not perfectly correlated")
    size = GRID_POINTS[len(names)] if points is None else points
    if not isinstance(size, int | np.integer) or size < 2 or int(size) ** len(names) > MAX_GRID:
        raise ValueError(f"points must be a whole number from 2, for at most {MAX_GRID:,} cells")
    sampled = fit(model, patient)
    etas = [sampled.eta(name) for name in names]
    edges = [eta.quantile([1e-5, 1 - 1e-5]) + eta.std() * np.array([-1, 1]) for eta in etas]
    axes = [np.linspace(low, high, size) for low, high in edges]
    grid = np.array(np.meshgrid(*axes, indexing="ij")).reshape(len(names), -1)
    scores = np.linalg.solve(model.omega_root, grid)
    weights = softmax(target.log_density(scores))
    strays = [
        abs(row @ weights - eta.mean()) / eta.std() for row, eta in zip(grid, etas, strict=True)
    ]
    if points is None and max(strays) > 0.05:
        raise FitError("the grid is too coarse for this posterior; use fit, or raise points")
    typical = target.kinetics.typical
    values = {n: typical[n][-1] * np.exp(axis) for n, axis in zip(names, axes, strict=True)}
    factors = target.factors(scores)
    return GridPosterior(target.kinetics, factors, weights, model.error, values, units=model.units)


def gaussian_approximation(model: PopulationModel, patient: Patient, *, seed: int = 0) -> Posterior:
    """Return draws from the Laplace approximation: one normal curve on the log-scale MAP.

    Its spread comes from the curvature at that peak, so it misses skew, bends and other modes.

    Parameters
    ----------
    model : PopulationModel
        The prior and the error model.
    patient : Patient
        Doses, levels and covariates, in the model's units.
    seed : int
        The same seed gives the same result.
    """
    peak = find_map(model, patient, scale="log")
    if not peak.factors:
        return fit(model, patient)
    to_scores = np.linalg.pinv(model.omega_root)
    root = model.omega_root @ np.linalg.cholesky(to_scores @ peak.covariance @ to_scores.T)
    shifts = root @ even_normals(DRAWS, root.shape[1], np.random.default_rng(seed))
    peaks = zip(peak.factors.items(), shifts, strict=True)
    factors = {name: factor * np.exp(shift) for (name, factor), shift in peaks}
    weights = np.full(DRAWS, 1 / DRAWS)
    return Posterior(peak.kinetics, factors, weights, model.error, units=model.units)
