"""Fit seeded random patients: count failures, and test the error estimate and the calibration.

Run as ``python -m benchmarks.stress [PART ...]``, with parts from ``linear``, ``wider``,
``tails``, ``occasions`` and ``refusals``.
"""

import signal
import sys
import time
import warnings
from multiprocessing import Pool

import numpy as np
from scipy import stats

import pkexamples as pk
from benchmarks.calls import MODEL, patient
from pkexamples.inference.conflict import REFUSED_BELOW
from tests.inference.random_patients import exercise, fit, gaps_in_sds, random_case
from tests.inference.test_occasions import coverage
from tests.inference.wider_patients import fit_and_rank, wider_case

PATIENTS, LONG_RUNS = 2000, 150
TIME_LIMIT = 120  # CPU seconds for one patient


def spread(label, values):
    figures = ", ".join(f"{value:.3g}" for value in np.percentile(values, [50, 90, 99, 100]))
    print(f"  {label}, median, 90%, 99% and largest: {figures}")


def calibration(label, ranks):
    inside, uniform = np.mean(np.abs(np.array(ranks) - 0.5) < 0.45), stats.kstest(ranks, "uniform")
    print(f"  {len(ranks)} {label}: {inside:.1%} in the 90% interval; p = {uniform.pvalue:.2f}")


def each(work, count):
    """Run `work` on every seed, on all cores. Print the failures, and return the other results."""
    with Pool() as pool:
        results = pool.starmap(attempt, [(work, seed) for seed in range(count)], chunksize=5)
    failures = [result for result in results if isinstance(result, str)]
    print(f"{work.__name__}: {count} patients, {len(failures)} failed", *failures, sep="\n  ")
    return [result for result in results if not isinstance(result, str)]


def out_of_time(*_):
    raise TimeoutError(f"over {TIME_LIMIT} s")


def attempt(work, seed):
    signal.signal(signal.SIGVTALRM, out_of_time)
    signal.setitimer(signal.ITIMER_VIRTUAL, TIME_LIMIT)
    try:
        with warnings.catch_warnings(action="error"):
            return work(seed)
    except Exception as error:
        return f"seed {seed}: {error!r}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def linear_patient(seed):
    case, started = random_case(seed), time.process_time()
    posterior = fit(case, seed=seed)
    seconds, gaps = time.process_time() - started, []
    exercise(posterior)
    name, error = case.model.random_effects[0], posterior.sampling.monte_carlo_error
    if seed < LONG_RUNS:
        gaps = gaps_in_sds(posterior, fit(case, seed=seed + PATIENTS, draws=2**18))
    # One effect a patient, so that the ranks are independent.
    rank = None if case.outliers else posterior.eta(name).cdf(case.true_eta[name])
    return seconds, error, rank, np.abs(gaps)


def linear():
    seconds, errors, ranks, gaps = zip(*each(linear_patient, PATIENTS), strict=True)
    spread("CPU time of fit (ms)", 1000 * np.array(seconds))
    spread("reported Monte Carlo error (SDs)", errors)
    spread("gap to a run 32 times as long (SDs)", np.concatenate(gaps))
    spread(
        "that over the reported error",
        np.concatenate([g / e for g, e in zip(gaps, errors, strict=True)]),
    )
    calibration("parameters", [rank for rank in ranks if rank is not None])


def wider_patient(seed):
    started = time.process_time()
    posterior, ranks = fit_and_rank(wider_case(seed), seed)
    return time.process_time() - started, posterior.sampling.monte_carlo_error, *ranks


def wider():
    seconds, errors, parameters, forecasts = zip(*each(wider_patient, PATIENTS), strict=True)
    spread("CPU time of fit, forecasts and MAP (s)", seconds)
    spread("reported Monte Carlo error (SDs)", errors)
    calibration("parameters", parameters)
    calibration("forecasts", forecasts)


def tails(patients=20, seeds=20):
    """Hold tails of 1%, and a mean long after the last dose, to those of far longer runs."""

    def quantities(posterior):
        found = [posterior.parameter(name).values for name in MODEL.random_effects]
        found += [posterior.auc(96, 120).values, *posterior.concentration([111, 120, 300]).values]
        return pk.Draws(found, posterior.weights)

    misses, late = [], []
    for number in range(patients):
        chart = patient(10, number % 5, seed=100 + number)
        long = [quantities(pk.fit(MODEL, chart, seed=seeds + n, draws=2**18)) for n in range(4)]
        low, high = np.mean([each.quantile([0.01, 0.99]) for each in long], axis=0)
        for seed in range(seeds):
            found = quantities(pk.fit(MODEL, chart, seed=seed))
            misses += [*found.cdf(low) / 0.01 - 1, *found.probability_above(high) / 0.01 - 1]
            late.append(found.mean()[-1] / np.mean([each.mean()[-1] for each in long]))
    print(f"tails: {np.mean(np.abs(misses) <= 0.1):.2%} of {len(misses):,} are within a tenth")
    spread("their relative error", np.abs(misses))
    print(
        f"  mean 8 days after the last dose: {min(late):.3f} to {max(late):.3f} of the long runs'"
    )


def occasions():
    level, area = coverage(1000)
    print(
        f"busulfan, 1000 patients: 90% intervals hold {level:.1%} of levels and {area:.1%} of AUCs"
    )


def refusals(patients=10**7):
    """Count how many of a model's own patients have levels as surprising as `fit` refuses.

    With one level, a patient's surprise depends on that level alone, so `find_map` need judge only
    the most extreme at each end.
    """
    model, rng = pk.published.vancomycin(), np.random.default_rng(0)
    doses, covariates = [pk.Dose(0, 1000, duration=2, interval=12, count=3)], {"WT": 78, "CRCL": 85}
    dosed, typical = pk.Patient(doses, covariates=covariates), model.typical(covariates)
    for when in (2, 35.5, 72):
        levels = []
        for _ in range(patients // 10**6):
            factors = np.exp(model.omega_root @ rng.standard_normal((4, 10**6)))
            values = {
                name: typical[name] * f
                for name, f in zip(model.random_effects, factors, strict=True)
            }
            levels.append(
                model.error.measure(
                    model.structure(values, doses, when), rng.standard_normal(10**6)
                )
            )
        ends = np.sort(np.concatenate(levels))[[0, -1]]
        chances = [
            pk.find_map(model, dosed.with_levels([pk.Level(when, y)]), scale="log").conflict.chance
            for y in ends
        ]
        print(f"{patients:,} at {when} h: least chance {min(chances):.1e}, limit {REFUSED_BELOW:g}")


if __name__ == "__main__":
    for part in (linear, wider, tails, occasions, refusals):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
