"""Find where a posterior's mass lies, by many Gauss-Newton descents at once.

Arrays of points have the axes (start, dimension).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from pkexamples.inference.sobol import even_normals
from pkexamples.inference.target import Target
from pkexamples.validation import Array

NUDGE = 1e-6  # for finite differences


class Terrain(NamedTuple):
    """The levels' cost (minus the log likelihood) around each point.

    `cost` and `slope` hold a rough version, from stabilised residuals, and then the exact one.
    """

    points: Array
    cost: Array
    slope: Array
    precision: Array  # Gauss-Newton curvature, the prior's included

    def log_density(self, centre: Array | float = 0.0) -> Array:
        """Return the exact log posterior density, for a prior centred on `centre`."""
        return -self.cost[:, 1] - 0.5 * ((self.points - centre) ** 2).sum(axis=1)


def survey(target: Target, points: Array) -> Terrain:
    """Measure cost, slope and curvature at each point, with one call of the kinetics."""
    count, dimension = points.shape
    nudged = points.T[:, :, None] + NUDGE * np.eye(dimension, dimension + 1, 1)[:, None, :]
    predicted = target.predict(nudged.reshape(dimension, -1))
    exact = -target.likelihood.by_level(predicted).sum(axis=0).reshape(count, -1)
    residuals = target.likelihood.stabilised_residuals(predicted).reshape(-1, count, dimension + 1)
    costs = np.stack([0.5 * (residuals**2).sum(axis=0), exact], axis=1)
    slope = ((costs[..., 1:] - costs[..., :1]) / NUDGE).clip(-1e20, 1e20)
    jacobian = ((residuals[..., 1:] - residuals[..., :1]) / NUDGE).clip(-1e5, 1e5).swapaxes(0, 1)
    return Terrain(points, costs[..., 0], slope, jacobian.mT @ jacobian + np.eye(dimension))


def descend(
    target: Target,
    starts: Array,
    centres: Array,
    rough: NDArray[np.bool_],
    tolerance: float,
    steps: int,
) -> Terrain:
    """Descend from each start, with the prior centred on that start's own centre.

    Starts marked `rough` follow the rough cost until they settle, and then the exact one. The
    search ends when nine in ten, the best among them, could gain less than `tolerance`.
    """
    here, each = survey(target, starts.copy()), np.arange(len(starts))
    version, identity = np.where(rough, 0, 1), np.eye(target.dimension)
    damping, radius = np.zeros(len(starts)), np.full(len(starts), 2.0)

    def total_cost(terrain: Terrain) -> Array:
        return terrain.cost[each, version] + 0.5 * ((terrain.points - centres) ** 2).sum(axis=1)

    for step in range(steps):
        slope = here.slope[each, version] + here.points - centres
        damped = here.precision + damping[:, None, None] * identity
        move = -np.linalg.solve(damped, slope[..., None])[..., 0]
        length = np.sqrt((move**2).sum(axis=1)) + 1e-100
        move *= np.minimum(1, radius / length)[:, None]
        length = np.minimum(length, radius)
        expected = -(move * slope).sum(axis=1)
        settled = expected < 2 * tolerance
        done = settled & (version == 1)
        if done.mean() >= 0.9 and done[here.log_density(centres).argmax()]:
            break
        trial = survey(target, here.points + move)
        gain = total_cost(here) - total_cost(trial)
        for kept, new in zip(here, trial, strict=True):
            kept[gain > 0] = new[gain > 0]
        trusted = gain > 0.1 * expected
        damping = np.where(trusted, damping / 4, 4 * damping + 1)
        radius = np.where(trusted, np.maximum(radius, 2 * length), length / 2)
        switching = (version == 0) & ((expected < 1) | (step >= steps // 2))
        version[switching], radius[switching] = 1, 1.0
    return here


def explore(
    target: Target, count: int, rng: np.random.Generator, centre: Array, along_ridges: bool
) -> Terrain:
    """Descend from `count` quasi-random starts, and from many more if the best fits badly.

    With `along_ridges`, most starts keep their own draw as the prior's centre (randomised maximum
    likelihood). They then end spread along ridges, as the posterior is, not piled on its peaks.
    """
    for starts in (count, 8 * count):
        draws, turn = even_normals(starts, target.dimension, rng).T, np.arange(starts) % 8
        spread = np.array([1, 1, 1, 1, 1, 2.5, 2.5, 4])[turn, None]  # some far out in the tails
        centres = centre + draws * (spread == 1) * along_ridges
        rough = np.arange(starts) % 7 > 0
        found = descend(target, centre + draws * spread, centres, rough, tolerance=0.05, steps=24)
        best = found.log_density(centre).argmax()
        misfit = 2 * found.cost[best, 0] + found.points[best] @ found.points[best]
        if chdtrc(max(len(target.likelihood.measured), 1), misfit) > 1e-3:
            break
    target.check_possible(found.points[best])
    return found
