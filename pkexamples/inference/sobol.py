"""Quasi-random points, which fill space more evenly than random ones and so average better."""

from functools import lru_cache

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.special import ndtri

from pkexamples.validation import Array

CELLS = 2**30  # along each side of the unit cube


def even_normals(count: int, dimension: int, rng: np.random.Generator) -> Array:
    """Return standard normal Sobol points (dimension, point), made random by flipping bits."""
    flips = rng.integers(CELLS, size=(dimension, 1), dtype=np.int32)
    return ndtri(((_sobol_cells(count, dimension) ^ flips) + 0.5) / CELLS)


@lru_cache(maxsize=32)
def _sobol_cells(count: int, dimension: int) -> NDArray[np.int32]:
    points = scipy.stats.qmc.Sobol(dimension, rng=0).random(count)
    return (points.T * CELLS).astype(np.int32, order="C")
