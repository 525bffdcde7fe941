"""Follow a posterior that is shaped like a funnel, as one with many occasions is.

Given the patient's own effects, those of the occasions are nearly normal. But a larger volume, for
one, damps every occasion's effect on the levels, and so widens the posterior along all their axes
at once. The peak is then at the narrow end, and most of the mass is SDs away from it.

1. Find the direction in which the posterior widens fastest.
2. Pull the prior's centre along it, by steps of one SD, and find the peak each time.
3. Put a component on each: a slice of the funnel, as wide as the posterior is there.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from pkexamples.inference.mixture import Mixture
from pkexamples.inference.search import NEAR_ENOUGH, STEPS, Terrain, descend, survey
from pkexamples.inference.weights import Density

# All in posterior SDs.
NUDGE = 0.1  # for the slope of the width
SLIGHT = 0.7  # a shift of the mass from the peak that one component can cover
SLICES, THICKNESS = np.arange(-2.5, 4), 0.6  # their places around the mass, and their SD


def slices(target: Density, found: Terrain) -> Mixture | None:
    """Return components along the funnel whose narrow end is the best point, if there is one."""
    best = found.log_density().argmax()
    peak, precision = found.points[best], found.precision[best]
    root = np.linalg.cholesky(precision)
    axes = np.linalg.inv(root)  # each row is a step of one SD
    nearby = survey(target, peak + NUDGE * axes).precision
    widening = (np.linalg.slogdet(precision)[1] - np.linalg.slogdet(nearby)[1]) / (2 * NUDGE)
    if (shift := np.linalg.norm(widening)) < SLIGHT:
        return None
    direction, places = widening / shift, (shift + SLICES)[:, None]
    pull, exact = root @ direction, np.zeros(len(places), dtype=bool)
    starts = peak + places * (direction @ axes)
    along = descend(target, starts, places * pull, exact, NEAR_ENOUGH, STEPS)
    thin = along.precision + (THICKNESS**-2 - 1) * np.outer(pull, pull)
    mixture = Mixture.around(along.points, thin)
    return replace(mixture, shares=softmax(along.log_mass()) + 1e-3)
