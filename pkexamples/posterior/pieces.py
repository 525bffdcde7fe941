"""Forecasts at too many times to hold at once. Each summary works through them piece by piece."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from pkexamples.distributions import Distribution, Draws
from pkexamples.distributions.base import Summary
from pkexamples.distributions.groups import Groups
from pkexamples.kinetics.steps import blocks
from pkexamples.posterior.predictive import ErrorModels, Predictive
from pkexamples.validation import Array

MOST_NUMBERS, PIECE = 2**24, 2**22  # times by draws: held whole; and in each piece


class InPieces(Distribution):
    """The summaries of a row of `count` quantities, from those of its `pieces`."""

    count: int
    pieces: Callable[[], Iterator[tuple[slice, Any]]]

    def mean(self) -> Summary:
        return self._joined(lambda piece: piece.mean())

    def variance(self) -> Summary:
        return self._joined(lambda piece: piece.variance())

    def error_of_mean(self) -> Summary:
        return self._joined(lambda piece: piece.error_of_mean())

    def _quantiles(self, probabilities: Array) -> Array:
        return self._joined(lambda piece: piece._quantiles(probabilities))

    def _cdf(self, value: Array, inclusive: bool) -> Array:
        return self._joined(lambda piece, own: piece._cdf(own, inclusive), value)

    def _joined(self, summary: Callable[..., Any], *given: Array) -> Array:
        """Join a summary of each piece, which takes its own part of anything `given` by time."""
        given = tuple(array + np.zeros(self.count) for array in given)
        found = [summary(piece, *(x[..., part] for x in given)) for part, piece in self.pieces()]
        return np.concatenate(found, axis=-1)


class LongDraws(InPieces, Draws):
    """`Draws` whose values for any slice of the times come from `compute`, when they are needed."""

    def __init__(
        self, compute: Callable[[slice], Array], count: int, probabilities: Array, groups: Groups
    ) -> None:
        self.count, self.probabilities, self.groups = count, probabilities, groups
        parts = list(blocks(count, PIECE // len(probabilities)))
        self.pieces = lambda: ((part, self._with(compute(part))) for part in parts)

    @cached_property
    def values(self) -> Array:  # type: ignore[override]
        """Every draw at every time, which takes much memory."""
        return np.concatenate([piece.values for _, piece in self.pieces()])


class LongPredictive(InPieces, Predictive):
    """The measurements around `LongDraws`."""

    def __init__(self, structural: LongDraws, errors: ErrorModels) -> None:
        self.structural, self.error, self._errors = structural, errors[0][1], errors
        self.count = structural.count
        self.pieces = lambda: ((part, Predictive(x, errors)) for part, x in structural.pieces())
