"""The error models, against SciPy's distributions."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import pkexamples as pk

F, Y = np.array([0.5, 4, 30]), np.array([0.7, 3, 33])
BOTH = {"additive_sd": 1.6, "proportional_sd": 0.15}


@pytest.mark.parametrize(
    ("error", "scipy"),
    [
        (pk.LognormalError(log_sd=0.2), stats.lognorm(0.2, scale=F)),
        (pk.LognormalError(log_sd="0.2"), stats.lognorm(0.2, scale=F)),
        (pk.NormalError(additive_sd=1.6), stats.norm(F, 1.6)),
        (pk.NormalError(proportional_sd="0.15"), stats.norm(F, 0.15 * F)),
        (pk.NormalError(**BOTH), stats.norm(F, np.hypot(1.6, 0.15 * F))),
        (pk.NormalError(**BOTH, combine="sds"), stats.norm(F, 1.6 + 0.15 * F)),
    ],
)
def test_against_scipy(error, scipy):
    assert error.mean(F) == approx(scipy.mean())
    assert error.sd(F) == approx(scipy.std())
    assert error.log_likelihood(Y, F) == approx(scipy.logpdf(Y))
    assert error.log_probability_below(Y / 100, F) == approx(scipy.logcdf(Y / 100))
    assert error.residual(Y, F) == approx(stats.norm.ppf(scipy.cdf(Y)))
    assert error.measure(F, 1.5) == approx(scipy.ppf(stats.norm.cdf(1.5)))
    small_step = error.stabilise(error.measure(F, 1e-5)) - error.stabilise(F)
    assert small_step == approx(1e-5, rel=1e-4)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pk.LognormalError(0), "log_sd must be positive"),
        (lambda: pk.LognormalError(np.nan), "log_sd must be finite"),
        (lambda: pk.LognormalError(20), "log_sd is a fraction"),
        (lambda: pk.NormalError(proportional_sd=15), "proportional_sd is a fraction"),
        (lambda: pk.NormalError(proportional_sd="15%"), "proportional_sd must be a number"),
        (lambda: pk.NormalError(additive_sd=-1), "additive_sd must not be negative"),
        (lambda: pk.NormalError(), "additive_sd or proportional_sd must be positive"),
        (lambda: pk.NormalError(**BOTH, combine="sd"), "combine must be"),
        (lambda: pk.LognormalError(0.2).log_likelihood(0, 1), "measured must be positive"),
        (lambda: pk.LognormalError(0.2).log_likelihood(1, -1), "predicted must not be negative"),
        (lambda: pk.NormalError(**BOTH).log_likelihood(np.nan, 1), "measured must be finite"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("freedom", [2.5, 4, 30])
def test_student_against_scipy(freedom):
    error = pk.StudentError(additive_scale=1.6, proportional_scale=0.15, degrees_of_freedom=freedom)
    scipy = stats.t(freedom, F, np.hypot(1.6, 0.15 * F))
    assert (*error.mean(F), *error.sd(F)) == approx((*scipy.mean(), *scipy.std()))
    assert error.log_likelihood(Y, F) == approx(scipy.logpdf(Y))
    assert error.log_probability_below(Y / 100, F) == approx(scipy.logcdf(Y / 100))
    assert error.residual(10 * Y, F) == approx(stats.norm.isf(scipy.sf(10 * Y)))
    assert error.measure(F, 1.5) == approx(scipy.ppf(stats.norm.cdf(1.5)))
    sample = pk.Predictive(pk.Discrete([F[1]], [1]), error)
    assert sample.interval(0.99) == approx([end[1] for end in scipy.interval(0.99)])
    assert sample.expected_loss(F[1], pk.absolute_loss) == approx(
        np.hypot(1.6, 0.6) * stats.t(freedom).expect(abs), rel=1e-5
    )


def test_a_moment_that_does_not_exist_is_infinite_or_refused():
    def sample(freedom):
        error = pk.StudentError(additive_scale=1, degrees_of_freedom=freedom)
        return pk.Predictive(pk.Discrete([10], [1]), error)

    assert (sample(2).mean(), sample(2).std(), sample(1).std()) == (10, np.inf, np.inf)
    assert sample(1).interval(0.5) == approx((9, 11))
    for call in (
        sample(1).mean,
        lambda: sample(1.5).expect(np.square),
        lambda: sample(2).expect(np.square),
        lambda: sample(1).expect(abs),
    ):
        with pytest.raises(ValueError, match="no mean|doesn't exist"):
            call()
