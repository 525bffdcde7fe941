"""Saturable elimination, stiffness and moving covariates, against closed forms and `solve_ivp`."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import wrightomega

import pkexamples as pk
from tests.kinetics.ode import as_equations, integrate

pytestmark = pytest.mark.filterwarnings("error")
DRUG = {"Vmax": 20.0, "Km": 4.0, "V": 50.0}
BOTH = pytest.mark.parametrize("structure", [pk.one_compartment, as_equations(DRUG)])


def candidates(structure, doses, **changes):
    count = len(next(iter(changes.values())))
    options = {"doses": doses, "structure": structure, "error": pk.LognormalError(0.1)}
    return pk.DiscretePosterior.from_candidates(
        DRUG | changes, np.full(count, 1 / count), **options
    )


@BOTH
def test_steady_state_up_to_vmax_and_beyond(structure):
    """Between boluses, (peak - trough) + Km log(peak / trough) = Vmax × interval / V."""
    vmax = 12.5 / np.array([0.2, 0.8, 0.98, 0.999, 1.001, 2])
    exposure = candidates(structure, [], Vmax=vmax).exposure(pk.Dose(0, 300, interval=24))
    trough = 6 / np.expm1((vmax[:4] * 24 - 300) / 200)
    assert exposure.trough.values[:4] == approx(trough, rel=1e-4)
    assert exposure.peak.values[:4] == approx(trough + 6, rel=1e-4)
    for measure in (exposure.auc, exposure.peak, exposure.trough, exposure.level(3)):
        assert measure.values[4:].tolist() == [np.inf] * 2
        assert measure.mean() == np.inf
    assert exposure.fraction_above(5000).values.tolist() == [0, 0, 0, 0, 1, 1]


@BOTH
def test_a_draw_with_no_steady_state_cannot_explain_a_charted_one(structure):
    doses = [pk.Dose(0, 300, interval=24, steady_state=True)]
    assert candidates(structure, doses, Vmax=[10, 16]).update(
        pk.Level(12, 15)
    ).weights.tolist() == [0, 1]
    model = pk.PopulationModel(
        structure=structure,
        typical=DRUG | {"Vmax": 13},
        variances={"Vmax": 0.09},
        error=pk.StudentError(proportional_scale=0.2, degrees_of_freedom=3),
    )
    posterior = pk.fit(model, pk.Patient(doses, [pk.Level(-0.5, 12)]))
    assert posterior.parameter("Vmax").probability_below(12.5) == 0
    assert np.isfinite(posterior.concentration(12).mean())
    with pytest.raises(pk.ConflictError, match="steady state that the model can't reach"):
        pk.fit(replace(model, typical=DRUG | {"Vmax": 1}, variances={}), posterior.patient)


def test_a_stiff_draw_neither_stalls_nor_spoils_the_others():
    ka, km, times = (
        np.array([1e9, 1e5, 1e9, 1e9]),
        np.array([4, 4, 1e-5, 1e-20]),
        np.array([1, 10, 24, 40]),
    )
    for structure in (pk.one_compartment, as_equations(["ka"])):
        ours = structure(DRUG | {"ka": ka[:3], "Km": km[:3]}, [pk.Dose(0, 500)], times)
        exact = km[:3, None] * wrightomega(
            np.log(10 / km[:3, None]) + (10 - 0.4 * times) / km[:3, None]
        )
        np.testing.assert_allclose(ours, exact, rtol=1e-4, atol=1e-8)


def test_equations_that_cannot_be_solved_are_refused_by_their_parameters():
    exploding = pk.DifferentialEquations(
        lambda a, p: {"central": p["k"] * a["central"] ** 2}, ["central"]
    )
    with pytest.raises(ValueError, match="can't be solved for k = 5"):
        exploding({"k": [1e-6, 5], "V": 1}, [pk.Dose(0, 100)], 10)


def test_a_metabolite_can_be_what_is_observed():
    def rates(amounts, p):
        formed = 0.3 * amounts["central"]
        return {"central": -formed, "metabolite": formed - 0.1 * amounts["metabolite"]}

    structure = pk.DifferentialEquations(
        rates, ["central", "metabolite"], observed="metabolite", volume="Vm"
    )
    assert structure({"Vm": 10}, [pk.Dose(0, 100)], 5) == approx(
        15 * (np.exp(-0.5) - np.exp(-1.5)), rel=1e-4
    )


@pytest.mark.parametrize("rates", [(1.0, 2.0), (1.0, 1.0), (1e-4, 50)])
def test_three_compartments_with_equal_or_very_different_peripheral_rates(rates):
    def typical(covariates):
        return {
            "CL": covariates["CL"],
            "V": 10,
            "Q": 3,
            "V2": 3 / rates[0],
            "Q2": 5,
            "V3": 5 / rates[1],
        }

    patient = pk.Patient(
        [pk.Dose(0, 100, duration=1)], [], {"CL": 2}, [pk.CovariateChange(3, {"CL": 9})]
    )
    model = pk.PopulationModel(
        structure=pk.three_compartment, typical=typical, variances={}, error=pk.LognormalError(1)
    )
    expected = integrate(patient, lambda t: typical({"CL": 2 if t <= 3 else 9}), [0.5, 2, 8])[0]
    assert pk.fit(model, patient).concentration([0.5, 2, 8]).mean() == approx(expected, rel=1e-6)


@pytest.mark.parametrize("seed", range(9))
def test_linear_covariates_are_within_a_thousandth(seed):
    rng = np.random.default_rng(seed)
    extra = [{}, {"ka": 1.2, "lag": 0.7}, {"Q": 15, "V2": 12}, {"Vmax": 30, "Km": 3}][seed % 4]
    speed = rng.choice([1, 4, 14])  # L/h, as for an aminoglycoside in renal failure up to meropenem

    def typical(c):
        return {"CL": speed * (min(c["CRCL"], 110) / 80) ** 0.7, "V": 0.25 * c["WT"]} | extra

    knots, renal, weight = [0, 20, 45, 70], rng.uniform(25, 140, 4), rng.uniform(65, 75, 4)
    measured = [
        pk.CovariateMeasurement(t, {"CRCL": r, "WT": w})
        for t, r, w in zip(knots, renal, weight, strict=True)
    ]
    patient = pk.Patient(
        [pk.Dose(0, 500, duration=seed % 2, interval=8, count=10)], changes=measured
    )
    structure = pk.two_compartment if "Q" in extra else pk.one_compartment
    model = pk.PopulationModel(
        structure=structure,
        typical=typical,
        variances={"CL": 1},
        error=pk.LognormalError(1),
        covariate_rule="linear",
    )
    times = np.sort(rng.uniform(1, 80, 25))

    def parameters_at(time):
        values = typical(
            {"CRCL": np.interp(time, knots, renal), "WT": np.interp(time, knots, weight)}
        )
        return values | {"CL": 2 * values["CL"]}  # a patient twice as quick as is typical

    concentrations, areas = integrate(patient, parameters_at, times, moving=True)
    ours = pk.PlugIn(model.kinetics(patient).sets(np.log([[2.0]]), (), None), "quick")
    np.testing.assert_allclose(ours.concentration(times), concentrations, rtol=1e-3, atol=1e-8)
    np.testing.assert_allclose(ours.auc(0, times), areas, rtol=1e-3)
    assert ours.parameter("V", 30) == approx(parameters_at(30)["V"])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pk.one_compartment({"Vmax": 1, "V": 1}, [], 1), "Vmax and Km go together"),
        (lambda: pk.one_compartment({"V": 1}, [], 1), "'CL' is missing"),
        (
            lambda: pk.one_compartment(DRUG, [pk.Dose(0, 1, modelled_duration=True)], 1),
            "duration, D",
        ),
        (lambda: pk.DifferentialEquations(lambda a, p: a, ["gut"]), "must list 'central'"),
        (lambda: pk.DifferentialEquations(None, ["central"]), "rates must be a function"),
        (
            lambda: pk.DifferentialEquations(lambda a, p: [0], ["central"])(
                {"V": 1}, [pk.Dose(0, 1)], 1
            ),
            "must return a dict",
        ),
        (
            lambda: as_equations(["ka"])(DRUG, [pk.Dose(0, 1)], 1),
            "'ka' is not a compartment or a parameter",
        ),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_every_one_of_many_draws_is_solved_closely():
    """Now and then an error estimate is too small by chance, which a few draws would never show."""
    scores = np.random.default_rng(0).standard_normal((3, 8192))
    volume, vmax, km = np.array([[50], [20], [4]]) * np.exp([[0.2], [0.3], [0.6]] * scores)
    exact = 0.0
    for _ in range(20):
        peak = exact + 150 / volume
        exact = km * wrightomega(np.log(peak / km) + (peak - 12 * vmax / volume) / km)
    doses = [pk.Dose(0, 150, interval=12, count=20)]
    ours = pk.one_compartment({"Vmax": vmax, "Km": km, "V": volume}, doses, 240)
    np.testing.assert_allclose(ours, exact, rtol=1e-4, atol=1e-8)
