"""The peaks of a posterior density."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from pkexamples.inference.importance import NEGLIGIBLE
from pkexamples.inference.mixture import Mixture
from pkexamples.inference.search import Terrain, explore
from pkexamples.inference.target import Target
from pkexamples.patient import Patient
from pkexamples.population import PopulationModel
from pkexamples.posterior import PlugIn
from pkexamples.validation import Array, Scale, one_of

STEP = 1e-4  # for finite differences, in posterior SDs
STRIDES = 2.0 ** np.array([2, 1, 0, -1, -2, -3, -5, -7, -9, -12])  # tried along each Newton step


@dataclass(frozen=True, eq=False, repr=False)
class MapEstimate(PlugIn):
    """A `PlugIn` at a peak of the posterior density.

    Attributes
    ----------
    scale : {"log", "natural"}
        The scale on which the density was maximised.
    log_density : float
        The log posterior density there, up to a constant that all of its modes share.
    covariance : array
        The inverse curvature there, for the random effects in the order of `eta`.
    other_modes : tuple of MapEstimate
        Any lower peaks that were found, the highest first.
    """

    scale: Scale
    log_density: float
    covariance: Array
    other_modes: tuple["MapEstimate", ...] = ()


class Peaks(NamedTuple):
    """Distinct peaks, the highest first, and the peak that each starting point led to."""

    shapes: Mixture
    heights: Array
    reached: NDArray[np.intp]


def find_map(model: PopulationModel, patient: Patient, *, scale: Scale) -> MapEstimate:
    """Return the highest peak of the posterior density, searched for from many starts.

    Parameters
    ----------
    model : PopulationModel
        The prior and the error model.
    patient : Patient
        Doses, levels and covariates, in the model's units.
    scale : {"log", "natural"}
        Maximise the density of the log parameters (as NONMEM does), or that of the parameters
        themselves. The answers differ, so there is no default.
    """
    target = Target(model, patient)
    root = model.omega_root
    natural = one_of("scale", scale, "log", "natural") == "natural"
    if natural and target.dimension < len(root):
        raise ValueError("scale: perfectly correlated parameters have no natural-scale density")

    def estimate(scores: Array, height: float, spread: Array) -> MapEstimate:
        factors, label = target.factors(scores[:, None]), f"{scale}-scale MAP"
        return MapEstimate(target.kinetics, factors, label, scale, height, root @ spread @ root.T)

    # The Jacobian, exp(-sum of eta), has the same effect as moving the prior's centre.
    centre = -root.sum(axis=0) if natural else np.zeros(target.dimension)
    if target.dimension == 0 or not patient.levels:
        target.check_possible(centre)
        return estimate(centre, 0.0, np.eye(target.dimension))
    found = explore(target, 64, np.random.default_rng(0), centre, along_ridges=False)
    heights = found.log_density(centre)
    promising = Terrain(*(part[heights >= heights.max() - NEGLIGIBLE] for part in found))
    shapes, heights, _ = climb(target, promising, centre)
    best, *others = map(estimate, shapes.centres, heights.tolist(), shapes.scales)
    return replace(best, other_modes=tuple(others))


def climb(target: Target, near: Terrain, centre: Array) -> Peaks:
    """Take points near peaks to the very top, and tell the distinct peaks apart."""
    shapes = Mixture.around(near.points, near.precision)
    first, route = _distinct(shapes, near.log_density(centre), tolerance=0.5)
    shapes, heights = _polish(target, shapes[first], centre)
    # Two tops are one peak unless the density dips between them.
    leaders = np.arange(len(shapes))
    order = np.argsort(-heights, kind="stable")
    for rank, low in enumerate(order[1:], start=1):
        higher = order[:rank][leaders[order[:rank]] == order[:rank]]
        along = np.linspace(0, 1, 33)[1:, None] ** 2
        paths = shapes.centres[low] + along * (shapes.centres[higher, None] - shapes.centres[low])
        joined = _height(target, paths, centre).min(axis=1) > heights[low] - 1e-3
        if joined.any():
            leaders[low] = higher[joined.argmax()]
    peaks = order[leaders[order] == order]
    position = (leaders[:, None] == peaks).argmax(axis=1)
    return Peaks(shapes[peaks], heights[peaks], position[route])


def _distinct(shapes: Mixture, heights: Array, tolerance: float) -> tuple[NDArray, NDArray]:
    """Return the highest of each group of similar points, and each point's group."""
    return np.unique(replace(shapes, shares=heights).leaders(tolerance), return_inverse=True)


