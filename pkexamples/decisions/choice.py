"""Search the practical regimens for the one with the lowest expected loss."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from pkexamples.decisions.comparison import row
from pkexamples.decisions.regimens import charted_regimen, describe, exposures
from pkexamples.decisions.sizes import Doses, Window, doses_add_up
from pkexamples.decisions.targets import Aim, Loss, Target, name_of
from pkexamples.display import Output, Shown, table
from pkexamples.display.errors import estimates_frame
from pkexamples.display.numbers import percent
from pkexamples.kinetics.steps import FAIR, ROUGH
from pkexamples.patient import Dose
from pkexamples.posterior import Posterior
from pkexamples.validation import finite, instance, number, ordered_pair, positive

MAX_REGIMENS = 5000
MAX_HELD = 14  # doses, while waiting for a level that is too high to fall
SHOWN = 6  # rows of the table in a notebook
# Among more than so many regimens, so few draws with so much slack judge them all, and then all
# draws judge those that are shown. It goes by whether doses add up, which is far cheaper.
SCREENING = {True: (100, 1024, FAIR), False: (SHOWN, 256, ROUGH)}


@dataclass(frozen=True, eq=False, repr=False)
class Choice(Shown):
    """The result of `choose_regimen`. It shows as a verdict and the best few regimens.

    Attributes
    ----------
    regimen : list of Dose or None
        The best acceptable regimen, or None if there is none. It opens with a dose of zero if
        doses are to be held first. Pass it to `Posterior.exposure` with a window to see its course.
    acceptable : bool
        Whether any regimen reached the probability that was asked for.
    at_edge : bool
        Whether the best, or the nearest, has the smallest or the largest dose that was searched.
    held : int
        How many doses to hold before it starts.
    table : DataFrame
        As from `compare_regimens`, the best first. For a saturable drug, or over 100 regimens,
        the rows after the sixth rest on fewer draws, and so hold fewer digits.
    candidates : list
        The regimen of each row, as `value_of_level` takes them.
    verdict : str
        The result in words.
    """

    regimen: list[Dose] | None
    acceptable: bool
    at_edge: bool
    held: int
    table: pd.DataFrame
    candidates: list[Doses]
    verdict: str

    def _parts(self) -> list[str | Output]:
        wanted = [name for name in self.table.columns if name.startswith(("Regimen", "Median"))]
        shown = self.table[[*wanted, "P(within)", "Expected loss"]].head(SHOWN)
        medians = {
            name: 0 if shown[name].min() > 50 else 2 if shown[name].min() < 2 else 1
            for name in wanted[1:]
        }
        return [self.verdict, table(shown, medians)]


def choose_regimen(
    posterior: Posterior,
    *,
    target: Target,
    step: float,
    limits: tuple[float, float],
    intervals: Sequence[float],
    like: Dose | None = None,
    loss: Loss | None = None,
    window: Window = None,
    acceptable: float = 0.5,
) -> Choice:
    """Find the practical regimen with the lowest expected loss, or say that none is acceptable.

    Holding doses is considered too. Over a window, giving no drug at all is one of the choices.
    At steady state a pause leaves no trace, so the best regimen is held back for as long as
    starting it would probably overshoot the target.

    Parameters
    ----------
    posterior : Posterior
        What is known of the patient.
    target : (float, float) or dict
        As for `compare_regimens`.
    step : float
        Every dose is a whole multiple of this, in mg.
    limits : (float, float)
        The smallest and the largest dose, in mg.
    intervals : list of float
        The intervals allowed, in h.
    like : Dose, optional
        Gives the time of the first dose, the duration and the route. By default, they are those
        of `charted_regimen`. Among equally good regimens, the one nearest its interval wins.
    loss : function, optional
        As for `compare_regimens`. By default, missing any part of the target costs one.
    window : (float, float), optional
        As for `compare_regimens`.
    acceptable : float
        The least probability of meeting the whole target for a regimen to be acceptable.

    Returns
    -------
    Choice

    Raises
    ------
    ValueError
        If no dose fits the step and the limits, or there are over 5,000 regimens.

    Examples
    --------
    >>> posterior = pk.worked_examples.three_clearances()
    >>> options = {"step": 250, "limits": (250, 2000), "intervals": [12]}
    >>> choice = pk.choose_regimen(posterior, target=(400, 600), **options)
    >>> choice.regimen[-1].amount
    1000.0
    """
    instance("posterior", posterior, Posterior)
    if not 0 <= number("acceptable", acceptable) <= 1:
        raise ValueError(f"acceptable is a probability (0.5 for 50%), not {acceptable}")
    charted = charted_regimen(posterior.patient) if like is None or _dosed(posterior) else None
    like = like or charted
    instance("like", like, Dose)
    assert like is not None
    follows_one_dose = like == charted and like.interval is None
    aim, amounts = Aim(target, loss), _amounts(step, limits)
    options = list(_options(like, amounts, intervals, window))
    if follows_one_dose and window is None:  # the next is due one interval after it
        first = posterior.patient.first_dose
        options = [(replace(x, time=max(x.time, first + (x.interval or 0))),) for (x,) in options]
    judge = partial(_judged, aim=aim, window=window, like=like, least=acceptable)
    most, few, slack = SCREENING[doses_add_up(posterior)]
    if len(options) > most:
        ranked = judge(posterior._thinned(few, slack), options)
        ranked[:SHOWN] = judge(posterior, [doses for doses, _ in ranked[:SHOWN]])
    else:
        ranked = judge(posterior, options)
    options, frame = [doses for doses, _ in ranked], estimates_frame(row for _, row in ranked)
    best = frame.iloc[0]
    regimen, good = options[0], bool(best["P(within)"] >= acceptable)
    held = 0
    if window is not None and not best["Dose"]:
        held = math.ceil((window[1] - like.time) / (like.interval or window[1] - like.time))
    elif window is None:
        held = _doses_to_hold(posterior, aim, regimen[-1], best)
        regimen = after_pause(regimen[-1], held)
    edge = {amounts[0]: "smallest", amounts[-1]: "largest"}.get(best["Dose"], "")
    verdict = _verdict(aim.describe(posterior.unit), best, good, acceptable, held, regimen, edge)
    return Choice(list(regimen) if good else None, good, bool(edge), held, frame, options, verdict)


def _dosed(posterior: Posterior) -> bool:
    return any(dose.amount for dose in posterior.patient.doses)


def _amounts(step: float, limits: tuple[float, float]) -> list[float]:
    step, (low, high) = positive("step", step), ordered_pair("limits", limits)
    first, last = max(1, np.ceil(round(low / step, 9))), np.floor(round(high / step, 9))
    if not first <= last < first + MAX_REGIMENS:
        raise ValueError(f"limits must hold 1 to {MAX_REGIMENS:,} multiples of step, {step:g} mg")
    multiples = range(int(first), int(last) + 1)
    return [round(multiple * step, 9) for multiple in multiples]


def _options(
    like: Dose, amounts: list[float], intervals: Sequence[float], window: Window
) -> Iterator[Doses]:
    continuous = like.duration == like.interval
    allowed = [positive("intervals", hours) for hours in np.unique(finite("intervals", intervals))]
    allowed = [hours for hours in allowed if continuous or hours >= like.duration]
    if not allowed or len(allowed) * len(amounts) > MAX_REGIMENS:
        raise ValueError(
            "intervals must hold one as long as the infusion, and give at most "
            f"{MAX_REGIMENS:,} regimens"
        )
    for hours in allowed:
        duration = hours if continuous else like.duration
        dose = replace(like, duration=duration, interval=hours, count=None, steady_state=False)
        yield from ((replace(dose, amount=mg),) for mg in amounts)
    if window:
        yield (replace(dose, amount=0),)


def after_pause(dose: Dose, held: int) -> Doses:
    """Return the regimen that starts `dose` after so many of its doses are `held`."""
    later = replace(dose, time=dose.time + held * (dose.interval or 0))
    return (Dose(dose.time, 0), later) if held else (dose,)


def _judged(
    posterior: Posterior, options: list[Doses], aim: Aim, window: Window, like: Dose, least: float
) -> list[tuple[Doses, dict[str, Any]]]:
    """Return each regimen with its row of the table, the best first."""
    judged = []
    for doses, exposure in zip(options, exposures(posterior, options, window), strict=True):
        found = row(posterior, aim, doses, values := aim.measure(exposure), in_full=True)
        fails, risk = found["P(within)"].value < least, found["Expected loss"].value
        # Where every regimen misses, the losses tie, and the nearest miss is the one to show.
        distance = float(posterior.weights @ aim.distance(values))
        change = abs((doses[-1].interval or 0) - (like.interval or 24))
        judged.append(((fails, round(risk, 4), round(distance, 6), change), doses, found))
    return [(doses, found) for _, doses, found in sorted(judged, key=itemgetter(0))]


def _doses_to_hold(posterior: Posterior, aim: Aim, dose: Dose, steady: Any) -> int:
    """Count the doses to skip until the first day's exposure is no longer probably too high."""
    interval = dose.interval or 24
    span = interval * math.ceil(24 / interval) if "auc" in aim.ranges else interval
    some = posterior._thinned(4 * SCREENING[doses_add_up(posterior)][1])
    for held in range(MAX_HELD):
        start = dose.time + held * interval
        values = aim.measure(some.exposure(after_pause(dose, held), window=(start, start + span)))
        values = {key: v * (24 / span if key == "auc" else 1) for key, v in values.items()}
        if all(
            some.weights @ (values[key] > high)
            <= max(0.5, steady[f"P({name_of(key)} above)"] + 0.05)
            for key, (_, high) in aim.ranges.items()
        ):
            return held
    return MAX_HELD


def _verdict(
    aim: str, best: Any, good: bool, least: float, held: int, regimen: Doses, edge: str
) -> str:
    name, chance = describe(regimen[-1]), percent(best["P(within)"])
    text = f"The best regimen is {name}. Its chance of meeting the target ({aim}) is {chance}."
    if not good:
        text = (
            f"No regimen is acceptable: none has a {percent(least)} chance of meeting the target "
            f"({aim}). The nearest, {name}, has {chance}."
        )
    if not best["Dose"]:
        text += " That is, hold every dose until the window ends."
    elif held:
        count = "one dose" if held == 1 else f"{'at least ' * (held == MAX_HELD)}{held} doses"
        text += f" Hold {count} first, as there is too much drug now."
    return text + f" Its dose is the {edge} that was searched, so a better may lie beyond." * bool(
        edge
    )
