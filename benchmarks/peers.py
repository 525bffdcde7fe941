"""Race `fit` against emcee and PyMC with nutpie, on problems whose posteriors are known.

Run as ``python -m benchmarks.peers [CASE ...]``, with the ``benchmark`` dependencies.
"""

import multiprocessing
import sys
import time

import numpy as np
import pandas as pd

import pkexamples as pk
from benchmarks.peer_models import Problem, prepare_emcee, prepare_nutpie
from tests.inference import exact_cases, wider_cases

SEEDS = 10
TIME_LIMIT = 300  # seconds for one sampler on one case, compiling included
PEERS = {"emcee": prepare_emcee, "nutpie": prepare_nutpie}
SOURCES = {case: source for source in (exact_cases, wider_cases) for case in sorted(source.CASES)}


def measure(case, sampler):
    """Return the mean CPU seconds of a run, and the RMS error of its means in posterior SDs."""
    model, patient = SOURCES[case].load(case)
    problem = Problem(model, patient)
    run = PEERS[sampler](problem) if sampler in PEERS else lambda n: pk.fit(model, patient, seed=n)
    run(SEEDS)  # compiling and importing are left out
    seconds, errors = [], []
    for seed in range(SEEDS):
        started = time.process_time()
        result = run(seed)
        seconds.append(time.process_time() - started)
        posterior = problem.posterior(result, seed) if sampler in PEERS else result
        errors.append(SOURCES[case].errors_in_sds(case, posterior))
    return np.mean(seconds), np.sqrt(np.mean(np.square(errors)))


def within_time_limit(case, sampler):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(measure, (case, sampler)).get(TIME_LIMIT)
        except multiprocessing.TimeoutError:
            print(f"{case}: {sampler} ran past the limit of {TIME_LIMIT} s")
            return np.nan, np.nan


def main(cases):
    results = {}
    for case in cases:
        for sampler in ("fit", *PEERS):
            seconds, error = within_time_limit(case, sampler)
            results[case, sampler] = 1000 * seconds, error, 1 / (error**2 * seconds)
            line = "{:8.1f} ms, error {:.5f} SD, accuracy per CPU second {:,.0f}"
            print(f"{case:18} {sampler:7}", line.format(*results[case, sampler]), flush=True)
    table = pd.DataFrame(results, index=["ms", "error", "accuracy"]).T
    accuracy, ms = table["accuracy"].unstack(), table["ms"].unstack()
    ratios = {
        "times the best peer's accuracy": accuracy["fit"] / accuracy[list(PEERS)].max(axis=1),
        "share of the fastest peer's time": ms["fit"] / ms[list(PEERS)].min(axis=1),
    }
    print(pd.DataFrame(ratios).round(2).to_string())


if __name__ == "__main__":
    main(sys.argv[1:] or SOURCES)
