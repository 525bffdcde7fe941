"""Ordinary charts that are easy to misread, each against a closed form or a grid written here."""

import io
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.linalg import expm

import pkexamples as pk
from tests.kinetics.ode import integrate

VANCOMYCIN = pk.published.vancomycin()
K = 0.1  # of the fixed model below


def fixed(**typical):
    return pk.PopulationModel(
        structure=pk.one_compartment,
        typical={"CL": 4, "V": 40} | typical,
        variances={},
        error=pk.NormalError(additive_sd=100),
    )


def chart(text, **options):
    return pk.read_patients(io.StringIO(text.replace(" / ", "\n")), **options)["1"]


def thomson(weight, renal):
    return {
        "CL": 2.99 * (1 + 0.0154 * (renal - 66)),
        "V": 0.675 * weight,
        "Q": 2.28,
        "V2": 0.732 * weight,
    }


def steady(amount, interval, hours_after):
    return amount / 40 * np.exp(-K * hours_after) / -np.expm1(-K * interval)


def test_a_trough_before_a_steady_state_dose_comes_from_that_regimen():
    patient = chart(
        "TIME,AMT,DUR,II,SS,DV,WT,CRCL / 2025-03-14 07:30,,,,,7,78,85"
        " / 2025-03-14 08:00,1000,2,12,1,,,"
    )
    # Prior draws, weighted by the trough from matrix exponentials.
    eta = np.random.default_rng(0).multivariate_normal(np.zeros(4), VANCOMYCIN.omega, 40_000)
    cl, v, q, v2 = (np.array([*thomson(78, 85).values()]) * np.exp(eta)).T
    rates = np.moveaxis([[-(cl + q) / v, q / v2], [q / v, -q / v2]], -1, 0)
    infused = np.linalg.solve(rates, expm(2 * rates) - np.eye(2))[..., :1] * 500
    peak = np.linalg.solve(np.eye(2) - expm(12 * rates), infused)
    trough = (expm(9.5 * rates) @ peak)[:, 0, 0] / v
    sd = np.hypot(1.6, 0.15 * trough)
    weights = np.exp(-0.5 * ((7 - trough) / sd) ** 2) / sd
    clearance = pk.fit(VANCOMYCIN, patient).parameter("CL")
    assert clearance.mean() == approx(np.average(cl, weights=weights), rel=0.01)
    assert (2000 / clearance < 400).mean() == approx(np.average(cl > 5, weights=weights), abs=0.02)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("0,,,,6, / 0,200,8,1,, / 336,,,,6, / 336,200,8,1,,", [steady(200, 8, 8)] * 2),
        ("0,200,8,1,, / 335.5,,,,6, / 336,300,8,1,,4", [steady(300, 8, 7.5)]),
        ("0,200,8,1,, / 336,,,,,3 / 336,,,,6, / 336,300,8,1,,", [steady(300, 8, 8)]),
        ("0,200,8,1,, / 8,,,,,3 / 8,,,,6, / 8,300,8,1,,", [steady(300, 8, 8)]),
        ("-30,,,,6, / 0,200,8,1,,", [steady(200, 8, 2)]),
        # The chart lists the dose that the level really followed.
        ("0,200,8,1,, / 7.5,,,,6, / 8,300,8,1,,", [steady(200, 8, 7.5)]),
        ("0,200,,,, / 8.5,,,,6, / 9,300,8,1,,", [5 * np.exp(-0.85)]),
        ("0,200,,,, / 24,200,,,, / 47,,,,6, / 48,300,8,1,,", [5 * np.exp([-4.7, -2.3]).sum()]),
        # A washout, long before the next visit.
        ("0,200,8,1,, / 20,,,,1, / 336,300,8,1,,", [steady(200, 8, 20)]),
    ],
)
@pytest.mark.parametrize("error", [pk.NormalError(additive_sd=100), pk.LognormalError(2)])
def test_which_doses_a_level_near_a_steady_state_follows(rows, expected, error):
    patient = chart(f"TIME,AMT,II,SS,DV,EVID / {rows}")
    assert pk.fit(replace(fixed(), error=error), patient).fitted().mean() == approx(expected)


