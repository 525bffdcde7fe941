"""`fit`, with default settings, on saturable kinetics, occasions, heavy tails and rivals."""

import numpy as np
import pytest

import pkexamples as pk
from tests.inference.exact_cases import in_sds
from tests.inference.wider_cases import CASES, forecasts, load

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", CASES)
def test_means_probabilities_and_evidence(name):
    (model, patient), exact = load(name), CASES[name]["exact"]
    errors, misses, evidence = [], [], []
    for seed in range(10):
        posterior = pk.fit(model, patient, seed=seed)
        found = forecasts(name, posterior)
        errors.append(in_sds(found, exact))
        for key, draws in found.items():
            quantiles = [exact[key][q] for q in ("q05", "q50", "q95")]
            misses.append(draws.cdf(quantiles) - [0.05, 0.5, 0.95])
        evidence.append(posterior.log_evidence - exact["log_evidence"])
    rms, miss = np.sqrt(np.mean(np.square(errors), axis=0)).max(), np.abs(misses).max()
    print(
        f"{name}: mean {rms:.4f} SD, probability {miss:.4f}, evidence {np.abs(evidence).max():.4f}"
    )
    assert rms <= 0.01
    assert miss <= 0.01
    assert np.abs(evidence).max() <= 0.02


def test_a_missed_dose_is_weighed_by_prior_times_evidence():
    names, prior = ["dose_given", "dose_missed"], np.array([0.99, 0.01])
    exact = [CASES[name]["exact"] for name in names]
    shares = prior * np.exp([each["log_evidence"] for each in exact])
    shares /= shares.sum()
    either = pk.average({name: pk.fit(*load(name)) for name in names}, prior=prior)
    assert list(either.probabilities.values()) == pytest.approx(shares, abs=0.002)
    for key, draws in forecasts(names[0], either).items():
        means, sds = (np.array([each[key][part] for each in exact]) for part in ("mean", "sd"))
        sd = np.sqrt(shares @ (sds**2 + (means - shares @ means) ** 2))
        assert draws.mean() == pytest.approx(shares @ means, abs=0.01 * sd)
        assert draws.std() == pytest.approx(sd, rel=0.01)


def test_conflicting_levels_give_a_region_each():
    model, patient = load("one_bad_level")
    assert len(pk.diagnose(pk.fit(model, patient)).regions) == 2
    assert len(pk.find_map(model, patient, scale="log").other_modes) == 1
