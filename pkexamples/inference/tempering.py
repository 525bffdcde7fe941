r"""Sequential Monte Carlo: slow but sure, for a posterior that no mixture can follow.

Points start from the prior :math:`q`, and are led to the posterior :math:`p` through
the densities :math:`q^{1 - \beta} p^\beta`, as :math:`\beta` rises from 0 to 1:

1. Raise :math:`\beta` as far as leaves the reweighted points worth half their number.
2. Resample them by weight, within islands that never mix, so that their spread shows the error.
3. Move each by Metropolis steps, which keep to the present density.

See Del Moral, Doucet and Jasra (2006), "Sequential Monte Carlo samplers", Journal of the Royal
Statistical Society B 68:411-436. The steps are the Crank-Nicolson ones of Cotter et al. (2013),
Statistical Science 28:424-446, which stay long in many dimensions.
"""

from collections.abc import Callable, Iterator

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from pkexamples.distributions.groups import deal
from pkexamples.distributions.sobol import even_normals
from pkexamples.inference.weights import Density, Sample, effective_size
from pkexamples.validation import Array

POINTS, ISLANDS = 2**14, 32
KEPT_SHARE = 0.5  # of the points' worth, at each rise
MOVES, ACCEPTED_SHARE = 8, 0.3  # the least Metropolis steps at a stage, and how many should succeed
MAX_STAGES, MAX_RUNS = 40, 16


def tempered(target: Density, rng: np.random.Generator) -> Iterator[Sample]:
    """Yield ever larger samples, each with one further run."""
    runs, constant = [], target.dimension * np.log(2 * np.pi) / 2

    def log_likelihood(scores: Array) -> Array:
        return target.log_density(scores) + _squares(scores) / 2 + constant

    for _ in range(MAX_RUNS):
        runs.append(_run(log_likelihood, even_normals(POINTS, target.dimension, rng), rng))
        points, log_weights = (np.hstack(part) for part in zip(*runs, strict=True))
        yield Sample(points, log_weights, deal([POINTS] * len(runs)))


def _run(
    log_ratio: Callable[[Array], Array], points: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Lead standard normal `points` to that density times the ratio. Return their log weights."""
    ratio, log_evidence, beta, stride = log_ratio(points), np.zeros(ISLANDS), 0.0, 0.7
    for _ in range(MAX_STAGES):
        rise = _next_rise(ratio, 1 - beta)
        by_island = rise * ratio.reshape(ISLANDS, -1)
        log_evidence += logsumexp(by_island, axis=1, b=ISLANDS / POINTS)
        kept = _resampled(softmax(by_island, axis=1), rng)
        points, ratio, beta = points[:, kept], ratio[kept], 1.0 if rise == 1 - beta else beta + rise

        centre = points.mean(axis=1, keepdims=True)
        root = np.linalg.cholesky(np.atleast_2d(np.cov(points)))
        old = np.linalg.inv(root) @ (points - centre)  # on the scale of the cloud itself
        height = beta * ratio + (_squares(old) - _squares(points)) / 2
        for _ in range(max(MOVES, len(points))):
            size = np.minimum(stride * np.exp(rng.standard_normal(POINTS)), 1)
            new = np.sqrt(1 - size**2) * old + size * rng.standard_normal(old.shape)
            trial_ratio = log_ratio(trial := centre + root @ new)
            trial_height = beta * trial_ratio + (_squares(new) - _squares(trial)) / 2
            accepted = -rng.exponential(size=POINTS) < trial_height - height
            for held, tried in [(old, new), (ratio, trial_ratio), (height, trial_height)]:
                np.copyto(held, tried, where=accepted)
            stride = min(stride * np.exp(2 * (accepted.mean() - ACCEPTED_SHARE)), 2)
        points = centre + root @ old
        if beta == 1:
            break
    return points, np.repeat(log_evidence, POINTS // ISLANDS) + (1 - beta) * ratio


def _next_rise(ratio: Array, most: float) -> float:
    def surplus(log_rise: float) -> float:
        return effective_size(softmax(np.exp(log_rise) * ratio)) - KEPT_SHARE * len(ratio)

    ratio = ratio[ratio > -1e100]  # any rise at all removes the rest
    if not ratio.size or surplus(np.log(most)) > 0:
        return most
    return float(np.exp(scipy.optimize.brentq(surplus, -300, np.log(most), xtol=0.01)))


def _resampled(weights: Array, rng: np.random.Generator) -> NDArray[np.intp]:
    """Pick points at even steps through each island's weight."""
    cumulative = weights.cumsum(axis=1)
    cumulative = cumulative / cumulative[:, -1:] + np.arange(ISLANDS)[:, None]
    places = (np.arange(POINTS) + rng.random(POINTS)) * ISLANDS / POINTS
    return np.searchsorted(cumulative.ravel(), places)


def _squares(points: Array) -> Array:
    return np.einsum("ij,ij->j", points, points)
