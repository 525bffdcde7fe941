"""Targets, the search and the value of a level, against closed forms and brute force."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from scipy.special import wrightomega

import pkexamples as pk

pytestmark = pytest.mark.filterwarnings("error")
MODEL = pk.PopulationModel(
    structure=pk.one_compartment,
    typical={"CL": 4, "V": 20},
    variances={"CL": 0.09, "V": 0.02},
    error=pk.NormalError(additive_sd=0.3, proportional_sd=0.1),
)
PATIENT = pk.Patient([pk.Dose(0, 400, duration=0.5, interval=12, count=2)])
PRIOR = pk.fit(MODEL, PATIENT)
TARGET = {"peak": (16, 25), "trough": (0.3, 2)}
SEARCH = {"step": 40, "limits": (130, 700), "intervals": [8, 12, 18, 24]}


def closed_form(posterior, amount, interval):
    cl, v = (posterior.parameter(name).values for name in ("CL", "V"))
    k = cl / v
    peak = amount / 0.5 / cl * np.expm1(-0.5 * k) / np.expm1(-interval * k)
    return peak, peak * np.exp(-k * (interval - 0.5))


def on_target(peak, trough):
    return (peak >= 16) & (peak <= 25) & (trough >= 0.3) & (trough <= 2)


def test_several_targets_give_a_joint_probability_and_full_names():
    def loss(x):
        return (x["peak"] < 16) + 3 * (x["trough"] > 2)

    regimens = [
        pk.Dose(24, 360, duration=0.5, interval=12),
        pk.Dose(24, 360, duration=3, interval=12),
    ]
    table = pk.compare_regimens(PRIOR, regimens, target=TARGET, loss=loss)
    peak, trough = closed_form(PRIOR, 360, 12)
    expected = [np.mean(peak < 16), np.mean(trough > 2), np.mean(on_target(peak, trough))]
    expected.append(expected[0] + 3 * expected[1])
    assert table.loc[
        0, ["P(peak below)", "P(trough above)", "P(within)", "Expected loss"]
    ].tolist() == approx(expected)
    assert (
        abs(table["P(within)"][0] - table["P(peak within)"][0] * table["P(trough within)"][0])
        > 0.01
    )
    names = ["360 mg over 0.5 h every 12 h", "360 mg over 3 h every 12 h"]
    assert table["Regimen"].tolist() == names
    assert pk.compare_regimens(PRIOR, regimens, target=(100, 200))["Regimen"].tolist() == names
    bars = pk.plots.regimens(table).axes[-1].patches
    assert [bar.get_width() for bar in bars] == approx(100 * table["P(within)"].to_numpy())


@pytest.mark.parametrize("window", [None, (24, 60)])
def test_regimens_that_share_a_solution_agree_with_each_alone(window):
    regimens = [
        [pk.Dose(24, 2 * mg), pk.Dose(30, mg, duration=1, interval=8)] for mg in (50, 400, 0)
    ]
    target = TARGET | {
        pk.TimeAbove(4, unbound=0.8): (0.5, 1),
        pk.LevelAt(2): (0, 9),
        "auc": (0, 300),
    }
    table = pk.compare_regimens(PRIOR, regimens, target=target, window=window).filter(like="Median")
    for row, regimen in zip(table.to_numpy(), regimens, strict=True):
        x = PRIOR.exposure(regimen, window=window)
        alone = x.peak, x.trough, x.fraction_above(4, unbound=0.8), x.level(2), x.auc
        assert row == approx([measure.median() for measure in alone], rel=2e-3)


def test_the_search_finds_the_best_practical_regimen():
    options = list(product(range(160, 681, 40), SEARCH["intervals"]))
    chances = [np.mean(on_target(*closed_form(PRIOR, *option))) for option in options]
    choice = pk.choose_regimen(PRIOR, target=TARGET, **SEARCH)
    (dose,) = choice.regimen
    assert (dose.amount, dose.interval) == options[np.argmax(chances)]
    assert (dose.time, dose.duration, choice.at_edge, choice.held) == (24, 0.5, False, 0)
    assert sorted(choice.table["P(within)"]) == approx(sorted(chances))


def test_a_loss_moves_the_choice():
    def chosen(cost_above):
        def loss(auc):
            return (auc < 150) + cost_above * (auc > 300)

        options = SEARCH | {"intervals": [12], "acceptable": 0}
        return pk.choose_regimen(PRIOR, target=(150, 300), loss=loss, **options).regimen[0].amount

    amounts = np.arange(160, 681, 40)
    exact = stats.lognorm(0.3, scale=amounts / 2)
    for cost in (0.1, 10):
        assert chosen(cost) == amounts[np.argmin(exact.cdf(150) + cost * exact.sf(300))]


@pytest.mark.parametrize(("target", "edge"), [((5000, 6000), "largest"), ((1, 2), "smallest")])
def test_it_says_when_nothing_is_acceptable_and_that_it_met_the_edge(target, edge):
    choice = pk.choose_regimen(PRIOR, target=target, **SEARCH)
    assert (choice.regimen, choice.acceptable, choice.at_edge) == (None, False, True)
    assert "No regimen is acceptable" in repr(choice) and f"the {edge} that was searched" in repr(
        choice
    )


def test_doses_are_held_while_there_is_too_much_drug():
    overdosed = pk.DiscretePosterior.from_candidates(
        {"CL": 1, "V": 50}, [1], doses=[pk.Dose(0, 5000)]
    )
    options = {"step": 100, "limits": (100, 900), "intervals": [24], "like": pk.Dose(24, 1)}
    choice = pk.choose_regimen(overdosed, target=(450, 550), **options)
    day = -np.expm1(-0.48)  # the share of what is in the body that one day clears
    first = next(n for n in range(9) if (5000 * np.exp(-0.48 * (n + 1)) + 500) * day <= 550)
    assert (choice.held, choice.regimen[-1].time, choice.regimen[-1].amount) == (
        first,
        24 * (first + 1),
        500,
    )
    assert f"Hold {first} doses" in choice.verdict
    tomorrow = pk.choose_regimen(overdosed, target=(1100, 1200), window=(24, 48), **options)
    assert tomorrow.regimen[-1].amount == 0 and "hold every dose" in tomorrow.verdict


def test_the_search_for_a_saturable_drug():
    """Under a continuous infusion at the rate R, the level is Km R / (Vmax - R)."""
    model = replace(
        MODEL, typical={"Vmax": 20, "Km": 4, "V": 50}, variances={"Vmax": 0.002, "Km": 0.02}
    )
    prior = pk.fit(model, pk.Patient([pk.Dose(0, 200, duration=24)]))
    vmax, km = (prior.parameter(name).values for name in ("Vmax", "Km"))
    rates = np.arange(100, 601, 50)[:, None] / 24
    levels = np.where(vmax > rates, km * rates / (vmax - rates), np.inf)
    chances = ((levels >= 8) & (levels <= 20)).mean(axis=1)
    options = {"step": 50, "limits": (100, 600), "intervals": [24]}
    choice = pk.choose_regimen(prior, target={"trough": (8, 20)}, **options)
    assert choice.regimen[-1].amount == approx(24 * rates[chances.argmax(), 0])
    assert choice.table["P(within)"][0] == approx(chances.max(), abs=1e-3)


@pytest.mark.parametrize("time", [13, 23.5])
def test_the_value_of_a_level_against_refitting_for_every_result(time):
    options = list(product([280, 360, 440], [12, 18, 24]))
    results = np.arange(-1.5, 40, 0.25 if time > 20 else 0.5)
    risks, densities = [], []
    for result in results:
        refit = pk.fit(MODEL, PATIENT.with_levels([pk.Level(time, result)]), allow_conflict=True)
        risks.append(1 - max(refit.weights @ on_target(*closed_form(refit, *x)) for x in options))
        densities.append(np.exp(refit.log_evidence))
    regimens = [pk.Dose(24, mg, duration=0.5, interval=hours) for mg, hours in options]
    values = pk.value_of_level(PRIOR, [0, time], regimens, target=TARGET)
    assert values["Risk after"][1] == approx(np.average(risks, weights=densities), abs=0.004)
    assert values["Value"][1] > 0.03
    assert (
        pk.plots.value_of_level(values).axes[0].lines[0].get_ydata().tolist()
        == values["Value"].tolist()
    )


def test_a_level_says_nothing_of_another_occasions_effect():
    model = replace(MODEL, variances={}, occasion_variances={"CL": 0.09}, occasions=24)
    regimens = [pk.Dose(48, mg, interval=24) for mg in (300, 400, 500)]
    values = pk.value_of_level(pk.fit(model, PATIENT), [8, 30], regimens, target=(90, 110))
    assert values["Value"].max() < 0.01


@pytest.mark.parametrize(
    ("doses", "expected"),
    [
        ([pk.Dose(0, 2000), *(pk.Dose(t, 500) for t in (12.2, 20.1, 27.8))], (35.8, 500, 8)),
        ([pk.Dose(t, 500) for t in (0, 12, 24, 39)], (51, 500, 12)),  # the last was late
        ([pk.Dose(t, 500) for t in (0, 12, 24, 48, 72)], (96, 500, 24)),  # the interval changed
        ([pk.Dose(0, 100, interval=24, steady_state=True), pk.Dose(0, 25)], (24, 125, 24)),
        ([pk.Dose(0, 1500, duration=2), pk.Dose(2, 3000, duration=24)], (26, 3000, 24)),
        ([pk.Dose(0, 2500, duration=2)], (2, 2500, None)),
    ],
)
def test_the_charted_regimen(doses, expected):
    regimen = pk.charted_regimen(pk.Patient(doses))
    assert (regimen.time, regimen.amount, regimen.interval) == expected


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"target": {"Cmax": (1, 2)}}, "target names 'Cmax'"),
        ({"target": {"peak": 20}}, "two numbers"),
        ({"target": {pk.TimeAbove(2): (40, 100)}}, "fraction of the time"),
        ({"loss": lambda x: x["auc"]}, "loss must turn a dict"),
        ({"limits": (10, 30)}, "multiples of step"),
        ({"intervals": [0.25]}, "as long as the infusion"),
        ({"acceptable": 50}, "acceptable is a probability"),
    ],
)
def test_refusals(changes, cause):
    with pytest.raises(ValueError, match=cause):
        pk.choose_regimen(PRIOR, **{"target": TARGET} | SEARCH | changes)


@pytest.mark.parametrize("window", [None, (48, 72)])
def test_sizes_of_a_saturable_regimen_that_are_solved_together(window):
    """After a bolus, the level is Km times Wright's omega of a straight line in time."""
    vmax, amounts = np.array([15, 20, 30]), np.array([50, 100, 150])[:, None]
    doses = [pk.Dose(0, 200, interval=12, count=6)]
    posterior = pk.DiscretePosterior.from_candidates(
        {"Vmax": vmax, "Km": 4, "V": 50}, [0.2, 0.5, 0.3], doses=doses
    )
    troughs = [np.zeros((3, 3))]
    for amount in [200] * 4 + [amounts] * (2 if window else 500):
        peak = troughs[-1] + amount / 50
        troughs.append(4 * wrightomega(np.log(peak / 4) + (peak - 12 * vmax / 50) / 4))
    lowest = np.min(troughs[-2:], axis=0)
    regimens = [pk.Dose(48, amount, interval=12) for amount in amounts.ravel()]
    options = {"target": {"trough": (1, 5)}, "loss": lambda x: x["trough"], "window": window}
    table = pk.compare_regimens(posterior, regimens, **options)
    assert table["Expected loss"].to_numpy() == approx(lowest @ posterior.weights, rel=2e-4)


def test_a_search_of_many_regimens_ends_on_the_best_by_all_the_draws():
    prior = pk.fit(MODEL, pk.Patient([pk.Dose(0, 400, interval=24, count=2)]))
    amounts, clearance = np.arange(200, 4001, 20), prior.parameter("CL")
    chances = [(amount / clearance).probability_between(400, 600) for amount in amounts]
    choice = pk.choose_regimen(
        prior, target=(400, 600), step=20, limits=(200, 4000), intervals=[24]
    )
    assert len(choice.table) == len(choice.candidates) == len(amounts)
    best = choice.table.iloc[0]
    assert best["P(within)"] == approx(chances[amounts.tolist().index(best["Dose"])])
    assert best["P(within)"] == approx(max(chances), abs=0.01)
