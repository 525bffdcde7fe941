"""The checks that need no further fit. A posterior shows their concerns wherever it appears."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from pkexamples.distributions import Draws
from pkexamples.patient import Patient, locate
from pkexamples.posterior import Likelihood

if TYPE_CHECKING:
    from pkexamples.inference.fitting import FittedPosterior

RARE_LEVELS = 0.01  # the share of the model's patients whose levels are called surprising
WASHOUT = 2.0  # dosing intervals after the last dose


class Check(NamedTuple):
    """A value, the side and limit at which to look closer, and what to do then."""

    name: str
    value: float
    side: Literal["above", "below"]
    limit: float
    advice: str

    @property
    def fine(self) -> bool:
        """Whether the value is within its limit."""
        return self.value <= self.limit if self.side == "above" else self.value >= self.limit


def quick_checks(posterior: "FittedPosterior") -> Iterator[Check]:
    """Yield the checks of the computation, and then those of the patient."""
    sampling, patient, own = posterior.sampling, posterior.patient, posterior.sets.own
    advice = "Means are less precise than usual: report fewer digits, or fit with more draws."
    yield Check(
        "Monte Carlo error (posterior SDs)", sampling.monte_carlo_error, "above", 0.01, advice
    )
    advice = "The weights are skewed: don't rely on small tail probabilities."
    heaviest = 100 * sampling.largest_weight * (sampling.draws > 1)
    yield Check("Heaviest draw (% of the weight)", heaviest, "above", 0.2, advice)

    misses = np.abs(residuals(posterior).mean())
    # Among many levels, one strays further by chance.
    limit = max(2.5, round(float(-ndtri(0.025 / max(len(misses), 1))), 1))
    where = locate(patient.levels[int(misses.argmax())], "DV") if patient.levels else ""
    advice = f"A level fits badly ({where}): check its time and value, and the doses before it."
    yield Check("Worst level (residual SDs)", misses.max(initial=0), "above", limit, advice)
    chance, message = posterior.conflict
    advice = f"The levels surprise the model: {message}."
    yield Check("Levels this surprising (%)", 100 * chance, "below", 100 * RARE_LEVELS, advice)
    further = chdtrc(len(own), (own**2).sum(axis=0)) @ posterior.weights if len(own) else 1
    advice = "The patient is far from typical: check the chart, and that the model suits them."
    yield Check("Patients further from typical (%)", 100 * further, "below", 2.5, advice)
    yield _washout(patient)
    yield _extrapolation(posterior)


def residuals(posterior: "FittedPosterior") -> Draws:
    """Return the distribution of each level's residual, in SDs."""
    likelihood = Likelihood(posterior.patient, posterior.model.error)
    return posterior.fitted().map(likelihood.residuals)


def _washout(patient: Patient) -> Check:
    longest, advice = 0.0, ""
    for level in patient.levels:
        hours, interval = patient.dosing.latest(level.moment) or (0, None)
        if interval and hours / interval > longest:
            longest = hours / interval
            advice = (
                f"A level was read as a washout ({locate(level, 'DV')}, {hours:.4g} h after the "
                "last dose). If the doses went on, list them, or give ADDL."
            )
    return Check("Longest time since a dose (intervals)", longest, "above", WASHOUT, advice)


def _extrapolation(posterior: "FittedPosterior") -> Check:
    outside = []
    for name, spec in posterior.model.covariates.items():
        if spec.studied:
            (low, high), values = spec.studied, posterior.sets.charted.typical.values_of(name)
            if beyond := [value for value in values if not low <= value <= high]:
                outside.append(f"{name} of {beyond[-1]:.4g} (studied: {low:g} to {high:g})")
    advice = f"The model is extrapolated to {' and '.join(outside)}: trust the levels over it."
    return Check("Covariates beyond those studied", len(outside), "above", 0, advice)
