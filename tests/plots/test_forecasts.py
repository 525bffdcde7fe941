"""The data behind the picture of a forecast."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pkexamples as pk

THREE = pk.worked_examples.three_clearances()


def labelled(figure):
    (ax,) = figure.axes
    return {artist.get_label(): artist for artist in [*ax.lines, *ax.collections]}


def test_both_bands_and_the_median():
    model = pk.PopulationModel(
        structure=pk.one_compartment,
        typical={"CL": 4, "V": 10, "F": 1},
        variances={"F": 0.09},
        error=pk.LognormalError(0.4),
    )
    prior = pk.fit(model, pk.Patient([pk.Dose(0, 100)]))
    drawn = labelled(pk.plots.forecast(prior, 1, 6, probability=0.8))
    times, median = drawn["Median"].get_data()
    assert (times[0], times[-1]) == (1, 6)
    np.testing.assert_allclose(median, 10 * np.exp(-0.4 * times), rtol=1e-3)
    for label, log_sd in {"80% credible": 0.3, "80% predictive": 0.5}.items():
        times, edges = drawn[label].get_paths()[0].vertices.T
        scores = np.log(edges / 10) + 0.4 * times
        np.testing.assert_allclose(np.abs(scores), log_sd * stats.norm.ppf(0.9), atol=1e-3)
        assert scores.min() < 0 < scores.max()


def test_doses_levels_and_peaks():
    doses = [pk.Dose(0, 100, interval=7, count=3)]
    prior = pk.DiscretePosterior.from_candidates(
        {"CL": 4, "V": 10}, [1], doses=doses, error=pk.LognormalError(0.2)
    )
    posterior = prior.update([pk.Level(2, 4.4), pk.Level(30, 0.5, below_limit=True)])
    drawn = labelled(pk.plots.forecast(posterior))
    assert drawn["Dose"].get_xdata().tolist() == [0, 7, 14]
    assert drawn["Level"].get_xydata().tolist() == [[2, 4.4]]
    assert drawn["Below limit"].get_xydata().tolist() == [[30, 0.5]]
    peak = 10 * np.exp(-0.4 * np.array([0, 7, 14])).sum()
    assert drawn["Median"].get_ydata().max() == pytest.approx(peak, rel=1e-5)


def test_no_error_model_gives_no_predictive_band():
    assert set(labelled(pk.plots.forecast(THREE))) == {"90% credible", "Median", "Dose"}


def test_a_bands_label_is_not_rounded():
    assert "99.5% credible" in labelled(pk.plots.forecast(THREE, probability=0.995))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pk.plots.forecast(THREE, 10, 5), "end.*must come after start"),
        (lambda: pk.plots.forecast(THREE, probability=90), "probability must lie between"),
        (lambda: pk.plots.forecast(THREE.plug_in("mean")), "posterior"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_proposed_doses_and_clock_times():
    chart = pd.DataFrame({"TIME": ["2025-03-14 08:00", "2025-03-14 20:00"], "AMT": 320})
    posterior = pk.fit(pk.published.theophylline(), pk.read_patients(chart)["1"])
    figure = pk.plots.forecast(posterior.with_doses([pk.Dose(24, 320, interval=12, count=6)]))
    drawn, (ax,) = labelled(figure), figure.axes
    assert drawn["Dose"].get_xdata().tolist() == [0, 12]
    assert drawn["Proposed"].get_xdata().tolist() == [24, 36, 48, 60, 72, 84]
    ticks = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    assert ticks["16 Mar"] == pytest.approx(40)


def test_dollars_in_a_label_stay_text():
    figures = (
        pk.plots.forecast(THREE, unit="$_$"),
        pk.plots.distribution(THREE.parameter("CL"), "$_$"),
    )
    assert all(figure.png() for figure in figures)
