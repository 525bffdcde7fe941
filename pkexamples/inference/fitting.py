"""The whole posterior of one patient."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import softmax

from pkexamples.display import Output
from pkexamples.distributions.groups import NOT_SAMPLED, deal
from pkexamples.distributions.sobol import even_normals
from pkexamples.inference.checks import quick_checks
from pkexamples.inference.conflict import Conflict, find_conflict
from pkexamples.inference.importance import FEW_DIMENSIONS, HANDFUL, MOST_DRAWS, first_search
from pkexamples.inference.strategy import best_sample
from pkexamples.inference.target import Target
from pkexamples.inference.weights import Sample, Sampling, assess
from pkexamples.kinetics.steps import FAIR
from pkexamples.patient import Patient
from pkexamples.population import PopulationModel, RandomSets
from pkexamples.population.charted import LARGEST_ETA
from pkexamples.posterior import Posterior
from pkexamples.validation import flag

DRAWS = 2**13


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

    sets: RandomSets
    model: PopulationModel
    sampling: Sampling
    log_evidence: float
    conflict: Conflict

    @cached_property
    def prior(self) -> "FittedPosterior":
        """The same patient and doses, with no levels."""
        return fit(self.model, self.patient.with_levels([]))

    @property
    def concerns(self) -> tuple[str, ...]:
        return tuple(check.advice for check in quick_checks(self) if not check.fine)

    @property
    def unused_columns(self) -> list[str]:
        """The chart's columns that the model made no use of."""
        return self.sets.charted.unused()

    def _parts(self) -> list[str | Output]:
        parts = super()._parts()
        if self.model.occasion_effects:
            parts.append("These are the patient's usual values, around which each occasion varies.")
        if self.unused_columns:
            parts.append(f"Columns that the model didn't use: {', '.join(self.unused_columns)}.")
        return parts


def fit(
    model: PopulationModel,
    patient: Patient,
    *,
    seed: int = 0,
    draws: int = DRAWS,
    allow_conflict: bool = False,
) -> FittedPosterior:
    """Return the posterior of a patient's parameters; with no levels, that is the prior.

    Many short searches find the modes and ridges. A mixture of normal distributions is fitted
    to them, and quasi-random draws from it are weighted by the posterior density. The mixture is
    improved, and the draws increased, until the Monte Carlo error is below 0.008 posterior SD.
    Where no mixture will do, a thin curved posterior is flattened first.

    Parameters
    ----------
    model : PopulationModel
        The prior and the error model.
    patient : Patient
        Doses, levels and covariates, in the model's units.
    seed : int
        The same seed gives the same result.
    draws : int
        The least number of draws to make: a power of two, from 8,192. Models with more than three
        random effects take more by themselves. Raise it only for more digits.
    allow_conflict : bool
        Whether to fit levels that the model can't explain, as a lesson might want to.

    Returns
    -------
    FittedPosterior

    Raises
    ------
    ConflictError
        If fewer than one in a billion of the model's patients would give levels so surprising.
    FitError
        If the Monte Carlo error stays above 0.03 posterior SD.
    ValueError
        If the chart doesn't suit the model, as when a covariate is missing or out of range.

    Examples
    --------
    >>> doses = [pk.Dose(0, 1000, duration=2, interval=12, count=8)]
    >>> patient = pk.Patient(doses, [pk.Level(35.5, 14.0)], {"WT": 78, "CRCL": 85})
    >>> posterior = pk.fit(pk.published.vancomycin(), patient)
    >>> round(posterior.parameter("CL").median(), 1)
    3.4
    """
    if draws not in [DRAWS << doublings for doublings in range(6)]:
        raise ValueError(f"draws must be a power of two from {DRAWS:,} to {MOST_DRAWS:,}: {draws}")
    target, rng = Target(model, patient, FAIR), np.random.default_rng(seed)
    refuse = not flag("allow_conflict", allow_conflict)
    count = max(draws, _enough_draws(target))
    if target.dimension and target.seen:
        found = first_search(target, rng)
        conflict = find_conflict(target, found.points.T, refuse=refuse)
        sample, sampling = best_sample(target, found, count, rng, partial(_judged, target))
    else:  # the levels, if any, can teach nothing
        origin = np.zeros((target.dimension, 1))
        conflict = find_conflict(target, origin, refuse=refuse)
        count = count if target.dimension or model.occasion_effects else 1
        scores = even_normals(count, max(target.dimension, 1), rng)[: target.dimension]
        sample = Sample(scores, np.full(count, -target.misfit(origin)[0][0]), deal([count]))
        sampling = (
            _judged(target, sample) if target.dimension else Sampling(count, count, 1 / count, 0)
        )
    return FittedPosterior(
        target.sets(sample.scores, int(rng.integers(2**32))),
        softmax(sample.log_weights),
        model.error,
        model,
        sampling,
        sample.log_evidence(),
        conflict,
        groups=sample.groups if count > 1 else NOT_SAMPLED,
        refit=partial(fit, model, seed=seed, draws=draws, allow_conflict=allow_conflict),
        **target.units,
    )


def _enough_draws(target: Target) -> int:
    """Return enough draws to find a probability of 1% to within a tenth of itself.

    The more dimensions, the less quasi-random points gain over random ones. Occasions to come add
    more of them.
    """
    dimension = target.dimension
    if dimension > FEW_DIMENSIONS:
        return 8 * DRAWS
    if dimension > HANDFUL or target.model.occasion_effects:
        return 4 * DRAWS
    # The prior's own draws put fewer in its tails than a widened mixture does.
    return 2 * DRAWS if dimension > HANDFUL - (1 if target.seen else 2) else DRAWS


def _judged(target: Target, sample: Sample) -> Sampling:
    """Assess each varying parameter on the log and the natural scale, and the latest occasion."""
    etas = target.model.omega_root @ sample.scores[: target.own]
    latest = sample.scores[
        max(target.own, len(sample.scores) - len(target.model.occasion_effects)) :
    ]
    quantities = np.vstack([etas, np.exp(etas.clip(max=LARGEST_ETA)), latest])
    return assess(quantities, softmax(sample.log_weights), sample.groups)
