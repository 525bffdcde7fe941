"""A future measurement: residual error on top of an uncertain concentration."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pkexamples.distributions.base import Distribution, Summary, plain
from pkexamples.distributions.losses import Loss
from pkexamples.distributions.weighted import Discrete, Draws
from pkexamples.posterior.blend import MANY_DRAWS, Blend, Part
from pkexamples.residual import ErrorModel
from pkexamples.validation import Array, finite

ErrorModels = list[tuple[slice, ErrorModel]]  # each with the draws that it is for
DRAWS_PER_PEAK = 30  # among many draws, a bump made of fewer is sampling noise
MAPPED_DRAWS = 2**16
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly, whatever their number


class Predictive(Distribution):
    r"""The distribution of a future measurement: a mixture of error distributions.

    .. math:: p(y) = \sum_i w_i \, p(y \mid f_i)

    Parameters
    ----------
    structural : Discrete or Draws
        The structural concentrations :math:`f_i`, with their probabilities :math:`w_i`.
    error : ErrorModel
        The residual error around each. An average of rivals gives a list, which pairs a slice
        of the draws with each rival's error.

    Examples
    --------
    >>> sample = pk.Predictive(pk.Discrete([4, 8], [0.5, 0.5]), pk.NormalError(additive_sd=0.5))
    >>> sample.modes().round(1).tolist()
    [4.0, 8.0]
    """

    def __init__(self, structural: Draws, error: ErrorModel | ErrorModels) -> None:
        self._errors = error if isinstance(error, list) else [(slice(None), error)]
        self.structural, self.error = structural, self._errors[0][1]
        if not isinstance(structural, Draws) or not isinstance(self.error, ErrorModel):
            raise ValueError("structural must be a Discrete or Draws, and error an error model")
        if structural.values.min(initial=0) < 0:
            raise ValueError("structural must not hold negative concentrations")

    def mean(self) -> Summary:
        return self._each(lambda error, f: error.mean(f)).mean()

    def variance(self) -> Summary:
        within = self._each(lambda error, f: error.sd(f) ** 2).mean()
        if np.isinf(within).all():  # also where the mean doesn't exist
            return within
        return within + self._each(lambda error, f: error.mean(f)).variance()

    def error_of_mean(self) -> Summary:
        return self._each(lambda error, f: error.mean(f)).error_of_mean()

    def expect(self, function: Callable[[Array], ArrayLike]) -> Summary:
        def scalar(value: float) -> float:
            return float(np.asarray(function(np.array(value))))

        return plain(np.reshape([blend.expect(scalar) for blend in self._blends()], self._shape))

    def expected_loss(self, estimate: ArrayLike, loss: Loss) -> Summary:
        def risk(one: float, blend: Blend) -> float:
            return blend.expect(lambda value: float(partial(loss, one)(value)))

        blends = np.reshape(np.array(list(self._blends()), dtype=object), self._shape)
        return plain(np.vectorize(risk, otypes=[float])(finite("estimate", estimate), blends))

    def map(self, function: Callable[[Array], ArrayLike]) -> Draws:
        if np.isinf(self.variance()).any():
            raise ValueError("a measurement with no finite SD can't be held as draws")
        weights = self.structural.probabilities
        repeats = max(1, MAPPED_DRAWS // len(weights))
        q = (np.arange(repeats)[:, None] + (0.5 + GOLDEN * np.arange(len(weights))) % 1) / repeats
        values = np.empty((*self._shape, *q.shape))
        for part, error in self._errors:
            values[..., part] = error.quantile(q[:, part], self.structural.values[..., None, part])
        groups = self.structural.groups
        return Draws(
            function(values.reshape(*self._shape, -1)),
            np.tile(weights, repeats) / repeats,
            None if groups is None else np.tile(groups, repeats),
        )

    def pdf(self, value: ArrayLike) -> Summary:
        """Return the density at `value`, per unit of concentration."""
        value = finite("value", value)[..., None]
        return self._terms(lambda error, f: np.exp(error.log_density(value, f)), 0.0).mean()

    def modes(self) -> Array:
        """Return every peak of the density, the highest first.

        Bumps with under a thousandth of the main peak's probability nearby are left out, and so
        are those that a few stray draws make.
        """
        return self._turning_points()[0]

    def troughs(self) -> Array:
        """Return the lowest point between each pair of neighbouring peaks, in increasing order."""
        return self._turning_points()[1]

    def _turning_points(self) -> tuple[Array, Array]:
        if self._shape:
            raise ValueError("modes and troughs need a single time")
        if not (blend := next(self._blends())).parts:
            raise ValueError(
                "structural holds no drug, so the measurement is zero, with no density"
            )
        exact = isinstance(self.structural, Discrete) or self.structural.values.size <= MANY_DRAWS
        return blend.turning_points(lambda y: exact or self._draws_behind(y) >= DRAWS_PER_PEAK)

    def _draws_behind(self, value: float) -> float:
        """Return the effective number of draws that make up the density at `value`."""
        log_densities = self._each(lambda error, f: error.log_density(value, f), -np.inf).values
        shares = np.exp(log_densities - log_densities.max()) * self.structural.probabilities
        return shares.sum() ** 2 / (shares @ shares)

    def _cdf(self, value: Array, inclusive: bool) -> Array:
        return self._chances(value, inclusive).mean()

    def _chances(self, value: Array, inclusive: bool = True) -> Draws:
        past_zero = (value >= 0 if inclusive else value > 0)[..., None]
        return self._terms(lambda error, f: error.cdf(value[..., None], f), at_zero=past_zero)

    def _quantiles(self, probabilities: Array) -> Array:
        rows = [[blend.quantile(q) for q in probabilities] for blend in self._blends()]
        return np.transpose(rows).reshape(probabilities.shape + self._shape)

    @property
    def _shape(self) -> tuple[int, ...]:
        return self.structural.values.shape[:-1]

    def _parts(self, values: Array) -> list[Part]:
        weights = self.structural.probabilities
        return [Part(error, values[..., part], weights[part]) for part, error in self._errors]

    def _blends(self) -> Iterator[Blend]:
        rows = self.structural.values.reshape(-1, self.structural.probabilities.size)
        return (Blend(self._parts(row)) for row in rows)

    def _each(
        self, function: Callable[[ErrorModel, Array], Array], unbounded: float = np.inf
    ) -> Draws:
        """Apply a function of the error to each draw that is finite."""
        results = [
            np.where(np.isinf(f), unbounded, function(error, np.where(np.isinf(f), 1.0, f)))
            for error, f, _ in self._parts(self.structural.values)
        ]
        return self.structural._with(np.concatenate(results, axis=-1))

    def _terms(self, function: Callable[[ErrorModel, Array], Array], at_zero: ArrayLike) -> Draws:
        """Return each draw's density or probability, which is zero if the draw is unbounded."""
        results = []
        for part in self._parts(self.structural.values):
            spread = part.spread()
            terms = function(part.error, np.where(spread, part.centres, 1.0))
            results.append(np.where(spread, terms, np.isfinite(part.centres) * at_zero))
        return self.structural._with(np.concatenate(results, axis=-1))
