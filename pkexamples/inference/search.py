r"""Find where a posterior's mass lies, by many descents at once.

Each start repeats a damped Gauss-Newton step (Levenberg-Marquardt). With the residuals' Jacobian
:math:`J`, the slope :math:`g` of minus the log density, and the damping :math:`\mu`, it moves by

.. math:: -\big(J^\top J + (1 + \mu) I\big)^{-1} g,

but no further than it has learnt to trust. Arrays of points have the axes (start, dimension).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from pkexamples.distributions.sobol import even_normals
from pkexamples.inference.weights import Misfit
from pkexamples.validation import Array

NUDGE = 1e-5  # for finite differences
STEEPEST_SLOPE, STEEPEST_RESIDUAL = 1e20, 1e5  # beyond these, the linear algebra would overflow
ROUGH, EXACT = 0, 1  # the cost from the smooth residuals, and the likelihood's own

SPREADS = np.array([1, 1, 1, 1, 1, 2.5, 2.5, 4])  # of the starts, in prior SDs, for distant modes
EXACT_EVERY = 7  # one start in so many follows the exact cost from the outset
STEPS, NEAR_ENOUGH = 24, 0.05  # at most so many steps, to within this of a peak's log density
SETTLED_SHARE = 0.9  # the last few starts aren't waited for
FIRST_RADIUS = 2.0  # the longest first step, in prior SDs
TRUSTED_GAIN = 0.1  # the least share of the expected gain that lets steps grow
DAMPING_FACTOR = 4
POOR_FIT, MORE_STARTS = 1e-3, 8  # if the best fit is this unlikely, try so many times the starts


class Terrain(NamedTuple):
    """The levels' cost (minus the log likelihood) around each point.

    `cost` and `slope` hold the `ROUGH` version and the `EXACT` one, on their second axis.
    """

    points: Array
    cost: Array
    slope: Array
    precision: Array  # Gauss-Newton curvature, the prior's included

    def log_density(self, centre: Array | float = 0.0) -> Array:
        """Return the exact log posterior density, for a prior centred on `centre`."""
        return -self.cost[:, EXACT] - 0.5 * ((self.points - centre) ** 2).sum(axis=1)

    def log_mass(self) -> Array:
        """Return about how much of the posterior lies around each point: height times width."""
        return self.log_density() - 0.5 * np.linalg.slogdet(self.precision)[1]


def survey(target: Misfit, points: Array) -> Terrain:
    """Measure cost, slope and curvature at each point, with one call of the density."""
    count, dimension = points.shape
    nudged = points.T[:, :, None] + NUDGE * np.eye(dimension, dimension + 1, 1)[:, None, :]
    exact, residuals = target.misfit(nudged.reshape(dimension, -1))
    residuals = residuals.reshape(-1, count, dimension + 1)
    costs = np.stack([0.5 * (residuals**2).sum(axis=0), exact.reshape(count, -1)], axis=1)
    slope = differences(costs, STEEPEST_SLOPE)
    jacobian = differences(residuals).swapaxes(0, 1)
    return Terrain(points, costs[..., 0], slope, jacobian.mT @ jacobian + np.eye(dimension))


def descend(
    target: Misfit,
    starts: Array,
    centres: Array,
    rough: NDArray[np.bool_],
    tolerance: float,
    steps: int,
) -> Terrain:
    """Descend from each start, with the prior centred on that start's own centre.

    Starts marked `rough` follow the rough cost until they settle, and then the exact one. The
    search ends when most, the best among them, could gain less than `tolerance`.
    """
    here, each = survey(target, starts.copy()), np.arange(len(starts))
    version, identity = np.where(rough, ROUGH, EXACT), np.eye(target.dimension)
    damping, radius = np.zeros(len(starts)), np.full(len(starts), FIRST_RADIUS)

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
        done = (expected < 2 * tolerance) & (version == EXACT)
        if done.mean() >= SETTLED_SHARE and done[here.log_density(centres).argmax()]:
            break
        trial = survey(target, here.points + move)
        gain = total_cost(here) - total_cost(trial)
        for kept, new in zip(here, trial, strict=True):
            kept[gain > 0] = new[gain > 0]
        trusted = gain > TRUSTED_GAIN * expected
        damping = np.where(trusted, damping / DAMPING_FACTOR, DAMPING_FACTOR * damping + 1)
        radius = np.where(trusted, np.maximum(radius, 2 * length), length / 2)
        switching = (version == ROUGH) & ((expected < 1) | (step >= steps // 2))
        version[switching], radius[switching] = EXACT, FIRST_RADIUS / 2
    return here


def explore(
    target: Misfit, count: int, rng: np.random.Generator, centre: Array, along_ridges: bool
) -> Terrain:
    """Descend from `count` quasi-random starts, and from many more if the best fits badly.

    With `along_ridges`, most starts keep their own draw as the prior's centre. They then end
    spread along ridges, as the posterior is, and not piled on its peaks. This is the randomised
    maximum likelihood of Oliver, He and Reynolds (1996).
    """
    for starts in (count, MORE_STARTS * count):
        draws = even_normals(starts, target.dimension, rng).T
        spread = np.resize(SPREADS, (starts, 1))
        centres = centre + draws * (spread == 1) * along_ridges
        rough = np.arange(starts) % EXACT_EVERY > 0
        found = descend(target, centre + draws * spread, centres, rough, NEAR_ENOUGH, STEPS)
        best = found.log_density(centre).argmax()
        misfit = 2 * found.cost[best, ROUGH] + found.points[best] @ found.points[best]
        if chdtrc(max(target.levels, 1), misfit) > POOR_FIT:
            break
    return found


def differences(nudged: Array, steepest: float = STEEPEST_RESIDUAL) -> Array:
    """Return slopes, from a last axis that holds a value and then its value after each nudge."""
    return ((nudged[..., 1:] - nudged[..., :1]) / NUDGE).clip(-steepest, steepest)
