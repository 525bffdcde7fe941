"""Weighted points, and how far their averages can be trusted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pkexamples.validation import Array


@dataclass(frozen=True)
class Sampling:
    """How well a posterior's draws represent it.

    Attributes
    ----------
    draws : int
        The number of draws in the last round of sampling.
    effective_draws : float
        How many equally weighted draws those are worth.
    largest_weight : float
        The share of the posterior that its heaviest draw carries.
    monte_carlo_error : float
        The largest standard error of a parameter's mean, in posterior SDs. It errs on the high
        side, because it takes little credit for the evenness of quasi-random points.
    """

    draws: int
    effective_draws: float
    largest_weight: float
    monte_carlo_error: float


def assess(values: Array, weights: Array, batches: int) -> Sampling:
    """Judge the means of `values` (quantity, draw) by how the halves of each batch disagree."""
    deviations = values - (values @ weights)[:, None]
    weighted = deviations * weights
    halves = weighted.reshape(len(values), batches, 2, -1).sum(axis=-1)
    error = ((halves[..., 0] - halves[..., 1]) ** 2).sum(axis=-1)
    variance = np.einsum("ij,ij->i", weighted, deviations) + 1e-300
    worst = float(np.sqrt(error / variance).max())
    return Sampling(len(weights), float(1 / (weights @ weights)), float(weights.max()), worst)


def resample(weights: Array, count: int) -> tuple[NDArray[np.intp], Array]:
    """Pick a point from each of `count` equal slices of the weight; return them with shares."""
    # Without the jitter, a fixed stride would fall in step with the Sobol sequence's pattern.
    places = (np.arange(count) + np.random.default_rng(0).random(count)) / count
    cumulative = np.cumsum(weights)
    picks = np.searchsorted(cumulative, places * cumulative[-1])
    chosen, times = np.unique(picks, return_counts=True)
    return chosen, times / count


def thin(weights: Array, count: int) -> tuple[NDArray[np.intp], Array]:
    """Choose at most `count` points to stand for all: keep the heavy ones, resample the rest."""
    heavy = weights > 1 / count
    for _ in range(10):
        heavy = weights > weights[~heavy].sum() / (count - heavy.sum())
    light = np.where(heavy, 0, weights)
    chosen, shares = resample(light, count - int(heavy.sum()))
    kept = np.concatenate([np.flatnonzero(heavy), chosen])
    return kept, np.concatenate([weights[heavy], shares * light.sum()])
