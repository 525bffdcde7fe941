"""Comparing regimens, against closed forms: at steady state, AUC24 = F × daily dose / CL."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk

TARGET = (400, 600)
REGIMENS = [
    pk.Dose(24, 1000, duration=2, interval=12),
    pk.Dose(24, 700, interval=8),
    pk.Dose(24, 3000, duration=40, interval=36),
]
DAILY = np.array([2000, 2100, 2000])
THREE = pk.worked_examples.three_clearances()


def cost(auc):
    return (auc < 400) + 3 * (auc > 600)


@pytest.mark.parametrize("extras", [{}, {"ka": 1, "F": 0.8, "lag": 13}, {"Q": 2, "V2": 90}])
def test_steady_state_under_the_latest_covariates(extras):
    model = pk.PopulationModel(
        structure=pk.two_compartment if "Q" in extras else pk.one_compartment,
        typical=lambda c: {"CL": c["CRCL"] / 20, "V": 50} | extras,
        variances={"CL": 0.09, "V": 0.04},
        error=pk.LognormalError(0.1),
    )
    changes = [pk.CovariateChange(30, {"CRCL": 80})]
    patient = pk.Patient([pk.Dose(0, 500)], covariates={"CRCL": 40}, changes=changes)
    exact = stats.lognorm(0.3, scale=extras.get("F", 1) * DAILY / 4)

    table = pk.compare_regimens(pk.fit(model, patient), REGIMENS, target=TARGET, loss=cost)
    below, above = exact.cdf(400), exact.sf(600)
    assert table[["Dose", "Interval"]].to_numpy().tolist() == [[1000, 12], [700, 8], [3000, 36]]
    assert table["Mean AUC"].to_numpy() == approx(exact.mean(), rel=1e-3)
    columns = ["P(below)", "P(within)", "P(above)", "Expected loss"]
    expected = [below, 1 - below - above, above, below + 3 * above]
    np.testing.assert_allclose(table[columns].T, expected, atol=2e-3)

    best = pk.find_map(model, patient, scale="log")
    table = pk.compare_regimens(best, REGIMENS, target=TARGET, loss=lambda auc: abs(auc - 500))
    assert table.columns.tolist() == ["Dose", "Interval", "Plug-in AUC", "Plug-in loss"]
    assert table["Plug-in AUC"].to_numpy() == approx(exact.median())
    assert table["Plug-in loss"].to_numpy() == approx(abs(exact.median() - 500), abs=1e-6)


@pytest.mark.parametrize(("count", "new_times"), [(None, [24, 32, 40]), (1, [24]), (2, [24, 32])])
def test_a_window_keeps_earlier_doses_and_replaces_later_ones(count, new_times):
    clearance, charted = np.array([2, 10]), [pk.Dose(0, 320, interval=12, count=9)]
    posterior = pk.DiscretePosterior.from_candidates(
        {"CL": clearance, "V": 40}, [0.25, 0.75], doses=charted
    )
    k, area = clearance / 40, 0
    for time, amount in [(0, 320), (12, 320), *((time, 500) for time in new_times)]:
        area += amount / clearance * (np.exp(-k * max(30 - time, 0)) - np.exp(-k * (44 - time)))
    regimen = pk.Dose(24, 500, interval=8, count=count)
    table = pk.compare_regimens(posterior, regimen, target=TARGET, window=(30, 44))
    assert table["Mean AUC"].item() == approx(area @ [0.25, 0.75])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"posterior": pk.published.vancomycin()}, "posterior must come from fit"),
        ({"regimens": []}, "regimens must hold at least one"),
        ({"regimens": [(1000, 12)]}, "regimens must hold Dose"),
        ({"regimens": [pk.Dose(0, 1000)]}, "regimens.*with an interval"),
        ({"target": 500}, "target must be two numbers"),
        ({"target": (600, 400)}, "target.*the lower first"),
        ({"target": (400, np.nan)}, "target must be finite"),
        ({"window": (48, 24)}, "window.*the lower first"),
        ({"window": (0, 24)}, "window ends before the regimen"),
        ({"loss": pk.squared_loss}, "loss must turn an array"),
        ({"loss": lambda auc: 1 if auc < 400 else 0}, "loss must turn an array"),
        ({"loss": lambda auc: np.nan * auc}, "loss must turn an array"),
    ],
)
def test_refusals(changes, cause):
    arguments = {"posterior": THREE, "regimens": REGIMENS, "target": TARGET}
    with pytest.raises(ValueError, match=cause):
        pk.compare_regimens(**arguments | changes)
