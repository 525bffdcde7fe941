r"""Sequential Monte Carlo: slow but sure, for a posterior that no mixture can follow.

Points start from the prior, and are led to the posterior through the densities
:math:`\text{prior} \times \text{likelihood}^\beta`, as :math:`\beta` rises from 0 to 1:

1. Raise :math:`\beta` as far as leaves the reweighted points worth half their number.
2. Resample them by weight, within islands that never mix, so that their spread shows the error.
3. Move each by Metropolis steps, which keep to the present density.

See Del Moral, Doucet and Jasra (2006), "Sequential Monte Carlo samplers", Journal of the Royal
Statistical Society B 68:411-436. The steps are the Crank-Nicolson ones of Cotter et al. (2013),
Statistical Science 28:424-446, which stay long in many dimensions.
"""

from collections.abc import Iterator

import numpy as np
import scipy
from scipy.special import logsumexp, softmax

from pkexamples.distributions.sobol import even_normals
from pkexamples.inference.weights import Density, Sample, effective_size
from pkexamples.validation import Array

POINTS, ISLANDS = 2**16, 32
KEPT_SHARE = 0.5  # of the points' worth, at each rise
MOVES, ACCEPTED_SHARE = 10, 0.3  # Metropolis steps at each stage, and how many should succeed
MAX_STAGES, MAX_RUNS = 40, 4


def tempered(target: Density, rng: np.random.Generator) -> Iterator[Sample]:
    """Yield ever larger samples of the posterior, each with a further run's islands."""
    runs = []
    for _ in range(MAX_RUNS):
        runs.append(_run(target, rng))
        points, log_weights = (np.hstack(part) for part in zip(*runs, strict=True))
        yield Sample(points, log_weights, batches=len(runs) * ISLANDS // 2)


def _run(target: Density, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return points and their log weights."""

    def log_likelihood(points: Array) -> Array:
        log_prior = -(points**2).sum(axis=0) / 2 - len(points) * np.log(2 * np.pi) / 2
        return target.log_density(points) - log_prior

    points = even_normals(POINTS, target.dimension, rng)
    fit, log_evidence, beta, stride = log_likelihood(points), np.zeros(ISLANDS), 0.0, 0.5
    for _ in range(MAX_STAGES):
        rise = _next_rise(fit, 1 - beta)
        by_island = rise * fit.reshape(ISLANDS, -1)
        log_evidence += logsumexp(by_island, axis=1, b=ISLANDS / POINTS)
        kept = _resampled(softmax(by_island, axis=1), rng)
        points, fit, beta = points[:, kept], fit[kept], 1.0 if rise == 1 - beta else beta + rise

        centre = points.mean(axis=1, keepdims=True)
        root = np.linalg.cholesky(np.atleast_2d(np.cov(points)))
        old = np.linalg.inv(root) @ (points - centre)  # on the scale of the cloud itself
        for _ in range(MOVES):
            size = np.minimum(stride * np.exp(rng.standard_normal(POINTS)), 1)
            new = np.sqrt(1 - size**2) * old + size * rng.standard_normal(old.shape)
            trial_fit = log_likelihood(trial := centre + root @ new)
            squares = (new**2 - old**2 + points**2 - trial**2).sum(axis=0)
            accepted = -rng.exponential(size=POINTS) < beta * (trial_fit - fit) + squares / 2
            for held, tried in [(old, new), (points, trial), (fit, trial_fit)]:
                np.copyto(held, tried, where=accepted)
            stride = min(stride * np.exp(2 * (accepted.mean() - ACCEPTED_SHARE)), 2)
        if beta == 1:
            break
    return points, np.repeat(log_evidence, POINTS // ISLANDS) + (1 - beta) * fit


def _next_rise(fit: Array, most: float) -> float:
    def surplus(log_rise: float) -> float:
        return effective_size(softmax(np.exp(log_rise) * fit)) - enough

    possible = fit > -1e100  # any rise at all removes the rest
    fit, enough = fit[possible], KEPT_SHARE * possible.sum()
    if not possible.any() or surplus(np.log(most)) > 0:
        return most
    return float(np.exp(scipy.optimize.brentq(surplus, -300, np.log(most), xtol=0.01)))


def _resampled(weights: Array, rng: np.random.Generator) -> Array:
    """Pick points at even steps through each island's weight."""
    cumulative = weights.cumsum(axis=1)
    cumulative = cumulative / cumulative[:, -1:] + np.arange(ISLANDS)[:, None]
    places = (np.arange(POINTS) + rng.random(POINTS)) * ISLANDS / POINTS
    return np.searchsorted(cumulative.ravel(), places)
