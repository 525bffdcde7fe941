"""Weighted points, and how far their averages can be trusted."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from pkexamples.distributions.groups import Groups, standard_error
from pkexamples.distributions.weighted import log_sum, resample
from pkexamples.validation import Array


class FitError(ValueError):
    """No trustworthy posterior could be found for this model and these levels."""


class Misfit(Protocol):
    """All that the search knows of a problem. Points are (dimension, point).

    The prior is standard normal, and `levels` counts the residuals.
    """

    dimension: int
    levels: int

    def misfit(self, scores: Array) -> tuple[Array, Array]:
        """Return minus the log likelihood, and smooth residuals that resemble it."""


class Density(Misfit, Protocol):
    """All that the samplers know of it."""

    def log_density(self, scores: Array) -> Array:
        """Return the log of prior times likelihood."""


class Sample(NamedTuple):
    """Weighted points, dealt into independent groups."""

    scores: Array
    log_weights: Array
    groups: Groups

    def log_evidence(self) -> float:
        """Return the log of the average weight, which estimates the density's integral."""
        return float(log_sum(self.log_weights) - np.log(len(self.log_weights)))

    def resampled(self, count: int) -> "Sample":
        """Return at most `count` of the points, picked by weight, with the same evidence."""
        chosen, shares = resample(softmax(self.log_weights), count)
        log_weights = np.log(shares * len(chosen)) + self.log_evidence()
        return Sample(self.scores[:, chosen], log_weights, self.groups[chosen])


def joined(*parts: tuple[Sample, NDArray[np.bool_]]) -> Sample:
    """Join samples of one density, each of which gives the points marked as in its own region."""
    kept = [
        (x.scores[:, own], x.log_weights[own] - np.log(len(own)), x.groups[own]) for x, own in parts
    ]
    scores, log_masses, groups = map(np.hstack, zip(*kept, strict=True))
    return Sample(scores, log_masses + np.log(len(groups)), groups)


@dataclass(frozen=True)
class Sampling:
    """How well a posterior's draws represent it.

    Attributes
    ----------
    draws : int
        The number of draws.
    effective_draws : float
        How many equally weighted draws those are worth.
    largest_weight : float
        The share of the posterior that its heaviest draw carries.
    monte_carlo_error : float
        The largest standard error of a parameter's mean, in posterior SDs. It errs on the high
        side. For any other result, ask its distribution, as in ``auc.error_of_mean()``.
    """

    draws: int
    effective_draws: float
    largest_weight: float
    monte_carlo_error: float


def assess(values: Array, weights: Array, groups: Groups) -> Sampling:
    """Judge the means of `values` (quantity, draw) by how the groups disagree."""
    worst = 0.0
    for row in values:
        terms = weights * (deviations := row - row @ weights)
        sd = float(terms @ deviations + 1e-300) ** 0.5
        worst = max(worst, standard_error(terms, groups) / sd)
    return Sampling(len(weights), effective_size(weights), float(weights.max()), worst)


def effective_size(weights: Array) -> float:
    """Return how many equally weighted points these are worth."""
    return float(weights.sum() ** 2 / (weights @ weights))
