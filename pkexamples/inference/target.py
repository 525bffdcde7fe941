"""The posterior density that every method here explores."""

from typing import Any

import numpy as np

from pkexamples.inference.conflict import ConflictError
from pkexamples.kinetics.sets import NUMBERS_IN_MEMORY
from pkexamples.kinetics.steps import EXACT, ROUGH, blocks
from pkexamples.kinetics.timeline import Timeline
from pkexamples.patient import Patient
from pkexamples.population import PopulationModel, RandomSets
from pkexamples.posterior import Likelihood
from pkexamples.residual.base import LOG_ROOT_TWO_PI
from pkexamples.validation import Array, instance

CACHED_LEVELS = 2**16  # predictions at once, so that their likelihood fits the processor's cache


class Target:
    """One patient's posterior, over *scores*: coordinates in which the prior is standard normal.

    Arrays of scores have the axes (dimension, point). The patient's `own` come first. Of the
    occasions, only those that some level can see have scores: the rest keep their prior.
    """

    def __init__(self, model: PopulationModel, patient: Patient, slack: float = EXACT) -> None:
        instance("model", model, PopulationModel)
        self.slack = slack
        self.model, self.patient, self.charted = model, patient, model.kinetics(patient)
        try:
            self.likelihood = Likelihood(patient, model.error)
        except ValueError as error:
            raise ConflictError(str(error)) from None
        moments = [level.moment for level in patient.levels]
        openings, occasions, self._values = self.charted.periods(
            max(moments).time if moments else 0
        )
        self._timeline = Timeline(patient, moments, openings)
        self.seen = sorted(
            {n for steps, _, _ in self._timeline.parts for n in occasions[steps.rows]}
        )
        # A period that no level sees may borrow any occasion's scores.
        self._occasion = np.searchsorted(self.seen[:-1], occasions)
        self.own, self.levels = model.omega_root.shape[1], len(moments)
        self.dimension = self.own + len(self.seen) * len(model.occasion_effects)

    def predict(self, scores: Array, rough: bool = False) -> Array:
        """Return concentrations with the axes (level, point), if `rough` to three digits or so."""
        if not self.seen:  # no level follows a dose
            return np.zeros((self.levels, scores.shape[1]))
        by_occasion = scores[self.own :].reshape(len(self.seen), -1, scores.shape[1])
        values = self._values(scores[: self.own], by_occasion[self._occasion])
        self._timeline.allow(ROUGH if rough else self.slack)
        amounts = self._timeline.at_ends(self.model.equations.concentrations, values)
        return np.broadcast_to(self.model.unit_scale * amounts, (self.levels, scores.shape[1]))

    def log_density(self, scores: Array) -> Array:
        """Return the log of prior times likelihood."""
        total = -0.5 * np.einsum("ij,ij->j", scores, scores) - self.dimension * LOG_ROOT_TWO_PI
        size = min(
            NUMBERS_IN_MEMORY // self._timeline.size, max(CACHED_LEVELS // (self.levels + 1), 256)
        )
        for part in blocks(len(total), size):
            total[part] += self.likelihood.by_level(self.predict(scores[:, part])).sum(axis=0)
        return total

    def misfit(self, scores: Array) -> tuple[Array, Array]:
        """Return minus the log likelihood, and smooth residuals (level, point) that resemble it."""
        predicted = self.predict(scores, rough=True)
        cost = -self.likelihood.by_level(predicted).sum(axis=0)
        return cost, self.likelihood.stabilised_residuals(predicted)

    def sets(self, scores: Array, seed: int | None) -> RandomSets:
        """Return the parameter sets that `scores` stand for."""
        return self.charted.sets(scores, self.seen, seed)

    @property
    def units(self) -> dict[str, Any]:
        """The model's units, as keywords for a posterior or a plug-in."""
        return {"units": self.model.units, "unit": self.model.concentration_unit}
