"""When a sample is good enough, and what to do if it isn't.

Nearly every patient needs one round of importance sampling. If five won't do, the posterior is
probably a thin `sheet`, which is flattened and sampled afresh. If that fails time after time, the
fit is refused.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
from scipy.special import softmax

from pkexamples.distributions.weighted import resample
from pkexamples.inference.importance import MOST_DRAWS, STARTS, rounds
from pkexamples.inference.search import Terrain, survey
from pkexamples.inference.sheet import Sheet
from pkexamples.inference.weights import Density, FitError, Sample, Sampling, joined

# Monte Carlo error in posterior SDs, and the heaviest draw's share of the weight: where sampling
# stops, where it isn't worth turning to another method, and where the result is refused.
GOAL, PASSABLE, WORST = (0.008, 0.002), (0.01, 0.004), (0.03, 0.01)
WITNESSES = 2**13  # earlier draws, which show how much of the posterior is off the sheet
PATCHY = 0.05  # effective draws per draw, below which a sample may miss mass, and not know it
ATTEMPTS, SHEET_ROUNDS = 3, 3
MANY_DIMENSIONS = 32  # with more, flattening is so slow that it only serves to avoid a refusal
KEPT_DRAWS = 2**16  # of a larger sample, most have next to no weight, and would slow forecasts
Limits = tuple[float, float]
Judge = Callable[[Sample], Sampling]
Judged = tuple[Sample, Sampling]


def best_sample(
    target: Density, found: Terrain, draws: int, rng: np.random.Generator, judge: Judge
) -> Judged:
    """Return a sample, from at least so many `draws`, and what the `judge` made of it."""
    for _ in range(ATTEMPTS):
        sample, sampling = _attempt(target, found, draws, rng, judge)
        if _within(sampling, WORST):
            break
    else:
        raise FitError(
            f"the posterior can't be trusted: {sampling.draws:,} draws were worth only "
            f"{sampling.effective_draws:,.0f}. Check units, times and doses, and whether the "
            "residual error is too small or the variances too large"
        )
    if len(sample.log_weights) > (most := max(draws, KEPT_DRAWS)):
        sample = sample.resampled(most)
        sampling = judge(sample)
    return sample, sampling


def _attempt(
    target: Density, found: Terrain, draws: int, rng: np.random.Generator, judge: Judge
) -> Judged:
    few = target.dimension <= MANY_DIMENSIONS
    enough = PASSABLE if few else WORST
    plain = _first_good(rounds(target, found, draws, rng), judge, GOAL, enough)
    patchy = few and plain[1].effective_draws < PATCHY * plain[1].draws
    if _within(plain[1], enough) and not patchy:
        return plain
    flat = _first_good(_along_sheet(target, found, plain[0], draws, rng), judge, enough, enough)
    return flat if patchy else min(plain, flat, key=lambda each: each[1].monte_carlo_error)


def _along_sheet(
    target: Density, found: Terrain, earlier: Sample, draws: int, rng: np.random.Generator
) -> Iterator[Sample]:
    """Yield samples along the sheet. The `earlier` sample still speaks for whatever lies off it."""
    sheet, witnesses = Sheet(target, found), earlier.resampled(WITNESSES)
    on = sheet.holds(points := sheet.points(witnesses.scores))
    if not on.any():
        yield earlier
        return
    starts = points[:, on][:, resample(softmax(witnesses.log_weights[on]), STARTS // 2)[0]]
    for flat in islice(rounds(sheet, survey(sheet, starts.T), draws, rng), SHEET_ROUNDS):
        kept = flat.resampled(max(draws, KEPT_DRAWS))
        on_sheet = kept._replace(scores=sheet.scores(kept.scores)[0]), sheet.holds(kept.scores)
        yield joined(on_sheet, (witnesses, ~on))


def _first_good(samples: Iterable[Sample], judge: Judge, goal: Limits, enough: Limits) -> Judged:
    """Return the first sample to meet the goal, or to be enough at full size; or the worthiest."""
    best: Judged | None = None
    for sample in samples:
        if _within(sampling := judge(sample), goal if sampling.draws < MOST_DRAWS else enough):
            return sample, sampling
        if best is None or sampling.effective_draws > best[1].effective_draws:
            best = sample, sampling
    assert best is not None
    return best


def _within(sampling: Sampling, limits: Limits) -> bool:
    return sampling.monte_carlo_error < limits[0] and sampling.largest_weight < limits[1]
