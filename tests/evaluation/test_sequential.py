"""Sequential forecasts and simulation, on a model whose posterior has a closed form."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk

# Just after a bolus with next to no clearance, log level = log 10 - eta + error: all normal.
MODEL = pk.PopulationModel(
    structure=pk.one_compartment,
    typical={"CL": 1e-9, "V": 10},
    variances={"V": 0.09},
    error=pk.LognormalError(0.2),
)
DOSED = pk.Patient([pk.Dose(0, 100)])
PATIENT = DOSED.with_levels([pk.Level(1, 14), pk.Level(2, 12), pk.Level(3, 9, below_limit=True)])


def test_against_the_conjugate_update():
    table = pk.sequential_forecasts(MODEL, {"7": PATIENT}, probability=0.8, progress=False)
    table = table.set_index(["ID", "Earlier levels", "Method"])
    assert len(table) == 9 and table["Failure"].isna().all()
    for earlier, level in enumerate(PATIENT.levels):
        variance = 1 / (1 / 0.09 + earlier / 0.04)
        median = 10 * np.exp(variance * np.log([1.4, 1.2][:earlier]).sum() / 0.04)
        forecasts = {
            "Prior": stats.lognorm(0.13**0.5, scale=10),
            "MAP plug-in": stats.lognorm(0.2, scale=median),
            "Posterior": stats.lognorm((variance + 0.04) ** 0.5, scale=median),
        }
        for method, exact in forecasts.items():
            row = table.loc["7", earlier, method]
            score = exact.logcdf if level.below_limit else exact.logpdf
            assert (row["Time"], row["Level"]) == (level.time, level.value)
            assert (row["Low"], row["High"]) == approx(exact.interval(0.8), rel=1e-3)
            assert row["Forecast"] == approx(exact.mean(), rel=1e-3)
            assert row["Percentile"] == approx(exact.cdf(level.value), abs=1e-3)
            assert row["Log score"] == approx(score(level.value), abs=3e-3)


def test_patients_who_fail_are_reported_by_id(capsys):
    patients = {
        "early": DOSED.with_levels([pk.Level(1, 9), pk.Level(-1, 9)]),
        "good": DOSED.with_levels([pk.Level(5, 9)]),
        "empty": DOSED,
        "lagged": DOSED.with_levels([pk.Level(1, 9)]),
    }
    model = replace(MODEL, typical=MODEL.typical | {"lag": 2})
    with pytest.warns(UserWarning, match="ID early: .*ID empty: .*ID lagged: "):
        table = pk.sequential_forecasts(model, patients)
    failures = table.dropna(subset="Failure").set_index("ID")["Failure"]
    assert "before any dose" in failures["early"] and "predicts none" in failures["lagged"]
    assert table["ID"].tolist() == ["early", "good", "good", "good", "empty", "lagged"]
    assert "4/4" in capsys.readouterr().err  # the progress bar
    with pytest.raises(ValueError, match="ID early, empty, lagged failed"):
        pk.score_forecasts(table)
    assert np.isfinite(pk.score_forecasts(table[table["Failure"].isna()])["Estimate"]).all()


def test_a_plug_in_that_rules_a_level_out_scores_minus_infinity():
    model = replace(MODEL, typical=MODEL.typical | {"lag": 2}, variances={"lag": 1})
    patients = {"1": DOSED.with_levels([pk.Level(1, 9)])}
    scores = pk.sequential_forecasts(model, patients, progress=False).set_index("Method")
    assert scores["Log score"]["MAP plug-in"] == -np.inf
    exact = stats.norm.logcdf(np.log(0.5)) + stats.lognorm(0.2, scale=10).logpdf(9)
    assert scores["Log score"]["Posterior"] == approx(exact, abs=2e-3)


def test_simulated_patients_follow_the_model():
    pairs = [pk.simulate_patient(MODEL, DOSED, [1], seed=seed) for seed in range(300)]
    volumes = np.array([truth.parameters["V"] for _, truth in pairs])
    levels = np.array([patient.levels[0].value for patient, _ in pairs])
    assert stats.kstest(volumes, stats.lognorm(0.3, scale=10).cdf).pvalue > 0.01
    assert stats.kstest(levels * volumes / 100, stats.lognorm(0.2).cdf).pvalue > 0.01


def test_a_limit_censors_the_same_simulated_levels():
    exact, truth = pk.simulate_patient(MODEL, PATIENT, range(20, 0, -1), seed=1)
    limit = truth.concentration(1)
    censored, _ = pk.simulate_patient(MODEL, PATIENT, range(1, 21), seed=1, limit=limit)
    assert {level.below_limit for level in censored.levels} == {True, False}
    assert list(censored.levels) == [
        pk.Level(level.time, max(level.value, limit), below_limit=level.value < limit)
        for level in exact.levels
    ]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pk.sequential_forecasts(MODEL, PATIENT), "patients must be a dict"),
        (lambda: pk.sequential_forecasts(MODEL, {}), "patients.*one or more"),
        (lambda: pk.sequential_forecasts(pk.published.vancomycin, {1: PATIENT}), "model must be"),
        (lambda: pk.sequential_forecasts(MODEL, {1: PATIENT}, probability=90), "probability"),
        (lambda: pk.simulate_patient(MODEL, {1: PATIENT}, [1], seed=0), "patient must be one"),
        (lambda: pk.simulate_patient(MODEL, PATIENT, [np.nan], seed=0), "times must be finite"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_many_levels_against_the_conjugate_update():
    """Later levels share a fit, until the one that jumps wears its weights out."""
    logs = 0.25 + 0.2 * np.sin(np.arange(40.0))
    logs[30] = 3
    patient = DOSED.with_levels(map(pk.Level, range(1, 41), 10 * np.exp(logs)))
    table = pk.sequential_forecasts(MODEL, {"1": patient}, progress=False).set_index("Method")
    variance = 1 / (1 / 0.09 + np.arange(40) / 0.04)
    median = 10 * np.exp(variance * (logs.cumsum() - logs) / 0.04)
    for method, exact in [
        ("Prior", stats.lognorm(0.13**0.5, scale=np.full(40, 10))),
        ("MAP plug-in", stats.lognorm(0.2, scale=median)),
        ("Posterior", stats.lognorm((variance + 0.04) ** 0.5, scale=median)),
    ]:
        rows = table.loc[method]
        assert rows["High"].to_numpy() == approx(exact.ppf(0.95), rel=1e-3)
        scores = np.delete(rows["Log score"] - exact.logpdf(rows["Level"]), 30)
        assert np.abs(scores).max() < 3e-3


def test_a_covariate_measured_among_many_levels_counts_from_then_on():
    model = replace(MODEL, typical=lambda c: {"CL": 1e-9, "V": c["WT"]}, covariate_rule="forward")
    levels = [pk.Level(time, 10 if time < 14.5 else 5) for time in range(1, 21)]
    patient = pk.Patient(
        DOSED.doses, levels, {"WT": 10}, [pk.CovariateMeasurement(14.5, {"WT": 20})]
    )
    table = pk.sequential_forecasts(model, {"1": patient}, progress=False).set_index("Method")
    assert table.loc["MAP plug-in", "Percentile"].to_numpy() == approx(np.full(20, 0.5), abs=1e-4)


def test_two_workers_give_the_table_of_one():
    model = replace(MODEL, typical=lambda covariates: MODEL.typical)  # which plain pickle refuses
    patients = {str(n): pk.simulate_patient(model, DOSED, [1, 2], seed=n)[0] for n in range(4)}
    one, two = (pk.sequential_forecasts(model, patients, progress=False, workers=n) for n in (1, 2))
    assert two["ID"].tolist() == one["ID"].tolist()
    assert two["Forecast"].to_numpy() == approx(one["Forecast"].to_numpy())
    with pytest.raises(ValueError, match="workers must be a whole number"):
        pk.sequential_forecasts(model, patients, workers=0)
