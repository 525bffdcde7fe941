"""What one more level would be worth to a decision."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from pkexamples.decisions.regimens import Regimen, Window, exposures, listed
from pkexamples.decisions.sizes import doses_add_up
from pkexamples.decisions.targets import Aim, Loss, Target
from pkexamples.posterior import Posterior
from pkexamples.posterior.blend import Blend, Part
from pkexamples.validation import Array, finite, instance

# In widths of the residual error: how finely draws are pooled, and possible results are listed.
POOL, RESULT = 1 / 12, 1 / 6
MOST_RESULTS, SOLVED_DRAWS = 1000, 4096


def value_of_level(
    posterior: Posterior,
    times: ArrayLike,
    regimens: Iterable[Regimen],
    *,
    target: Target,
    loss: Loss | None = None,
    window: Window = None,
) -> pd.DataFrame:
    r"""Return the value of information of one more level, at each of some times.

    For every result :math:`y` that the level could have, the draws are reweighted and the best
    regimen :math:`a` is chosen anew. The risk that is expected to remain is

    .. math:: \int \min_a \sum_i w_i \, p(y \mid \theta_i) \, L(a, \theta_i) \, dy.

    It doesn't count the cost of the sample, or of waiting for it.

    Parameters
    ----------
    posterior : Posterior
        With the doses to be given until the level, from `with_doses` or `switch_to`.
    times : float or array
        When the sample could be drawn, in h.
    regimens : list
        The choices, as for `compare_regimens`, such as the ``candidates`` of a `Choice`.
    target : (float, float) or dict
        As for `compare_regimens`.
    loss : function, optional
        As for `compare_regimens`. By default, missing any part of the target costs one.
    window : (float, float), optional
        As for `compare_regimens`. The regimens must then start no earlier than the last time.

    Returns
    -------
    DataFrame
        For each ``Time``: the lowest ``Risk now``, the expected ``Risk after`` the level, and
        their difference, its ``Value``.

    Raises
    ------
    ValueError
        If a level would come too late for the choice, or a loss is infinite.

    Examples
    --------
    >>> chart = {"doses": [pk.Dose(0, 500)], "error": pk.LognormalError(0.1)}
    >>> prior = pk.DiscretePosterior.from_candidates({"CL": [2, 4], "V": 40}, [0.5, 0.5], **chart)
    >>> regimens = [pk.Dose(24, mg, interval=12) for mg in (500, 1000)]
    >>> pk.value_of_level(prior, [0, 24], regimens, target=(400, 600))["Value"].round(2).tolist()
    [0.0, 0.5]
    """
    instance("posterior", posterior, Posterior)
    aim, options, times = Aim(target, loss), listed(regimens), np.ravel(finite("times", times))
    if window is not None and times.max(initial=-np.inf) > min(doses[0].time for doses in options):
        raise ValueError("times must not follow a regimen's start, as the level would be too late")
    if not doses_add_up(posterior):  # each regimen then costs a solution
        posterior = posterior._thinned(SOLVED_DRAWS)
    losses = np.transpose(
        [aim.losses(aim.measure(x)) for x in exposures(posterior, options, window)]
    )
    losses = np.where(posterior.weights[:, None] > 0, losses, 0)
    if not np.isfinite(losses).all(axis=0).any():
        raise ValueError("loss must be finite for every draw, under one regimen at least")
    losses = np.ascontiguousarray(losses[:, np.isfinite(losses).all(axis=0)])
    now = float((posterior.weights @ losses).min())
    rows = posterior.concentration(times).values
    after = np.minimum([_risk_after(posterior, row, losses) for row in rows], now)
    return pd.DataFrame({"Time": times, "Risk now": now, "Risk after": after, "Value": now - after})


def _risk_after(posterior: Posterior, predicted: Array, losses: Array) -> float:
    """Return the risk that is expected to remain. `losses` has the axes (draw, regimen)."""
    predicted, errors = np.minimum(predicted, 1e30), posterior._errors()
    blend = Blend([Part(error, predicted[part], posterior.weights[part]) for part, error in errors])
    edges = blend.grid(np.linspace(-5, 5, 81), closest=RESULT) if blend.parts else np.zeros(1)
    edges = edges[:: 1 + len(edges) // MOST_RESULTS]
    joint = np.zeros((len(edges) + 1, losses.shape[1]))
    for part, error in errors:
        centres, weights = predicted[part], posterior.weights[part]
        _, first, pool = np.unique(error.stabilise(centres) // POOL, True, True)
        by_pool = csr_array((weights, (pool, np.arange(len(pool)))))
        mass: Array = by_pool.sum(axis=1)
        middles = np.where(mass > 1e-200, by_pool @ centres / (mass + 1e-300), centres[first])
        chances = np.diff(error.cdf(edges[:, None], middles), axis=0, prepend=0, append=1)
        joint += chances @ (by_pool @ losses[part])
    return float(joint.min(axis=1).sum())
