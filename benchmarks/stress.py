"""Fit seeded random patients: count failures, and test the error estimate and the calibration.

Run as ``python -m benchmarks.stress [PATIENTS] [LONG_RUNS]``.
"""

import sys
import time
import warnings

import numpy as np
from scipy import stats
from tqdm import tqdm

import pkexamples as pk
from tests.inference.random_patients import exercise, gaps_in_sds, random_case


def main(patients=2000, long_runs=300):
    warnings.simplefilter("error")
    refused, seconds, reported, ranks, compared = [], [], [], [], []
    for seed in tqdm(range(patients), disable=None):
        case = random_case(seed)
        started = time.process_time()
        try:
            posterior = pk.fit(case.model, case.patient, seed=seed)
        except pk.FitError as error:
            refused.append(f"  seed {seed}, outliers {case.outliers}: {error}")
            continue
        seconds.append(time.process_time() - started)
        exercise(posterior)
        reported.append(posterior.sampling.monte_carlo_error)
        if not case.outliers:  # one effect a patient, so that the ranks are independent
            name = case.model.random_effects[0]
            ranks.append(posterior.eta(name).cdf(case.true_eta[name]))
        if seed < long_runs:
            longer = pk.fit(case.model, case.patient, seed=seed + patients, draws=2**18)
            compared += [(gap, reported[-1]) for gap in gaps_in_sds(posterior, longer)]

    def spread(values):
        return ", ".join(f"{value:.3g}" for value in np.percentile(values, [50, 90, 99, 100]))

    gaps, claims = np.abs(compared).T
    print(f"{patients} patients, {len(refused)} refused", *refused, sep="\n")
    print("Median, 90%, 99% and largest of")
    print(f"  CPU time of fit (ms): {spread(1000 * np.array(seconds))}")
    print(f"  reported Monte Carlo error (SDs): {spread(reported)}")
    print(f"  gap to a run 32 times as long (SDs), {len(gaps)} means: {spread(gaps)}")
    print(f"  gap over reported error: {spread(gaps / claims)}")
    print(f"Gaps beyond twice the reported error: {np.mean(gaps > 2 * claims):.2%}")
    inside = np.mean(np.abs(np.array(ranks) - 0.5) < 0.45)
    uniform = stats.kstest(ranks, "uniform").pvalue
    print(f"{len(ranks)} ranks: {inside:.1%} in the 90% interval; uniformity p = {uniform:.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
