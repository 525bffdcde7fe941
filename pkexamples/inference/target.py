"""The posterior density that every method here explores."""

import numpy as np

from pkexamples.patient import Patient, locate
from pkexamples.population import PopulationModel
from pkexamples.posterior import Likelihood
from pkexamples.residual import LOG_ROOT_TWO_PI
from pkexamples.validation import Array, instance

LARGEST_ETA = 50.0  # a parameter is never taken further than e^50 from its typical value


class FitError(ValueError):
    """No trustworthy posterior could be found for this model and these levels."""


class Target:
    """One patient's posterior, over *scores*: coordinates in which the prior is standard normal.

    Arrays of scores have the axes (dimension, point).
    """

    def __init__(self, model: PopulationModel, patient: Patient) -> None:
        instance("model", model, PopulationModel)
        self.model = model
        self.kinetics = model.kinetics(patient)
        self.likelihood = Likelihood(patient, model.error)
        self.dimension = model.omega_root.shape[1]

    def factors(self, scores: Array) -> dict[str, Array]:
        """Return what each varying parameter's typical value is multiplied by."""
        eta = np.clip(self.model.omega_root @ scores, -LARGEST_ETA, LARGEST_ETA)
        return dict(zip(self.model.random_effects, np.exp(eta), strict=True))

    def predict(self, scores: Array) -> Array:
        """Return concentrations with the axes (level, point)."""
        return self.kinetics.at_levels(self.factors(scores))

    def log_density(self, scores: Array) -> Array:
        """Return the log of prior times likelihood."""
        total = -0.5 * np.einsum("ij,ij->j", scores, scores) - self.dimension * LOG_ROOT_TWO_PI
        block = max(256, 2**16 // max(len(self.likelihood.measured), 1))  # fits in the cache
        for start in range(0, len(total), block):
            part = slice(start, start + block)
            total[part] += self.likelihood.by_level(self.predict(scores[:, part])).sum(axis=0)
        return total

    def check_possible(self, best: Array) -> None:
        """Refuse a level at which even the best point predicts no drug, unless error allows it."""
        for index in np.flatnonzero(
            self.likelihood.impossible(self.predict(best[:, None]))
        ).tolist():
            raise FitError(
                f"{locate(self.kinetics.patient.levels[index], 'DV')} found drug when the model "
                f"predicts none, which {self.model.error} can't explain; check its time, the "
                "doses and any lag"
            )
