"""The plainest route to a posterior: prior times likelihood at every point of a grid."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from pkexamples.inference.conflict import find_conflict
from pkexamples.inference.target import Target
from pkexamples.inference.weights import FitError
from pkexamples.patient import Patient
from pkexamples.population import PopulationModel
from pkexamples.posterior import Posterior
from pkexamples.validation import Array

# Points along each axis, by the number of random effects: for the result, and to find its bounds.
GRID_POINTS, SCOUTING_POINTS = {1: 2001, 2: 301, 3: 101}, {1: 2001, 2: 201, 3: 41}
MAX_GRID = 10_000_000
FIRST_REACH = 7.0  # prior SDs each way
DEPTH = 16.0  # a cell this far below the highest log density may be left out
MAX_PASSES = 12
COARSE = 0.05  # posterior SDs by which a mean may move when every other point is dropped


@dataclass(frozen=True, eq=False, repr=False)
class GridPosterior(Posterior):
    """A `Posterior` on a grid that is even in the log parameters.

    Attributes
    ----------
    axes : dict
        The values of each varying parameter along its axis.
    """

    axes: dict[str, Array]

    @property
    def mass(self) -> Array:
        """The probability of each cell, with one array axis for each of `axes`."""
        return self.weights.reshape([len(axis) for axis in self.axes.values()])


def grid_posterior(
    model: PopulationModel,
    patient: Patient,
    *,
    points: int | None = None,
    allow_conflict: bool = False,
) -> GridPosterior:
    """Return the posterior from prior times likelihood at every point of a grid.

    Coarser grids first find the box that holds the posterior. The method suits one to three
    random effects, because its cost is `points` to the power of their number.

    Parameters
    ----------
    model : PopulationModel
        The prior and the error model, with no variation between occasions.
    patient : Patient
        Doses, levels and covariates, in the model's units.
    points : int, optional
        Points along each axis. A grid of your own size is returned as it is.
    allow_conflict : bool
        Whether to go ahead with levels that the model can't explain, as for `fit`.

    Returns
    -------
    GridPosterior

    Raises
    ------
    FitError
        If the default grid is too coarse: a mean moves by 0.05 SD between its odd and even cells.
    """
    target, names = Target(model, patient), model.random_effects
    if len(names) not in GRID_POINTS or target.own < len(names) or model.occasion_effects:
        raise ValueError(
            "model needs one to three random effects, not perfectly correlated, and no occasions"
        )
    size = GRID_POINTS[len(names)] if points is None else points
    if not isinstance(size, int | np.integer) or size < 2 or int(size) ** len(names) > MAX_GRID:
        raise ValueError(f"points must be a whole number from 2, for at most {MAX_GRID:,} cells")
    low, high, best = _bounds(target)
    axes = np.linspace(low, high, size).T
    scores, log_density = _evaluate(target, axes)
    if points is None and _too_coarse(scores, log_density):
        raise FitError("the grid is too coarse for this posterior; use fit, or raise points")
    find_conflict(
        target, np.column_stack([best, scores[:, log_density.argmax()]]), refuse=not allow_conflict
    )
    typical = target.charted.typical.at(None)
    return GridPosterior(
        target.sets(scores, None),
        softmax(log_density),
        model.error,
        {name: typical[name] * np.exp(axis) for name, axis in zip(names, axes, strict=True)},
        refit=partial(grid_posterior, model, points=points, allow_conflict=allow_conflict),
        **target.units,
    )


def _evaluate(target: Target, axes: Array) -> tuple[Array, Array]:
    """Return the scores and the log density of every combination of the random effects."""
    etas = np.array(np.meshgrid(*axes, indexing="ij")).reshape(len(axes), -1)
    scores = np.linalg.inv(target.model.omega_root) @ etas
    return scores, target.log_density(scores)


def _bounds(target: Target) -> tuple[Array, Array, Array]:
    """Widen a box where the mass meets its edge, and trim it elsewhere, until it settles."""
    high = FIRST_REACH * np.sqrt(np.diag(target.model.omega))
    low, size = -high, SCOUTING_POINTS[target.own]
    for _ in range(MAX_PASSES):
        scores, log_density = _evaluate(target, np.linspace(low, high, size).T)
        held = (log_density >= log_density.max() - DEPTH).reshape([size] * target.own)
        cells, width = np.array(np.nonzero(held)), high - low
        first, last = cells.min(axis=1), cells.max(axis=1)
        first = np.where(first == 0, -size // 2, first - 1)
        last = np.where(last == size - 1, size + size // 2, last + 1)
        low, high = low + width * first / (size - 1), low + width * last / (size - 1)
        if (first >= 0).all() and (last < size).all() and (high - low > 0.7 * width).all():
            break
    return low, high, scores[:, log_density.argmax()]


def _too_coarse(scores: Array, log_density: Array) -> bool:
    """Compare the black and the white cells, as on a chessboard of odd width."""
    weights = softmax(log_density)
    sd = np.sqrt((scores - (scores @ weights)[:, None]) ** 2 @ weights)
    black, white = (scores[:, n::2] @ softmax(log_density[n::2]) for n in (0, 1))
    return bool((np.abs(black - white) / 2 >= COARSE * sd).any() or weights.max() > 0.1)
