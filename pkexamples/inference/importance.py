"""Adaptive importance sampling.

1. Put a normal component, a little too wide, wherever the search ended, and along any `funnel`.
2. Draw quasi-random points from that mixture, and weight each by density over proposal.
3. Add components where weights are heavy, which is where draws were too few, and refit them all.
4. Repeat from 2, with more draws, for as long as the caller wants.

A small wide component is always mixed in, so that no weight can be huge: the defensive mixture
of Hesterberg (1995), Technometrics 37:185-194.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from pkexamples.distributions.groups import deal
from pkexamples.distributions.sobol import even_normals
from pkexamples.distributions.weighted import resample
from pkexamples.inference.funnel import slices
from pkexamples.inference.mixture import Mixture
from pkexamples.inference.search import Terrain, explore, survey
from pkexamples.inference.weights import Density, Sample, effective_size
from pkexamples.validation import Array

EFFORT = (1, 1, 2, 4, 16)  # each round's draws, over the first's
PILOT, MOST_DRAWS = 2**11, 2**18
PILOT_GROWTH = 4  # in many dimensions, further pilots follow, each so many times as large
NEGLIGIBLE = 15.0  # a region this far below the best in log mass is left out

# With more dimensions than this, points along a ridge are too far apart to cover it.
FEW_DIMENSIONS = 8
HANDFUL = 4  # of dimensions, in which starts and draws are plentiful
STARTS, WIDER_SEARCH = 64, 4  # and how many times as many, for a posterior that needs two rounds
ALIKE_FOUND, ALIKE_FITTED = 0.5, 2.5  # Kullback-Leibler divergences within which components merge
MAX_COMPONENTS, LEAST_SHARE = 120, 1e-6  # the smallest components beyond these are dropped

NEWCOMERS, NEWCOMERS_SHARE = (8, 32), 0.2  # components added after the pilot, and after a round
OVERLOOKED, OVERLOOKED_SHARE = 5, 0.1  # times the mean weight that marks a region as overlooked
NET_SHARE, PRIOR_IN_NET = 0.03, 1e-3  # the safety net: the overall shape, widened, and the prior
WIDER, WIDER_NET = 0.7, 8.0  # the shares added to covariances, in a handful of dimensions
LEAST_BATCHES, BATCHES_EACH = 64, 4  # in all, and on average for each component
MINOR_BIAS = 0.7  # batches go by this power of the shares, which favours minor components
FLATTEN, POINTS_PER_DIMENSION = 0.7, 30  # weights are flattened until so many points count
MOST_FLATTENINGS, FLAT_SHARE = 40, 1 / 8  # or this share of all, if that is fewer
EM_STEPS, EM_POINTS, POINTS_PER_ENTRY = 2, 2**13, 8  # refits; the points that they use


def first_search(target: Density, rng: np.random.Generator, times: int = 1) -> Terrain:
    """Search for the modes and ridges, with more starts where there is more room to hide."""
    ridges = target.dimension <= FEW_DIMENSIONS
    starts = STARTS if target.dimension <= HANDFUL else 2 * STARTS if ridges else STARTS // 2
    return explore(target, times * starts, rng, np.zeros(target.dimension), along_ridges=ridges)


def rounds(
    target: Density, found: Terrain, draws: int, rng: np.random.Generator
) -> Iterator[Sample]:
    """Yield ever better and larger samples."""
    used, sample = _draw(target, _first_proposal(target, found), PILOT, rng)
    while (count := len(sample.log_weights)) < min(_shaping_points(target), draws // 2):
        proposal = _improved(target, used, sample, NEWCOMERS[0])
        used, sample = _draw(target, proposal, PILOT_GROWTH * count, rng)
    for number, effort in enumerate(EFFORT):
        proposal = _improved(target, used, sample, NEWCOMERS[number > 0])
        if number == 1:  # a posterior that needs a second round may hide more regions
            wider = first_search(target, rng, WIDER_SEARCH)
            proposal = _with_overlooked(target, proposal, used, sample, wider)
        used, sample = _draw(target, proposal, min(effort * draws, MOST_DRAWS), rng)
        yield sample


def _first_proposal(target: Density, found: Terrain) -> Mixture:
    """Return a component for each place where the search ended, unless it holds next to no mass."""
    log_mass = found.log_mass()
    mixture = Mixture.around(found.points, found.precision)
    mixture = mixture[log_mass >= log_mass.max() - NEGLIGIBLE].merged(ALIKE_FOUND)
    if target.dimension > FEW_DIMENSIONS and (funnel := slices(target, found)):
        mixture = funnel.joined(mixture, NEWCOMERS_SHARE)
    return mixture.widened(_margin(target))


def _shaping_points(target: Density) -> int:
    """Return how many draws it takes to learn a covariance, which has so many entries."""
    return POINTS_PER_ENTRY * target.dimension**2


def _margin(target: Density, share: float = WIDER) -> float:
    """Return a factor for covariances. Too wide is safe, and puts more draws in the tails.

    In many dimensions it also wastes more draws, so there the margin shrinks.
    """
    return 1 + share * min(1, HANDFUL / target.dimension)


def _draw(
    target: Density, proposal: Mixture, count: int, rng: np.random.Generator
) -> tuple[Mixture, Sample]:
    """Give each component one batch, and share out the rest. Return the mixture that results."""
    proposal = proposal[np.sort(np.argsort(-proposal.shares, kind="stable")[:MAX_COMPONENTS])]
    prior = Mixture(np.ones(1), np.zeros((1, target.dimension)), np.eye(target.dimension)[None])
    net = proposal.pooled().widened(_margin(target, WIDER_NET)).joined(prior, PRIOR_IN_NET)
    proposal = proposal.joined(net, NET_SHARE)

    # Sobol points are most even in runs whose length is a power of two.
    batches = max(LEAST_BATCHES, 2 ** (BATCHES_EACH * len(proposal) - 1).bit_length())
    claims = np.cumsum(proposal.shares**MINOR_BIAS)
    spare = np.round(claims / claims[-1] * (batches - len(proposal)))
    counts = 1 + np.diff(spare, prepend=0).astype(int)
    proposal = Mixture(counts / batches, proposal.centres, proposal.scales)
    counts *= count // batches
    scores = proposal.place(even_normals(count, target.dimension, rng), counts)
    log_weights = target.log_density(scores) - proposal.log_density(scores)
    return proposal, Sample(scores, log_weights, deal(counts))


def _improved(target: Density, proposal: Mixture, sample: Sample, newcomers: int) -> Mixture:
    """Add components where weights are heavy, and refit all to the weighted draws."""
    weights = _flattened(sample.log_weights, POINTS_PER_DIMENSION * target.dimension)
    if target.dimension <= FEW_DIMENSIONS:
        heavy, _ = resample(weights * weights * weights, newcomers)
        there = survey(target, sample.scores[:, heavy].T)
        more = Mixture.around(there.points, there.precision).widened(_margin(target))
        proposal = proposal.joined(more, NEWCOMERS_SHARE)
    most = max(EM_POINTS, _shaping_points(target))
    kept, shares = resample(weights, most) if len(weights) > most else (..., weights)
    for _ in range(EM_STEPS):
        proposal = proposal.adapted(sample.scores[:, kept], shares, _margin(target))
    return proposal[proposal.shares > LEAST_SHARE].merged(ALIKE_FITTED)


def _flattened(log_weights: Array, points: int) -> Array:
    """While a few draws hold all the weight, learn from a lower power of the weights."""
    for power in FLATTEN ** np.arange(MOST_FLATTENINGS):
        weights = softmax(power * log_weights)
        if effective_size(weights) > min(points, FLAT_SHARE * len(weights)):
            break
    return weights


def _with_overlooked(
    target: Density, proposal: Mixture, used: Mixture, sample: Sample, found: Terrain
) -> Mixture:
    """Add a component wherever a search ended and a draw would have had a heavy weight."""
    log_weights = target.log_density(found.points.T) - used.log_density(found.points.T)
    worst = np.argsort(-log_weights, kind="stable")[: NEWCOMERS[-1]]
    worst = worst[log_weights[worst] > sample.log_evidence() + np.log(OVERLOOKED)]
    if not worst.size:
        return proposal
    more = Mixture.around(found.points[worst], found.precision[worst]).merged(ALIKE_FITTED)
    return proposal.joined(more.widened(_margin(target)), OVERLOOKED_SHARE)
