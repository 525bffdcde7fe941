"""Compare regimens against a target."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pkexamples.decisions.regimens import Regimen, Window, describe, exposures, listed
from pkexamples.decisions.targets import Aim, Loss, Target, name_of
from pkexamples.display.errors import estimates_frame
from pkexamples.display.numbers import Estimate
from pkexamples.distributions.estimates import mean_of, quantile_of
from pkexamples.patient import Dose
from pkexamples.posterior import PlugIn, Posterior
from pkexamples.validation import Array


def compare_regimens(
    posterior: Posterior | PlugIn,
    regimens: Iterable[Regimen],
    *,
    target: Target,
    loss: Loss | None = None,
    window: Window = None,
) -> pd.DataFrame:
    """Forecast the exposure that each regimen would give, from one posterior, without refitting.

    Parameters
    ----------
    posterior : Posterior or PlugIn
        What is known of the patient. A plug-in gives plain numbers, and no probabilities.
    regimens : list
        Each a `Dose` with its `interval`, such as ``Dose(48, 1000, duration=2, interval=12)``,
        or a list of doses, such as a load and then maintenance.
    target : (float, float) or dict
        The lowest and highest acceptable AUC. Or such a range for each of ``"auc"``, ``"peak"``,
        ``"trough"``, a `TimeAbove` or a `LevelAt`; an upper end may be ``math.inf``.
    loss : function, optional
        The cost of each draw. For a pair, it takes an array of AUCs, as in
        ``lambda auc: (auc < 400) + 3 * (auc > 600)``. For a dict, it takes arrays under the same
        keys, as in ``lambda x: (x["peak"] < 16) + 3 * (x["trough"] > 1)``.
    window : (float, float), optional
        As for `Posterior.exposure`. By default, exposure is at steady state, the AUC is that of
        24 h, and a regimen with a `count` is refused. With a window (h), each regimen replaces
        the charted doses from its own `time`, and unless it has a `count` it continues to the end.

    Returns
    -------
    DataFrame
        A row for each regimen. For a pair: ``Dose``, ``Interval``, ``Mean AUC``, ``P(below)``,
        ``P(within)`` and ``P(above)``, and ``Regimen`` if the first two don't tell the rows apart.
        For a dict: the ``Regimen`` in full, its last ``Dose`` and ``Interval``, each measure's
        median and probabilities, as in ``Median peak`` and ``P(peak below)``, and the joint
        probability ``P(within)``. A loss adds ``Expected loss``. For a plug-in, the results are
        ``Plug-in AUC`` and the like, and ``Plug-in loss``.

    Raises
    ------
    ValueError
        If a regimen, the target or the loss can't be used as it is given.

    Examples
    --------
    >>> posterior = pk.worked_examples.three_clearances()
    >>> regimens = [pk.Dose(24, mg, duration=1, interval=12) for mg in (500, 1000)]
    >>> target = {"auc": (400, 600), "trough": (10, 20)}
    >>> pk.compare_regimens(posterior, regimens, target=target)["P(within)"].tolist()
    [0.2, 0.5]
    """
    aim, options = Aim(target, loss), listed(regimens)
    measured = map(aim.measure, exposures(posterior, options, window))
    rows = [
        row(posterior, aim, doses, values) for doses, values in zip(options, measured, strict=True)
    ]
    frame = estimates_frame(rows)
    if not aim.pair:
        return frame
    names = frame.pop("Regimen")
    alike = names.groupby([frame["Dose"], frame["Interval"]], dropna=False).nunique().max() > 1
    return frame.assign(Regimen=names) if alike or max(map(len, options)) > 1 else frame


def row(
    posterior: Posterior | PlugIn,
    aim: Aim,
    doses: Sequence[Dose],
    values: Mapping[Any, Array],
    *,
    in_full: bool = False,
) -> dict[str, Any]:
    """Return one regimen's row of the table, from its measures' values, with their errors.

    `in_full` names the measure and gives the expected loss, even for a pair with no loss stated.
    """
    last = doses[-1]
    found: dict[str, Any] = {
        "Regimen": describe(doses),
        "Dose": last.amount,
        "Interval": last.interval,
    }
    if isinstance(posterior, PlugIn):
        found |= {f"Plug-in {name_of(key)}": value.item() for key, value in values.items()}
        return found | ({"Plug-in loss": aim.losses(values).item()} if aim.loss else {})
    brief = aim.pair and not in_full
    for key in aim.ranges:
        draws, name = posterior._result(values[key]), "" if brief else f"{name_of(key)} "
        if brief:
            found["Mean AUC"] = mean_of(draws)
        else:
            found[f"Median {name}".strip()] = quantile_of(draws, 0.5)
        for side, there in aim.sides(key, values[key]).items():
            found[f"P({name}{side})"] = _chance(posterior, there)
    found["P(within)"] = _chance(posterior, aim.within(values))
    if aim.loss or in_full:
        found["Expected loss"] = mean_of(posterior._result(aim.losses(values)))
    return found


def _chance(posterior: Posterior, there: ArrayLike) -> Estimate:
    value, error = mean_of(posterior._result(np.asarray(there)))
    return Estimate(min(value, 1.0), error)
