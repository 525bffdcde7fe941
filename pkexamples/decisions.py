"""From a posterior to a choice of dose."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from typing import cast

import pandas as pd
from numpy.typing import ArrayLike

from pkexamples.distributions import Draws
from pkexamples.kinetics import Kinetics
from pkexamples.patient import Dose, Patient
from pkexamples.posterior import PlugIn, Posterior
from pkexamples.validation import Array, finite


def compare_regimens(
    posterior: Posterior | PlugIn,
    regimens: Iterable[Dose],
    *,
    target: tuple[float, float],
    loss: Callable[[Array], ArrayLike] | None = None,
    window: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """Forecast the exposure that each regimen would give, from one posterior, without refitting.

    Parameters
    ----------
    posterior : Posterior or PlugIn
        What is known of the patient. A plug-in gives plain numbers, and no probabilities.
    regimens : list of Dose
        Each with its `interval`, such as ``Dose(48, 1000, duration=2, interval=12)``.
    target : (float, float)
        The lowest and highest acceptable AUC, in mg·h/L.
    loss : function, optional
        The cost of each AUC in an array, such as ``lambda auc: (auc < 400) + 3 * (auc > 600)``.
    window : (float, float), optional
        By default, the AUC is that of 24 h at steady state, under the latest covariates. With a
        window (h), it is the AUC between those times: each regimen replaces the charted doses
        from its own `time`, and unless it has a `count` it continues to the end.

    Returns
    -------
    DataFrame
        A row for each regimen, with ``Dose``, ``Interval``, ``Mean AUC``, ``P(below)``,
        ``P(within)``, ``P(above)`` and, given a loss, ``Expected loss``. For a plug-in, the
        results are ``Plug-in AUC`` and ``Plug-in loss``.
    """
    low, high = _range("target", target)
    if not isinstance(posterior, Posterior | PlugIn):
        raise ValueError(f"posterior must come from fit or find_map: {type(posterior).__name__}")
    rows, exposure = [], cache(partial(_exposure, posterior, window=window))
    for regimen in regimens if isinstance(regimens, Iterable) else [regimens]:
        if not isinstance(regimen, Dose) or regimen.interval is None:
            raise ValueError(f"regimens must hold Dose objects with an interval, not {regimen!r}")
        row = {"Dose": regimen.amount, "Interval": regimen.interval}
        areas = _by_scaling(exposure, regimen) if posterior.kinetics.linear else exposure(regimen)
        if isinstance(posterior, Posterior):
            auc = Draws(areas, posterior.weights)
            row["Mean AUC"] = auc.mean()
            row["P(below)"] = auc.probability_below(low)
            row["P(within)"] = auc.probability_between(low, high)
            row["P(above)"] = auc.probability_above(high)
            if loss:
                row["Expected loss"] = _expected(loss, auc)
        else:
            row["Plug-in AUC"] = areas.item()
            if loss:
                row["Plug-in loss"] = _expected(loss, Draws(areas, [1]))
        rows.append(row)
    if not rows:
        raise ValueError("regimens must hold at least one Dose")
    return pd.DataFrame(rows)


def _by_scaling(exposure: Callable[[Dose], Array], regimen: Dose) -> Array:
    """Use that exposure is a straight line in the dose, so that regimens share their work."""
    nothing = exposure(Dose(regimen.time, 0, interval=24, steady_state=regimen.steady_state))
    return nothing + (exposure(replace(regimen, amount=1024)) - nothing) * (regimen.amount / 1024)


def _exposure(
    posterior: Posterior | PlugIn, regimen: Dose, window: tuple[float, float] | None
) -> Array:
    interval = cast(float, regimen.interval)
    if window is not None:
        start, end = _range("window", window)
        if regimen.time >= end:
            raise ValueError(f"window ends before the regimen that starts at {regimen.time:g} h")
        count = regimen.count or math.ceil((end - regimen.time) / interval)
        switched = posterior.switch_to([replace(regimen, count=count)])
        return switched.kinetics.areas(posterior.factors, start, end)
    if not posterior.kinetics.linear:
        raise ValueError("window is needed, as your own structural function has no steady state")
    latest = {name: values[-1:] for name, values in posterior.kinetics.typical.items()}
    # A whole day's dose in each interval gives one interval the area of a day.
    daily = replace(regimen, time=0, amount=regimen.amount * 24 / interval, steady_state=True)
    kinetics = Kinetics(posterior.kinetics.structure, Patient([daily]), latest)
    return kinetics.areas(posterior.factors, 0, interval)


def _expected(loss: Callable[[Array], ArrayLike], auc: Draws) -> float:
    try:
        return auc.expect(loss)
    except (TypeError, ValueError) as error:
        raise ValueError(
            "loss must turn an array of AUCs into a finite cost for each, "
            f"as lambda auc: (auc < 400) + 3 * (auc > 600) does: {error}"
        ) from error


def _range(name: str, ends: ArrayLike) -> tuple[float, float]:
    values = finite(name, ends)
    if values.shape != (2,) or values[0] >= values[1]:
        raise ValueError(f"{name} must be two numbers, the lower first, not {ends!s}")
    return float(values[0]), float(values[1])