def test_switching_at_a_steady_state_dose_keeps_its_history():
    posterior = pk.fit(fixed(), chart("TIME,AMT,II,SS,DV / 0,,,,6 / 0.5,200,8,1,"))
    switched = posterior.switch_to([pk.Dose(0.5, 100)])
    assert switched.fitted().mean() == approx([steady(200, 8, 7.5)])
    assert switched.concentration(2.5).mean() == approx(steady(200, 8, 10) + 2.5 * np.exp(-0.2))


@pytest.mark.parametrize("rate", [62.5, 0])
@pytest.mark.parametrize("steady_state", [False, True])
def test_switching_stops_a_running_infusion(rate, steady_state):
    running = pk.Dose(2, 3000, duration=24, interval=24, count=2, steady_state=steady_state)
    posterior = pk.fit(fixed(), pk.Patient([running]))
    then = 125 / 4 * (1 if steady_state else -np.expm1(-K * 30))
    new = pk.Dose(32, 24 * rate, duration=24, interval=24)
    expected = rate / 4 + (then - rate / 4) * np.exp(-K * 18)
    assert posterior.switch_to([replace(new, count=1)]).concentration(50).mean() == approx(expected)
    area = pk.compare_regimens(posterior, [new], target=(0, 1), window=(32, 50))["Mean AUC"].item()
    assert area == approx((18 * rate + 40 * (then - expected)) / 4)


def test_a_covariate_moves_between_its_measurements_however_the_doses_are_spelt():
    head, level = "TIME,AMT,DUR,II,ADDL,DV,WT,CRCL", "143.5,,,,,35,,30"
    rows = " / ".join(f"{12 * n},1000,2,,,,," for n in range(1, 12))
    spellings = [
        f"{head} / 0,1000,2,12,11,,80,95 / {level}",
        f"{head} / 0,1000,2,,,,80,95 / {rows} / {level}",
        f"{head} / 0,1000,2,12,11,,80,95 / 100,,,,,,80, / {level}",
    ]
    medians = [pk.fit(VANCOMYCIN, chart(text)).parameter("CL").median() for text in spellings]
    assert medians == approx([medians[0]] * 3, rel=1e-6)
    patient, times = chart(spellings[0]), [13, 70, 143.5, 160]

    def parameters_at(time):
        return thomson(80, np.interp(time, [0, 143.5], [95, 30]))

    expected = integrate(patient, parameters_at, times, moving=True)[0]
    typical = pk.find_map(VANCOMYCIN, patient.with_levels([]), scale="log")
    assert typical.concentration(times) == approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "rows",
    [
        *(
            f"{name} / 1,0,1000,,1 / 1,11,,8,1 / 1,0,750,,2 / 1,11,,10,2"
            for name in ["DAY", "PERIOD", "VISIT", "OCCASION"]
        ),
        "STUDY DAY / 1,8,1000,,1 / 1,19,,8, / 1,7.9,750,,2 / 1,18,,10,",
        "ADMISSION / 1,0,1000,,1 / 1,11,,8,1 / 1,1,750,,2 / 1,12,,10,2",
        "X / 1,0,1000,, / 1,11,,8, / 2,0,500,, / 1,0,750,, / 1,11,,10,",
    ],
)
def test_a_clock_that_restarts_is_refused(rows):
    with pytest.raises(ValueError, match="row .*clock .*restart"):
        chart(f"ID,TIME,AMT,DV,{rows}")


@pytest.mark.parametrize(
    "text",
    [
        "TIME,AMT,DV,DAY / 0,1000,,1 / 24,750,,2 / 11,,8,1 / 35,,10,2",
        "TIME,AMT,DV,CYCLE,DAY / 0,1000,,1,1 / 24,750,,2,1 / 35,,10,2,1 / 11,,8,1,2",
    ],
)
def test_a_chart_that_is_only_out_of_order_reads(text):
    patient = chart(text)
    assert [x.time for x in (*patient.doses, *patient.levels)] == [0, 24, 11, 35]


