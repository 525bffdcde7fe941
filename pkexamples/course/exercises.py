"""Exercises that check the reader's number in the page."""

import math
from collections.abc import Mapping
from html import escape
from itertools import combinations

from pkexamples.course.widget import WAKE_UP, widget_html
from pkexamples.display.numbers import format_number
from pkexamples.display.output import Output, escape_markdown

# The significant figures that exercise.js judges.
JUDGED_FIGURES = 3


def exercise(
    prompt: str,
    answer: float,
    *,
    unit: str = "",
    mistakes: Mapping[str, float] | None = None,
    tolerance: float | None = None,
) -> Output:
    """Show a box that checks the reader's number against a computed answer.

    A number is judged at the precision typed, so 12 and 12.2 are both right for 12.2, and 12.3 is
    not. One significant figure is enough only if it is exact, and figures after the third are not
    judged. The reader may add the unit, or type a fraction as 3/5 or 60%.

    Parameters
    ----------
    prompt : str
        A short label for the box, as plain text.
    answer : float
        The right answer, in `unit`.
    unit : str, optional
        The unit shown beside the box.
    mistakes : dict, optional
        For each typical mistake, the message to show and the value that it leads to.
    tolerance : float, optional
        How far off a number may be and still match, in `unit`, whatever its precision. Give it
        for an answer that is read from a figure, or that comes from random draws.

    Returns
    -------
    Output
        The exercise. It needs no running kernel, and prints as a blank to fill in.

    Raises
    ------
    ValueError
        If one number could match both the answer and a mistake, or two mistakes.

    Examples
    --------
    >>> import pkexamples as pk
    >>> pk.exercise("Clearance", 45 / 9, unit="L/h", mistakes={"Divide the other way.": 9 / 45})
    Clearance: ____________ L/h
    """
    if not prompt.strip():
        raise ValueError("prompt must not be empty")
    if tolerance is not None and not 0 < tolerance < math.inf:
        raise ValueError(f"tolerance must be positive and finite, not {tolerance}")
    cases = [("the answer", answer), *(mistakes or {}).items()]
    for name, value in cases:
        if not math.isfinite(value):
            raise ValueError(f"{name} must be a finite number, not {value}")
    for (name, value), (other_name, other) in combinations(cases, 2):
        if abs(value - other) <= _margin(value, tolerance) + _margin(other, tolerance):
            raise ValueError(
                f"the mistake {other_name!r} ({other:g}) can't be told from "
                f"{name!r} ({value:g}): change the question or narrow the tolerance"
            )

    shown = format_number(float(answer), max(0, _decimals(_margin(answer, tolerance))), unit)
    messages = [f"Correct: {shown}.", *(f"Not quite. {message}" for message in mistakes or {})]
    replies = [
        {"value": _steady(value, tolerance), "message": message}
        for (_, value), message in zip(cases, messages, strict=True)
    ]
    # Some phones' number pads have no minus sign.
    keyboard = "text" if any(value < 0 for _, value in cases) else "decimal"
    body = (
        f'<div class="pk-row"><label><span>{escape(prompt)}</span> <span class="pk-entry">'
        f'<input type="text" inputmode="{keyboard}" size="8" autocomplete="off" disabled> '
        f'{escape(unit)}</span></label> <button type="button" disabled>Check</button></div>\n'
        '<p class="pk-feedback" role="status" aria-live="polite">'
        f"To check your answer, {WAKE_UP}.</p>"
    )
    data = {"unit": unit, "tolerance": _steady(tolerance or 0, None), "replies": replies}
    blank = f"{prompt}: {'_' * 12} {unit}".rstrip()
    return Output(
        blank, widget_html("exercise", body, data), {"text/markdown": escape_markdown(blank)}
    )


def _margin(value: float, tolerance: float | None) -> float:
    """Return how far from `value` a number typed in full may be, and still match it."""
    if tolerance or value == 0:
        return tolerance or 0.0
    first_place = math.floor(math.log10(abs(value)) + 1e-9)
    return 0.5 * 10.0 ** (first_place + 1 - JUDGED_FIGURES)


def _decimals(margin: float) -> int:
    """Return the decimal places at which rounding moves a number by no more than `margin`."""
    return math.ceil(-math.log10(2 * margin) - 1e-9) if margin else 0


def _steady(value: float, tolerance: float | None) -> float:
    """Round `value` two places past those that matter, so that it is the same on every machine."""
    decimals = _decimals(_margin(value, tolerance)) + 2
    # Rounding twice keeps noise from deciding a tie, and adding zero turns -0.0 into 0.0.
    return round(round(float(value), decimals + 5), decimals) + 0.0
