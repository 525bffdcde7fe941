r"""Tell whether any patient of the model could have given the levels.

The misfit of a parameter set is :math:`\sum z^2 + \sum r^2`: the squared scores that say how
unusual the set is, and the squared residuals of the levels, both in SDs. For a patient who
follows the model, the least misfit is close to :math:`\chi^2` with as many degrees of freedom as
there are levels, and exactly so if the model is linear in its scores.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from pkexamples.inference.weights import FitError
from pkexamples.patient import locate
from pkexamples.validation import Array

if TYPE_CHECKING:
    from pkexamples.inference.target import Target

# One patient in a million may be refused by chance at the very most. The further factor of a
# thousand allows for the curvature of real models, which makes the chi-squared approximate.
REFUSED_BELOW = 1e-9


class ConflictError(FitError):
    """No patient of the model could plausibly have given these levels."""


class Conflict(NamedTuple):
    """The `chance` of levels this surprising under the model, and what to say of them."""

    chance: float
    message: str


def find_conflict(target: "Target", points: Array, *, refuse: bool) -> Conflict:
    """Judge the levels by the best of `points` (dimension, point).

    Levels that are strictly impossible are refused, whatever `refuse` says.
    """
    if not target.levels:
        return Conflict(1.0, "")
    levels, likelihood = target.patient.levels, target.likelihood
    points = np.hstack([points, np.zeros((len(points), 1))])  # the last is the typical patient
    predicted = target.predict(points, rough=target.dimension > 0)
    residuals = likelihood.residuals(predicted).clip(-1e100, 1e100)
    misfit = (points**2).sum(axis=0) + (residuals**2).sum(axis=0)
    impossible = likelihood.impossible(predicted)
    best = np.lexsort((misfit, (impossible | ~np.isfinite(predicted)).sum(axis=0)))[0]
    for index in np.flatnonzero(impossible[:, best]).tolist():
        raise ConflictError(
            f"{locate(levels[index], 'DV')} found drug when the model predicts none, which "
            f"{target.model.error} can't explain; check its time, the doses and any lag"
        )
    if np.isnan(predicted[:, best]).any():
        raise FitError("structure: the equations can't be solved, even for the typical patient")
    for index in np.flatnonzero(np.isinf(predicted[:, best])).tolist():
        raise ConflictError(
            f"{locate(levels[index], 'DV')} follows a steady state that the model can't reach: "
            "the doses exceed what the body can eliminate. Check them, and the model's units"
        )
    # One gross level among many good ones is judged on its own too.
    alone = 2 * target.levels * ndtr(-np.abs(residuals[:, best]).max())
    chance = min(float(chdtrc(target.levels, misfit[best])), float(alone))
    # A fit can pass through a few levels, so then it is the typical patient who shows the odd one.
    judge = best if target.levels > target.dimension else -1
    worst = np.abs(likelihood.stabilised_residuals(predicted)[:, judge]).argmax()
    level, unit = levels[int(worst)], target.model.concentration_unit
    value = f"{'<' if level.below_limit else ''}{level.value:g} {unit}"
    message = (
        f"{locate(level, 'DV')} is {value}, where a typical patient would have "
        f"{predicted[worst, -1]:.3g}. Check the units of doses (mg), levels ({unit}) and durations "
        "(h), the decimal point, the sample's time, any missing doses, and whether the sample came "
        "from the infusion line"
    )
    if refuse and chance < REFUSED_BELOW:
        raise ConflictError(
            f"the model can't explain the levels: {message}. To go ahead regardless, pass "
            "allow_conflict=True"
        )
    return Conflict(chance, message)