@pytest.mark.parametrize(
    "rows",
    ["0,1000,2,, / 0,1000,2,,", "0,1000,2,12,5 / 24,750,2,12,5", "0,1000,2,12,5 / 36,1000,2,,"],
)
def test_a_doubled_dose_is_refused_with_both_rows(rows):
    with pytest.raises(ValueError, match="row 3, column AMT: this dose and row 2's"):
        chart(f"TIME,AMT,DUR,II,ADDL / {rows}")


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("0,500,,, / 0,500,2,,", 1000),  # a bolus beside an infusion
        ("0,500,,24,1 / 12,250,,24,1", 1500),  # offset runs
        ("0,500,,12,1 / 0,250,,12,1", 1500),  # two strengths of tablet
    ],
)
def test_doses_that_can_both_be_meant_read(rows, total):
    posterior = pk.fit(fixed(), chart(f"TIME,AMT,DUR,II,ADDL / {rows}"))
    assert posterior.auc(0, 1000).mean() == approx(total / 4)


@pytest.mark.parametrize(
    "name", ["T_INF", "INFTIME", "INFDURATION", "INFRATE", "D1", "Infusion time"]
)
def test_an_infusion_under_another_name_is_refused_or_read(name):
    text = f"TIME,AMT,DV,{name} / 0,100,,2 / 1,,1,"
    with pytest.raises(ValueError, match=f"column {name.upper()}: .*columns="):
        chart(text)
    assert chart(text, columns={name: "DUR"}).doses[0].duration == 2


@pytest.mark.parametrize(
    "rows", ["INPUT / 0,100,,1 / 8,100,,2", "OUTEQ / 0,100,, / 1,,2,1 / 1,,9,2"]
)
def test_several_routes_or_analytes_are_refused(rows):
    with pytest.raises(ValueError, match=f"column {rows.split()[0]}"):
        chart(f"TIME,AMT,DV,{rows}")


def test_columns_that_the_model_did_not_use_are_shown():
    posterior = pk.fit(VANCOMYCIN, chart("TIME,AMT,DV,WT,CRCL,PUMP,INFECTION / 0,1000,,70,80,2,1"))
    for shown in (posterior, pk.diagnose(posterior)):
        assert "didn't use: PUMP, INFECTION" in repr(shown)


@pytest.mark.parametrize(
    ("column", "value", "flow", "hours"), [("DUR", 2, 250, 2), ("RATE", 500, 500, 1)]
)
def test_bioavailability_keeps_what_was_stated(column, value, flow, hours):
    posterior = pk.fit(fixed(F=0.5), chart(f"TIME,AMT,{column} / 0,1000,{value}"))
    assert posterior.concentration(hours).mean() == approx(flow / 4 * -np.expm1(-K * hours))


def test_a_sequential_forecast_uses_only_what_was_known_before():
    def forecasts(level_rows):
        patient = chart(f"TIME,AMT,DUR,II,ADDL,DV,WT,CRCL / 0,1000,2,12,5,,80,95 / {level_rows}")
        return pk.sequential_forecasts(VANCOMYCIN, {"1": patient}, progress=False)

    plain = forecasts("71.5,,,,,25,,")
    assert forecasts("71.5,,,,,25,,20")["Forecast"].tolist() == approx(plain["Forecast"].tolist())
    twins = forecasts("71.5,,,,,25,, / 71.5,,,,,26,,")
    assert twins["Earlier levels"].tolist() == [0] * 6
    assert twins["Forecast"].tolist() == approx(2 * plain["Forecast"].tolist())


def test_a_regimen_at_steady_state_goes_on_and_a_count_is_not_ignored():
    posterior = pk.fit(fixed(), pk.Patient([pk.Dose(0, 1000, interval=12, count=8)]))
    regimen = pk.Dose(48, 1000, duration=2, interval=12, steady_state=True)
    table = pk.compare_regimens(posterior, [regimen], target=(400, 600), window=(72, 96))
    assert table["Mean AUC"].item() == approx(2000 / 4)
    with pytest.raises(ValueError, match="no count.*give a window"):
        pk.compare_regimens(posterior, [pk.Dose(48, 1000, interval=12, count=2)], target=(400, 600))


@pytest.mark.parametrize(("amount", "level"), [(1, 14), (1000, 140)])
@pytest.mark.parametrize("method", [pk.fit, pk.gaussian_approximation])
def test_a_slip_of_units_is_refused_by_naming_the_level(amount, level, method):
    doses = [pk.Dose(0, amount, duration=2, interval=12, count=8)]
    patient = pk.Patient(doses, [pk.Level(35.5, level)], {"WT": 78, "CRCL": 85})
    with pytest.raises(pk.ConflictError, match=f"level at 35.5 h is {level} mg/L.*units of doses"):
        method(VANCOMYCIN, patient)
    assert method(VANCOMYCIN, patient, allow_conflict=True).parameter("CL").median() > 0
    assert "Caution" in repr(pk.find_map(VANCOMYCIN, patient, scale="log"))


