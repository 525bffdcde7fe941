"""Adaptive importance sampling: draw from a proposal, weight by the posterior, improve, repeat."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from pkexamples.inference.mixture import Mixture
from pkexamples.inference.search import Terrain, explore, survey
from pkexamples.inference.sobol import even_normals
from pkexamples.inference.target import Target
from pkexamples.inference.weights import resample
from pkexamples.validation import Array

EFFORT = (1, 1, 2, 2, 4, 4, 8, 16, 32, 64, 128)  # each round's draws, over the first's
# These bound the memory when the user asks for many draws.
MAX_DRAWS, MAX_STARTS, MAX_COMPONENTS = 2**20, 256, 250
NEGLIGIBLE = 15.0  # a region this far below the best in log mass is left out


class Round(NamedTuple):
    """Draws in equal batches, each batch from one of the proposal's components."""

    proposal: Mixture
    scores: Array
    log_weights: Array
    batches: int


def rounds(target: Target, draws: int, rng: np.random.Generator) -> Iterator[Round]:
    """Yield ever better and larger samples, for as long as the caller wants more."""
    origin = np.zeros(target.dimension)
    starts = min(draws // (128 if target.dimension < 5 else 64), MAX_STARTS)
    found = explore(target, starts, rng, origin, along_ridges=True)
    proposal = Mixture.around(found.points, found.precision)
    log_mass = found.log_density() + 0.5 * np.linalg.slogdet(proposal.scales)[1]
    proposal = proposal[log_mass >= log_mass.max() - NEGLIGIBLE].merged(tolerance=0.5)
    latest = _draw(target, proposal, draws // 4, rng)  # a pilot
    for number, effort in enumerate(EFFORT):
        proposal = _improved(target, latest, newcomers=32 if number else 8)
        if number == 1:  # a posterior that needs a second round may hide more regions
            found = explore(target, 4 * starts, rng, origin, along_ridges=True)
            proposal = _with_overlooked(target, proposal, latest, found)
        elif number > 1:  # thin components leave gaps on a curved ridge; a coarse copy spans them
            proposal = proposal.joined(proposal.merged(tolerance=1e4), share=0.4)
        latest = _draw(target, proposal, min(effort * draws, MAX_DRAWS), rng)
        yield latest


def _draw(target: Target, proposal: Mixture, count: int, rng: np.random.Generator) -> Round:
    """Give each component one batch, and share out the rest with a bias to minor ones."""
    proposal = proposal[np.sort(np.argsort(-proposal.shares, kind="stable")[:MAX_COMPONENTS])]
    # A safety net for what the components miss: their overall shape, widened, and the prior.
    overall, dimension = proposal.pooled(np.zeros(len(proposal), int)), target.dimension
    centres = np.stack([overall.centres[0], np.zeros(dimension)])
    net = Mixture(
        np.array([1, 1e-3]), centres, np.stack([2 * overall.scales[0], np.eye(dimension)])
    )
    proposal = proposal.joined(net, share=0.02)

    batches = max(64, 2 ** (4 * len(proposal) - 1).bit_length())
    claims = np.cumsum(proposal.shares**0.7)
    spare = np.round(claims / claims[-1] * (batches - len(proposal)))
    counts = 1 + np.diff(spare, prepend=0).astype(int)
    proposal = Mixture(counts / batches, proposal.centres, proposal.scales)
    components = np.repeat(np.arange(len(proposal)), counts)
    scores = proposal.place(even_normals(count, dimension, rng), components)
    log_weights = target.log_density(scores) - np.log(proposal.density(scores))
    return Round(proposal, scores, log_weights, batches)


def _with_overlooked(target: Target, proposal: Mixture, latest: Round, found: Terrain) -> Mixture:
    """Add a component wherever a search ended and a draw would have had a heavy weight."""
    points = found.points.T
    log_weights = target.log_density(points) - np.log(latest.proposal.density(points))
    average = logsumexp(latest.log_weights) - np.log(len(latest.log_weights))
    worst = np.argsort(-log_weights, kind="stable")[:32]
    worst = worst[log_weights[worst] > average + np.log(5)]
    if not worst.size:
        return proposal
    more = Mixture.around(found.points[worst], found.precision[worst]).merged(tolerance=1.0)
    return proposal.joined(more, share=0.1)


def _improved(target: Target, latest: Round, newcomers: int) -> Mixture:
    """Add components where weights are heavy, that is where draws were too few, and refit all."""
    # While a few draws hold all the weight, learn from flattened (tempered) weights.
    for power in 0.7 ** np.arange(40):
        weights = softmax(power * latest.log_weights)
        if 1 / (weights @ weights) > 30 * target.dimension:
            break
    heavy, _ = resample(weights * weights * weights, newcomers)
    there = survey(target, latest.scores[:, heavy].T)
    proposal = latest.proposal.joined(Mixture.around(there.points, there.precision), share=0.2)
    kept, shares = resample(weights, 8192) if len(weights) > 8192 else (slice(None), weights)
    proposal = proposal.adapted(latest.scores[:, kept], shares, steps=2)
    return proposal[proposal.shares > 1e-6].merged(tolerance=1.0)
