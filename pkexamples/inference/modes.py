"""The MAP: the highest peak of a posterior density."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pkexamples.inference.checks import RARE_LEVELS
from pkexamples.inference.conflict import Conflict, find_conflict
from pkexamples.inference.importance import FEW_DIMENSIONS, NEGLIGIBLE, STARTS
from pkexamples.inference.mixture import Mixture
from pkexamples.inference.peaks import LEAST_GAIN, Peaks, climb
from pkexamples.inference.search import STEPS, Terrain, descend, explore
from pkexamples.inference.target import Target
from pkexamples.kinetics.steps import Indices
from pkexamples.patient import Level, Patient
from pkexamples.population import PopulationModel, RandomSets
from pkexamples.posterior import PlugIn
from pkexamples.validation import Array, Scale, one_of


@dataclass(frozen=True, eq=False, repr=False)
class MapEstimate(PlugIn):
    """A `PlugIn` at a peak of the posterior density.

    With occasions, the peak is that of the patient's effects and all occasions' together. An
    occasion that no level sees has effects of zero.

    Attributes
    ----------
    scale : {"log", "natural"}
        The scale on which the density was maximised.
    log_density : float
        The log posterior density there, up to a constant that all of its modes share.
    covariance : array
        The inverse curvature there, for the random effects in the order of `eta`.
    other_modes : tuple of MapEstimate
        Any lower peaks that were found, the highest first.
    """

    scale: Scale
    log_density: float
    covariance: Array
    conflict: Conflict
    other_modes: tuple["MapEstimate", ...] = ()

    def __repr__(self) -> str:
        chance, message = self.conflict
        caution = f"Caution: the levels surprise the model: {message}.\n"
        return caution * (chance < RARE_LEVELS) + super().__repr__()


def find_map(model: PopulationModel, patient: Patient, *, scale: Scale) -> MapEstimate:
    """Return the highest peak of the posterior density, searched for from many starts.

    Like NONMEM, it returns a peak even for levels that `fit` refuses, and shows a caution with it.

    Parameters
    ----------
    model : PopulationModel
        The prior and the error model.
    patient : Patient
        Doses, levels and covariates, in the model's units.
    scale : {"log", "natural"}
        Maximise the density of the log parameters (as NONMEM does), or that of the parameters
        themselves. The answers differ, so there is no default. Occasions' effects stay on the
        log scale.

    Returns
    -------
    MapEstimate

    Raises
    ------
    ConflictError
        If a level is impossible for all parameters.

    Examples
    --------
    >>> patient = pk.Patient([pk.Dose(0, 320)], [pk.Level(12, 3.0)])
    >>> best = pk.find_map(pk.published.theophylline(), patient, scale="log")
    >>> round(best.parameters["CL"], 1)
    3.3
    """
    target, root = Target(model, patient), model.omega_root
    centre = np.zeros(target.dimension)
    if one_of("scale", scale, "log", "natural") == "natural":
        if target.own < len(root):
            raise ValueError("scale: perfectly correlated parameters have no natural-scale density")
        # The Jacobian, exp(-sum of eta), has the same effect as moving the prior's centre.
        centre[: target.own] = -root.sum(axis=0)
    (shapes, heights, _), conflict = find_peaks(target, centre, refuse=False)

    def estimate(scores: Array, height: float, spread: Array) -> MapEstimate:
        covariance = root @ spread[: target.own, : target.own] @ root.T
        sets, label = target.sets(scores[:, None], None), f"{scale}-scale MAP"
        return MapEstimate(sets, label, scale, height, covariance, conflict, **target.units)

    best, *others = map(estimate, shapes.centres, heights.tolist(), shapes.scales)
    return replace(best, other_modes=tuple(others))


def running_maps(
    model: PopulationModel, patient: Patient, further: Sequence[Sequence[Level]]
) -> RandomSets:
    """Return the log-scale MAP now, and after each of some `further` batches of levels.

    The later ones descend, all at once, from each of the present peaks. There are no occasions.
    """
    target = Target(model, patient)
    peaks = find_peaks(target, np.zeros(target.dimension), refuse=False)[0].shapes.centres
    best = peaks[:1].repeat(1 + len(further), axis=0)
    if further and target.dimension:
        levels = [*patient.levels, *(level for batch in further for level in batch)]
        counts = len(patient.levels) + np.cumsum([len(batch) for batch in further])
        partly = _Partly(Target(model, patient.with_levels(levels)), counts.repeat(len(peaks)))
        starts = np.tile(peaks, (len(further), 1))
        found = descend(partly, starts, 0 * starts, np.zeros(len(starts), bool), LEAST_GAIN, STEPS)
        highest = found.log_density().reshape(len(further), -1).argmax(axis=1)
        best[1:] = found.points[len(peaks) * np.arange(len(further)) + highest]
    return target.sets(best.T, None)


class _Partly:
    """A target of which each start of a search sees only so many of the first levels."""

    def __init__(self, target: Target, counts: Indices) -> None:
        self.target, self.dimension, self.levels = target, target.dimension, target.levels
        self.seen = np.arange(target.levels)[:, None] < counts.repeat(target.dimension + 1)

    def misfit(self, scores: Array) -> tuple[Array, Array]:
        predicted, likelihood = self.target.predict(scores), self.target.likelihood
        cost = -likelihood.by_level(predicted).sum(axis=0, where=self.seen)
        return cost, likelihood.stabilised_residuals(predicted) * self.seen


def find_peaks(target: Target, centre: Array, refuse: bool) -> tuple[Peaks, Conflict]:
    """Search for the peaks, with the prior centred on `centre`."""
    if not (target.dimension and target.seen):
        prior = Mixture(np.ones(1), centre[None], np.eye(target.dimension)[None])
        conflict = find_conflict(target, centre[:, None], refuse=refuse)
        return Peaks(prior, np.zeros(1), np.zeros(1, dtype=int)), conflict
    starts = STARTS if target.dimension <= FEW_DIMENSIONS else STARTS // 2
    found = explore(target, starts, np.random.default_rng(0), centre, along_ridges=False)
    conflict = find_conflict(target, found.points.T, refuse=refuse)
    heights = found.log_density(centre)
    promising = Terrain(*(part[heights >= heights.max() - NEGLIGIBLE] for part in found))
    return climb(target, promising, centre), conflict
