"""How well predicted concentrations explain a patient's levels."""

import math
from bisect import bisect

import numpy as np
from numpy.typing import NDArray

from pkexamples.patient import Level, Patient, chart_order, locate, tidy_time
from pkexamples.residual import ALMOST_ZERO, ErrorModel
from pkexamples.validation import Array


class Likelihood:
    """A patient's levels under an error model. Predictions have the axes (level, draw)."""

    def __init__(self, patient: Patient, error: ErrorModel) -> None:
        if patient.levels and not patient.doses:
            raise ValueError(f"{locate(patient.levels[0], 'DV')} has no dose to explain it")
        for level, drug_free in zip(patient.levels, _drug_free(patient), strict=True):
            error.check(level, before_any_dose=drug_free)
        self.error = error
        self.measured = np.array([level.value for level in patient.levels])[:, None]
        self.censored = np.flatnonzero([level.below_limit for level in patient.levels])
        self._stabilised = error.stabilise(self.measured)

    def by_level(self, predicted: Array) -> Array:
        """Return the log likelihood of each level. Residuals are independent, so these add."""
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
        return np.where(self.impossible(predicted), -np.inf, self.by_level(predicted)).sum(axis=0)

    def stabilised_residuals(self, predicted: Array) -> Array:
        """Return residuals that stay well behaved far from the fit, to steer a search by."""
        residuals = self.error.stabilise(predicted) - self._stabilised
        if self.censored.size:  # a smooth hinge: only predictions above the limit count
            residuals[self.censored] = np.logaddexp(0, 1.5 * residuals[self.censored] + 0.9) / 1.5
        return residuals


def _drug_free(patient: Patient) -> list[bool]:
    """Say of each level whether it precedes every dose since the start or the last reset."""
    doses = [dose for dose in patient.doses if dose.amount > 0]
    dosed, resets = [chart_order(d) for d in doses], [chart_order(r) for r in patient.resets]

    def drug_free(level: Level) -> bool:
        moment = chart_order(level)
        given, emptied = bisect(dosed, moment), bisect(resets, moment)
        if given == 0:
            return not (doses and doses[0].steady_state and moment[0] == tidy_time(doses[0].time))
        return dosed[given - 1] < (resets[emptied - 1] if emptied else (-math.inf,))

    return [drug_free(level) for level in patient.levels]
