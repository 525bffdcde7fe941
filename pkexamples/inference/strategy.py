"""When a sample is good enough, and what to do if it isn't.

Nearly every patient needs one round of importance sampling. If five won't do, and one thin `sheet`
holds all the draws so far, that is flattened and sampled afresh. Failing that, the fit is refused.
"""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import softmax

from pkexamples.distributions.weighted import resample
from pkexamples.inference.importance import MOST_DRAWS, STARTS, rounds
from pkexamples.inference.search import Terrain, survey
from pkexamples.inference.sheet import Sheet
from pkexamples.inference.weights import Density, FitError, Sample, Sampling

# Monte Carlo error in posterior SDs, and the heaviest draw's share of the weight: where sampling
# stops, where it isn't worth turning to another method, and where the result is refused.
GOAL, PASSABLE, WORST = (0.008, 0.002), (0.01, 0.004), (0.03, 0.01)
WITNESSES, MOST_ASTRAY = 1024, 0.003  # earlier draws, and the share that may be off the sheet
MANY_DIMENSIONS = 32  # with more, flattening is so slow that it only serves to avoid a refusal
KEPT_DRAWS = 2**16  # of a larger sample, most have next to no weight, and would slow forecasts
Limits = tuple[float, float]
Judge = Callable[[Sample], Sampling]
Judged = tuple[Sample, Sampling]


def best_sample(
    target: Density, found: Terrain, draws: int, rng: np.random.Generator, judge: Judge
) -> Judged:
    """Return a sample, from at least so many `draws`, and what the `judge` made of it."""
    enough = PASSABLE if target.dimension <= MANY_DIMENSIONS else WORST
    sample, sampling = _first_good(rounds(target, found, draws, rng), judge, GOAL, enough)
    if not _within(sampling, enough):
        sheet = Sheet(target, found)
        chosen, shares = resample(softmax(sample.log_weights), WITNESSES)
        witnesses = sheet.points(sample.scores[:, chosen])
        if shares @ ~sheet.holds(witnesses) <= MOST_ASTRAY:
            there = survey(sheet, witnesses[:, resample(shares, STARTS // 2)[0]].T)
            flat = (x._replace(scores=sheet.latest) for x in rounds(sheet, there, draws, rng))
            sample, sampling = _first_good(flat, judge, enough, enough)
    if not _within(sampling, WORST):
        raise FitError(
            f"the posterior can't be trusted: {sampling.draws:,} draws were worth only "
            f"{sampling.effective_draws:,.0f}. Check units, times and doses, and whether the "
            "residual error is too small or the variances too large"
        )
    if len(sample.log_weights) > (most := max(draws, KEPT_DRAWS)):
        sample = sample.resampled(most)
        sampling = judge(sample)
    return sample, sampling


def _first_good(samples: Iterable[Sample], judge: Judge, goal: Limits, enough: Limits) -> Judged:
    """Return the first sample to meet the goal, or to be enough at full size; or else the last."""
    for sample in samples:
        if _within(sampling := judge(sample), goal if sampling.draws < MOST_DRAWS else enough):
            break
    return sample, sampling


def _within(sampling: Sampling, limits: Limits) -> bool:
    return sampling.monte_carlo_error < limits[0] and sampling.largest_weight < limits[1]
