"""The whole posterior of one patient."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, softmax

from pkexamples.inference.importance import rounds
from pkexamples.inference.sobol import even_normals
from pkexamples.inference.target import FitError, Target
from pkexamples.inference.weights import Sampling, assess, thin
from pkexamples.patient import Patient
from pkexamples.population import PopulationModel
from pkexamples.posterior import Posterior
from pkexamples.validation import Array

DRAWS = 2**13
MAX_KEPT = 2**15  # more draws are thinned to this many, to keep forecasts quick
# Monte Carlo error in posterior SDs, and the heaviest draw's share of the weight.
GOAL_ERROR, GOAL_WEIGHT = 0.008, 0.002
WORST_ERROR, WORST_WEIGHT = 0.03, 0.01


@dataclass(frozen=True, eq=False, repr=False)
class FittedPosterior(Posterior):
    """A `Posterior` from `fit`, which also knows its model and its own accuracy.

    Attributes
    ----------
    model : PopulationModel
        The prior and the error model.
    sampling : Sampling
        How well the draws represent the posterior.
    log_evidence : float
        The log probability (density) of the levels under the model, for weighing models.
    """

    model: PopulationModel
    sampling: Sampling
    log_evidence: float

    @cached_property
    def prior(self) -> "FittedPosterior":
        """The same patient and doses, with no levels."""
        return fit(self.model, self.patient.with_levels([]))


def fit(
    model: PopulationModel, patient: Patient, *, seed: int = 0, draws: int = DRAWS
) -> FittedPosterior:
    """Return the posterior of a patient's parameters; with no levels, that is the prior.

    Many short searches find the modes and ridges. A mixture of Student-t distributions is fitted
    to them, and quasi-random draws from it are weighted by the posterior density. The mixture is
    improved, and the draws increased, until the Monte Carlo error is below 0.008 posterior SD.

    Parameters
    ----------
    model : PopulationModel
        The prior and the error model.
    patient : Patient
        Doses, levels and covariates, in the model's units.
    seed : int
        The same seed gives the same result.
    draws : int
        The least number of draws: a power of two, from 8,192. Raise it only for more digits.

    Raises
    ------
    FitError
        If no parameters can explain a level, or the error stays above 0.03 posterior SD.
    """
    if draws not in [DRAWS << doublings for doublings in range(6)]:
        raise ValueError(f"draws must be a power of two from {DRAWS:,} to {DRAWS << 5:,}: {draws}")
    target, rng = Target(model, patient), np.random.default_rng(seed)
    scores: Array
    weights: Array
    if target.dimension == 0:
        target.check_possible(np.zeros(0))
        scores, weights, sampling = np.zeros((0, 1)), np.ones(1), Sampling(1, 1.0, 1.0, 0.0)
        log_evidence = float(target.log_density(scores)[0])
    elif not patient.levels:
        scores, weights = even_normals(draws, target.dimension, rng), np.full(draws, 1 / draws)
        sampling, log_evidence = assess(_quantities(target, scores), weights, batches=16), 0.0
    else:
        scores, weights, sampling, log_evidence = _sample(target, draws, rng)
    return FittedPosterior(
        target.kinetics,
        target.factors(scores),
        weights,
        model.error,
        model,
        sampling,
        log_evidence,
        units=model.units,
    )


def _sample(
    target: Target, draws: int, rng: np.random.Generator
) -> tuple[Array, Array, Sampling, float]:
    for latest in rounds(target, draws, rng):
        scores, weights = latest.scores, softmax(latest.log_weights)
        quantities = _quantities(target, scores)
        sampling = assess(quantities, weights, latest.batches)
        if sampling.monte_carlo_error < GOAL_ERROR and sampling.largest_weight < GOAL_WEIGHT:
            break
    if not (sampling.monte_carlo_error < WORST_ERROR and sampling.largest_weight < WORST_WEIGHT):
        raise FitError(
            f"the posterior can't be trusted: {sampling.draws:,} draws were worth only "
            f"{sampling.effective_draws:,.0f}. Check units, times and doses, and whether the "
            "residual error is too small or the variances too large"
        )
    log_evidence = float(logsumexp(latest.log_weights) - np.log(len(weights)))
    if len(weights) > max(draws, MAX_KEPT):
        kept, shares = thin(weights, max(draws, MAX_KEPT))
        mean = quantities @ weights
        sd = np.sqrt((quantities - mean[:, None]) ** 2 @ weights)
        shift = np.abs((quantities[:, kept] @ shares - mean) / sd).max()
        error = float(np.hypot(sampling.monte_carlo_error, shift))
        scores, weights = scores[:, kept], shares
        sampling = replace(sampling, monte_carlo_error=error)
    return scores, weights, sampling, log_evidence


def _quantities(target: Target, scores: Array) -> Array:
    """Return each varying parameter on the log and the natural scale."""
    return np.vstack([target.model.omega_root @ scores, *target.factors(scores).values()])