def _height(target: Target, points: Array, centre: Array) -> Array:
    """Return the log density at points whose last axis is the dimension."""
    flat = points.reshape(-1, target.dimension)
    return (target.log_density(flat.T) + flat @ centre).reshape(points.shape[:-1])


def _polish(target: Target, shapes: Mixture, centre: Array) -> tuple[Mixture, Array]:
    """Run Newton's method, which unlike Gauss-Newton stays quick when levels fit badly."""
    points, scales, heights = shapes.centres.copy(), shapes.scales.copy(), np.zeros(len(shapes))
    stencil, to_slope, to_curvature = _differences(target.dimension)

    def depth(point: Array) -> float:
        return -float(_height(target, point, centre))

    active, steepness = np.arange(len(shapes)), np.zeros(len(shapes))
    for _ in range(1000):  # a thin curved ridge takes hundreds of steps
        roots = shapes.roots[active]
        around = _height(target, points[active, None] + stencil @ roots.mT, centre)
        rise = (around - around[:, :1]).clip(-1e6, 1e6)
        bends, axes = np.linalg.eigh(-np.tensordot(rise, to_curvature, axes=1))
        axes_out = roots @ axes / np.maximum(np.abs(bends), 1e-3)[:, None]
        move = (axes_out @ axes.mT @ (rise @ to_slope)[..., None]).mT
        scales[active] = axes_out @ (roots @ axes).mT
        trials = points[active, None] + STRIDES[:, None] * move
        trial_heights = _height(target, trials, centre)
        gain = trial_heights.max(axis=1) - around[:, 0]
        best = trials[np.arange(len(active)), trial_heights.argmax(axis=1)]
        points[active[gain > 0]] = best[gain > 0]
        heights[active] = around[:, 0] + np.maximum(gain, 0)
        steepness[active] = np.abs(rise @ to_slope).max(axis=1)
        active = active[gain > 1e-9]
        if not active.size:
            break
    # A slope that remains means a crease, as where a lag ends right at a sample.
    for stuck in np.flatnonzero((steepness > 1e-3) & (heights > heights.max() - 0.5))[:3]:
        simplex = points[stuck] + 0.05 * np.vstack([0 * centre, shapes.roots[stuck].T])
        options: Any = {"initial_simplex": simplex, "xatol": 1e-5, "fatol": 1e-8, "adaptive": True}
        top = scipy.optimize.minimize(depth, points[stuck], method="Nelder-Mead", options=options)
        points[stuck], heights[stuck], scales[stuck] = top.x, -top.fun, shapes.scales[stuck]
    return Mixture(shapes.shares, points, scales), heights


@cache
def _differences(dimension: int) -> tuple[Array, Array, Array]:
    """Return points around zero, and the maps from their heights to slope and curvature."""
    unit = np.eye(dimension)
    directions = np.array([*unit, *(a + b for a, b in combinations(unit, 2))])
    stencil = np.vstack([np.zeros(dimension), directions, -directions])
    squares = (stencil[:, :, None] * stencil[:, None]).reshape(len(stencil), -1) / 2
    to_slope = np.linalg.pinv(stencil).T / STEP
    to_curvature = np.linalg.pinv(squares).T.reshape(-1, dimension, dimension) / STEP**2
    return STEP * stencil, to_slope, to_curvature
