"""Take points that are near peaks of a density to the very top, and tell the peaks apart."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from pkexamples.inference.importance import ALIKE_FOUND
from pkexamples.inference.mixture import Mixture
from pkexamples.inference.search import FIRST_RADIUS, Terrain, survey
from pkexamples.inference.weights import Density
from pkexamples.validation import Array

STEP = 3e-4  # for finite differences, in posterior SDs
STRIDES = 2.0 ** np.array([2, 1, 0, -1, -2, -3, -5, -7, -9, -12])  # tried along each Newton step
USUAL_STEPS, MAX_STEPS = 10, 1000
LEAST_GAIN = 1e-9  # in log density, for a step to be worth another
PATH_POINTS = 33  # between two tops, to look for a dip
# At most so many creases, this close to the best log density, get a simplex of this size in SDs.
CREASES, NEAR_TOP, SIMPLEX = 3, 0.5, 0.05
FLAT = 1e-3  # a slope, a bend or a dip in the log density that counts as none


class Peaks(NamedTuple):
    """Distinct peaks, the highest first, and the peak that each starting point led to."""

    shapes: Mixture
    heights: Array
    reached: NDArray[np.intp]


def climb(target: Density, near: Terrain, centre: Array) -> Peaks:
    """Return the peaks near some points, for a prior centred on `centre`."""
    shapes = Mixture.around(near.points, near.precision)
    alike = replace(shapes, shares=near.log_density(centre)).leaders(ALIKE_FOUND)
    highest, route = np.unique(alike, return_inverse=True)
    shapes, heights = _polish(target, shapes[highest], centre)
    # Two tops are one peak unless the density dips between them.
    leaders = np.arange(len(shapes))
    order = np.argsort(-heights, kind="stable")
    for rank, low in enumerate(order[1:], start=1):
        higher = order[:rank][leaders[order[:rank]] == order[:rank]]
        along = np.linspace(0, 1, PATH_POINTS)[1:, None] ** 2
        paths = shapes.centres[low] + along * (shapes.centres[higher, None] - shapes.centres[low])
        joined = _height(target, paths, centre).min(axis=1) > heights[low] - FLAT
        if joined.any():
            leaders[low] = higher[joined.argmax()]
    peaks = order[leaders[order] == order]
    position = (leaders[:, None] == peaks).argmax(axis=1)
    return Peaks(shapes[peaks], heights[peaks], position[route])


def _height(target: Density, points: Array, centre: Array) -> Array:
    """Return the log density at points whose last axis is the dimension."""
    flat = points.reshape(-1, target.dimension)
    return (target.log_density(flat.T) + flat @ centre).reshape(points.shape[:-1])


def _polish(target: Density, shapes: Mixture, centre: Array) -> tuple[Mixture, Array]:
    """Run Newton's method, which unlike Gauss-Newton stays quick when levels fit badly."""
    points, scales, heights = shapes.centres.copy(), shapes.scales.copy(), np.zeros(len(shapes))
    active, steepness = np.arange(len(shapes)), np.zeros(len(shapes))
    for step in range(MAX_STEPS):
        roots = shapes.roots[active]
        if step >= USUAL_STEPS:  # so on a thin curved ridge, which has turned since the start
            roots = Mixture.around(points[active], survey(target, points[active]).precision).roots
        here, slope, curvature = _derivatives(target, points[active], roots, centre)
        bends, axes = np.linalg.eigh(-curvature)
        axes_out = roots @ axes / np.maximum(np.abs(bends), FLAT)[:, None]
        scales[active] = axes_out @ (roots @ axes).mT
        move = (axes_out @ axes.mT @ slope[..., None]).mT
        move /= np.maximum(np.linalg.norm(move, axis=2, keepdims=True) / FIRST_RADIUS, 1)
        trials = points[active, None] + STRIDES[:, None] * move
        trial_heights = _height(target, trials, centre)
        gain = trial_heights.max(axis=1) - here
        best = trials[np.arange(len(active)), trial_heights.argmax(axis=1)]
        points[active[gain > 0]] = best[gain > 0]
        heights[active], steepness[active] = here + np.maximum(gain, 0), np.abs(slope).max(axis=1)
        if not (active := active[gain > LEAST_GAIN]).size:
            break

    def depth(point: Array) -> float:
        return -float(_height(target, point, centre))

    # A slope that remains means a crease, as where a lag ends right at a sample.
    creased = (steepness > FLAT) & (heights > heights.max() - NEAR_TOP)
    for stuck in np.flatnonzero(creased)[:CREASES]:
        simplex = points[stuck] + SIMPLEX * np.vstack([0 * centre, shapes.roots[stuck].T])
        options: Any = {"initial_simplex": simplex, "xatol": 1e-5, "fatol": 1e-8, "adaptive": True}
        top = scipy.optimize.minimize(depth, points[stuck], method="Nelder-Mead", options=options)
        points[stuck], heights[stuck], scales[stuck] = top.x, -top.fun, shapes.scales[stuck]
    return Mixture(shapes.shares, points, scales), heights


def _derivatives(
    target: Density, points: Array, roots: Array, centre: Array
) -> tuple[Array, Array, Array]:
    """Return height, slope and curvature along the columns of `roots`, by central differences."""
    dimension, unit = target.dimension, np.eye(target.dimension)
    first, second = np.triu_indices(dimension, 1)
    directions = STEP * np.vstack([unit, unit[first] + unit[second]])
    stencil = np.vstack([np.zeros(dimension), directions, -directions])
    heights = _height(target, points[:, None] + stencil @ roots.mT, centre)
    forth, back = np.split((heights[:, 1:] - heights[:, :1]).clip(-1e6, 1e6), 2, axis=1)
    bend = (forth + back) / STEP**2
    curvature = bend[:, :dimension, None] * unit
    mixed = (bend[:, dimension:] - bend[:, first] - bend[:, second]) / 2
    curvature[:, first, second] = curvature[:, second, first] = mixed
    return heights[:, 0], (forth - back)[:, :dimension] / (2 * STEP), curvature
