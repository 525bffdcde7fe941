"""The Gaussian (Laplace) approximation, for comparison with `fit`."""

from functools import partial

import numpy as np

from pkexamples.distributions.groups import deal
from pkexamples.distributions.sobol import even_normals
from pkexamples.inference.fitting import DRAWS, fit
from pkexamples.inference.modes import find_peaks
from pkexamples.inference.target import Target
from pkexamples.patient import Patient
from pkexamples.population import PopulationModel
from pkexamples.posterior import Posterior


def gaussian_approximation(
    model: PopulationModel, patient: Patient, *, seed: int = 0, allow_conflict: bool = False
) -> Posterior:
    """Return draws from the Laplace approximation: one normal curve on the log-scale MAP.

    Its spread comes from the curvature at that peak, so it misses skew, bends and other modes.

    Parameters
    ----------
    model : PopulationModel
        The prior and the error model.
    patient : Patient
        Doses, levels and covariates, in the model's units.
    seed : int
        The same seed gives the same result.
    allow_conflict : bool
        Whether to go ahead with levels that the model can't explain, as for `fit`.

    Returns
    -------
    Posterior
    """
    target, rng = Target(model, patient), np.random.default_rng(seed)
    if not target.dimension:
        return fit(model, patient, seed=seed, allow_conflict=allow_conflict)
    shapes = find_peaks(target, np.zeros(target.dimension), refuse=not allow_conflict)[0].shapes
    shifts = np.linalg.cholesky(shapes.scales[0]) @ even_normals(DRAWS, target.dimension, rng)
    sets = target.sets(shapes.centres[0, :, None] + shifts, int(rng.integers(2**32)))
    refit = partial(gaussian_approximation, model, seed=seed, allow_conflict=allow_conflict)
    weights, groups = np.full(DRAWS, 1 / DRAWS), deal([DRAWS])
    return Posterior(sets, weights, model.error, groups=groups, refit=refit, **target.units)
