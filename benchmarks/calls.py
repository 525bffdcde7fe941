"""Time each call that a user waits for, on small and large inputs.

Run as ``python -m benchmarks.calls [PART ...]``. Targets are for a machine on which the first
release fits a typical patient in 10 ms, so that release is timed too, and the targets are scaled.
"""

import io
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd

import pkexamples as pk

MODEL = pk.published.vancomycin()
FIRST_RELEASE, ITS_FIT = "1938ec7", 0.010  # s, on the machine that the targets are for


def patient(doses, levels, seed=0, interval=12):
    """Simulate a vancomycin patient with slightly irregular doses."""
    rng = np.random.default_rng(seed)
    times = interval * np.arange(doses) + rng.uniform(0, 1, doses).round(2)
    chart = pk.Patient(
        [pk.Dose(time, 750, duration=2) for time in times], covariates={"WT": 80, "CRCL": 80}
    )
    sampled = np.linspace(0, interval * doses, levels + 1)[1:] - 1.5
    return pk.simulate_patient(MODEL, chart, sampled, seed=rng, limit=1)[0]


def table(rows, rows_each):
    row = np.arange(rows)
    dosed, values = row % 2 == 0, np.random.default_rng(0).uniform(5, 40, rows).round(1)
    columns = {"ID": row // rows_each, "TIME": 6.0 * (row % rows_each), "WT": 70}
    return pd.DataFrame(columns).assign(
        AMT=np.where(dosed, 500, np.nan), DV=np.where(dosed, np.nan, values)
    )


def median_seconds(call, repeats):
    """Return the median wall time of `call`, after a first that warms it up if it `repeats`."""
    seconds = []
    for _ in range(1 + repeats):
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return np.median(seconds[1:] or seconds)


def report(work, call, repeats=5, target=None):
    """Print how long `call` takes, beside any `target` (s) as scaled to this machine."""
    seconds, verdict = median_seconds(call, repeats), ""
    if target:
        target *= released_fit() / ITS_FIT
        verdict = f"  target {1000 * target:,.0f}{'' if seconds <= target else ', MISSED'}"
    print(f"{work:62}{1000 * seconds:9,.1f} ms{verdict}", flush=True)


def typical_fit():
    ward = iter([patient(10, 3, seed) for seed in range(61)])
    return median_seconds(lambda: pk.fit(MODEL, next(ward)), 60)


@cache
def released_fit():
    """Time `typical_fit` with the package as first released, which is taken from Git's history."""
    archive = subprocess.check_output(
        ["git", "archive", "--format=zip", FIRST_RELEASE, "pkexamples"]
    )
    with tempfile.TemporaryDirectory() as folder:
        ZipFile(io.BytesIO(archive)).extractall(folder)
        Path(folder, "calls.py").write_bytes(Path(__file__).read_bytes())
        command = [sys.executable, "-c", "import calls; print(calls.typical_fit())"]
        return float(subprocess.check_output(command, cwd=folder))


def inference():
    for label, seconds in [("as first released", released_fit()), ("now", typical_fit())]:
        print(f"{f'fit: 4 effects, 10 doses, 3 levels, {label}':62}{1000 * seconds:9,.1f} ms")
    ward = [patient(10, 3, seed) for seed in range(21)]
    maps = iter(ward)
    report("find_map: the same", lambda: pk.find_map(MODEL, next(maps), scale="log"), 20)
    for doses, levels in [(100, 3), (1000, 3), (10_000, 3), (10, 30), (100, 300)]:
        chart = patient(doses, levels)
        report(f"fit: {doses} doses, {levels} levels", lambda c=chart: pk.fit(MODEL, c), 3)
    report("gaussian_approximation", lambda: pk.gaussian_approximation(MODEL, ward[0]))
    subject = pk.read_patients("book/data/theophylline.csv")["2"]
    grid = partial(pk.grid_posterior, pk.published.theophylline(), subject)
    report("grid_posterior: 3 effects, 11 levels", grid, 1)
    report("  and its forecast plot", lambda: pk.plots.forecast(grid()).savefig(io.BytesIO()), 1)


def forecasts():
    posterior = pk.fit(MODEL, patient(10, 3))
    report("diagnose", lambda: pk.diagnose(posterior))
    report("summary", posterior.summary)
    for count in (20, 200, 2000):
        times = np.linspace(0, 132, count)
        report(
            f"measurement bands at {count} times",
            lambda t=times: posterior.measurement(t).quantile([0.05, 0.5, 0.95]),
            3,
        )
    report("forecast plot, as PNG", lambda: pk.plots.forecast(posterior).savefig(io.BytesIO()))
    report(
        "prior and posterior plot, as PNG",
        lambda: pk.plots.prior_and_posterior(posterior.prior, posterior).savefig(io.BytesIO()),
    )
    regimens = [
        pk.Dose(120, amount, duration=2, interval=interval)
        for amount in range(250, 2501, 250)
        for interval in (6, 8, 12, 24, 48)
    ]
    for label, window in [("at steady state", None), ("over the next day", (120, 144))]:
        report(
            f"50 regimens, {label}",
            lambda w=window: pk.compare_regimens(posterior, regimens, target=(400, 600), window=w),
        )


def saturable(amounts, p):
    absorbed, level = p["ka"] * amounts["depot"], amounts["central"] / p["V"]
    return {"depot": -absorbed, "central": absorbed - p["Vmax"] * level / (p["Km"] + level)}


def wider():
    def fitted(work, target, model, days, levels, amount=1000, duration=1, repeats=9):
        dosed = pk.Patient([pk.Dose(0, amount, duration=duration, interval=12, count=2 * days)])
        times = np.linspace(0, 24 * days, levels + 1)[1:] - 0.5
        charts = (pk.simulate_patient(model, dosed, times, seed=n)[0] for n in range(repeats + 2))
        charts = iter(list(charts))
        report(f"fit: {work}", lambda: pk.fit(model, next(charts)), repeats, target)
        return pk.fit(model, next(charts))

    plain = pk.PopulationModel(
        structure=pk.one_compartment,
        typical={"CL": 4, "V": 60},
        variances={"CL": 0.09, "V": 0.06},
        error=pk.NormalError(additive_sd=1, proportional_sd=0.1),
    )
    deep = {"CL": 4, "V": 30, "Q": 6, "V2": 40, "Q2": 1, "V3": 80}
    variances = dict.fromkeys(deep, 0.1)
    three = replace(plain, structure=pk.three_compartment, typical=deep, variances=variances)
    fitted("three compartments, 6 effects", 0.035, three, 5, 3)
    tails = pk.StudentError(additive_scale=1, proportional_scale=0.1, degrees_of_freedom=4)
    fitted("Student-t error", 0.025, replace(plain, error=tails), 5, 3)
    daily = replace(plain, occasion_variances={"CL": 0.03}, occasions=24)
    fitted("8 daily occasions (10 effects), 6 levels", 0.06, daily, 8, 6)
    fitted("15 daily occasions (17 effects), 8 levels", 0.15, daily, 15, 8)
    fitted("60 daily occasions, 30 levels", 2, daily, 60, 30, repeats=5)

    typical, variances = {"Vmax": 20, "Km": 5, "V": 50, "ka": 1}, {"Vmax": 0.05, "Km": 0.3}
    limited = replace(plain, typical=typical, variances=variances | {"V": 0.05})
    own = replace(limited, structure=pk.DifferentialEquations(saturable, ["depot", "central"]))
    fitted("own equations, 20 doses, 2 levels", 0.8, own, 10, 2, 150, 0)
    fitted("saturable, the same", 0.4, limited, 10, 2, 150, 0)
    dosed = pk.Patient([pk.Dose(0, 150, interval=12, count=20)])
    charts = (pk.simulate_patient(limited, dosed, [119.5, 239.5], seed=n)[0] for n in range(20, 26))
    fits = iter([pk.fit(limited, chart) for chart in charts])
    target, intervals = {"peak": (0, 25), "trough": (10, 20)}, [6, 8, 12, 18, 24]
    search = {"target": target, "step": 10, "limits": (10, 400), "intervals": intervals}
    report("saturable search, 200 regimens", lambda: pk.choose_regimen(next(fits), **search), 5, 2)
    levels = [pk.Level(239, 9), pk.Level(479, 11.5)]
    chart = pk.Patient([pk.Dose(0, 300, interval=24, count=21)], levels, {"WT": 70, "AGE": 50})
    report("a phenytoin report", lambda: pk.report(pk.published.phenytoin(), chart).html(), 1)


def decisions():
    posterior = pk.fit(MODEL, patient(10, 3))
    target, intervals = {"peak": (20, 40), "trough": (10, 15)}, [6, 8, 12, 24, 48]
    search = {"target": target, "step": 50, "limits": (50, 2000), "intervals": intervals}
    report("dose search, 200 regimens", lambda: pk.choose_regimen(posterior, **search), 5, 0.3)
    regimens = [pk.Dose(120, amount, duration=2, interval=12) for amount in range(250, 2001, 250)]
    report(
        "value of a level at 48 times",
        lambda: pk.value_of_level(posterior, 120.5 + np.arange(48), regimens, target=(400, 600)),
        target=0.5,
    )


def boluses(p, doses, times):
    return sum(x.amount / p["V"] * np.exp(-p["CL"] / p["V"] * (times - x.time)) for x in doses)


def growth():
    """Time work that should take about ten times as long for ten times the input."""
    posterior = pk.fit(MODEL, patient(10, 3))
    for count in (200, 2000, 20_000):
        times = np.linspace(1, 132, count)
        report(f"mean at {count:,} times", lambda t=times: posterior.concentration(t).mean(), 1)
        report("  of auc(0, times)", lambda t=times: posterior.auc(0, t).mean(), 1)
    peak_memory()
    own = pk.PopulationModel(
        structure=boluses,
        typical={"CL": 4, "V": 50},
        variances={"CL": 0.1, "V": 0.1},
        error=pk.LognormalError(0.1),
    )
    for count in (10, 100, 1000):
        prior = pk.fit(own, pk.Patient([pk.Dose(0, 100, interval=12, count=count)]))
        report(f"the AUC of a formula: {count:,} doses", partial(prior.auc, 0, 12 * count), 1)
        running = partial(pk.sequential_forecasts, MODEL, {"1": patient(count, count)})
        report(f"sequential forecasts: {count:,} levels", partial(running, progress=False), 1)


def cohorts():
    model, neonates = pk.published.phenobarbital(), pk.read_patients("book/data/phenobarbital.csv")
    for label, cohort in [("6", dict(list(neonates.items())[:6])), ("all 59", neonates)]:
        report(
            f"sequential forecasts for {label} neonates",
            lambda c=cohort: pk.sequential_forecasts(model, c, progress=False),
            1,
        )
    results = pk.sequential_forecasts(model, neonates, progress=False)
    report("scoring them", lambda: pk.score_forecasts(results))
    charts = list(neonates.values())
    simulated = {
        str(n): pk.simulate_patient(model, chart, [x.time for x in chart.levels], seed=n)[0]
        for n, chart in enumerate((charts * 17)[:1000])
    }

    both = partial(pk.sequential_forecasts, model, simulated, workers=2)
    report("the same for 1,000 simulated, on two cores, from cold", both, 0, 15)


def reading():
    for rows, rows_each in [(10_000, 10), (100_000, 10), (100_000, 100_000)]:
        text = table(rows, rows_each).to_csv(index=False)
        label = f"reading {rows:,} rows of CSV, {rows // rows_each:,} patient(s)"
        report(label, lambda t=text: pk.read_patients(io.StringIO(t)), 3)
    frame, workbook = table(100_000, 10), io.BytesIO()
    report("reading 100,000 rows of a DataFrame", lambda: pk.read_patients(frame), 3)
    frame.to_excel(workbook, index=False)
    sheet = workbook.getvalue()
    report("reading 100,000 rows of xlsx", lambda: pk.read_patients(io.BytesIO(sheet)), 1)


def start_up():
    command = [sys.executable, "-m", "pkexamples"]
    report("python -m pkexamples", lambda: subprocess.run(command, check=True, capture_output=True))
    with tempfile.TemporaryDirectory() as folder:
        command += ["report", "book/data/template.csv", "--model", "vancomycin"]
        command += ["--output", f"{folder}/report.html"]
        report("  report", lambda: subprocess.run(command, check=True, capture_output=True), 3, 4)


def a_year():
    def work():
        posterior = pk.fit(MODEL, patient(3 * 365, 100, interval=8))
        posterior.measurement(np.linspace(0, 24 * 365, 2000)).interval()

    report("a year of 8-hourly doses, 100 levels, bands at 2,000 times", work, 1)
    peak_memory()


def peak_memory():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # from KiB, on Linux
    print(f"{'  peak memory of the process so far':62}{peak:9,.0f} MB")


if __name__ == "__main__":
    for part in (
        a_year,
        growth,
        inference,
        wider,
        forecasts,
        decisions,
        cohorts,
        reading,
        start_up,
    ):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
