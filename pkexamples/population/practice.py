"""What is usually aimed for, and given, with a model's drug."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Practice:
    """A drug's usual target and doses, which `choose_regimen` and `report` start from.

    Parameters
    ----------
    target : dict
        As for `compare_regimens`, at steady state.
    source : str
        Where the target comes from, or that it is only an example.
    step : float
        Doses are multiples of this, in mg.
    limits : (float, float)
        The smallest and the largest dose, in mg.
    intervals : tuple of float
        The intervals allowed, in h.
    """

    target: Mapping[Any, tuple[float, float]]
    source: str
    step: float
    limits: tuple[float, float]
    intervals: tuple[float, ...]
