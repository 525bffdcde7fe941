"""`fit`, `find_map` and the approximations against formulas and quadrature written here."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import pkexamples as pk
from pkexamples.inference import importance, sheet, strategy
from tests.inference.exact_cases import errors_in_sds, load

# With only F uncertain and lognormal error, log F has a normal posterior.
PRIOR_VARIANCE, LOG_SD, TIMES, LEVELS = 0.3, 0.2, np.array([1.0, 6.0]), np.array([14.0, 7.0])
CONJUGATE = pk.PopulationModel(
    structure=pk.one_compartment,
    typical={"CL": 1, "V": 10, "F": 1},
    variances={"F": PRIOR_VARIANCE, "V": 0},
    error=pk.LognormalError(LOG_SD),
)
PATIENT = pk.Patient([pk.Dose(0, 100)], list(map(pk.Level, TIMES, LEVELS)))
LOG_RATIOS = np.log(LEVELS / (10 * np.exp(-0.1 * TIMES)))
VARIANCE = 1 / (1 / PRIOR_VARIANCE + 2 / LOG_SD**2)
MEAN = VARIANCE * LOG_RATIOS.sum() / LOG_SD**2


def bolus_model(variances, error, **more):
    return pk.PopulationModel(
        structure=pk.one_compartment,
        typical={"CL": 4, "V": 30, **more},
        variances=variances,
        error=error,
    )


@pytest.mark.parametrize("method", [pk.fit, pk.grid_posterior, pk.gaussian_approximation])
def test_conjugate_posterior(method):
    posterior = method(CONJUGATE, PATIENT)
    assert posterior.eta("F").mean() == pytest.approx(MEAN, abs=0.002 * VARIANCE**0.5)
    assert posterior.eta("F").variance() == pytest.approx(VARIANCE, rel=0.002)
    assert posterior.parameter("V").interval() == (10, 10)


def test_evidence():
    covariance = PRIOR_VARIANCE + LOG_SD**2 * np.eye(2)
    exact = stats.multivariate_normal(cov=covariance).logpdf(LOG_RATIOS) - np.log(LEVELS).sum()
    assert pk.fit(CONJUGATE, PATIENT).log_evidence == pytest.approx(exact, abs=0.002)


def test_map_on_both_scales():
    on_log = pk.find_map(CONJUGATE, PATIENT, scale="log")
    assert on_log.eta["F"] == pytest.approx(MEAN, abs=1e-6)
    assert on_log.covariance.item() == pytest.approx(VARIANCE, rel=1e-4)
    assert on_log.other_modes == ()
    natural = pk.find_map(CONJUGATE, PATIENT, scale="natural")
    assert natural.parameters["F"] == pytest.approx(np.exp(MEAN - VARIANCE), rel=1e-6)


def test_map_needs_a_scale():
    with pytest.raises(TypeError, match="scale"):
        pk.find_map(CONJUGATE, PATIENT)
    with pytest.raises(ValueError, match="scale"):
        pk.find_map(CONJUGATE, PATIENT, scale="linear")


def test_no_levels_gives_the_prior():
    patient = PATIENT.with_levels([])
    exact = stats.lognorm(PRIOR_VARIANCE**0.5)
    prior = pk.fit(CONJUGATE, patient).parameter("F")
    assert prior.mean() == pytest.approx(exact.mean(), rel=1e-3)
    assert prior.interval(0.9) == pytest.approx(exact.interval(0.9), rel=1e-3)
    assert pk.find_map(CONJUGATE, patient, scale="log").parameters["F"] == 1
    natural = pk.find_map(CONJUGATE, patient, scale="natural")
    assert natural.parameters["F"] == pytest.approx(np.exp(-PRIOR_VARIANCE))


def test_no_random_effects_leaves_the_typical_patient():
    fixed = replace(CONJUGATE, variances={})
    assert pk.fit(fixed, PATIENT).concentration(10).mean() == pytest.approx(10 / np.e)
    assert pk.find_map(fixed, PATIENT, scale="log").concentration(10) == pytest.approx(10 / np.e)


def test_perfect_correlation_is_one_effect():
    # CL and V move together, so k is fixed and V acts as 1 / F did.
    tied = replace(
        CONJUGATE,
        variances={"CL": PRIOR_VARIANCE, "V": PRIOR_VARIANCE},
        covariances={("CL", "V"): PRIOR_VARIANCE},
    )
    assert pk.fit(tied, PATIENT).eta("V").mean() == pytest.approx(-MEAN, abs=1e-3)
    assert pk.find_map(tied, PATIENT, scale="log").eta["CL"] == pytest.approx(-MEAN, abs=1e-6)


def test_seed_makes_a_fit_repeatable():
    first, again, other = (pk.fit(CONJUGATE, PATIENT, seed=seed) for seed in (0, 0, 1))
    assert np.array_equal(first.parameter("F").values, again.parameter("F").values)
    assert first.parameter("F").mean() != other.parameter("F").mean()


@pytest.mark.parametrize("seed", range(12))
def test_new_ridges_and_distant_patients_against_quadrature(seed):
    rng = np.random.default_rng(seed)
    omega, log_sd, time = rng.uniform(0.2, 0.8, 2), rng.uniform(0.03, 0.1), rng.uniform(2, 12)
    level = 500 / 30 * np.exp(-4 / 30 * time) * rng.choice([0.05, 0.5, 1, 2, 10])
    model = bolus_model({"CL": omega[0] ** 2, "V": omega[1] ** 2}, pk.LognormalError(log_sd))
    patient = pk.Patient([pk.Dose(0, 500)], [pk.Level(time, level)])

    axis = np.linspace(-5, 4, 1801)
    eta_cl, eta_v = axis[:, None], axis[None, :]
    clearance, volume = 4 * np.exp(eta_cl), 30 * np.exp(eta_v)
    residual = (np.log(level * volume / 500) + clearance / volume * time) / log_sd
    cost = (residual**2 + (eta_cl / omega[0]) ** 2 + (eta_v / omega[1]) ** 2) / 2
    mass = np.exp(cost.min() - cost)
    mass /= mass.sum()

    posterior = pk.fit(model, patient, allow_conflict=True)  # some are absurdly far from typical
    for name, values in [("CL", clearance), ("V", volume)]:
        mean = (mass * values).sum()
        sd = (mass * (values - mean) ** 2).sum() ** 0.5
        assert abs(posterior.parameter(name).mean() - mean) < 0.01 * sd
    peak = np.array(np.unravel_index(cost.argmin(), cost.shape))
    best = pk.find_map(model, patient, scale="log")
    assert list(best.eta.values()) == pytest.approx(axis[peak], abs=0.05)


def test_map_reports_the_other_flip_flop_mode():
    best = pk.find_map(*load("flip_flop_1"), scale="log")
    (other,) = best.other_modes
    assert best.log_density > other.log_density
    # Swapping ka and k leaves the curve unchanged, so only the prior parts the two.
    assert other.parameters["ka"] == pytest.approx(
        best.parameters["CL"] / best.parameters["V"], rel=0.02
    )


def test_a_mode_far_beyond_a_plateau_is_found():
    # Near the typical clearance no drug is left, and the likelihood is flat.
    model = bolus_model({"CL": 0.2}, pk.NormalError(additive_sd=0.1))
    patient = pk.Patient([pk.Dose(0, 500)], [pk.Level(150, 6.0)])
    implied = 30 * np.log(500 / 30 / 6) / 150
    posterior = pk.fit(model, patient, allow_conflict=True)
    assert posterior.parameter("CL").median() == pytest.approx(implied, rel=0.01)


@pytest.mark.parametrize("method", [pk.fit, lambda *args: pk.find_map(*args, scale="log")])
def test_a_level_before_a_fixed_lag_is_refused(method):
    model = bolus_model({"CL": 0.1}, pk.LognormalError(0.1), ka=1, lag=2)
    with pytest.raises(pk.FitError, match="level at 1 h found drug when the model predicts none"):
        method(model, pk.Patient([pk.Dose(0, 500)], [pk.Level(1, 3.0)]))


def needle():
    """One absurdly precise level, which leaves a thin curved sheet in five dimensions."""
    variances = dict.fromkeys(["CL", "V", "ka", "lag", "F"], 2.0)
    model = bolus_model(variances, pk.LognormalError(1e-5), ka=1, lag=0.5, F=1)
    return model, pk.Patient([pk.Dose(0, 500)], [pk.Level(8, 3.0)])


def test_an_untrustworthy_posterior_is_refused(monkeypatch):
    monkeypatch.setattr(importance, "EFFORT", (1,))
    monkeypatch.setattr(sheet, "STEPS", 1)  # too few to get there
    with pytest.raises(pk.FitError, match="can't be trusted"):
        pk.fit(*needle())


def test_a_hard_posterior_gets_more_effort():
    model, patient = needle()
    sampling = pk.fit(replace(model, error=pk.LognormalError(0.1)), patient).sampling
    assert sampling.draws > 8192
    assert sampling.monte_carlo_error < 0.01


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pk.fit(CONJUGATE, PATIENT, draws=1000), "draws"),
        (lambda: pk.grid_posterior(*needle()), "one to three random effects"),
        (lambda: pk.grid_posterior(CONJUGATE, PATIENT, points=1), "points"),
    ],
)
def test_bad_settings_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_posterior_can_be_sent_to_another_process():
    patient = pk.Patient([pk.Dose(0, 1000)], [pk.Level(8, 9.0)], {"WT": 70, "CRCL": 80})
    posterior = pk.fit(pk.published.vancomycin(), patient)
    copy = pickle.loads(pickle.dumps(posterior))
    assert copy.auc(0, 24).mean() == posterior.auc(0, 24).mean()


def test_a_thin_curved_sheet_is_fitted_and_not_refused():
    """F only shifts the log level, so it integrates out, and plain prior draws give the answer."""
    variances, log_sd, level = {"CL": 0.8, "V": 0.8, "ka": 0.8, "F": 0.6}, 0.001, 3.0
    model = pk.PopulationModel(
        structure=pk.one_compartment,
        typical={"CL": 4, "V": 30, "ka": 1, "F": 1},
        variances=variances,
        error=pk.LognormalError(log_sd),
    )
    patient = pk.Patient([pk.Dose(0, 500)], [pk.Level(12, level)])
    fits = [pk.fit(model, patient, seed=seed) for seed in (1, 2, 3)]
    assert pk.find_map(model, patient, scale="log").other_modes == ()

    eta = np.random.default_rng(0).normal(0, np.sqrt(0.8), (3, 1_000_000))
    cl, v, ka = np.array([[4], [30], [1]]) * np.exp(eta)
    curve = 500 / v * ka / (ka - cl / v) * (np.exp(-cl / v * 12) - np.exp(-ka * 12))
    weights = np.exp(-0.5 * np.log(curve / level + 1e-300) ** 2 / (variances["F"] + log_sd**2))
    for name, values in zip(("CL", "V", "ka"), eta, strict=True):
        found, exact = [fit.eta(name) for fit in fits], np.average(values, weights=weights)
        # Each fit's standard error is up to 0.01 SD, so this is over four of their average's.
        assert abs(np.mean([(x.mean() - exact) / x.std() for x in found])) < 0.025


def test_many_occasions_against_quadrature():
    """Each day starts afresh, so that given the volume the days are independent."""
    days, rng = 24 * np.arange(40), np.random.default_rng(0)
    model = replace(
        bolus_model({"V": 0.1}, pk.LognormalError(0.1)),
        occasion_variances={"CL": 0.05},
        occasions=24,
    )
    logs = np.log(500 / 30) - 4 / 30 * 9 * np.exp(rng.normal(0, 0.22, 40)) + rng.normal(0, 0.1, 40)
    patient = pk.Patient(
        [pk.Dose(day, 500) for day in days],
        list(map(pk.Level, days + 9, np.exp(logs))),
        resets=[pk.Reset(day + 23) for day in days],
    )

    scores = np.linspace(-7, 7, 401)
    chances, volume = stats.norm.pdf(scores) * 14 / 400, 30 * np.exp(0.1**0.5 * scores)
    predicted = np.log(500 / volume) - 36 / volume * np.exp(0.05**0.5 * scores[:, None])
    mass = chances * np.prod([chances @ stats.norm.pdf(y, predicted, 0.1) for y in logs], axis=0)
    mean = mass @ volume / mass.sum()
    sd = (mass @ (volume - mean) ** 2 / mass.sum()) ** 0.5

    posterior = pk.fit(model, patient)
    assert posterior.parameter("V").mean() == pytest.approx(mean, abs=0.02 * sd)
    assert posterior.parameter("V").std() == pytest.approx(sd, rel=0.02)
    assert posterior.log_evidence == pytest.approx(np.log(mass.sum()) - logs.sum(), abs=0.02)


def test_what_lies_off_a_flattened_sheet_still_counts(monkeypatch):
    """Flip-flop kinetics has two modes, and the sheet runs through one of them."""
    model, patient = load("flip_flop_1")
    monkeypatch.setattr(strategy, "PATCHY", 1.0)  # so that every fit turns to the sheet
    posterior = pk.fit(model, patient)
    assert np.abs(errors_in_sds("flip_flop_1", posterior)).max() < 0.05