def test_one_gross_level_among_many_is_named():
    dosed = pk.Patient([pk.Dose(0, 1000, interval=12, count=30)], covariates={"WT": 78, "CRCL": 85})
    patient, _ = pk.simulate_patient(VANCOMYCIN, dosed, np.arange(11, 360, 6), seed=1)
    levels = [replace(x, value=10 * x.value) if x.time == 131 else x for x in patient.levels]
    with pytest.raises(pk.ConflictError, match="level at 131 h"):
        pk.fit(VANCOMYCIN, patient.with_levels(levels))


def test_a_milder_conflict_shows_wherever_the_posterior_does():
    doses = [pk.Dose(0, 1000, duration=2, interval=12, count=8)]
    posterior = pk.fit(VANCOMYCIN, pk.Patient(doses, [pk.Level(35.5, 55)], {"WT": 78, "CRCL": 85}))
    figures = pk.plots.forecast(posterior), pk.plots.prior_and_posterior(posterior.prior, posterior)
    for shown in (repr(posterior), posterior._repr_html_(), *(f.get_supxlabel() for f in figures)):
        assert "Caution" in shown and "level at 35.5 h" in " ".join(shown.split())


@pytest.mark.parametrize("renal", [5.1, 0])
def test_a_patient_far_outside_the_population_is_refused(renal):
    with pytest.raises(ValueError, match="CRCL must be from 10 .*outside the model's population"):
        pk.fit(VANCOMYCIN, pk.Patient([pk.Dose(0, 1000)], covariates={"WT": 78, "CRCL": renal}))


def test_extrapolation_is_flagged():
    patient = pk.Patient([pk.Dose(0, 1000)], covariates={"WT": 190, "CRCL": 85})
    (concern,) = pk.diagnose(pk.fit(VANCOMYCIN, patient)).concerns
    assert "WT of 190 (studied: 40 to 159)" in concern


@pytest.mark.parametrize("kind", [pk.CovariateChange, pk.CovariateMeasurement])
def test_a_misspelt_change_is_refused(kind):
    patient = pk.Patient([pk.Dose(0, 1000)], [], {"WT": 78, "CRCL": 85}, [kind(40, {"CLCR": 30})])
    with pytest.raises(ValueError, match="names CLCR, which neither .* uses WT, CRCL"):
        pk.fit(VANCOMYCIN, patient)


def test_listed_candidates_have_no_random_effects():
    three = pk.worked_examples.three_clearances()
    for call in (
        lambda: three.eta("V"),
        lambda: three.plug_in("mode").eta,
        lambda: three.plug_in("mean").eta,
    ):
        with pytest.raises(ValueError, match="no random effects"):
            call()


def test_a_formulas_area_over_a_very_long_window():
    def boluses(p, doses, times):
        return sum(dose.amount / 40 * np.exp(-p["k"] * (times - dose.time)) for dose in doses)

    posterior = pk.DiscretePosterior.from_candidates(
        {"k": K}, [1], doses=[pk.Dose(0, 100)], structure=boluses
    )
    assert posterior.auc(0, 1e7).mean() == approx(25)


def test_a_numpy_duration_is_not_taken_for_hours():
    with pytest.raises(ValueError, match="time must be a number of hours"):
        pk.Dose(np.timedelta64(90, "m").astype("m8[ns]"), 1)


def test_a_washout_after_a_steady_state_is_shown_and_flagged():
    patient = chart("TIME,AMT,DUR,II,SS,DV,WT,CRCL / 0,1000,2,12,1,,78,85 / 167.5,,,,,4,,")
    assert patient.to_frame()["(Hours since dose)"].iloc[-1] == 167.5
    diagnosis = pk.diagnose(pk.fit(VANCOMYCIN, patient))
    assert diagnosis.levels["Hours since dose"].tolist() == [167.5]
    assert any("washout" in text and "167.5 h" in text for text in diagnosis.concerns)
