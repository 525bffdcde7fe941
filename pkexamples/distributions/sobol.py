"""Quasi-random points, which fill space more evenly than random ones and so average better."""

from functools import cache, lru_cache

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.special import ndtri

from pkexamples.validation import Array

CELLS = 2**18  # along each side of the unit cube
EVEN_AXES = 128  # further axes gain little from being even, and are plainly random


def even_normals(count: int, dimension: int, rng: np.random.Generator) -> Array:
    """Return standard normal Sobol points (dimension, point), made random by flipping bits."""
    return _shifted(_cells(count, dimension, scramble=True), rng)


def further_axis(count: int, axis: int, seed: int) -> Array:
    """Return one more coordinate for the points of `even_normals`, the same at every call."""
    rng = np.random.default_rng([seed, axis])
    if axis >= EVEN_AXES:
        return rng.standard_normal(count)
    return _shifted(_cells(count, EVEN_AXES, scramble=False)[axis, None], rng)[0]


def _shifted(cells: NDArray[np.int32], rng: np.random.Generator) -> Array:
    flips = rng.integers(CELLS, size=(len(cells), 1), dtype=np.int32)
    return _normal_scores().take(cells ^ flips)


@cache
def _normal_scores() -> Array:
    return ndtri((np.arange(CELLS) + 0.5) / CELLS)


@lru_cache(maxsize=32)
def _cells(count: int, dimension: int, scramble: bool) -> NDArray[np.int32]:
    sequence = scipy.stats.qmc.Sobol(dimension, scramble=scramble, rng=0)
    points = sequence.random_base2((count - 1).bit_length())[:count]
    return (points.T * CELLS).astype(np.int32, order="C")
