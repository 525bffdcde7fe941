"""How well predicted concentrations explain a patient's levels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pkexamples.patient import Level, Patient, locate
from pkexamples.residual import ErrorModel
from pkexamples.residual.base import ALMOST_ZERO
from pkexamples.validation import Array

# An unbounded or unsolved concentration counts as this, and scores so badly that it has no weight.
ALMOST_INFINITE, RULED_OUT = 1e100, -1e200
# A censored level's residual is a smooth hinge, whose half square is near -log(probability).
HINGE_SLOPE, HINGE_SHIFT = 1.5, 0.9


class Likelihood:
    """A patient's levels, or others, under an error model. Predictions are (level, draw)."""

    def __init__(
        self, patient: Patient, error: ErrorModel, levels: Sequence[Level] | None = None
    ) -> None:
        levels = patient.levels if levels is None else levels
        if levels and not patient.doses:
            raise ValueError(f"{locate(levels[0], 'DV')} has no dose to explain it")
        for level in levels:
            error.check(level, before_any_dose=patient.dosing.latest(level.moment) is None)
        self.error = error
        self.measured = np.array([level.value for level in levels])[:, None]
        self.censored = np.flatnonzero([level.below_limit for level in levels])

    def by_level(self, predicted: Array) -> Array:
        """Return the log likelihood of each level. Residuals are independent, so these add."""
        if not predicted.max(initial=0) <= ALMOST_INFINITE:
            return np.where(
                predicted <= ALMOST_INFINITE, self.by_level(_capped(predicted)), RULED_OUT
            )
        terms = self.error.log_density(self.measured, predicted)
        if self.censored.size:
            limits, below = self.measured[self.censored], predicted[self.censored]
            terms[self.censored] = self.error.log_probability_below(limits, below)
        return terms

    def impossible(self, predicted: Array) -> NDArray[np.bool_]:
        """Mark where drug was measured but none is predicted, and the error can't add any."""
        impossible = (predicted <= ALMOST_ZERO) & (self.error.sd_at_zero == 0)
        impossible[self.censored] = False
        return impossible

    def exact_total(self, predicted: Array) -> Array:
        """Return the log likelihood of all levels, with ``-inf`` where one is impossible."""
        ruled_out = self.impossible(predicted) | np.isinf(predicted)
        return np.where(ruled_out, -np.inf, self.by_level(predicted)).sum(axis=0)

    def residuals(self, predicted: Array) -> Array:
        """Return residuals in SDs. For a level below a limit, only a higher prediction counts."""
        residuals = self.error.residual(self.measured, _capped(predicted))
        residuals[self.censored] = np.minimum(residuals[self.censored], 0)
        return residuals

    def stabilised_residuals(self, predicted: Array) -> Array:
        """Return residuals that stay well behaved far from the fit, to steer a search by."""
        residuals = self.error.stabilised_residual(self.measured, _capped(predicted))
        if self.censored.size:
            hinge = HINGE_SHIFT - HINGE_SLOPE * residuals[self.censored]
            residuals[self.censored] = np.logaddexp(0, hinge) / HINGE_SLOPE
        return residuals


def _capped(predicted: Array) -> Array:
    return np.fmin(predicted, ALMOST_INFINITE)
